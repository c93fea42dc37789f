"""The cost of crossing each map cell, for an agent that may brush against things.

The robot's coarser planning cells would close the narrow ways between furniture.
"""

from functools import cached_property

import cv2
import numpy as np

from meem_nav.mapping.cells import CELL_M, FLOOR, OBSTACLE, SEARCHED
from meem_nav.mapping.replica import MAX_CLEARANCE_CM, MapReplica, pool_flags
from meem_nav.mapping.tiles import Box
from meem_nav.planning.fast_marching import march
from meem_nav.planning.travel import Terrain
from meem_nav.policy.survey import SPACING_CELLS
from meem_nav.sensing.geometry import Array, Pose

_WINDOW_M = 25.0
_NEAR_COST, _UNSEEN_FACTOR, _TRODDEN_COST = 0.8, 1.3, 4.0
_WALL_CM = 12
"""Unseen ground this near an obstacle is taken to be the inside of it."""
_NEARLY = np.ones((15, 15), np.uint8)


class Ground:
    """Made afresh for each decision."""

    def __init__(
        self,
        replica: MapReplica,
        pose: Pose,
        radius_m: float,
        trodden: Array,
        bumps: Array,
        ventures: bool,
    ) -> None:
        """`trodden` is the N x 2 points of the track, and `bumps` where something was felt.

        Unless it `ventures`, ways keep to ground that has been seen, or nearly.
        """
        self.pose = pose
        near = Box.around(pose.x, pose.y, _WINDOW_M, CELL_M).overlap(
            replica.cells.bounds or Box(0, 0, 1, 1)
        )
        column, row, columns, rows = cv2.boundingRect(replica.cells.read(near))
        known = Box(row, column, row + rows, column + columns).moved(*near[:2]).grown(16)
        self.box = known.coarser(2 * SPACING_CELLS).finer(2 * SPACING_CELLS)
        self._cells = cells = replica.cells.read(self.box)
        self.agent: tuple[int, int] = tuple(self.box.cells_of(np.array(pose[:2]), CELL_M).tolist())

        free = ((cells & OBSTACLE) == 0).view(np.uint8)
        felt = self.box.cells_of(bumps, CELL_M)
        free[tuple(felt[self.box.holds(felt)].T)] = 0
        apart = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_3)
        self._clearance_cm = cv2.convertScaleAbs(apart, alpha=100 * CELL_M)
        closeness = 100 * radius_m / np.maximum(np.arange(256, dtype=np.float32), 1)
        seen_costs = 1 + np.minimum(_NEAR_COST * closeness**3, 20)
        unseen_costs = _UNSEEN_FACTOR * seen_costs
        seen_costs[0] = unseen_costs[:_WALL_CM] = np.inf
        seen = cells & (FLOOR | SEARCHED)
        self.cost: Array = cv2.LUT(self._clearance_cm, unseen_costs)
        cv2.copyTo(cv2.LUT(self._clearance_cm, seen_costs), seen, self.cost)
        if not ventures:
            self.cost[cv2.dilate(seen, _NEARLY) == 0] = np.inf
        track = np.zeros_like(free)
        corners = self.box.cells_of(trodden, CELL_M)[:, ::-1].astype(np.int32)
        cv2.polylines(track, [np.vstack([corners, corners[-1:]])], False, 1, lineType=cv2.LINE_4)
        np.minimum(self.cost, _TRODDEN_COST, out=self.cost, where=track.view(bool))

    @cached_property
    def travel_m(self) -> Array:
        """From the agent to each cell."""
        return march(self.cost, np.array(self.agent)) * np.float32(CELL_M)

    def distances_m(self, points: Array) -> Array:
        """Return how far each cell is from the nearest of N x 2 points, in a straight line."""
        away, cells = np.ones(self.box.shape, np.uint8), self.box.cells_of(points, CELL_M)
        away[tuple(cells[self.box.holds(cells)].T)] = 0
        return cv2.distanceTransform(away, cv2.DIST_L2, cv2.DIST_MASK_5) * np.float32(CELL_M)

    def coarser(self) -> tuple[Terrain, Array]:
        """Return the same in planning cells, and the travel to each."""
        clearance_cm = np.minimum(self._clearance_cm[::2, ::2], MAX_CLEARANCE_CM)
        agent = self.agent[0] // 2, self.agent[1] // 2
        flags, cost = pool_flags(self._cells), self.cost[::2, ::2]
        return Terrain(self.box.coarser(2), flags, clearance_cm, cost, agent), self.travel_m[
            ::2, ::2
        ]
