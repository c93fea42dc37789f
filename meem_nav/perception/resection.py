"""Where a camera with an unknown lens stood, from pixels whose points in the map are known.

Pixels are counted from the picture's centre, as shares of its longer side. The camera is taken to
be held roughly upright, so that two points and a guess at its tilt and lens fix it.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.optimize import least_squares

from meem_nav.sensing.geometry import Array, Pose, wrap

_USUAL = np.array([1.2, 0.2, 0.0, math.log(0.75)])
_USUAL_SPREAD = np.array([0.5, 0.3, 0.06, 0.25])
"""Of a phone's height, tilt, roll and log focal length."""
_LOWEST_M, _HIGHEST_M = 0.2, 2.3
_NEAREST_M = 0.3
_TRIES = 6000


class Vantage(NamedTuple):
    """A camera in the map. Tilt is downwards."""

    x: float
    y: float
    yaw: float
    height_m: float
    tilt: float
    roll: float
    log_focal: float

    @property
    def pose(self) -> Pose:
        """The place on the floor under it, and the way that it faces."""
        return Pose(self.x, self.y, wrap(self.yaw))

    @property
    def eye(self) -> Array:
        """Its point in the map."""
        return np.array([self.x, self.y, self.height_m])

    @property
    def is_plausible(self) -> bool:
        """Whether a person or a robot could have held it so."""
        usual = np.abs(np.array(self[3:]) - _USUAL) < 4 * _USUAL_SPREAD
        return bool(usual.all() and _LOWEST_M <= self.height_m <= _HIGHEST_M)

    def project(self, points: Array) -> tuple[Array, Array]:
        """Return the pixels of N x 3 points, and how far ahead each is."""
        seen = _project(np.array(self), np.ascontiguousarray(points, np.float64))
        return seen[:, :2], seen[:, 2]


def guess_vantage(points: Array, pixels: Array, tolerance: float) -> tuple[Vantage, Array] | None:
    """Return the camera that most matches agree with, by RANSAC, and which those are."""
    random = np.random.default_rng(0)
    pairs = random.integers(len(points), size=(_TRIES, 2))
    lenses = random.normal(_USUAL[[1, 3]], 0.8 * _USUAL_SPREAD[[1, 3]], (_TRIES, 2))
    given = (np.ascontiguousarray(it, np.float64) for it in (points, pixels))
    best = _best_of(*given, pairs, lenses, tolerance)
    if math.isnan(best[0]):
        return None
    vantage = Vantage(*best.tolist())
    return vantage, errors(vantage, points, pixels) < tolerance


def errors(vantage: Vantage, points: Array, pixels: Array) -> Array:
    """Return how far each point's image is from its pixel."""
    seen, ahead_m = vantage.project(points)
    return np.where(ahead_m > _NEAREST_M, np.hypot(*(seen - pixels).T), np.inf)


def refine(start: Vantage, points: Array, pixels: Array, noise: float) -> tuple[Vantage, float]:
    """Return the camera that fits best, and the standard deviation of its place in metres."""
    points = np.ascontiguousarray(points, np.float64)

    def residuals(values: Array) -> Array:
        off = (_project(values, points)[:, :2] - pixels) / noise
        # Cauchy's loss for the matches alone: a wrong one must not outweigh what is usual.
        squared = (off * off).sum(axis=1, keepdims=True) + 1e-9
        off *= np.sqrt(np.log1p(squared) / squared)
        return np.append(off, (values[3:] - _USUAL) / _USUAL_SPREAD)

    fit = least_squares(residuals, np.array(start), method="lm", ftol=1e-4, max_nfev=200)
    covariance = np.linalg.inv(fit.jac.T @ fit.jac + 1e-6 * np.eye(len(start)))
    return Vantage(*fit.x.tolist()), math.sqrt(abs(covariance[0, 0] + covariance[1, 1]))


@njit(cache=True)
def _project(vantage: Array, points: Array) -> Array:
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
def _best_of(points: Array, pixels: Array, pairs: Array, lenses: Array, tolerance: float) -> Array:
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
            if root < 0 or nearest_m < _NEAREST_M or not _LOWEST_M < height < _HIGHEST_M:
                continue
            yaw = math.atan2(dy, dx) - math.atan2(range_m * ay + by, range_m * ax + bx)
            cos, sin = math.cos(yaw), math.sin(yaw)
            vantage[0] = first[0] - range_m * (cos * rays[0, 0] - sin * rays[0, 1])
            vantage[1] = first[1] - range_m * (sin * rays[0, 0] + cos * rays[0, 1])
            vantage[2], vantage[3], vantage[4], vantage[6] = yaw, height, tilt, log_focal
            seen, agreement = _project(vantage, points), 0.0
            for i in range(len(points)):
                squared = (seen[i, 0] - pixels[i, 0]) ** 2 + (seen[i, 1] - pixels[i, 1]) ** 2
                if seen[i, 2] > _NEAREST_M:
                    agreement += max(1 - squared / tolerance**2, 0.0)
            if agreement > most:
                best[:], most = vantage, agreement
    return best
