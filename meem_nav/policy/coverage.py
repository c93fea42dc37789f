"""The ground that the goal memory's views have covered."""

import math

import cv2
import numpy as np

from meem_nav.mapping.cells import OBSTACLE, SEARCHED
from meem_nav.mapping.replica import PLAN_CELL_M, MapReplica
from meem_nav.mapping.tiles import Box, TiledGrid
from meem_nav.policy.views import HALF_VIEW_RAYS, RAYS
from meem_nav.sensing.geometry import Array

_RANGE_M = 5.0
_BEARINGS = np.linspace(-1, 1, 41) * (HALF_VIEW_RAYS + 0.5) * math.tau / RAYS
_RANGES_M = np.arange(0, _RANGE_M, PLAN_CELL_M / 2)


class Coverage:
    """A wedge for each view, as far as the first obstacle."""

    def __init__(self, replica: MapReplica, skipped: int = 0) -> None:
        """The first `skipped` views do not count."""
        self._replica, self._cells, self._count = replica, TiledGrid(), skipped

    def follow(self, views: Array) -> None:
        """Take all the views so far, each a row that starts with x, y and yaw."""
        for x, y, yaw in views[self._count :, :3].tolist():
            box, yaws = Box.around(x, y, _RANGE_M, PLAN_CELL_M), yaw + _BEARINGS
            rays = _RANGES_M[:, None] * np.stack([np.cos(yaws), np.sin(yaws)], axis=1)[:, None]
            cells = box.nearest_cells_of(rays + np.array([x, y]), PLAN_CELL_M)
            stops = (self._replica.plan_layers(box)[0][cells[..., 0], cells[..., 1]] & OBSTACLE) > 0
            stops[:, -1] = True
            outline = np.vstack([cells[0, 0], cells[np.arange(len(yaws)), stops.argmax(axis=1)]])
            covered = self._cells.read(box)
            cv2.fillPoly(covered, [outline[:, ::-1].astype(np.int32)], (SEARCHED,))
            self._cells.write(box, covered)
        self._count = len(views)

    def read(self, box: Box) -> Array:
        """Return SEARCHED or 0 for planning cells."""
        return self._cells.read(box)
