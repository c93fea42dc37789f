"""Registers a label image with depth: what was searched, and where labelled surfaces are."""

import math

import numpy as np
from numba import njit

from meem_nav.mapping.cells import CELL_M, SEARCHED
from meem_nav.mapping.cloud import Cloud, project
from meem_nav.mapping.occupancy import Patch
from meem_nav.sensing.geometry import Array

SEARCH_RANGE_M = 5.0
OBJECT_CELL_M = 0.1
_SEARCH_HEIGHT_M = 0.7
"""Ground counts as searched only under a ray this low, which furniture would have stopped."""
MIN_HEIGHT_M = 0.1
WITNESS_HEIGHT_M = 0.3
"""A point this low stays in view from close by, and has floor behind it to be seen past it."""
_MIN_PIXELS = 3
_SPILL_PIXELS, _SPILL_GAP_M = 2, 0.3


@njit(cache=True)
def apply_labels(
    patch: Patch, cloud: Cloud, labels: Array, projection: Array
) -> tuple[Array, Array]:
    """Mark searched cells; return labelled OBJECT_CELL_M cells (label, row, column), a point each.

    Each depth point is projected into the label camera, so that camera may have its own lens,
    mount and stamp.
    """
    rows, columns = cloud.depth_m.shape
    size = patch.cells.shape[0]
    eye_x, eye_y = cloud.origin[0], cloud.origin[1]
    first_row = math.floor(eye_y / OBJECT_CELL_M) - 128
    first_column = math.floor(eye_x / OBJECT_CELL_M) - 128
    leader, lead = np.zeros((256, 256), np.uint8), np.zeros((256, 256), np.uint8)
    witness = np.empty((256, 256, 3), np.float32)
    farthest = np.zeros((columns, 3))
    for row in range(rows):
        for column in range(columns):
            if cloud.depth_m[row, column] == 0:
                continue
            x, y = cloud.points[row, column, 0], cloud.points[row, column, 1]
            z = cloud.points[row, column, 2]
            v, u, _ = project(projection, x, y, z)
            if not (0 <= v < labels.shape[0] and 0 <= u < labels.shape[1]):
                continue
            squared = (x - eye_x) ** 2 + (y - eye_y) ** 2
            if z <= _SEARCH_HEIGHT_M and squared > farthest[column, 2]:
                farthest[column, 0], farthest[column, 1] = x - eye_x, y - eye_y
                farthest[column, 2] = squared
            if labels[v, u] and z >= MIN_HEIGHT_M:
                r = math.floor(y / OBJECT_CELL_M) - first_row
                c = math.floor(x / OBJECT_CELL_M) - first_column
                if not (0 <= r < 256 and 0 <= c < 256):
                    continue
                if _is_spill(cloud, row, column, labels, projection, labels[v, u]):
                    continue
                # A running majority vote between the classes that fall in one cell.
                if lead[r, c] == 0 or (
                    leader[r, c] == labels[v, u]
                    and abs(z - WITNESS_HEIGHT_M) < abs(witness[r, c, 2] - WITNESS_HEIGHT_M)
                ):
                    leader[r, c] = labels[v, u]
                    witness[r, c, 0], witness[r, c, 1], witness[r, c, 2] = x, y, z
                lead[r, c] = min(lead[r, c] + (1 if leader[r, c] == labels[v, u] else -1), 255)
    for column in range(columns):
        range_m = math.sqrt(farthest[column, 2])
        for step in range(int(min(range_m, SEARCH_RANGE_M) / CELL_M)):
            u = int((eye_x - patch.x_m) / CELL_M + step * farthest[column, 0] / range_m)
            v = int((eye_y - patch.y_m) / CELL_M + step * farthest[column, 1] / range_m)
            if 0 <= u < size and 0 <= v < size:
                patch.cells[v, u] |= SEARCHED
    found, count = np.empty((256 * 256, 3), np.int32), 0
    for r in range(256):
        for c in range(256):
            if lead[r, c] >= _MIN_PIXELS:
                found[count, 0], found[count, 1] = leader[r, c], r + first_row
                found[count, 2] = c + first_column
                count += 1
    points = np.empty((count, 3), np.float32)
    for index in range(count):
        r, c = found[index, 1] - first_row, found[index, 2] - first_column
        for axis in range(3):
            points[index, axis] = witness[r, c, axis]
    return found[:count], points


@njit(cache=True, inline="always")
def _is_spill(
    cloud: Cloud, row: int, column: int, labels: Array, projection: Array, label: int
) -> bool:
    """Whether a point is background that took the label of a nearer outline beside it."""
    depth_m, points = cloud.depth_m, cloud.points
    nearer_m = depth_m[row, column] - _SPILL_GAP_M
    for step in range(-_SPILL_PIXELS, _SPILL_PIXELS + 1):
        for r, c in ((row + step, column), (row, column + step)):
            if (
                0 <= r < depth_m.shape[0]
                and 0 <= c < depth_m.shape[1]
                and 0 < depth_m[r, c] < nearer_m
            ):
                v, u, _ = project(projection, points[r, c, 0], points[r, c, 1], points[r, c, 2])
                if 0 <= v < labels.shape[0] and 0 <= u < labels.shape[1] and labels[v, u] == label:
                    return True
    return False
