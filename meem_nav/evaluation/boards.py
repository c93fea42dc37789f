"""The `grid` and `tile` suites: MEEM's Tables I and II."""

import functools
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from meem_nav.boards import explorer
from meem_nav.boards.board import Board, Cell, Walk
from meem_nav.boards.grids import LISTS, find_grids, listed_boards
from meem_nav.boards.sub_goals import BoardSubGoals, best_cell
from meem_nav.boards.tile_maps import TEST_MAPS, draw_tile_board
from meem_nav.drawing.tracks import draw_track
from meem_nav.evaluation.results import Result
from meem_nav.evaluation.shortest import distances_from
from meem_nav.evaluation.trials import Contender, Trial
from meem_nav.mapping.tiles import Box
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.layers import OTHER_CLASS, Layers
from meem_nav.policy.weights import load_weights
from meem_nav.sensing.geometry import Array

_GENERATED = "generated"


def plan_grid(data: Path | None, episodes: int, seed: int) -> list[Trial]:
    """Deal out the three lists. Past their ends they begin again, with other random numbers."""
    folder = find_grids(data)
    splits = [split for split in LISTS if listed_boards(folder, split)]
    return [Trial(i, splits[i % len(splits)], str(folder), seed, None) for i in range(episodes)]


def plan_tile(episodes: int, seed: int) -> list[Trial]:
    """Deal episodes out over the maps that are not trained on."""
    return [Trial(index, "test", _GENERATED, seed, None) for index in range(episodes)]


def run_trial(trial: Trial, contender: Contender, pictures: Path | None) -> Result:
    """Run one episode."""
    random = np.random.default_rng([trial.seed, trial.index])
    if trial.world == _GENERATED:
        board = draw_tile_board(TEST_MAPS[trial.index % len(TEST_MAPS)], random)
    else:
        boards = listed_boards(Path(trial.world), trial.split)
        board = boards[trial.index // len(LISTS) % len(boards)]
    walk = Walk(board)
    _search(walk, contender, random)
    field, steps = _distances(board), len(walk.track) - 1
    # On the grid, a step into a wall counts too.
    path = steps if trial.world != _GENERATED else sum(map(math.dist, walk.track, walk.track[1:]))
    if pictures and not walk.is_there:
        track = np.array(walk.track)[:, ::-1] + 0.5
        draw_track(~board.walls, field == 0, track).save(
            contender.picture(pictures, trial, "timeout")
        )
    return Result.of_steps(
        trial,
        contender.name,
        "reached" if walk.is_there else "timeout",
        steps=steps,
        path=path,
        shortest=float(field[board.start]),
        left=_left(field, walk.track[-1]),
    )


def mean_steps(group: Sequence[Result]) -> dict[str, float | None]:
    """Return Table I's AS and MS: the steps taken and the fewest possible, in the successes."""
    won = [result for result in group if result.success]
    return {
        "as": round(fmean(result.steps for result in won), 2) if won else None,
        "ms": round(fmean(result.shortest_m for result in won), 2) if won else None,
    }


def _search(walk: Walk, contender: Contender, random: np.random.Generator) -> None:
    name, domain = contender.name, walk.rules.domain
    network = contender.learner and load_weights(contender.weights, contender.learner, domain)
    if isinstance(network, EemNetwork):
        belief = functools.partial(_belief, network, walk.goal_class, name != "eem")
        explorer.Explorer(walk, explorer.LEARNED[domain], belief).run()
    elif name.endswith("frontier"):
        weighing = explorer.FRONTIER[domain] if name == "frontier" else explorer.NEAREST
        explorer.Explorer(walk, weighing).run()
    elif name == "random":
        while not walk.is_over:
            walk.step(int(random.integers(len(walk.rules.moves))))
    else:
        lower = network.best_moves if network and domain == "grid" else None
        task = BoardSubGoals(walk, bool(network and network.memory), lower)
        while not walk.is_over:
            maps, allowed = task.choices()
            task.go(
                best_cell(
                    network.values(maps) if network else random.random(allowed.shape), allowed
                )
            )


def _belief(network: EemNetwork, goal: int, goal_or_not: bool, layers: Layers, _: Box) -> Array:
    if goal_or_not:
        layers = layers._replace(objects=np.minimum(layers.objects, OTHER_CLASS))
    return network.log_factors(layers, goal)


def _left(field: Array, end: Cell) -> float:
    """A diagonal move can slip into a pocket that the field does not reach."""
    if np.isfinite(field[end]):
        return float(field[end])
    reached = np.argwhere(np.isfinite(field))
    gaps = np.hypot(*(reached - end).T)
    return float(gaps.min() + field[tuple(reached[gaps.argmin()])])


def _distances(board: Board) -> Array:
    if board.rules.domain == "grid":
        return board.rules.travel(~board.walls, np.array(board.goal))
    rows, columns = np.indices(board.walls.shape)
    zone = np.hypot(rows - board.goal[0], columns - board.goal[1]) < board.rules.success_cells
    return distances_from(zone, board.walls)
