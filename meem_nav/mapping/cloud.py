"""A depth image as a cleaned, thinned grid of points in the map."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from meem_nav.messages import CameraView
from meem_nav.sensing.frames import Frame, Labels
from meem_nav.sensing.geometry import Array, Pose

# Columns are kept denser than rows because the thinnest obstacles, furniture legs, are upright.
_ROWS, _COLUMNS = 120, 320
MAX_BLIND_M = 3.0


class Cloud(NamedTuple):
    """Points in image order. A depth of 0 marks a pixel with no usable reading."""

    stamp_s: float
    depth_m: Array
    points: Array
    """Rows x columns x (x, y, height above the floor)."""
    origin: Array
    """The camera's position."""
    projection: Array
    """3 x 4, from a map point to (column * depth, row * depth, depth) of this grid."""


def projection_of(frame: Labels, row_step: int = 1, column_step: int = 1) -> Array:
    """Return the 3 x 4 matrix from map points to the frame's pixels, thinned by these steps."""
    fx, fy, cx, cy = frame.intrinsics
    pinhole = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) / [[column_step], [row_step], [1]]
    return np.ascontiguousarray(pinhole @ np.linalg.inv(frame.map_from_camera)[:3])


def cloud_of(depth: Frame, max_range_m: float) -> Cloud:
    """Back-project a depth frame."""
    height, width = depth.image.shape
    steps = max(1, height // _ROWS), max(1, width // _COLUMNS)
    image = np.require(depth.image, np.float32, ["C", "W"])
    pose = np.ascontiguousarray(depth.map_from_camera, dtype=np.float64)
    intrinsics = np.array(depth.intrinsics, dtype=np.float64)
    depth_m, points = _back_project(image, *steps, intrinsics, pose, max_range_m)
    return Cloud(depth.stamp_s, depth_m, points, pose[:3, 3].copy(), projection_of(depth, *steps))


def view_of(depth: Frame, robot: Pose) -> CameraView:
    """Work out where the camera first sees the floor, from its mount and intrinsics."""
    fx, fy, _, cy = depth.intrinsics
    height, width = depth.image.shape
    robot_from_camera = robot.inverse().matrix() @ depth.map_from_camera
    forward_m, _, height_m = robot_from_camera[:3, 3]
    ahead, _, up = robot_from_camera[:3, :3] @ (0, (height - 2 - cy) / fy, 1)
    blind_m = min(forward_m - height_m * ahead / up, MAX_BLIND_M) if up < 0 else MAX_BLIND_M
    return CameraView(float(forward_m), float(blind_m), math.atan(width / 2 / fx))


@njit(cache=True)
def _back_project(
    image: Array, row_step: int, column_step: int, intrinsics: Array, pose: Array, max_m: float
) -> tuple[Array, Array]:
    height, width = image.shape
    rows, columns = -(-height // row_step), -(-width // column_step)
    depth_m = np.zeros((rows, columns), np.float32)
    points = np.empty((rows, columns, 3), np.float32)
    fx, fy, cx, cy = intrinsics[0], intrinsics[1], intrinsics[2], intrinsics[3]
    for row in range(rows):
        v = row * row_step
        if not 0 < v < height - 1:
            continue
        down = (v - cy) / fy
        for column in range(columns):
            u = column * column_step
            z = image[v, u]
            if not (0 < u < width - 1 and 0.05 < z <= max_m):
                continue
            # A reading that fewer than two neighbours share is a stray pixel.
            noise = 0.03 + 0.015 * z * z
            left, right = image[v, u - 1], image[v, u + 1]
            above, below = image[v - 1, u], image[v + 1, u]
            across = int(abs(left - z) < noise) + int(abs(right - z) < noise)
            along = int(abs(above - z) < noise) + int(abs(below - z) < noise)
            if across + along < 2:
                continue
            # Only opposite pairs are averaged, which leaves a sloping surface where it is.
            total = z + (left + right if across == 2 else 0) + (above + below if along == 2 else 0)
            z = total / (1 + (across & 2) + (along & 2))
            depth_m[row, column] = z
            side = (u - cx) / fx
            for axis in range(3):
                ray = pose[axis, 0] * side + pose[axis, 1] * down + pose[axis, 2]
                points[row, column, axis] = pose[axis, 3] + z * ray
    return depth_m, points


@njit(cache=True, inline="always")
def project(projection: Array, x: float, y: float, z: float) -> tuple[int, int, float]:
    """Return a map point's row, column and depth; row and column are -1 behind the camera."""
    p = projection
    depth_m = p[2, 0] * x + p[2, 1] * y + p[2, 2] * z + p[2, 3]
    if depth_m < 0.05:
        return -1, -1, depth_m
    column = (p[0, 0] * x + p[0, 1] * y + p[0, 2] * z + p[0, 3]) / depth_m
    row = (p[1, 0] * x + p[1, 1] * y + p[1, 2] * z + p[1, 3]) / depth_m
    return math.floor(row + 0.5), math.floor(column + 0.5), depth_m
