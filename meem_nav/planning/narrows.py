"""Keeps the body out of gaps that it cannot pass, though a corner of it would fit."""

import numpy as np
from scipy.spatial import KDTree

from meem_nav.planning.footprint import Body
from meem_nav.sensing.geometry import Array, Pose

_NUDGES_M = 0.04 * (np.argwhere(np.ones((5, 5))) - 2)
"""The way is a line of cell centres, and the middle of a gap may be this far from it."""
_RING = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8])


def first_narrows(way: Array, obstacles: Array, needed_m: float) -> Array:
    """Return the indices of the first few points of `way` with under `needed_m` each side."""
    room_m, _ = KDTree(obstacles).query(way[:, None] + _NUDGES_M, distance_upper_bound=needed_m)
    return np.flatnonzero(room_m.max(axis=1) < needed_m)[:3]


def barrier(narrows: Array, body: Body, pose: Pose, margin_m: float) -> Array:
    """Return N x 2 points that fence narrow places off."""
    points = (narrows[:, None] + body.half_width_m * _RING).reshape(-1, 2)
    # A body that is already there must be free to leave.
    outside_m = np.abs(pose.inverse().apply(points)) - body[:2]
    return np.asarray(points[outside_m.max(axis=1) > margin_m / 2], np.float32)
