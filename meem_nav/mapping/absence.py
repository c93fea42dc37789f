"""Evidence that an object has gone: the camera looks at a point of it, and it is not there."""

import numpy as np
from numba import njit

from meem_nav.mapping.cloud import Cloud, project
from meem_nav.sensing.geometry import Array

_PAST_RANGE_M, _LABEL_RANGE_M = 3.5, 2.5
"""Farther off, a small error of heading misses the object, and a detector may overlook it."""
_PAST_M, _HIDDEN_M, _BESIDE_M = 0.15, 0.25, 0.1
_TOO_NEAR_M = 0.5
_DETECTED_M, _BORDER = (1.2, 4.5), 0.08


@njit(cache=True)
def seen_past(cloud: Cloud, points: Array) -> Array:
    """Return the indices of the N x 3 points that depth shows to be in empty space."""
    rows, columns = cloud.depth_m.shape
    found, count = np.empty(len(points), np.int64), 0
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        row, column, expected_m = project(cloud.projection, x, y, z)
        if not (0 < row < rows - 1 and 0 < column < columns - 1 and expected_m < _PAST_RANGE_M):
            continue
        beyond_m = expected_m + _PAST_M
        empty = cloud.depth_m[row, column] > beyond_m
        for r in range(row - 1, row + 2):
            for c in range(column - 1, column + 2):
                empty &= not 0 < cloud.depth_m[r, c] < beyond_m
        if empty:
            found[count], count = index, count + 1
    return found[:count]


@njit(cache=True)
def seen_unlabelled(
    cloud: Cloud, labels: Array, projection: Array, points: Array, classes: Array
) -> Array:
    """Return the indices of the points in plain view that have no label of their class near."""
    rows, columns = cloud.depth_m.shape
    found, count = np.empty(len(points), np.int64), 0
    focal_px = np.sqrt((np.cross(projection[0, :3], projection[2, :3]) ** 2).sum())
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        row, column, expected_m = project(cloud.projection, x, y, z)
        if not (0 < row < rows - 1 and 0 < column < columns - 1 and expected_m < _LABEL_RANGE_M):
            continue
        depth_m = cloud.depth_m[row, column]
        # With no reading, the label image alone shows that nothing of the class is there.
        if 0 < depth_m < expected_m - _HIDDEN_M or (depth_m == 0 and not _sees(cloud, column)):
            continue
        v, u, range_m = project(projection, x, y, z)
        if not (0 <= v < labels.shape[0] and 0 <= u < labels.shape[1]):
            continue
        reach = int(focal_px * _BESIDE_M / max(range_m, _TOO_NEAR_M)) + 1
        step, labelled = max(reach // 4, 1), labels[v, u] == classes[index]
        for r in range(max(v - reach, 0), min(v + reach + 1, labels.shape[0]), step):
            for c in range(max(u - reach, 0), min(u + reach + 1, labels.shape[1]), step):
                labelled |= labels[r, c] == classes[index]
        if not labelled:
            found[count], count = index, count + 1
    return found[:count]


@njit(cache=True)
def in_plain_view(
    cloud: Cloud, projection: Array, height: int, width: int, points: Array
) -> tuple[Array, Array]:
    """Return which points a colour image shows from where a detector works, and how far down it."""
    rows, columns = cloud.depth_m.shape
    found, down, count = np.empty(len(points), np.int64), np.empty(len(points)), 0
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        row, column, expected_m = project(cloud.projection, x, y, z)
        v, u, _ = project(projection, x, y, z)
        if (
            0 <= row < rows
            and 0 <= column < columns
            and 0 <= v < height
            and _BORDER * width <= u < (1 - _BORDER) * width
            and _DETECTED_M[0] < expected_m < _DETECTED_M[1]
            and cloud.depth_m[row, column] >= expected_m - _HIDDEN_M
        ):
            found[count], down[count], count = index, v / height, count + 1
    return found[:count], down[:count]


@njit(cache=True)
def _sees(cloud: Cloud, column: int) -> bool:
    """Whether a column reaches far off, so that its missing readings are not a covered lens."""
    return bool(cloud.depth_m[:, column].max() > _LABEL_RANGE_M)
