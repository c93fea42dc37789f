"""A depth and label camera that casts rays through the world's boxes, with no graphics driver."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from meem_nav.errors import InputError
from meem_nav.sensing.frames import Intrinsics
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sim.world import BOTTOM_CM, KIND, PIT_CM, TOP_CM, WALL_CM, World

NOISE_PER_M2 = 0.004
"""A stereo camera's depth error grows with the square of range: here 1.6 cm at 2 m."""
_PIT_DEPTH_M = 0.4
_MAX_SPANS = 24
_ENTER, _LEAVE, _BOTTOM, _TOP, _KIND = range(5)


@dataclass(frozen=True)
class CameraModel:
    """The mount and the lens. By default, a RealSense D435 at the front of a Husky."""

    width: int = 160
    height: int = 120
    across_deg: float = 87.0
    down_deg: float = 58.0
    forward_m: float = 0.4
    height_m: float = 0.6
    tilt_deg: float = 15.0
    """Downwards."""
    min_range_m: float = 0.3
    max_range_m: float = 6.0
    left_m: float = 0.0

    @classmethod
    def mounted(cls, forward_m: float, height_m: float, tilt_deg: float) -> "CameraModel":
        """Return the usual camera on another mount."""
        if not (abs(forward_m) <= 1 and 0.1 <= height_m <= 2.2 and -20 <= tilt_deg <= 55):
            raise InputError(
                "a camera is within 1 m of the centre, 0.1 to 2.2 m high and tilted -20 to 55"
                f" degrees down, not {forward_m:g} m, {height_m:g} m and {tilt_deg:g}"
            )
        return cls(forward_m=forward_m, height_m=height_m, tilt_deg=tilt_deg)

    @property
    def colour_lens(self) -> "CameraModel":
        """A D435's colour camera, beside this depth camera."""
        left_m = self.left_m + 0.015
        return replace(self, width=640, height=360, across_deg=69.0, down_deg=42.0, left_m=left_m)

    @property
    def intrinsics(self) -> Intrinsics:
        """The pinhole model."""
        return Intrinsics.from_view(self.width, self.height, self.across_deg, self.down_deg)

    @property
    def floor_from_camera(self) -> Array:
        """From the optical frame to the point on the floor under the robot's centre."""
        cos, sin = math.cos(math.radians(self.tilt_deg)), math.sin(math.radians(self.tilt_deg))
        return np.array(
            [
                [0, -sin, cos, self.forward_m],
                [-1, 0, 0, self.left_m],
                [0, -cos, -sin, self.height_m],
                [0, 0, 0, 1],
            ]
        )


class Camera:
    """Walks the grid once per bearing; each pixel then meets only its bearing's few boxes."""

    def __init__(self, model: CameraModel, random: np.random.Generator) -> None:
        self.model, self.width, self.height = model, model.width, model.height
        self.intrinsics, self.floor_from_camera = model.intrinsics, model.floor_from_camera
        fx, fy, cx, cy = self.intrinsics
        rows, columns = np.indices((model.height, model.width)).reshape(2, -1)
        optical = np.stack([(columns - cx) / fx, (rows - cy) / fy, np.ones(rows.size)])
        ahead, left, up = self.floor_from_camera[:3, :3] @ optical
        level, bearing = np.maximum(np.hypot(ahead, left), 1e-6), np.arctan2(left, ahead)
        self._bearings = np.linspace(bearing.min(), bearing.max(), min(3 * model.width, 1200))
        spacing = self._bearings[1] - self._bearings[0]
        self._bearing_of = np.round((bearing - bearing.min()) / spacing).astype(np.int32)
        self._slopes, self._depth_per_m = up / level, 1 / level
        self._reach_m = float(model.max_range_m * level.max())
        # Drawing fresh noise would cost more than the picture, so frames take slices of a table.
        self._random = random
        self._normal = random.standard_normal(4 * rows.size, np.float32)
        self._uniform = random.random(4 * rows.size, np.float32)

    def cast(self, world: World, robot: Pose) -> tuple[Array, Array]:
        """Return the true depth and the world's kind at each pixel."""
        model, shape = self.model, (self.height, self.width)
        eye = robot.compose(Pose(model.forward_m, model.left_m))
        spans = _walk(
            world.grid, world.cell_m, eye.x, eye.y, eye.yaw + self._bearings, self._reach_m
        )
        range_m, kinds = _meet(spans, self._bearing_of, self._slopes, model.height_m)
        return (range_m * self._depth_per_m).reshape(shape), kinds.reshape(shape)

    def measure(self, true_m: Array, holes: float = 0.0, strays: float = 0.0) -> Array:
        """Return what the camera reads for a true, finite depth image."""
        model, size, depth = self.model, true_m.size, true_m.astype(np.float32).ravel()
        first, second, third = self._random.integers(3 * size, size=3)
        depth += NOISE_PER_M2 * depth * depth * self._normal[first : first + size]
        if holes or strays:
            chance = self._uniform[second : second + size]
            stray = chance < strays
            depth[stray] = model.max_range_m * self._uniform[third : third + size][stray]
            depth *= chance < 1 - holes
        depth *= (depth >= model.min_range_m) & (depth <= model.max_range_m)
        return depth.reshape(true_m.shape)


@njit(cache=True)
def _walk(grid: Array, cell_m: float, x: float, y: float, bearings: Array, reach_m: float) -> Array:
    """List the boxes along each bearing. An entry distance of infinity ends a list."""
    spans = np.empty((len(bearings), _MAX_SPANS + 1, 5))
    for ray in range(len(bearings)):
        dx, dy = math.cos(bearings[ray]) + 1e-12, math.sin(bearings[ray]) + 1e-12
        row, column = math.floor(y / cell_m), math.floor(x / cell_m)
        next_x, next_y = (
            ((column + (dx > 0)) * cell_m - x) / dx,
            ((row + (dy > 0)) * cell_m - y) / dy,
        )
        step_x, step_y = abs(cell_m / dx), abs(cell_m / dy)
        at_m, count, last = 0.0, 0, 0
        while at_m < reach_m and count < _MAX_SPANS:
            bottom, top, kind = 0, WALL_CM, 0
            if 0 <= row < grid.shape[0] and 0 <= column < grid.shape[1]:
                top = int(grid[row, column, TOP_CM])
                if top:
                    bottom, kind = (
                        int(grid[row, column, BOTTOM_CM]),
                        int(grid[row, column, KIND]),
                    )
            box = top + 256 * bottom + 65536 * kind
            if top:
                if box != last:
                    spans[ray, count, _ENTER], spans[ray, count, _KIND] = at_m, kind
                    spans[ray, count, _BOTTOM], spans[ray, count, _TOP] = bottom / 100, top / 100
                    count += 1
                spans[ray, count - 1, _LEAVE] = min(next_x, next_y)
                if top == WALL_CM:
                    break
            last = box
            if next_x < next_y:
                at_m, next_x, column = next_x, next_x + step_x, column + (1 if dx > 0 else -1)
            else:
                at_m, next_y, row = next_y, next_y + step_y, row + (1 if dy > 0 else -1)
        spans[ray, count, _ENTER] = np.inf
    return spans


@njit(cache=True)
def _meet(spans: Array, bearing_of: Array, slopes: Array, eye_m: float) -> tuple[Array, Array]:
    """Return the level distance to what each pixel's ray meets first, and its kind."""
    range_m, kinds = np.empty(len(slopes)), np.zeros(len(slopes), np.uint8)
    for pixel in range(len(slopes)):
        ray, slope = bearing_of[pixel], slopes[pixel] + 1e-12
        met_m = min(((0.0 if slope < 0 else WALL_CM / 100) - eye_m) / slope, 1e3)
        span = 0
        while spans[ray, span, _ENTER] < met_m:
            enter, leave = spans[ray, span, _ENTER], spans[ray, span, _LEAVE]
            bottom, top = spans[ray, span, _BOTTOM], spans[ray, span, _TOP]
            if top == PIT_CM / 100:
                if slope < 0 and met_m < leave:
                    met_m = min(-(eye_m + _PIT_DEPTH_M) / slope, leave)
                    break
            else:
                z = eye_m + slope * enter
                at_m = enter + (min(max(z, bottom), top) - z) / slope
                if enter <= at_m <= leave:
                    met_m, kinds[pixel] = at_m, int(spans[ray, span, _KIND])
                    break
            span += 1
        range_m[pixel] = met_m
    return range_m, kinds
