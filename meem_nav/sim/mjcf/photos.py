"""Photos of a scene as a person would take them with a phone."""

import io
import math
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image
from scipy.spatial.transform import Rotation

from meem_nav.errors import InputError
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.mjcf.painter import FAR_M, Painter
from meem_nav.sim.mjcf.scene import Scene
from meem_nav.sim.scenario import standing_room

_SIZES_PX = ((1280, 960), (1280, 720), (960, 1280))
_LEAST_FURNITURE, _LEAST_RANGE_M = 0.05, 1.5
"""Nobody names a place by a photo of a bare wall."""
_ATTEMPTS = 200
_TURNED_CLOCKWISE = 6


class Snapshot(NamedTuple):
    """A JPEG file, and the truth about it."""

    jpeg: bytes
    pose: Pose
    lens: CameraModel


def take_photo(scene: Scene, random: np.random.Generator) -> Snapshot:
    """Return a photo from a random place where a Husky can stand. It does not tell its lens."""
    for pose in scene.world.random_poses(standing_room(scene.world), _ATTEMPTS, random):
        lens, roll = _draw_lens(random), np.eye(4)
        roll[:3, :3] = Rotation.from_euler("z", random.uniform(-4, 4), degrees=True).as_matrix()
        world_from_camera = pose.matrix() @ lens.floor_from_camera @ roll
        coarse = CameraModel(80, 80, lens.across_deg, lens.down_deg)
        range_m, things = scene.raster.draw(coarse, world_from_camera, FAR_M)
        if (things > 0).mean() >= _LEAST_FURNITURE and np.median(range_m) >= _LEAST_RANGE_M:
            return Snapshot(
                _develop(Painter(scene).paint(lens, world_from_camera), random), pose, lens
            )
    raise InputError(f"{scene.name}: no place in it has a view of any furniture")


def _draw_lens(random: np.random.Generator) -> CameraModel:
    width, height = _SIZES_PX[random.integers(len(_SIZES_PX))]
    focal_px = max(width, height) / 2 / math.tan(math.radians(random.uniform(55, 85)) / 2)
    across_deg, down_deg = (2 * math.degrees(math.atan(n / 2 / focal_px)) for n in (width, height))
    height_m, tilt_deg = random.uniform(1.1, 1.6), random.uniform(0, 25)
    return CameraModel(width, height, across_deg, down_deg, 0.0, height_m, tilt_deg)


def _develop(pixels: Array, random: np.random.Generator) -> bytes:
    """Change exposure and white balance, and store an upright photo on its side, as phones do."""
    gains = random.uniform(0.8, 1.1) * random.uniform(0.92, 1.08, 3)
    levels = 255 * (np.linspace(0, 1, 256) ** random.uniform(0.8, 1.25) * gains[:, None]).clip(0, 1)
    picture, exif = (
        Image.fromarray(pixels).point(levels.round().astype(int).ravel().tolist()),
        Image.Exif(),
    )
    if picture.height > picture.width:
        picture = picture.transpose(Image.Transpose.ROTATE_90)
        exif[ExifTags.Base.Orientation] = _TURNED_CLOCKWISE
    picture.save(file := io.BytesIO(), "JPEG", quality=85, exif=exif)
    return file.getvalue()
