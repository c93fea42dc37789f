"""What a saved map holds besides its image: one JSON file, which is only ever read as data."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from meem_nav.errors import InputError
from meem_nav.sensing.localiser import Bookmark
from meem_nav.yaml_files import Model, validate

VERSION = 1
MAX_BYTES = 16 << 20
FARTHEST_M = 20_000.0
"""From the map frame's origin. Beyond it, single precision loses millimetres."""
_Metres = Annotated[float, Field(ge=-FARTHEST_M, le=FARTHEST_M)]


@dataclass(frozen=True)
class StoredObject:
    """A class, and points (x, y, height) on the object's surface."""

    label: str
    points: tuple[tuple[_Metres, _Metres, _Metres], ...]


class Sidecar(BaseModel):
    """The file's content."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid", frozen=True)

    version: int
    lineage: str
    """Shared by the saves of one map, however often it is loaded and extended."""
    odometry: Bookmark | None
    objects: tuple[StoredObject, ...]


def read_sidecar(path: Path) -> Sidecar:
    """Load a sidecar, or name what is wrong with it."""
    try:
        with path.open("rb") as file:
            source = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; it holds the map's objects") from error
    if len(source) > MAX_BYTES:
        raise InputError(f"{path}: over {MAX_BYTES >> 20} MiB, too large for a map's objects")
    return parse_versioned(source, Sidecar, VERSION, path)


def parse_versioned(source: bytes, model: type[Model], version: int, path: Path) -> Model:
    """Return JSON of a stored format as its model, or name what is wrong with it."""
    try:
        content = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
    found = content.get("version") if isinstance(content, dict) else None
    if found != version:
        raise InputError(
            f"{path}: its version is {found!r:.20}, and this meem_nav reads version {version}"
        )
    return validate(model, content, path)
