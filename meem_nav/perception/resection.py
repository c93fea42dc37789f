"""Where a camera with an unknown lens stood, from pixels whose points in the map are known.

A vantage is seven numbers: x, y, yaw, height, downward tilt, roll and log focal length. Pixels and
the focal length are shares of the picture's longer side, counted from its centre. The camera is
taken to be roughly upright, so that two points and a guess at its tilt and lens fix it.
"""

import math

import numpy as np
from numba import njit

from meem_nav.sensing.geometry import Array

USUAL, USUAL_SPREAD = np.array([1.35, 0.2, 0.0, -0.3]), np.array([0.25, 0.25, 0.05, 0.2])
"""Of a phone's height, tilt, roll and log focal length."""
NEAREST_M = 0.3
_LOWEST_M, _HIGHEST_M = 0.2, 2.3
_TRIES, _TOLERANCE, _FEWEST = 4000, 0.035, 4


def guess_vantage(points: Array, pixels: Array) -> tuple[Array, Array] | None:
    """Return the vantage that most matches agree with, by RANSAC, and the middle of those."""
    if len(points) < _FEWEST:
        return None
    random = np.random.default_rng(0)
    pairs = random.integers(len(points), size=(_TRIES, 2))
    lenses = random.normal(USUAL[[1, 3]], USUAL_SPREAD[[1, 3]], (_TRIES, 2))
    points, pixels = (np.ascontiguousarray(it, np.float64) for it in (points, pixels))
    vantage = _best_of(points, pixels, pairs, lenses)
    seen = project(vantage, points)
    agree = (np.hypot(*(seen[:, :2] - pixels).T) < _TOLERANCE) & (seen[:, 2] > NEAREST_M)
    return (vantage, points[agree].mean(axis=0)) if agree.sum() >= _FEWEST else None


@njit(cache=True)
def project(vantage: Array, points: Array) -> Array:
    """Return N x (right, down, metres ahead) for N x 3 points."""
    x, y, yaw, height, tilt, roll, log_focal = vantage
    cos, sin, cos_tilt, sin_tilt = math.cos(yaw), math.sin(yaw), math.cos(tilt), math.sin(tilt)
    cos_roll, sin_roll, focal = math.cos(roll), math.sin(roll), math.exp(min(log_focal, 9.0))
    seen = np.empty((len(points), 3))
    for i in range(len(points)):
        dx, dy, up = points[i, 0] - x, points[i, 1] - y, points[i, 2] - height
        level, right = cos * dx + sin * dy, sin * dx - cos * dy
        ahead, down = cos_tilt * level - sin_tilt * up, -sin_tilt * level - cos_tilt * up
        scale = focal / max(ahead, 0.05)
        seen[i, 0] = scale * (cos_roll * right + sin_roll * down)
        seen[i, 1] = scale * (cos_roll * down - sin_roll * right)
        seen[i, 2] = ahead
    return seen


@njit(cache=True)
def _best_of(points: Array, pixels: Array, pairs: Array, lenses: Array) -> Array:
    best, most, vantage = np.full(7, np.nan), 0.0, np.zeros(7)
    rays = np.empty((2, 3))
    for attempt in range(len(pairs)):
        tilt, log_focal = lenses[attempt]
        for end in range(2):
            right, down = pixels[pairs[attempt, end]] / math.exp(log_focal)
            rays[end, 0], rays[end, 1] = math.cos(tilt) - math.sin(tilt) * down, -right
            rays[end, 2] = -math.sin(tilt) - math.cos(tilt) * down
        first, second = points[pairs[attempt, 0]], points[pairs[attempt, 1]]
        dx, dy, rise = first[0] - second[0], first[1] - second[1], first[2] - second[2]
        if abs(rays[1, 2]) < 1e-3:
            continue
        # The rise gives the second range from the first, and the level gap then gives the first.
        ratio, offset = rays[0, 2] / rays[1, 2], rise / rays[1, 2]
        ax, ay = rays[0, 0] - ratio * rays[1, 0], rays[0, 1] - ratio * rays[1, 1]
        bx, by = offset * rays[1, 0], offset * rays[1, 1]
        a, b = ax * ax + ay * ay + 1e-12, ax * bx + ay * by
        root = b * b - a * (bx * bx + by * by - dx * dx - dy * dy)
        for sign in (1.0, -1.0):
            range_m = (sign * math.sqrt(max(root, 0.0)) - b) / a
            height = first[2] - range_m * rays[0, 2]
            nearest_m = min(range_m, ratio * range_m - offset)
            if root < 0 or nearest_m < NEAREST_M or not _LOWEST_M < height < _HIGHEST_M:
                continue
            yaw = math.atan2(dy, dx) - math.atan2(range_m * ay + by, range_m * ax + bx)
            cos, sin = math.cos(yaw), math.sin(yaw)
            vantage[0] = first[0] - range_m * (cos * rays[0, 0] - sin * rays[0, 1])
            vantage[1] = first[1] - range_m * (sin * rays[0, 0] + cos * rays[0, 1])
            vantage[2], vantage[3], vantage[4], vantage[6] = yaw, height, tilt, log_focal
            seen, agreement = project(vantage, points), 0.0
            for i in range(len(points)):
                squared = (seen[i, 0] - pixels[i, 0]) ** 2 + (seen[i, 1] - pixels[i, 1]) ** 2
                if seen[i, 2] > NEAREST_M:
                    agreement += max(1 - squared / _TOLERANCE**2, 0.0)
            if agreement > most:
                best[:], most = vantage, agreement
    return best
