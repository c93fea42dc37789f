"""MEEM's own search on a board: an episodic memory, and sub-goals within the window."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from meem_nav.boards.board import Cell, Walk
from meem_nav.sensing.geometry import Array

BestMoves = Callable[[Array, Cell], Array]
_FAINTEST = 0.01


class Choices(NamedTuple):
    """What the upper layer sees, and which of the window's cells it may choose."""

    maps: Array
    allowed: Array


class BoardSubGoals:
    """The lower layer is `best_moves` if given, and otherwise fast marching."""

    def __init__(self, walk: Walk, memory: bool, best_moves: BestMoves | None = None) -> None:
        self._walk, self._rules, self._memory = walk, walk.rules, memory
        self._best_moves, self._middle = best_moves, walk.rules.window // 2
        self._history: list[Array] = []
        self._goal: Array | None = None
        self._walls = self._look()

    @property
    def is_over(self) -> bool:
        """Whether the episode has ended."""
        return self._walk.is_over

    @property
    def is_there(self) -> bool:
        """Whether the goal is reached."""
        return self._walk.is_there

    def choices(self) -> Choices:
        """Return the three channels: walls, the goal with the history of Eq. 6, and the agent."""
        rules, middle, corner = self._rules, self._middle, self._walk.offset - self._middle
        maps, blot = np.zeros((3, rules.window, rules.window), np.float16), rules.window // 40

        def mark(cell: Array, value: float) -> None:
            low, high = (np.maximum(cell + reach, 0) for reach in (-blot, blot + 1))
            maps[1, low[0] : high[0], low[1] : high[1]] = value

        for age, place in zip(range(len(self._history), 0, -1), self._history, strict=True):
            if rules.forgetting**age > _FAINTEST:
                mark(place - corner, -(rules.forgetting**age))
        if self._goal is not None:
            # A remembered goal beyond the window shows at the nearest edge.
            mark(np.clip(self._goal - corner, 0, rules.window - 1), 1.0)
        maps[0], maps[2, middle, middle] = self._walls, 1
        travel = rules.travel(~self._walls, np.array([middle, middle]))
        return Choices(maps, (travel > 0) & (travel <= rules.sub_goal_steps * rules.moves.max()))

    def go(self, sub_goal: Cell) -> Cell:
        """Head for a cell of the window, and return the cell of that window where it ends up."""
        walk, rules, corner = self._walk, self._rules, self._walk.offset - self._middle
        at = self._middle, self._middle
        if self._best_moves:
            moves = self._best_moves(self._walls, sub_goal)
        else:
            field = rules.travel(~self._walls, np.array(sub_goal), at)
        if self._memory:
            self._history.append(corner + sub_goal)
        for _ in range(rules.sub_goal_steps):
            walk.step(moves[at] if self._best_moves else rules.move_down(field, at))
            self._walls = self._look()
            at = tuple(np.clip(walk.offset - corner, 0, rules.window - 1).tolist())
            if at == sub_goal or walk.is_over:
                break
        return at

    def _look(self) -> Array:
        walls, objects = self._walk.look()
        if (is_goal := objects == self._walk.goal_class).any():
            self._goal = np.argwhere(is_goal)[0] + self._walk.offset - self._middle
        elif not self._memory:
            self._goal = None
        return walls


def best_cell(values: Array, allowed: Array) -> Cell:
    """Return the allowed cell with the highest value."""
    return divmod(int(np.where(allowed, values, -np.inf).argmax()), values.shape[1])
