"""Keeps the body out of gaps that it cannot pass, though a corner of it would fit."""

import numpy as np
from scipy.spatial import KDTree

from meem_nav.planning.footprint import Body
from meem_nav.sensing.geometry import Array, Pose

_NUDGES_M = 0.04 * (np.argwhere(np.ones((5, 5))) - 2)
"""The way is a line of cell centres, and the middle of a gap may be this far from it."""
_SAME_GAP_M, _OPENING_M = 0.5, 0.15
_DOOR_M = 0.13
_RING = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8])


class Gaps:
    """Fences off the gap on the way, and the last one, which turning away would swing into."""

    def __init__(self, body: Body, margin_m: float) -> None:
        self._body, self._margin_m = body, margin_m
        self._current: Array = np.empty((0, 2))
        self._earlier: Array = np.empty((0, 2))

    def first_on(self, way: Array, obstacles: Array, spare_m: float) -> Array:
        """Return the indices of the first few points of `way` with less to spare on each side."""
        tree, needed_m = KDTree(obstacles), self._body.half_width_m + spare_m
        found = np.flatnonzero(_are_narrow(way, tree, needed_m))[:3]
        elsewhere = np.linalg.norm(self._current[:1] - way[found[:1], None], axis=2) > _SAME_GAP_M
        if len(self._current) and elsewhere.all():
            self._earlier = self._current
        self._current = way[found]
        self._earlier = self._earlier[_are_narrow(self._earlier, tree, needed_m)]
        return found

    def reopen(self) -> None:
        """Drop the last fence if the way is open, as the fence alone may be in the way."""
        if not len(self._current):
            self._earlier = self._current

    def leads_through_door(self, way: Array, obstacles: Array) -> bool:
        """Whether the way passes between obstacles that leave little room, however it is driven."""
        return bool(_are_narrow(way, KDTree(obstacles), self._body.half_width_m + _DOOR_M).any())

    def barrier(self, pose: Pose) -> Array:
        """Return the N x 2 points of the fences."""
        rings = [self._current[:, None] + self._body.half_width_m * _RING]
        # Only the opening itself, so that a way that leads past it stays open.
        rings.append(self._earlier[:, None] + _OPENING_M * _RING)
        points = np.vstack(rings).reshape(-1, 2)
        # A body that is already there must be free to leave.
        outside_m = np.abs(pose.inverse().apply(points)) - self._body[:2]
        return np.asarray(points[outside_m.max(axis=1) > self._margin_m / 2], np.float32)


def _are_narrow(places: Array, obstacles: KDTree, needed_m: float) -> Array:
    room_m, _ = obstacles.query(places[:, None] + _NUDGES_M, distance_upper_bound=needed_m)
    return np.asarray(room_m.max(axis=1) < needed_m)
