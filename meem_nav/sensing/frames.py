"""Camera images with what is needed to place them in the map.

Camera frames are optical: x right, y down, z forward. The map's floor is z = 0.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from meem_nav.sensing.geometry import Array

PICTURE_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM")
"""Those that files may have. Pillow hands some others to outside programs."""


class Intrinsics(NamedTuple):
    """A pinhole camera, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def from_view(cls, width: int, height: int, across_deg: float, down_deg: float) -> "Intrinsics":
        """Return the centred camera that has these fields of view."""
        fx = width / 2 / math.tan(math.radians(across_deg) / 2)
        fy = height / 2 / math.tan(math.radians(down_deg) / 2)
        return cls(fx, fy, (width - 1) / 2, (height - 1) / 2)

    def resized(self, shape: tuple[int, ...], new_shape: tuple[int, ...]) -> "Intrinsics":
        """Return the camera of the same image at other rows and columns."""
        down, across = new_shape[0] / shape[0], new_shape[1] / shape[1]
        centre = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return Intrinsics(self.fx * across, self.fy * down, *centre)


@dataclass(frozen=True)
class Frame:
    """One image, and where the camera was at its stamp.

    A depth image is float32 metres along the optical axis, with 0, NaN or infinity for no reading.
    A label image is uint8: an index into `mapping.classes` plus one, or 0 for nothing.
    A colour image is rows x columns x (red, green, blue), uint8.
    """

    stamp_s: float
    image: Array
    intrinsics: Intrinsics
    map_from_camera: Array


class Detection(NamedTuple):
    """A detector's box. Its edges are shares of the image's width and height, from 0 to 1."""

    label: str
    confidence: float
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Detections:
    """All that a detector found in one colour image, and where the camera was at its stamp."""

    stamp_s: float
    boxes: tuple[Detection, ...]
    shape: tuple[int, int]
    """The rows and columns of the image that `intrinsics` describes."""
    intrinsics: Intrinsics
    map_from_camera: Array


Labels = Frame | Detections
"""What names the things in view: a label image, or a detector's boxes."""
