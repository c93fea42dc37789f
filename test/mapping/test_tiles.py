import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.mapping.tiles import TILE, Box, TiledGrid

corners, sides = st.integers(-150, 50), st.integers(1, 100)
boxes = st.builds(lambda r, c, h, w: Box(r, c, r + h, c + w), corners, corners, sides, sides)


@given(st.lists(boxes, max_size=5), boxes, st.sampled_from([(), (4,)]))
def test_a_tiled_grid_reads_as_one_dense_array(writes, asked, channels):
    def part(box):
        return np.s_[box.row + 150 : box.end_row + 150, box.column + 150 : box.end_column + 150]

    grid, dense = TiledGrid(7, channels), np.full((300, 300, *channels), 7, np.uint8)
    random = np.random.default_rng(0)
    for box in writes:
        dense[part(box)] = values = random.integers(0, 256, box.shape + channels, np.uint8)
        grid.write(box, values)
    np.testing.assert_array_equal(grid.read(asked), dense[part(asked)])


def test_only_tiles_with_content_are_stored():
    grid = TiledGrid()
    grid.write(Box(0, 0, 500, 500), np.zeros((500, 500), np.uint8))
    assert grid.bounds is None
    for row in (-1, 100 * TILE):
        grid.write(Box(row, 0, row + 1, 1), np.ones((1, 1), np.uint8))
    assert grid.bounds == Box(-TILE, 0, 101 * TILE, TILE)
    assert grid.blocks(1) == [Box(-TILE, 0, 0, TILE), Box(100 * TILE, 0, 101 * TILE, TILE)]


def test_what_was_read_is_a_copy():
    grid, box = TiledGrid(), Box(0, 0, TILE, TILE)
    grid.write(box, np.ones(box.shape, np.uint8))
    grid.read(box)[:] = 9
    assert (grid.read(box) == 1).all()


def test_rows_follow_y_and_negative_places_round_down():
    box = Box.around(-0.01, 0.26, 0.1, 0.1)
    assert box == Box(1, -2, 4, 1)
    assert box.cells_of(np.array([[-0.15, 0.35]]), 0.1).tolist() == [[2, 0]]
    np.testing.assert_allclose(box.centres_of(np.array([[2, 0]]), 0.1), [[-0.15, 0.35]])
    assert box.holds(np.array([[2, 2], [3, 0], [0, -1]])).tolist() == [True, False, False]


@given(boxes, st.integers(1, 64))
def test_a_coarser_box_covers_the_box_with_less_than_a_cell_to_spare(box, factor):
    cover = box.coarser(factor).finer(factor)
    assert cover.union(box) == cover
    assert cover.overlap(box) == box
    assert np.abs(np.subtract(cover, box)).max() < factor
