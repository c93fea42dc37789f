"""Reads HRL-GRG's 16 x 16 maps and its three lists of episodes (Ye and Yang, 2021)."""

import functools
import json
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from meem_nav.boards.board import GRID, Board, Cell
from meem_nav.errors import InputError
from meem_nav.policy.layers import FIRST_CLASS
from meem_nav.sensing.geometry import Array

CLASSES = tuple(map(str, range(16)))
SEEN_GOALS = (0, 1, 3, 4, 6, 7, 8, 9, 11, 12, 14, 15)
LISTS = {"seen": "seengoals", "unseen": "unseengoals", "overall": "total"}
_MAPS = "maps_16X16_v6"


def find_grids(data: Path | None) -> Path:
    """Return HRL-GRG's `grid_world` folder, given it or the one above."""
    for folder in (data / "grid_world", data) if data else ():
        if (folder / "utils" / _MAPS).is_dir():
            return folder.resolve()
    raise InputError(
        f"{data or 'give --data'}: expected a checkout of HRL-GRG, with grid_world/utils/{_MAPS}"
    )


def training_maps(folder: Path) -> list[Path]:
    """Return the maps that may be learned from."""
    if maps := sorted((folder / "utils" / _MAPS / "train").glob("map_*.mat")):
        return maps
    raise InputError(f"{folder}: no maps in utils/{_MAPS}/train")


@functools.lru_cache(maxsize=128)
def read_grid(path: Path) -> tuple[Array, Array]:
    """Return a map's walls, and the cell of each goal."""
    try:
        goals = json.loads(path.with_name(f"goals{path.stem[3:]}.json").read_bytes())
        return loadmat(str(path))["map"] == 1, np.array([goals[name]["0"][0] for name in CLASSES])
    except (OSError, ValueError, LookupError, TypeError, MatReadError) as error:
        raise InputError(f"{path}: not one of HRL-GRG's maps: {error!r}") from error


def board_of(path: Path, goal: int, start: Cell) -> Board:
    """Return one search on a map."""
    walls, cells = read_grid(path)
    objects = np.zeros(walls.shape, np.uint8)
    objects[tuple(cells.T)] = FIRST_CLASS + np.arange(len(cells))
    objects[tuple(cells[goal])] = FIRST_CLASS + goal
    return Board(GRID, walls, objects, tuple(cells[goal].tolist()), start)


@functools.cache
def listed_boards(folder: Path, split: str) -> list[Board]:
    """Return the episodes of one of the LISTS."""
    path = folder / "random_method" / f"{_MAPS}_valid_{LISTS[split]}.txt"
    try:
        lines = filter(None, map(str.split, path.read_text("utf-8").splitlines()[1:]))
        return [
            board_of(folder / "utils" / f"{name}.mat", int(goal), (int(row), int(column)))
            for name, goal, row, column in lines
        ]
    except (ValueError, IndexError) as error:
        raise InputError(f"{path}: not a list of episodes: {error}") from error


def draw_training_grid(folder: Path, random: np.random.Generator) -> Board:
    """Return a search for one of the SEEN_GOALS on a training map."""
    maps = training_maps(folder)
    while True:
        path, goal = maps[random.integers(len(maps))], int(random.choice(SEEN_GOALS))
        walls, cells = read_grid(path)
        steps = GRID.travel(~walls, cells[goal])
        if len(starts := np.argwhere(np.isfinite(steps) & (steps > 0))):
            return board_of(path, goal, tuple(random.choice(starts).tolist()))
