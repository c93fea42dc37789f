import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meem_nav.boards import explorer
from meem_nav.boards.board import GRID, TILE, Board, Walk
from meem_nav.boards.grids import LISTS, find_grids, listed_boards
from meem_nav.boards.sub_goals import BoardSubGoals, best_cell
from meem_nav.boards.tile_maps import TEST_MAPS, draw_tile_board, tile_walls
from meem_nav.policy.weights import load_weights


def board_of(walls, goal, start, rules=GRID):
    objects = np.zeros(walls.shape, np.uint8)
    objects[goal] = 2
    return Board(rules, walls, objects, goal, start)


def test_the_lists_have_their_published_shortest_paths(data_dir):
    folder = find_grids(data_dir / "hrl-grg")
    means = [
        np.mean(
            [
                GRID.travel(~it.walls, np.array(it.goal))[it.start]
                for it in listed_boards(folder, split)
            ]
        )
        for split in LISTS
    ]
    assert means == pytest.approx([11.81, 11.28, 10.38], abs=0.005)


def test_a_move_ends_at_the_first_wall_and_beyond_the_border_is_wall():
    walls = np.zeros((20, 20), bool)
    walls[:, 6] = True
    walk = Walk(board_of(walls, (19, 19), (0, 2), TILE))
    for move in ([0, 5], [-5, 0]):
        walk.step(TILE.moves.tolist().index(move))
    assert walk.track == [(0, 2), (0, 5), (0, 5)]
    assert walk.look()[0][58:62, 60].tolist() == [True, True, False, False]


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.booleans())
def test_whatever_it_believes_the_explorer_reaches_any_goal_that_can_be(seed, deluded):
    random = np.random.default_rng(seed)
    walls = random.random((10, 10)) < 0.3
    walls[0, 0] = False
    goal = tuple(random.choice(np.argwhere(np.isfinite(GRID.travel(~walls, np.zeros(2, int))))))
    walk = Walk(board_of(walls, goal, (0, 0), GRID._replace(max_steps=2000)))
    odds = random.uniform(-4, 4, (64, 64))
    belief = (lambda layers, box: odds[tuple((layers.cells + box[:2]).T)]) if deluded else None
    explorer.Explorer(walk, explorer.FRONTIER["grid"], belief).run()
    assert walk.is_there


@pytest.mark.parametrize("memory", [True, False])
def test_the_memory_holds_the_goal_and_sub_goals_fade_by_equation_6(memory):
    task = BoardSubGoals(Walk(board_of(np.zeros((9, 20), bool), (4, 2), (4, 5))), memory)
    assert task.choices().maps[1, 3, 0] == 1
    assert [task.go((3, 4)), task.go((3, 5))] == [(3, 4), (3, 5)]
    wanted = [1, -0.5, 0, -(0.5**0.5), 0, 0, 0] if memory else [0] * 7
    assert task.choices().maps[1, 3] == pytest.approx(wanted, abs=1e-3)


def test_the_shipped_lower_layer_reaches_nine_sub_goals_in_ten(data_dir):
    lower, random = load_weights(None, "meem-paper", "grid").best_moves, np.random.default_rng(0)
    reached = []
    for board in listed_boards(find_grids(data_dir / "hrl-grg"), "overall"):
        task = BoardSubGoals(Walk(board), True, lower)
        sub_goal = best_cell(random.random((7, 7)), task.choices().allowed)
        reached.append(task.go(sub_goal) == sub_goal or task.is_there)
    assert np.mean(reached) >= 0.9


def test_tile_maps_are_islands_on_which_the_explorer_finds_the_goal():
    walls = tile_walls(TEST_MAPS[0])
    assert walls.shape == (256, 512) and walls[0].all() and 0.3 < walls.mean() < 0.7
    walk = Walk(draw_tile_board(TEST_MAPS[0], np.random.default_rng(0)))
    explorer.Explorer(walk, explorer.FRONTIER["tile"]).run()
    assert walk.is_there and np.abs(np.diff(walk.track, axis=0)).max() == 5


def test_learned_context_beats_the_frontier_on_the_grid(meem_nav, data_dir, tmp_path):
    command = "eval", "grid", "--data", data_dir / "hrl-grg", "--episodes", 60, "--out", tmp_path
    rows = json.loads(
        meem_nav(*command, "--policy", "frontier", "--policy", "eem", "--json").stdout
    )
    assert [(row["split"], row["sr"]) for row in rows] == [(split, 1) for split in LISTS] * 2
    assert np.mean([row["spl_difference"]["mean"] for row in rows[3:]]) > 0.03
    assert all(row["as"] >= row["ms"] for row in rows) and (tmp_path / "scores.png").exists()
