import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.mapping.cells import FLOOR, KEEP_OUT, NEAR, OBSTACLE, SEARCHED
from meem_nav.mapping.replica import MAX_CLEARANCE_CM, MapReplica
from meem_nav.mapping.tiles import TILE, Box
from meem_nav.messages import MapPatch
from meem_nav.sensing.geometry import Pose


def replica_of(cells):
    replica = MapReplica()
    replica.apply(MapPatch(0, 0, cells))
    return replica


def floor():
    return np.full((TILE, TILE), FLOOR, np.uint8)


@pytest.mark.parametrize(
    ("wall", "doubt_cm"), [(OBSTACLE | NEAR, 0), (KEEP_OUT, 0), (OBSTACLE, 15)]
)
def test_clearance_is_the_distance_to_a_wall_and_more_if_seen_from_afar(wall, doubt_cm):
    cells = floor()
    cells[:, :2] = wall
    _, clearance_cm = replica_of(cells).plan_layers(Box(16, 0, 17, 16))
    expected = [0] + [min(10 * column + doubt_cm, MAX_CLEARANCE_CM) for column in range(1, 16)]
    assert clearance_cm[0].tolist() == expected


@pytest.mark.parametrize("first", [20, 21])
def test_the_planning_grid_keeps_a_door_as_wide_wherever_it_falls(first):
    cells = floor()
    cells[30:32] = OBSTACLE | NEAR
    cells[30:32, first : first + 17] = FLOOR
    assert replica_of(cells).plan_layers(Box(15, 0, 16, 32))[1].max() == 45


def test_a_planning_cell_has_every_flag_of_its_four():
    cells = np.zeros((TILE, TILE), np.uint8)
    cells[2, 4], cells[3, 5] = FLOOR, SEARCHED
    flags, _ = replica_of(cells).plan_layers(Box(0, 0, 2, 3))
    assert flags.tolist() == [[0, 0, 0], [0, 0, FLOOR | SEARCHED]]


@given(st.lists(st.tuples(st.integers(-1, 1), st.integers(-1, 1)), min_size=1, max_size=6))
def test_refreshing_after_each_patch_equals_refreshing_once(tiles):
    eager, lazy, box = MapReplica(), MapReplica(), Box(-50, -50, 80, 80)
    random = np.random.default_rng(0)
    for row, column in tiles:
        kinds = np.array([FLOOR, OBSTACLE, OBSTACLE | NEAR], np.uint8)
        cells = random.choice(kinds, (TILE, TILE), p=[0.998, 0.001, 0.001])
        for replica in (eager, lazy):
            replica.apply(MapPatch(row * TILE, column * TILE, cells))
        eager.plan_layers(box)
    (flags, clearance_cm), (all_flags, all_cm) = eager.plan_layers(box), lazy.plan_layers(box)
    np.testing.assert_array_equal(flags, all_flags)
    np.testing.assert_allclose(clearance_cm, all_cm, atol=1)


def test_occupancy_has_ros_values_until_the_map_is_cleared():
    cells = np.zeros((TILE, TILE), np.uint8)
    cells[1, :3] = FLOOR, FLOOR | OBSTACLE, FLOOR | KEEP_OUT
    replica, centre = replica_of(cells), Pose(0.07, 0.07)
    window = replica.occupancy(centre, 0.05)
    assert (window.row, window.column) == (0, 0)
    assert window.values.tolist() == [[-1, -1, -1], [0, 100, 100], [-1, -1, -1]]
    replica.clear()
    assert (replica.occupancy(centre, 0.05).values == -1).all()
