"""An occupancy map of any resolution and heading, on the mapper's own grid."""

import math

import numpy as np
from numba import njit

from meem_nav.mapping.cells import CELL_M
from meem_nav.mapping.map_files import OccupancyMap
from meem_nav.mapping.tiles import Box
from meem_nav.messages import MapPatch
from meem_nav.sensing.geometry import Array, Pose

_ROUNDING = 1e-6


def extent_of(plan: OccupancyMap) -> Box:
    """Return the cells that a map covers."""
    rows, columns = plan.values.shape
    corners = np.array([(0, 0), (columns, 0), (0, rows), (columns, rows)]) * plan.cell_m
    cells = plan.origin.apply(corners)[:, ::-1] / CELL_M
    low, high = cells.min(axis=0) + _ROUNDING, cells.max(axis=0) - _ROUNDING
    return Box(*map(math.floor, low), *map(math.ceil, high))


def resample(plan: OccupancyMap, occupied_flag: int, free_flag: int) -> MapPatch:
    """Return a map as cell flags. A wall thinner than a cell stays unbroken."""
    box = extent_of(plan)
    placed = Pose(-box.column * CELL_M, -box.row * CELL_M).compose(plan.origin).matrix()
    cell_from_pixel = np.diag([1 / CELL_M, 1 / CELL_M, 1]) @ placed[np.ix_([0, 1, 3], [0, 1, 3])]
    cell_from_pixel = cell_from_pixel @ np.diag([plan.cell_m, plan.cell_m, 1])
    cells = np.zeros(box.shape, np.uint8)
    _sample(plan.values, np.linalg.inv(cell_from_pixel), cells, occupied_flag, free_flag)
    _scatter(plan.values, cell_from_pixel, cells, occupied_flag)
    return MapPatch(box.row, box.column, cells)


@njit(cache=True, inline="always")
def _carried(matrix: Array, row: int, column: int, into: Array) -> tuple[int, int, bool]:
    u = matrix[0, 0] * (column + 0.5) + matrix[0, 1] * (row + 0.5) + matrix[0, 2]
    v = matrix[1, 0] * (column + 0.5) + matrix[1, 1] * (row + 0.5) + matrix[1, 2]
    return int(v), int(u), 0 <= v < into.shape[0] and 0 <= u < into.shape[1]


@njit(cache=True)
def _sample(values: Array, pixel_from_cell: Array, cells: Array, occupied: int, free: int) -> None:
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            v, u, inside = _carried(pixel_from_cell, row, column, values)
            if inside and values[v, u] >= 0:
                cells[row, column] = occupied if values[v, u] else free


@njit(cache=True)
def _scatter(values: Array, cell_from_pixel: Array, cells: Array, occupied: int) -> None:
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            if values[row, column] > 0:
                v, u, inside = _carried(cell_from_pixel, row, column, cells)
                if inside:
                    cells[v, u] = occupied
