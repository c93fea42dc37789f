"""How much unsearched ground a camera would see from a place, in each direction."""

import math

import numpy as np
from numba import njit
from scipy.ndimage import correlate1d

from meem_nav.mapping.replica import PLAN_CELL_M
from meem_nav.sensing.geometry import Array

VIEW_CELL_M = 2 * PLAN_CELL_M
RAYS = 48
RAY_YAWS = np.arange(RAYS) * math.tau / RAYS
HALF_VIEW_RAYS = 4
"""A view spans 67 degrees, which most depth and colour cameras cover."""
_STEP_M = 0.14
_RANGES_M = np.arange(_STEP_M, 4.6, _STEP_M)
_NEAREST_M = 0.6
"""Ground closer to the robot's centre is beside the camera, not in front of it."""
_AREAS_M2 = np.where(_RANGES_M < _NEAREST_M, 0, _RANGES_M * _STEP_M * math.tau / RAYS)
_DIRECTIONS = np.stack([np.sin(RAY_YAWS), np.cos(RAY_YAWS)], axis=1)
_OFFSETS = np.round(_DIRECTIONS[:, None] * _RANGES_M[:, None] / VIEW_CELL_M).astype(np.int64)
_APART = (np.arange(RAYS)[:, None] - np.arange(RAYS) + RAYS // 2) % RAYS - RAYS // 2
_IN_VIEW = np.abs(_APART) <= HALF_VIEW_RAYS


def view_gains(opaque: Array, worth: Array, cells: Array, transmission: float) -> Array:
    """Return N x RAYS sums of `worth` by area, for a view in each direction from N cells.

    Unsearched ground may hold walls, so each step over it passes on only `transmission` of a ray.
    """
    layer = np.where(opaque, -1, worth).astype(np.float32)
    rays = _cast(layer, np.ascontiguousarray(cells, np.int64), _OFFSETS, _AREAS_M2, transmission)
    # Not a matrix product, whose rounding, and so every tie, depends on the number of threads.
    return np.asarray(correlate1d(rays, np.ones(2 * HALF_VIEW_RAYS + 1), axis=1, mode="wrap"))


def first_cells_in_view(opaque: Array, wanted: Array, cell: Array, yaw: float) -> Array:
    """Return the N x 2 cells at which a view's rays first meet `wanted` ground."""
    rays = _IN_VIEW[round(yaw / math.tau * RAYS) % RAYS]
    along = np.clip(cell + _OFFSETS[rays], 0, np.array(opaque.shape) - 1)
    index = along[..., 0], along[..., 1]
    met = wanted[index] & (np.cumsum(opaque[index], axis=1) == 0) & (_AREAS_M2 > 0)
    return np.asarray(along[met & (np.cumsum(met, axis=1) <= 2)])


@njit(cache=True)
def _cast(layer: Array, cells: Array, offsets: Array, areas: Array, transmission: float) -> Array:
    gains = np.zeros((len(cells), offsets.shape[0]), np.float32)
    for i in range(len(cells)):
        for ray in range(offsets.shape[0]):
            total, strength = 0.0, 1.0
            last_row, last_column = cells[i, 0], cells[i, 1]
            for step in range(offsets.shape[1]):
                row, column = (
                    cells[i, 0] + offsets[ray, step, 0],
                    cells[i, 1] + offsets[ray, step, 1],
                )
                if not (0 <= row < layer.shape[0] and 0 <= column < layer.shape[1]):
                    break
                worth = layer[row, column]
                # The second test stops a ray that would slip through a diagonal wall.
                if worth < 0 or (layer[last_row, column] < 0 and layer[row, last_column] < 0):
                    break
                if worth > 0:
                    total += strength * worth * areas[step]
                    strength *= transmission
                last_row, last_column = row, column
            gains[i, ray] = total
    return gains
