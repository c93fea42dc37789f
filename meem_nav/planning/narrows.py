"""Keeps the body out of gaps that it cannot pass, though a corner of it would fit."""

import numpy as np
from scipy.spatial import KDTree

from meem_nav.planning.footprint import Body
from meem_nav.sensing.geometry import Array, Pose

_NUDGES_M = 0.04 * (np.argwhere(np.ones((5, 5))) - 2)
"""The way is a line of cell centres, and the middle of a gap may be this far from it."""
_SAME_GAP_M, _OPENING_M = 0.5, 0.15
_RING = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8])


class Gaps:
    """Fences off the gap on the way, and the last one, which turning away would swing into."""

    def __init__(self, body: Body, margin_m: float, slack_m: float) -> None:
        self._body, self._margin_m = body, margin_m
        self._needed_m = body.half_width_m + margin_m + slack_m
        self._current: Array = np.empty((0, 2))
        self._earlier: Array = np.empty((0, 2))

    def first_on(self, way: Array, obstacles: Array) -> Array:
        """Return the indices of the first few points of `way` that are too narrow."""
        tree = KDTree(obstacles)
        found = np.flatnonzero(self._are_narrow(way, tree))[:3]
        elsewhere = np.linalg.norm(self._current[:1] - way[found[:1], None], axis=2) > _SAME_GAP_M
        if len(self._current) and elsewhere.all():
            self._earlier = self._current
        self._current = way[found]
        self._earlier = self._earlier[self._are_narrow(self._earlier, tree)]
        return found

    def barrier(self, pose: Pose) -> Array:
        """Return the N x 2 points of the fences."""
        rings = [self._current[:, None] + self._body.half_width_m * _RING]
        # Only the opening itself, so that a way that leads past it stays open.
        rings.append(self._earlier[:, None] + _OPENING_M * _RING)
        points = np.vstack(rings).reshape(-1, 2)
        # A body that is already there must be free to leave.
        outside_m = np.abs(pose.inverse().apply(points)) - self._body[:2]
        return np.asarray(points[outside_m.max(axis=1) > self._margin_m / 2], np.float32)

    def _are_narrow(self, places: Array, obstacles: KDTree) -> Array:
        room_m, _ = obstacles.query(
            places[:, None] + _NUDGES_M, distance_upper_bound=self._needed_m
        )
        return np.asarray(room_m.max(axis=1) < self._needed_m)
