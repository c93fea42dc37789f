"""Depth images of triangles, with no graphics driver.

At a depth camera's size, software OpenGL spends its time on triangles that cover no pixel. Here
clusters out of view or range are skipped whole, and the same pass says whose each pixel is.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from meem_nav.sensing.geometry import Array
from meem_nav.sim.camera import CameraModel

NOTHING_M = 1000.0
"""The depth where nothing is met."""
_CLUSTER = 16
_NEAR_M = 0.01


def in_clusters(triangles: Array) -> Array:
    """Reorder and pad triangles, so that each run of `_CLUSTER` lies close together."""
    if not len(triangles):
        return triangles
    cells = ((triangles.mean(axis=1) - triangles.min(axis=(0, 1))) / 0.02).astype(np.int64)
    morton = sum(((cells >> bit) & 1) @ [1, 2, 4] << 3 * bit for bit in range(16))
    large = np.ptp(triangles, axis=1).max(axis=1) > 0.5
    order = np.lexsort((morton, large))
    return np.asarray(triangles[np.pad(order, (0, -len(order) % _CLUSTER), mode="edge")])


def in_view(
    centres: Array, radii_m: Array, lens: CameraModel, world_from_camera: Array, reach_m: float
) -> Array:
    """Return which spheres, N x 3 and N, the camera may see."""
    across, down = math.radians(lens.across_deg) / 2, math.radians(lens.down_deg) / 2
    outwards = [(side * math.cos(across), 0.0, -math.sin(across)) for side in (-1, 1)]
    outwards += [(0.0, side * math.cos(down), -math.sin(down)) for side in (-1, 1)]
    normals = np.array([*outwards, (0, 0, 1)]) @ world_from_camera[:3, :3].T
    limits_m = normals @ world_from_camera[:3, 3] + [0, 0, 0, 0, reach_m]
    return np.asarray((normals @ centres.T - limits_m[:, None]).max(axis=0) < radii_m)


class Raster:
    """Draws several surfaces, each as `in_clusters` returned it."""

    def __init__(self, surfaces: Sequence[Array]) -> None:
        self._clusters = np.concatenate(surfaces).reshape(-1, _CLUSTER, 3, 3)
        counts = [len(surface) // _CLUSTER for surface in surfaces]
        self._owners = np.repeat(np.arange(len(surfaces), dtype=np.int32), counts)
        corners = np.ascontiguousarray(self._clusters.reshape(-1, 3 * _CLUSTER, 3).swapaxes(0, 1))
        low, high = corners.min(axis=0).astype(float), corners.max(axis=0).astype(float)
        self._centres, self._radii_m = (low + high) / 2, np.linalg.norm(high - low, axis=1) / 2

    def draw(
        self, lens: CameraModel, world_from_camera: Array, reach_m: float
    ) -> tuple[Array, Array]:
        """Return each pixel's depth along the optical axis, and the index of its surface."""
        fx, fy, cx, cy = lens.intrinsics
        pinhole = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        projection = pinhole @ np.linalg.inv(world_from_camera)[:3]
        seen = in_view(self._centres, self._radii_m, lens, world_from_camera, reach_m)
        nearness = np.full((lens.height, lens.width), 1 / NOTHING_M, np.float32)
        owners = np.zeros(nearness.shape, np.int32)
        _draw(self._clusters, self._owners, np.flatnonzero(seen), projection, nearness, owners)
        return 1 / nearness, owners


_Corner = tuple[float, float, float]
"""A pixel's column and row, both times its depth, and that depth."""


@njit(cache=True, fastmath={"contract", "nnan", "arcp"}, error_model="numpy")
def _draw(
    clusters: Array, owner_of: Array, chosen: Array, matrix: Array, nearness: Array, owners: Array
) -> None:
    rows, columns = nearness.shape
    for cluster in chosen:
        for index in range(_CLUSTER):
            a = _project(matrix, clusters, cluster, index, 0)
            b = _project(matrix, clusters, cluster, index, 1)
            c = _project(matrix, clusters, cluster, index, 2)
            if max(a[2], b[2], c[2]) < _NEAR_M:
                continue
            left, right, top, bottom = 0, columns - 1, 0, rows - 1
            if min(a[2], b[2], c[2]) >= _NEAR_M:
                top, bottom = _between(a[1] / a[2], b[1] / b[2], c[1] / c[2], bottom)
                if top > bottom:
                    continue
                left, right = _between(a[0] / a[2], b[0] / b[2], c[0] / c[2], right)
                if left > right:
                    continue
            _fill(a, b, c, top, bottom, owner_of[cluster], nearness, owners)


@njit(inline="always")
def _project(matrix: Array, clusters: Array, cluster: int, index: int, corner: int) -> _Corner:
    x, y = clusters[cluster, index, corner, 0], clusters[cluster, index, corner, 1]
    z = clusters[cluster, index, corner, 2]
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@njit(inline="always")
def _between(a: float, b: float, c: float, last: int) -> tuple[int, int]:
    return max(math.ceil(min(a, b, c)), 0), min(math.floor(max(a, b, c)), last)


@njit(inline="always")
def _cross(a: _Corner, b: _Corner) -> _Corner:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(inline="always")
def _fill(
    a: _Corner,
    b: _Corner,
    c: _Corner,
    top: int,
    bottom: int,
    owner: int,
    nearness: Array,
    owners: Array,
) -> None:
    """Fill by homogeneous edge functions, which need no clipping behind the camera."""
    p, q, r = _cross(b, c), _cross(c, a), _cross(a, b)
    volume = a[0] * p[0] + a[1] * p[1] + a[2] * p[2]
    if abs(volume) < 1e-9:
        return
    scale = 1 / volume
    slope = (p[0] + q[0] + r[0]) * scale
    for row in range(top, bottom + 1):
        first, last, start = 0.0, nearness.shape[1] - 1.0, 0.0
        for edge in (p, q, r):
            rate, value = edge[0] * scale, (edge[1] * row + edge[2]) * scale
            start += value
            if rate > 0:
                first = max(first, -value / rate - 1e-6)
            elif rate < 0:
                last = min(last, -value / rate + 1e-6)
            elif value < 0:
                last = -1.0
        if first > last:
            continue
        # Unsigned indices spare the test for negative ones, so that the loop is vectorised.
        for column in range(np.uint32(math.ceil(first)), np.uint32(math.floor(last) + 1)):
            here = np.float32(start + slope * column)
            if here > nearness[row, column]:
                nearness[row, column], owners[row, column] = here, owner
