"""A goal memory as a zip file: an index in JSON, and pictures that any viewer opens."""

import base64
import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from meem_nav.errors import InputError
from meem_nav.mapping.map_files import GOALS_KEY
from meem_nav.mapping.sidecar import parse_versioned
from meem_nav.memory.store import MOST_GOALS, MOST_VIEWS, GoalStore, StoredGoal, StoredView
from meem_nav.sensing.frames import Intrinsics
from meem_nav.sensing.geometry import Pose
from meem_nav.words import VIEW_PREFIX
from meem_nav.yaml_files import read_mapping

VERSION = 1
MAX_BYTES = 1 << 30
FEATURES = 2048
_INDEX = "index.json"


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    id: str
    name: str
    reward: float
    pose: Pose | None
    feature: str
    """Little-endian float32, in base 64."""
    intrinsics: Intrinsics | None = None
    map_from_camera: Annotated[list[float], Field(min_length=16, max_length=16)] | None = None


class _Index(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: int
    lineage: str
    last_view: int
    entries: Annotated[list[_Entry], Field(max_length=MOST_GOALS + MOST_VIEWS)]


@dataclass(frozen=True)
class GoalExport:
    """A file's content, and the id of all that the memory holds or was told to drop."""

    content: bytes
    ever_held: frozenset[str]

    def lacks(self, path: Path) -> list[str]:
        """Return what a file has that the memory never had, as after a crash of its node."""
        return [it.name for it in read_goals(path).entries.values() if it.id not in self.ever_held]


def export_goals(store: GoalStore, lineage: str) -> GoalExport:
    """Return the file for a map. Poses and views of other maps are left out."""
    entries, file = [], io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number, it in enumerate([*store.goals, *store.views(lineage)]):
            feature = base64.b64encode(it.feature.astype("<f4").tobytes()).decode()
            pose = it.place_in(lineage)
            entry = _Entry(id=it.id, name=it.name, reward=it.reward, pose=pose, feature=feature)
            archive.writestr(_member(number, it.name, "jpg"), it.jpeg)
            if isinstance(it, StoredView):
                entry.intrinsics = it.intrinsics
                entry.map_from_camera = it.map_from_camera.ravel().tolist()
                depth = cv2.imencode(".png", it.depth_mm)[1].tobytes()
                archive.writestr(_member(number, it.name, "png"), depth)
            entries.append(entry)
        index = _Index(version=VERSION, lineage=lineage, last_view=store.last_view, entries=entries)
        archive.writestr(_INDEX, index.model_dump_json(), zipfile.ZIP_DEFLATED)
    return GoalExport(file.getvalue(), frozenset(store.ever_held))


def load_goals(map_path: Path | None) -> GoalStore:
    """Return the memory that was saved with a map, which may be empty."""
    name = read_mapping(map_path).get(GOALS_KEY) if map_path else None
    return read_goals(map_path.parent / str(name)) if map_path and name else GoalStore()


def read_goals(source: Path) -> GoalStore:
    """Load a file, or name what is wrong with it."""
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{source}: over {MAX_BYTES >> 30} GiB, too large for goals")
            index = parse_versioned(archive.read(_INDEX), _Index, VERSION, source)
            entries = (_restored(archive, index, n) for n in range(len(index.entries)))
            return GoalStore(tuple(entries), index.last_view)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}; it holds the map's goals") from error
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, RuntimeError, cv2.error) as error:
        raise InputError(f"{source}: the map's goals are damaged: {error!s:.100}") from error


def _member(number: int, name: str, ending: str) -> str:
    """A user's name for a goal is never part of a path."""
    is_view = name.startswith(VIEW_PREFIX)
    return (
        f"{'depth' if ending == 'png' else 'views'}/{name}.{ending}"
        if is_view
        else f"goals/{number}.{ending}"
    )


def _restored(archive: zipfile.ZipFile, index: _Index, number: int) -> StoredGoal:
    entry = index.entries[number]
    fields: dict[str, Any] = {
        **{name: getattr(entry, name) for name in ("id", "name", "reward", "pose")},
        "jpeg": archive.read(_member(number, entry.name, "jpg")),
        "feature": np.frombuffer(base64.b64decode(entry.feature), "<f4").reshape(FEATURES),
        "lineage": index.lineage,
    }
    if not (entry.intrinsics and entry.map_from_camera and entry.pose):
        return StoredGoal(**fields)
    png = np.frombuffer(archive.read(_member(number, entry.name, "png")), np.uint8)
    depth_mm = cv2.imdecode(png, cv2.IMREAD_ANYDEPTH)
    if depth_mm is None:
        raise ValueError(f"{entry.name} has no depth")
    placement = np.reshape(entry.map_from_camera, (4, 4))
    return StoredView(
        **fields, depth_mm=depth_mm, intrinsics=entry.intrinsics, map_from_camera=placement
    )
