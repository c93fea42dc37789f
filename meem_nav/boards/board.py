"""The rules that the 16 x 16 grids and the tile maps share."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from meem_nav.mapping.tiles import Box
from meem_nav.planning.fast_marching import march
from meem_nav.policy.layers import cut
from meem_nav.sensing.geometry import Array
from meem_nav.settings.core import Domain

Cell = tuple[int, int]
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_LINE_SAMPLES = 10
_FAR = 1e30
"""OpenCV takes the largest finite number for what is beyond the border."""


class Rules(NamedTuple):
    """As in the paper's section IV."""

    domain: Domain
    window: int
    max_steps: int
    sub_goal_steps: int
    success_cells: float
    """The agent must come nearer than this."""
    moves: Array
    """N x (rows, columns)."""
    forgetting: float

    def travel(
        self, free: Array, sources: Array, stop_at: Cell | None = None, cost: Array | float = 1.0
    ) -> Array:
        """Return the cheapest way from any of N x 2 cells to each, at least as far as `stop_at`."""
        costs = np.where(free, np.float32(cost), np.float32(np.inf))
        if self.domain == "tile":
            return march(costs, sources, stop_at, 12)
        field = np.full(free.shape, np.inf, np.float32)
        field[tuple(np.reshape(sources, (-1, 2)).T)] = 0
        while ((nearer := cv2.erode(field, _CROSS) + costs) < np.minimum(field, _FAR)).any():
            np.minimum(field, nearer, out=field)
        return np.where(field < _FAR, field, np.float32(np.inf))

    def move_down(self, field: Array, at: Cell) -> int:
        """Return the move that gains most on a field without a collision or a needless zigzag."""
        reach = int(self.moves.max())
        near = cut(field, Box(*at, at[0] + 1, at[1] + 1).grown(reach), np.inf)
        lines = reach + lines_of(self.moves)
        along = near[lines[..., 0], lines[..., 1]]
        cost = along[:, -1] + 0.9 * np.hypot(*self.moves.T)
        return int(np.where(np.isfinite(along).all(axis=1), cost, np.inf).argmin())


GRID = Rules("grid", 7, 100, 10, 0.5, np.array([(-1, 0), (1, 0), (0, -1), (0, 1)]), math.sqrt(0.5))
TILE = Rules("tile", 120, 500, 25, 5, np.delete(np.argwhere(np.ones((11, 11))) - 5, 60, 0), 0.9)


def lines_of(moves: Array) -> Array:
    """Return the cells along each move, ending with its last."""
    shares = np.arange(1, _LINE_SAMPLES + 1)[:, None] / _LINE_SAMPLES
    return np.rint(moves[..., None, :] * shares).astype(int)


@dataclass(frozen=True)
class Board:
    """Ground truth, for the rules and for scoring."""

    rules: Rules
    walls: Array
    objects: Array
    """Each cell's class index, as a network counts them; 0 for none."""
    goal: Cell
    start: Cell


class Walk:
    """One episode. An agent may use `look`, `offset`, `goal_class` and `step`."""

    def __init__(self, board: Board) -> None:
        self.board, self.rules, self.track = board, board.rules, [board.start]
        self.goal_class = int(board.objects[board.goal])

    @property
    def offset(self) -> Array:
        """The rows and columns from the start."""
        return np.subtract(self.track[-1], self.board.start)

    @property
    def is_there(self) -> bool:
        """Whether the goal is reached."""
        return math.dist(self.track[-1], self.board.goal) < self.rules.success_cells

    @property
    def is_over(self) -> bool:
        """Whether the goal is reached, or the steps are used up."""
        return self.is_there or len(self.track) > self.rules.max_steps

    def look(self) -> tuple[Array, Array]:
        """Return the window's walls and objects. Beyond the border is wall."""
        box = window_at(self.track[-1], self.rules.window)
        return cut(self.board.walls, box, True), cut(self.board.objects, box)

    def step(self, move: int) -> None:
        """Move in a straight line, as far as the first wall."""
        (rows, columns), last = self.board.walls.shape, self.track[-1]
        for row, column in (last + lines_of(self.rules.moves[move])).tolist():
            if not (0 <= row < rows and 0 <= column < columns) or self.board.walls[row, column]:
                break
            last = row, column
        self.track.append(last)


def window_at(cell: Cell | Array, side: int) -> Box:
    """Return the square that has a cell at row and column `side // 2`."""
    row, column = (int(index) - side // 2 for index in cell)
    return Box(row, column, row + side, column + side)
