"""A scene's ground truth: the grid of what stands in a robot's way, and its objects."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numba import njit
from scipy import ndimage

from meem_nav.errors import InputError
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sim.buildings import CELL_M
from meem_nav.sim.mjcf.stage import FLOOR_M, Piece, Stage
from meem_nav.sim.world import BOTTOM_CM, KIND, TOP_CM, WALL_CM, Thing, World

_TOP_M = 1.0
_WALL_FROM_CM = 95
_SPACING_M, _INSIDE_M = 0.02, 0.001
_SMALLEST_ROOM_M2 = 10.0
_THINNEST_M, _THIN_M = 0.075, 0.2
_MOST_LABELS = 255


def draw_plan(stage: Stage, pieces: Sequence[Piece], solids: Array) -> World:
    """Return what is between 0.05 m and 1 m high. Only the building's own tall parts are walls."""
    labels = list(dict.fromkeys(str(piece.thing.label) for piece in pieces))
    if len(labels) > _MOST_LABELS:
        raise InputError(f"{stage.name}: {len(labels)} classes, of {_MOST_LABELS} at most")
    grid = np.zeros((*stage.shape, 3), np.uint8)
    _stamp(grid, stage.building, 0)
    walls = grid[..., TOP_CM] >= _WALL_FROM_CM
    for piece in pieces:
        _stamp(grid, piece.triangles, labels.index(str(piece.thing.label)) + 1)
    grid[walls] = 0, WALL_CM, 0
    _fill_hollows(grid)
    if len(unseen := np.setdiff1d(solids, stage.drawn)):
        hulls = np.zeros_like(grid)
        _stamp(hulls, stage.triangles(unseen), 0)
        bare = grid[..., TOP_CM] == 0
        grid[bare] = hulls[bare]
        _fill_hollows(grid)
    world = World(grid, CELL_M, stage.origin, labels=labels)
    world.things = [_clear_of_walls(piece.thing, world) for piece in pieces]
    return world


@njit(cache=True)
def _stamp(grid: Array, triangles: Array, kind: int) -> None:
    """Widen each cell's span of heights to hold the points sampled on the triangles."""
    for corners in triangles:
        heights = corners[0, 2], corners[1, 2], corners[2, 2]
        if max(heights) < FLOOR_M or min(heights) > _TOP_M:
            continue
        a, ab, ac = corners[0], corners[1] - corners[0], corners[2] - corners[0]
        nx, ny = ab[1] * ac[2] - ab[2] * ac[1], ab[2] * ac[0] - ab[0] * ac[2]
        # A face on the edge between two cells belongs to the one behind it.
        inwards = _INSIDE_M / (math.hypot(nx, ny) + 1e-12)
        lines = int(math.sqrt(max((ab**2).sum(), (ac**2).sum())) / _SPACING_M) + 1
        across_m = math.sqrt(((ac - ab) ** 2).sum())
        for line in range(lines):
            out = (line + 0.5) / lines
            points = int(out * across_m / _SPACING_M) + 1
            for point in range(points):
                v = out * (point + 0.5) / points
                z = a[2] + (out - v) * ab[2] + v * ac[2]
                if not FLOOR_M <= z <= _TOP_M:
                    continue
                row = int((a[1] + (out - v) * ab[1] + v * ac[1] - inwards * ny) / CELL_M)
                column = int((a[0] + (out - v) * ab[0] + v * ac[0] - inwards * nx) / CELL_M)
                if 0 <= row < grid.shape[0] and 0 <= column < grid.shape[1]:
                    z_cm, top = int(100 * z), grid[row, column, TOP_CM]
                    if not top or z_cm < grid[row, column, BOTTOM_CM]:
                        grid[row, column, BOTTOM_CM] = z_cm
                    grid[row, column, TOP_CM] = max(top, z_cm + 1)
                    if kind:
                        grid[row, column, KIND] = kind


def _fill_hollows(grid: Array) -> None:
    """Leave one area of floor: the largest that is enclosed, or else the open ground."""
    bare = np.pad(grid[..., TOP_CM] == 0, 1, constant_values=True)
    padded = cv2.connectedComponents(bare.view(np.uint8), connectivity=4)[1]
    areas, outside = padded[1:-1, 1:-1], padded[0, 0]
    sizes_m2 = np.bincount(padded.ravel()) * CELL_M**2
    sizes_m2[[0, outside]] = 0
    main = sizes_m2.argmax() if sizes_m2.max() >= _SMALLEST_ROOM_M2 else outside
    hollow = (areas > 0) & (areas != main) & (areas != outside)
    rows, columns = ndimage.distance_transform_edt(
        areas > 0, return_distances=False, return_indices=True
    )
    grid[hollow] = grid[rows[hollow], columns[hollow]]
    if main != outside:
        grid[areas == outside] = 0, WALL_CM, 0


def _clear_of_walls(thing: Thing, world: World) -> Thing:
    """Give a thin thing cells of its own: if it hangs on a wall, on its side of that wall."""
    length_m, width_m, height_m = thing.size_m
    if min(length_m, width_m) > _THIN_M:
        return thing
    thing = replace(thing, size_m=(max(length_m, _THINNEST_M), max(width_m, _THINNEST_M), height_m))

    def shifted(by_m: float) -> Thing:
        step = Pose(x=by_m) if length_m < width_m else Pose(y=by_m)
        return replace(thing, pose=thing.pose.compose(step))

    def wall_cells(candidate: Thing) -> int:
        return int((world.grid[world.cells_near(candidate, 0.0)][:, TOP_CM] == WALL_CM).sum())

    if not wall_cells(thing):
        return thing
    return min((shifted(cm / 100) for cm in sorted(range(-8, 9, 2), key=abs)), key=wall_cells)
