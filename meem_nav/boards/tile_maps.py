"""Maps of islands and rock, by the method of the ground layer of Dentrax's TileMapGenerator."""

import functools

import numpy as np
from scipy import ndimage

from meem_nav.boards.board import TILE, Board
from meem_nav.policy.layers import OTHER_CLASS
from meem_nav.sensing.geometry import Array

SHAPE = (256, 512)
TRAINING_MAPS, TEST_MAPS = range(100), range(100, 120)


@functools.lru_cache(maxsize=120)
def tile_walls(number: int) -> Array:
    """Return a map's water and rock. Plants can be walked through."""
    random = np.random.default_rng(number)
    a, b, c = (_noise(16, random) for _ in range(3))
    ridge = 3 * np.abs(np.abs(a - b) - c) - 2
    rows, columns = (np.abs(np.linspace(-1, 1, side)) for side in SHAPE)
    edge = 20 * np.maximum(rows[:, None], columns) ** 16
    height = 3 * np.abs(_noise(32, random) - _noise(32, random)) - 1 - edge
    return np.asarray((height < -0.5) | ((height > 0.5) & (ridge < -1.5)))


def draw_tile_board(number: int, random: np.random.Generator) -> Board:
    """Return a start and a goal anywhere on a map's largest island."""
    walls = tile_walls(number)
    islands, _ = ndimage.label(~walls)
    land = np.argwhere(islands == np.bincount(islands[~walls]).argmax())
    goal = random.choice(land)
    start = random.choice(land[np.hypot(*(land - goal).T) > 2 * TILE.success_cells])
    objects = np.zeros(SHAPE, np.uint8)
    objects[tuple(goal)] = OTHER_CLASS
    return Board(TILE, walls, objects, tuple(goal.tolist()), tuple(start.tolist()))


def _noise(step: int, random: np.random.Generator) -> Array:
    """Diamond-square on a grid that wraps round."""
    corners = random.uniform(-1, 1, np.array(SHAPE) // step)
    scale, growth = 1 / SHAPE[1], 1.0
    while step > 1:
        below, right = np.roll(corners, -1, 0), np.roll(corners, -1, 1)
        jitter = step * scale * random.uniform(-1, 1, (3, *corners.shape))
        centres = (corners + below + right + np.roll(below, -1, 1)) / 4 + jitter[0]
        finer = np.empty(2 * np.array(corners.shape))
        finer[::2, ::2], finer[1::2, 1::2] = corners, centres
        finer[::2, 1::2] = (corners + right + centres + np.roll(centres, 1, 0)) / 4 + jitter[1] / 2
        finer[1::2, ::2] = (corners + below + centres + np.roll(centres, 1, 1)) / 4 + jitter[2] / 2
        corners, step, scale, growth = finer, step // 2, scale * (0.8 + growth), 0.3 * growth
    return corners
