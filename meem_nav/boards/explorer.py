"""Our search on a board: keep a map, and go where most of the unseen would show for the travel."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from meem_nav.boards.board import Cell, Walk, window_at
from meem_nav.mapping.tiles import Box, TiledGrid
from meem_nav.policy.layers import CHANNELS, Layers
from meem_nav.sensing.geometry import Array

_UNSEEN, _FLOOR, _WALL = range(3)
Belief = Callable[[Layers, Box], Array]
"""Gives the log odds of the goal for each unseen cell on offer. The box is from the start."""


class Weighing(NamedTuple):
    """A place is worth its gain to a power, over the travel and an overhead."""

    power: float
    overhead: float


class _Scale(NamedTuple):
    pool: int
    """The side of the squares that places and beliefs are counted in."""
    review_steps: int


_FADING = 0.65
_SCALES = {"grid": _Scale(1, 1), "tile": _Scale(8, 5)}
FRONTIER = {"grid": Weighing(1.6, 0), "tile": Weighing(1, 20)}
LEARNED = {"grid": Weighing(1.2, 0.5), "tile": Weighing(1, 20)}
NEAREST = Weighing(1e-6, 0)


class Explorer:
    """It does not know where on the board it starts, or how large that is."""

    def __init__(self, walk: Walk, weighing: Weighing, belief: Belief | None = None) -> None:
        self._walk, self._rules, self._weighing, self._belief = walk, walk.rules, weighing, belief
        self._scale = _SCALES[walk.rules.domain]
        self._map, self._objects = TiledGrid(), TiledGrid()
        self._seen: Box | None = None

    def run(self) -> None:
        """Search until the episode is over."""
        walk, rules = self._walk, self._rules
        self._look()
        while not walk.is_over:
            assert self._seen
            pool = self._scale.pool
            box = self._seen.grown(rules.window // 2 + 1).coarser(pool).finer(pool)
            cells, objects = self._map.read(box), self._objects.read(box)
            goal = np.argwhere(objects == walk.goal_class)
            # What is seen through a wall may be reached only over what is not.
            free = cells != _WALL if len(goal) or pool == 1 else cells == _FLOOR
            target = goal if len(goal) else self._best_place(box, cells, objects, free)
            field = rules.travel(free, target, self._at(box))
            for _ in range(self._scale.review_steps):
                walk.step(rules.move_down(field, self._at(box)))
                shows_goal = self._look()
                field[self._map.read(box) == _WALL] = np.inf
                if walk.is_over or field[self._at(box)] == 0 or (shows_goal and not len(goal)):
                    break

    def _at(self, box: Box) -> Cell:
        return tuple((self._walk.offset - box[:2]).tolist())

    def _look(self) -> bool:
        (walls, objects), box = self._walk.look(), window_at(self._walk.offset, self._rules.window)
        self._map.write(box, walls + np.uint8(_FLOOR))
        self._objects.write(box, objects)
        self._seen = box.union(self._seen)
        return bool((objects == self._walk.goal_class).any())

    def _openness(self, cells: Array, travel: Array) -> Array:
        """Return a weight for each cell: less, the farther it is from the floor that is reached."""
        reached = np.isfinite(self._rules.travel(cells == _FLOOR, np.argwhere(travel == 0)))
        return np.asarray(_FADING ** self._rules.travel(cells != _WALL, np.argwhere(reached)))

    def _best_place(self, box: Box, cells: Array, objects: Array, free: Array) -> Array:
        pool, at = self._scale.pool, self._at(box)
        travel = self._rules.travel(free, np.array(at))
        unseen = shares(cells == _UNSEEN, pool)
        worth = (
            unseen * self._openness(cells, travel)
            if pool == 1 and not self._belief
            else unseen.copy()
        )
        travel[(cells != _FLOOR) | (travel == 0)] = np.inf
        if self._belief:
            maps = np.zeros((len(CHANNELS), *unseen.shape), np.float32)
            maps[0], maps[1] = shares(cells == _FLOOR, pool), 1 - unseen
            maps[2, at[0] // pool, at[1] // pool] = 1
            maps[3] -= objects[::pool, ::pool] > 0
            layers = Layers(maps, objects[::pool, ::pool], np.argwhere(unseen))
            worth[unseen > 0] *= np.exp(self._belief(layers, box))
        side = self._rules.window // pool
        gains = cv2.blur(worth.astype(np.float64), (side, side), borderType=cv2.BORDER_CONSTANT)
        gains *= gains > 1e-9
        power, overhead = self._weighing
        rows, columns = (slice(pool // 2, None, pool),) * 2
        values = gains**power / (travel[rows, columns] + overhead)
        if values.any():
            return np.array(np.unravel_index(values.argmax(), values.shape)) * pool + pool // 2
        # The middle of no square leads on, but some narrow way may.
        beside = cv2.dilate((cells == _UNSEEN).view(np.uint8), np.ones((3, 3), np.uint8))
        return np.array(np.unravel_index(np.where(beside, travel, np.inf).argmin(), travel.shape))


def shares(mask: Array, pool: int) -> Array:
    """Return the share of each square of cells that is true."""
    size = mask.shape[1] // pool, mask.shape[0] // pool
    return cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
