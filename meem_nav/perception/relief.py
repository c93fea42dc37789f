"""A colour picture with a point in the map for each of its pixels."""

from functools import cached_property

import cv2
import numpy as np

from meem_nav.sensing.frames import Frame, Intrinsics
from meem_nav.sensing.geometry import Array

FOCAL_PX = 232.0
"""Pictures are aligned at this scale, whatever the camera: a pixel is a quarter of a degree."""
_DEPTH_FOCAL_PX = 100.0
_FLOOR_M = 0.06
_BEYOND_M = 9.0
"""What has no depth is most often out of range."""
_MOST_CORNERS, _MOST_ON_FLOOR = 60, 20


def register_depth(depth: Frame, colour: Frame) -> Array:
    """Return small depth images as the colour camera would see them: uint16 millimetres."""
    step = max(int(depth.intrinsics.fx / _DEPTH_FOCAL_PX), 1)
    metres = np.nan_to_num(depth.image[::step, ::step], posinf=0, neginf=0).clip(0, 60)
    scale = _DEPTH_FOCAL_PX / colour.intrinsics.fx
    shape = tuple(max(round(side * scale), 2) for side in colour.image.shape[:2])
    rays = _rays(_scaled(colour.intrinsics, colour.image.shape, shape), shape)
    depth_from_colour = np.linalg.inv(depth.map_from_camera) @ colour.map_from_camera
    turned, offset = rays @ depth_from_colour[:3, :3].T, depth_from_colour[:3, 3]
    fx, fy, cx, cy = np.array(depth.intrinsics) / step
    along_m = np.full(shape, 3.0)
    # The cameras are close together, so two steps find where each ray meets the surface.
    for _ in range(2):
        x, y, z = np.moveaxis(turned * along_m[..., None] + offset, -1, 0)
        z = np.maximum(z, 1e-3)
        where = np.float32(fx * x / z + cx), np.float32(fy * y / z + cy)
        read_m = cv2.remap(metres, *where, cv2.INTER_NEAREST)
        along_m = np.where(read_m > 0, (read_m - offset[2]) / turned[..., 2].clip(0.1), 3.0)
    return np.asarray(np.where(read_m > 0, 1000 * along_m, 0).clip(0, 65535), np.uint16)


class Relief:
    """Made from a colour frame and its registered depth."""

    def __init__(self, colour: Frame, depth_mm: Array) -> None:
        scale = FOCAL_PX / colour.intrinsics.fx
        rows, columns = (max(round(side * scale), 32) for side in colour.image.shape[:2])
        self.colour = cv2.resize(colour.image, (columns, rows), interpolation=cv2.INTER_AREA)
        self.eye = colour.map_from_camera[:3, 3]
        nearness = np.where(depth_mm > 0, 1000 / depth_mm.clip(1), 1 / _BEYOND_M).astype(np.float32)
        known = (depth_mm > 0).view(np.uint8)
        # An outline belongs to the nearer thing, which a plain median would wear away.
        smooth, nearest = cv2.medianBlur(nearness, 5), cv2.dilate(nearness, np.ones((2, 2)))
        nearness = np.where(nearest > 1.1 * smooth, nearest, smooth)
        depth_m = 1 / cv2.resize(nearness, (columns, rows), interpolation=cv2.INTER_LINEAR)
        rays = _rays(_scaled(colour.intrinsics, colour.image.shape, (rows, columns)), depth_m.shape)
        points = rays @ colour.map_from_camera[:3, :3].T * depth_m[..., None] + self.eye
        self.points = points.astype(np.float32)
        known = cv2.resize(cv2.dilate(known, np.ones((2, 2))), (columns, rows)) > 0
        self.is_known = known & (depth_m < 0.85 * _BEYOND_M)
        self.is_raised = self.is_known & (self.points[..., 2] > _FLOOR_M)
        """Off the floor, whose pattern tends to repeat."""

    @cached_property
    def corners(self) -> Array:
        """N x 2 (row, column) of the places that can be found again."""
        grey, found = cv2.cvtColor(self.colour, cv2.COLOR_RGB2GRAY), [np.empty((0, 1, 2))]
        for mask, most in (
            (self.is_raised, _MOST_CORNERS),
            (self.is_known & ~self.is_raised, _MOST_ON_FLOOR),
        ):
            corners = cv2.goodFeaturesToTrack(
                grey, most, 0.005, 9, mask=mask.view(np.uint8), blockSize=5
            )
            found += [] if corners is None else [corners.reshape(-1, 1, 2)]
        corners = np.concatenate(found)[:, 0, ::-1].astype(int)
        return corners[cv2.cornerMinEigenVal(grey, 5)[tuple(corners.T)] > 2e-5]


def _scaled(lens: Intrinsics, shape: tuple[int, ...], new_shape: tuple[int, ...]) -> Intrinsics:
    down, across = new_shape[0] / shape[0], new_shape[1] / shape[1]
    centre = (lens.cx + 0.5) * across - 0.5, (lens.cy + 0.5) * down - 0.5
    return Intrinsics(lens.fx * across, lens.fy * down, *centre)


def _rays(lens: Intrinsics, shape: tuple[int, ...]) -> Array:
    rows, columns = np.indices(shape)
    return np.dstack([(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, np.ones(shape)])
