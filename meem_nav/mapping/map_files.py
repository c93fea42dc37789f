"""Occupancy maps in map_server's format: a YAML file and an image."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from meem_nav.errors import InputError
from meem_nav.sensing.frames import PICTURE_FORMATS
from meem_nav.sensing.geometry import MAX_SIDE_M, Array, Pose
from meem_nav.yaml_files import read_mapping, validate

MAX_PIXELS = 64_000_000
UNKNOWN_GREY = 205
SIDECAR_KEY, GOALS_KEY = "meem_nav_objects", "meem_nav_goals"


class MapHeader(BaseModel):
    """The YAML file. Like map_server, it ignores keys that it does not know."""

    model_config = ConfigDict(allow_inf_nan=False)

    image: str = Field(min_length=1)
    resolution: float = Field(ge=0.001)
    origin: tuple[float, float, float]
    negate: bool
    occupied_thresh: float = Field(ge=0, le=1)
    free_thresh: float = Field(ge=0, le=1)
    mode: Literal["trinary", "scale", "raw"] = "trinary"
    sidecar: str | None = Field(None, alias=SIDECAR_KEY, min_length=1)

    @field_validator("mode", mode="before")
    @classmethod
    def _any_case(cls, mode: object) -> object:
        return mode.lower() if isinstance(mode, str) else mode

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> "MapHeader":
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("'free_thresh' is above 'occupied_thresh'")
        return self


@dataclass(frozen=True)
class OccupancyMap:
    """Values of 100 (occupied), 0 (free) and -1 (unknown), with row 0 at the lowest y."""

    values: Array
    cell_m: float
    origin: Pose
    """The outer corner of cell (0, 0)."""
    sidecar: Path | None = None
    """The file of its objects, if this stack saved it."""


def maps_in(folder: Path) -> list[Path]:
    """Return the YAML files in a folder, or one folder down."""
    return sorted([*folder.glob("*.y*ml"), *folder.glob("*/*.y*ml")])


def read_map(path: Path) -> OccupancyMap:
    """Load a map, or name what is wrong with it."""
    header = validate(MapHeader, read_mapping(path), path)
    grey, opaque = _read_image(path.parent / header.image, header.resolution)
    if header.mode == "raw":
        occupancy, known = grey / 100, grey <= 100
    else:
        occupancy, known = (grey / 255 if header.negate else 1 - grey / 255), opaque
    if header.mode == "trinary" and not header.negate:
        # Savers write this grey for unknown, some with a threshold that would read it as free.
        known = known & (grey != UNKNOWN_GREY)
    values = np.full(grey.shape, -1, np.int8)
    values[known & (occupancy <= header.free_thresh)] = 0
    values[known & (occupancy >= header.occupied_thresh)] = 100
    sidecar = path.parent / header.sidecar if header.sidecar else None
    return OccupancyMap(values[::-1].copy(), header.resolution, Pose(*header.origin), sidecar)


def _read_image(path: Path, cell_m: float) -> tuple[Array, Array]:
    too_large = f"{path}: the largest map is {MAX_SIDE_M:.0f} m a side and {MAX_PIXELS:,} pixels"
    try:
        with warnings.catch_warnings():
            # Our own limit is lower, and gives the one line that the user needs.
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            opened = Image.open(path, formats=PICTURE_FORMATS)
        with opened as image:
            if image.width * image.height > MAX_PIXELS or max(image.size) * cell_m > MAX_SIDE_M:
                raise InputError(too_large)
            if image.mode.startswith("I"):  # Pillow would clip 16 bits to 8, not scale them.
                grey = np.round(np.asarray(image, np.float32) / 257)
                return grey, np.ones(grey.shape, bool)
            pixels = np.asarray(image.convert("RGBA"))
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError) as error:  # The last is Pillow's for a damaged PNG.
        cause = getattr(error, "strerror", None) or "not a complete PGM, PNG or BMP image"
        raise InputError(f"{path}: {cause}") from error
    return pixels[..., :3].mean(axis=2, dtype=np.float32), pixels[..., 3] == 255
