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
    is_maze: bool
    """It is all narrow ways between thin walls, so what is unseen may be a short cut."""


_FADING, _UNSEEN_COST = 0.65, 1.6
_VIEW_BONUS = 0.2
_SCALES = {"grid": _Scale(1, 1, is_maze=True), "tile": _Scale(8, 5, is_maze=False)}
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
            pool, review_steps, is_maze = self._scale
            box = self._seen.grown(rules.window // 2 + 1).coarser(pool).finer(pool)
            cells, objects = self._map.read(box), self._objects.read(box)
            goal = np.argwhere(objects == walk.goal_class)
            # What is seen through a wall may be reached only over what is not.
            free = cells != _WALL if len(goal) or is_maze else cells == _FLOOR
            cost = np.where(cells == _UNSEEN, _UNSEEN_COST, 1.0)
            target = goal
            if not len(goal):
                travel = rules.travel(free, np.array(self._at(box)), cost=cost)
                gains = self._gains(box, cells, objects)
                target = self._best_place(cells, gains, travel)
                if is_maze:
                    # Of two ways that are as long, take the one that shows more.
                    cost -= _VIEW_BONUS * gains / gains.max()
            field = rules.travel(free, target, self._at(box), cost)
            for _ in range(review_steps):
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

    def _gains(self, box: Box, cells: Array, objects: Array) -> Array:
        """Return how much that may hold the goal would show from each square."""
        pool, at, travel = self._scale.pool, self._at(box), self._rules.travel
        worth = shares(cells == _UNSEEN, pool)
        if self._belief:
            maps = np.zeros((len(CHANNELS), *worth.shape), np.float32)
            maps[0], maps[1] = shares(cells == _FLOOR, pool), 1 - worth
            maps[2, at[0] // pool, at[1] // pool] = 1
            maps[3] -= objects[::pool, ::pool] > 0
            layers = Layers(maps, objects[::pool, ::pool], np.argwhere(worth))
            worth[worth > 0] *= np.exp(self._belief(layers, box))
        elif self._scale.is_maze:
            # What lies far behind walls is likely to be off the board.
            reached = np.isfinite(travel(cells == _FLOOR, np.array(at)))
            worth *= _FADING ** travel(cells != _WALL, np.argwhere(reached))
        side = self._rules.window // pool
        gains = cv2.blur(worth.astype(np.float64), (side, side), borderType=cv2.BORDER_CONSTANT)
        return np.asarray(gains * (gains > 1e-9))

    def _best_place(self, cells: Array, gains: Array, travel: Array) -> Array:
        pool, (power, overhead) = self._scale.pool, self._weighing
        travel[(cells != _FLOOR) | (travel == 0)] = np.inf
        values = gains**power / (travel[pool // 2 :: pool, pool // 2 :: pool] + overhead)
        if values.any():
            return np.array(np.unravel_index(values.argmax(), values.shape)) * pool + pool // 2
        # The middle of no square leads on, but some narrow way may.
        beside = cv2.dilate((cells == _UNSEEN).view(np.uint8), np.ones((3, 3), np.uint8))
        return np.array(np.unravel_index(np.where(beside, travel, np.inf).argmin(), travel.shape))


def shares(mask: Array, pool: int) -> Array:
    """Return the share of each square of cells that is true."""
    size = mask.shape[1] // pool, mask.shape[0] // pool
    return cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
