"""A search's state as the layers that a network takes."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from meem_nav.mapping.cells import FLOOR, OBSTACLE, SEARCHED
from meem_nav.mapping.tiles import Box
from meem_nav.policy.rules import Situation
from meem_nav.policy.views import VIEW_CELL_M
from meem_nav.sensing.geometry import Array

CHANNELS = ("reachable", "observed", "agent", "semantic", "history", "gain")
"""The paper's five, then the log of the area that a view from each cell might reveal."""
WINDOW = 64
"""The side of the square round the agent, for a network that takes one size only."""
NO_OBJECT, OTHER_CLASS, FIRST_CLASS = range(3)
_BORDER = 4


class Layers(NamedTuple):
    """CHANNELS x H x W maps, each cell's class index, and the N x 2 cells on offer."""

    maps: Array
    objects: Array
    cells: Array

    @property
    def agent(self) -> Array:
        """The agent's row and column."""
        return np.argwhere(self.maps[CHANNELS.index("agent")])[0]

    def cut(self, box: Box) -> "Layers":
        """Return these cells, which may reach outside. So may the cells on offer."""
        return Layers(cut(self.maps, box), cut(self.objects, box), self.cells - box[:2])

    def window(self, side: int = WINDOW) -> "Layers":
        """Return the square with the agent at row and column `side // 2`."""
        row, column = (self.agent - side // 2).tolist()
        return self.cut(Box(row, column, row + side, column + side))

    def trimmed(self) -> "Layers":
        """Return only what has been observed, with a border."""
        column, row, columns, rows = cv2.boundingRect(
            np.array(self.maps[1:3].any(axis=0), np.uint8)
        )
        return self.cut(Box(row, column, row + rows, column + columns).grown(_BORDER))

    def read(self, values: Array, outside: float | None = None) -> Array:
        """Return H x W values at the cells on offer. One outside gets, by default, their mean."""
        inside = Box.of(0, 0, values).holds(self.cells)
        found = values[tuple((self.cells * inside[:, None]).T)]
        if outside is None:
            outside = found[inside].mean() if inside.any() else 0.0
        return np.where(inside, found, outside)


def cut(values: Array, box: Box, fill: float = 0) -> Array:
    """Return a box of the last two axes, with `fill` where it reaches outside."""
    whole = Box(0, 0, *values.shape[-2:])
    part, shared = np.full((*values.shape[:-2], *box.shape), fill, values.dtype), box.overlap(whole)
    if min(shared.shape) > 0:
        part[(..., *shared.within(box))] = values[(..., *shared.within(whole))]
    return part


def layers_of(situation: Situation, index_of: Callable[[str], int]) -> Layers:
    """Draw the map, the objects and the episodic memory in VIEW_CELL_M cells."""
    survey, sight = situation.survey, situation.survey.sight
    maps = np.zeros((len(CHANNELS), *sight.flags.shape), np.float32)
    objects = np.zeros(sight.flags.shape, np.uint8)
    reachable, observed, agent, semantic, history, gain = maps

    def draw(layer: Array, points: Array, values: Array | float) -> None:
        cells = sight.box.cells_of(points, VIEW_CELL_M)
        inside = sight.box.holds(cells)
        layer[tuple(cells[inside].T)] = np.broadcast_to(values, len(cells))[inside]

    reachable[:] = ((sight.flags & (FLOOR | SEARCHED)) != 0) & ((sight.flags & OBSTACLE) == 0)
    observed[:] = ~sight.unsearched
    draw(agent, np.array([survey.pose[:2]]), 1.0)
    for item in situation.objects:
        draw(objects, np.array(item.points), index_of(item.label))
    semantic[objects > 0] = -1.0
    for item in situation.objects:
        if item.label == situation.goal:
            draw(semantic, np.array(item.points), 1.0)
    oldest_first = np.array(situation.recollection.history[::-1]).reshape(-1, 3)
    draw(history, oldest_first[:, :2], oldest_first[:, 2])
    draw(gain, survey.viewpoints.points, np.log1p(survey.viewpoints.widest_m2))
    return Layers(maps, objects, survey.viewpoints.cells)
