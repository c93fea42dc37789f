"""From a colour frame and depth to local features with points in the map."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from meem_nav.sensing.frames import Frame, Intrinsics
from meem_nav.sensing.geometry import Array

Patches = Callable[[Array, float], tuple[Array, Array]]
_DEPTH_FOCAL_PX, _PATCH_FOCAL_PX = 100.0, 325.0
"""The scales that depth is kept at and that patches are taken at, whatever the camera."""
_FLOOR_M = 0.06
_SPARE_ROWS = 10


def register_depth(depth: Frame, colour: Frame) -> Array:
    """Return small depth images as the colour camera would see them: uint16 millimetres."""
    step = max(int(depth.intrinsics.fx / _DEPTH_FOCAL_PX), 1)
    metres = np.nan_to_num(depth.image[::step, ::step], posinf=0, neginf=0).clip(0, 60)
    scale = _DEPTH_FOCAL_PX / colour.intrinsics.fx
    shape = tuple(max(round(side * scale), 2) for side in colour.image.shape[:2])
    rays = _rays(colour.intrinsics.resized(colour.image.shape, shape), shape)
    depth_from_colour = np.linalg.inv(depth.map_from_camera) @ colour.map_from_camera
    turned, offset = rays @ depth_from_colour[:3, :3].T, depth_from_colour[:3, 3]
    fx, fy, cx, cy = np.array(depth.intrinsics) / step
    along_m = np.full(shape, 3.0)
    # The cameras are close together, so two steps find where each ray meets the surface.
    for _ in range(2):
        x, y, z = np.moveaxis(turned * along_m[..., None] + offset, -1, 0)
        z = np.maximum(z, 1e-3)
        where = np.dstack([fx * x / z + cx, fy * y / z + cy]).astype(np.float32)
        read_m = cv2.remap(metres, where, None, cv2.INTER_NEAREST)
        along_m = np.where(read_m > 0, (read_m - offset[2]) / turned[..., 2].clip(0.1), 3.0)
    return np.asarray(np.where(read_m > 0, 1000 * along_m, 0).clip(0, 65535), np.uint16)


class Relief(NamedTuple):
    """The patches of a view whose depth is known."""

    eye: Array
    points: Array
    features: Array
    is_raised: Array
    """Off the floor, whose pattern tends to repeat, and so places nothing."""


def relief_of(colour: Frame, depth_mm: Array, patches: Patches) -> Relief:
    """Return the patches that a network finds in a view, with their points in the map."""
    # A patch at an outline is about the nearer thing.
    nearness = np.where(depth_mm > 0, 1000 / depth_mm.clip(1), 0).astype(np.float32)
    smooth, nearest = cv2.medianBlur(nearness, 5), cv2.dilate(nearness, np.ones((5, 5)))
    nearness = np.where(nearest > 1.1 * smooth, nearest, smooth)
    rays = _rays(colour.intrinsics.resized(colour.image.shape, nearness.shape), nearness.shape)
    eye, known = colour.map_from_camera[:3, 3], nearness > 0
    points = eye + rays @ colour.map_from_camera[:3, :3].T / nearness.clip(1e-3)[..., None]
    raised = known & (points[..., 2] > _FLOOR_M)
    # Rows of floor alone are often half of the picture, and of the network's time.
    zoom = np.array(colour.image.shape[:2]) / nearness.shape
    rows = round((np.flatnonzero(raised.any(axis=1)).max(initial=0) + _SPARE_ROWS) * zoom[0])
    pixels, features = patches(colour.image[:rows], _PATCH_FOCAL_PX / colour.intrinsics.fx)
    cells = tuple((pixels.reshape(-1, 2)[:, ::-1] / zoom).astype(int).T)
    features, kept = features.reshape(len(cells[0]), -1).astype(np.float16), known[cells]
    return Relief(eye, points[cells][kept], features[kept], raised[cells][kept])


def _rays(lens: Intrinsics, shape: tuple[int, ...]) -> Array:
    rows, columns = np.indices(shape)
    return np.dstack([(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, np.ones(shape)])
