"""Writes a map as map_server's two files, a sidecar and the goal memory: all of them or none.

All but the YAML file get new names at each save. Only that file, which names them, is replaced, in
one rename.
"""

import fcntl
import os
import re
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np
import yaml

from meem_nav.errors import InputError
from meem_nav.mapping.cells import CELL_M, KEEP_OUT, to_occupancy
from meem_nav.mapping.map_files import (
    GOALS_KEY,
    MAX_PIXELS,
    MAX_SIDE_M,
    SIDECAR_KEY,
    UNKNOWN_GREY,
    OccupancyMap,
)
from meem_nav.mapping.sidecar import VERSION, Sidecar, StoredObject, read_sidecar
from meem_nav.mapping.tiles import Box
from meem_nav.messages import MapPatch
from meem_nav.sensing.geometry import Pose
from meem_nav.sensing.localiser import Bookmark
from meem_nav.yaml_files import MAX_BYTES, read_mapping

_FREE_GREY, _OCCUPIED_GREY = 254, 0


@dataclass(frozen=True)
class MapExport:
    """Everything that a save holds."""

    lineage: str
    patches: tuple[MapPatch, ...]
    objects: tuple[StoredObject, ...]
    odometry: Bookmark | None = None

    def occupancy(self) -> OccupancyMap:
        """Return the known cells. The keep-out mask is left out: it has its own file."""
        pieces, bounds = [], None
        for patch in self.patches:
            values = to_occupancy(patch.cells & (0xFF ^ KEEP_OUT))
            column, row, columns, rows = cv2.boundingRect((values >= 0).view(np.uint8))
            if rows:
                values = values[row : row + rows, column : column + columns]
                box = Box.of(patch.row + row, patch.column + column, values)
                pieces.append((box, values))
                bounds = box.union(bounds)
        if bounds is None:
            raise InputError("nothing has been mapped yet")
        rows, columns = bounds.shape
        if rows * columns > MAX_PIXELS or max(rows, columns) * CELL_M > MAX_SIDE_M:
            raise InputError(
                f"the map is {columns * CELL_M:.0f} x {rows * CELL_M:.0f} m, too large for a file"
            )
        whole = np.full(bounds.shape, -1, np.int8)
        for box, values in pieces:
            whole[box.within(bounds)] = values
        corner = Pose(round(bounds.column * CELL_M, 2), round(bounds.row * CELL_M, 2))
        return OccupancyMap(whole, CELL_M, corner)


class Goals(Protocol):
    """A goal memory that is ready to be written."""

    @property
    def content(self) -> bytes:
        """The file."""

    def lacks(self, path: Path) -> list[str]:
        """Return the names that replacing an earlier file would lose."""


class Saved(NamedTuple):
    """What went into a save."""

    map: str
    floor_m2: float
    objects: list[str]

    def __str__(self) -> str:
        count = f"{len(self.objects)} object{'' if len(self.objects) == 1 else 's'}"
        return f"saved {self.floor_m2:g} m2 of floor and {count} to {self.map}"


def yaml_path(path: Path) -> Path:
    """Return the YAML file that a user means, who may leave out its ending."""
    if path.is_dir():
        raise InputError(f"{path} is a folder: name the map, as in {path / 'map.yaml'}")
    return path if path.suffix in (".yaml", ".yml") else path.with_name(f"{path.name}.yaml")


def save_map(
    path: Path, export: MapExport, overwrite: bool = False, goals: Goals | None = None
) -> Saved:
    """Save to a YAML file. Without `overwrite`, only an earlier save of this map is replaced."""
    plan, path = export.occupancy(), Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        # Or one save could sweep away the files that another has yet to name.
        fcntl.flock(folder, fcntl.LOCK_EX)
        if not overwrite and path.exists() and (other := _at_stake(path, export, goals)):
            raise InputError(f"{path} holds {other}: choose another name, or --overwrite")
        try:
            draft = _write_set(path, plan, export, goals)
            os.fsync(folder)
            draft.replace(path)
            os.fsync(folder)
        except OSError as error:
            raise InputError(f"{path}: not saved: {error.strerror}") from error
        finally:
            _sweep(path)
    finally:
        os.close(folder)
    floor_m2 = round(np.count_nonzero(plan.values == 0) * CELL_M**2, 1)
    return Saved(str(path), float(floor_m2), [item.label for item in export.objects])


def _at_stake(path: Path, export: MapExport, goals: Goals | None) -> str:
    """Say what replacing a YAML file would lose, if anything."""
    try:
        header = read_mapping(path)
        if read_sidecar(path.parent / str(header.get(SIDECAR_KEY))).lineage == export.lineage:
            if not header.get(GOALS_KEY):
                return ""
            lost = goals.lacks(path.parent / str(header[GOALS_KEY])) if goals else ["all"]
            return f"goals that this save lacks ({', '.join(lost):.100})" if lost else ""
    except InputError:
        pass
    return "something else"


def _write_set(path: Path, plan: OccupancyMap, export: MapExport, goals: Goals | None) -> Path:
    stem = f"{path.stem}.{uuid.uuid4().hex[:12]}"
    grey = np.full(plan.values.shape, UNKNOWN_GREY, np.uint8)
    grey[plan.values == 0], grey[plan.values > 0] = _FREE_GREY, _OCCUPIED_GREY
    sidecar = Sidecar(
        version=VERSION, lineage=export.lineage, odometry=export.odometry, objects=export.objects
    )
    header = {
        "image": f"{stem}.pgm",
        "mode": "trinary",
        "resolution": plan.cell_m,
        "origin": list(plan.origin),
        "negate": 0,
        "occupied_thresh": 0.65,
        # Just under the unknown grey's occupancy, or map_server would load it as free.
        "free_thresh": 0.196,
        SIDECAR_KEY: f"{stem}.json",
        **({GOALS_KEY: f"{stem}.zip"} if goals else {}),
    }
    for ending, content in {
        "pgm": cv2.imencode(".pgm", grey[::-1])[1].tobytes(),
        "json": sidecar.model_dump_json().encode(),
        **({"zip": goals.content} if goals else {}),
        "draft": yaml.safe_dump(header, sort_keys=False, default_flow_style=None).encode(),
    }.items():
        with path.with_name(f"{stem}.{ending}").open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    return path.with_name(f"{stem}.draft")


def _sweep(path: Path) -> None:
    """Delete this map's files that no YAML file names; a copy of an earlier one still may."""
    ours = re.compile(rf"{re.escape(path.stem)}(\.[0-9a-f]{{12}}\.(?:pgm|json|zip|draft))")
    files = [file for file in path.parent.iterdir() if file.is_file()]
    headers = (file for file in files if file == path or re.search(r"\.ya?ml", file.name))
    try:
        named = b"".join(file.read_bytes() for file in headers if file.stat().st_size <= MAX_BYTES)
    except OSError:  # What cannot be read may name any of them.
        return
    for file in files:
        if (match := ours.fullmatch(file.name)) and match[1].encode() not in named:
            file.unlink()
