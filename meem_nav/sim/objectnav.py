"""Reads SemExp's Gibson ObjectNav data set: floor plans, and the episodes of its `val` split."""

import bz2
import functools
import gzip
import json
import math
import pickle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from meem_nav.errors import InputError
from meem_nav.habitat.conventions import CATEGORIES
from meem_nav.sensing.geometry import Pose, wrap
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.plans import FloorPlan

_DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError)
_REBUILD_ARRAY = np.empty(0).__reduce__()[0]
_ARRAY_PARTS = {"ndarray": np.ndarray, "dtype": np.dtype, "_reconstruct": _REBUILD_ARRAY}


class Scan(NamedTuple):
    """One floor, and where its first cell's corner is in Habitat's z and x."""

    plan: FloorPlan
    origin_m: tuple[float, float]


class ListedSearch(NamedTuple):
    """One of the official episodes."""

    scene: str
    goal: str
    start: Pose


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] != "numpy" or name not in _ARRAY_PARTS:
            raise ValueError(f"it holds more than arrays: {f'{module}.{name}':.80}")
        return _ARRAY_PARTS[name]


def is_objectnav(folder: Path) -> bool:
    """Whether a folder is laid out as the data set is."""
    return any(folder.glob("*/*_info.pbz2"))


@functools.lru_cache(maxsize=2)
def read_scans(folder: Path, split: str) -> dict[str, Scan]:
    """Return each floor of a split, as SCENE/FLOOR."""
    path = folder / split / f"{split}_info.pbz2"
    if not path.is_file():
        raise InputError(f"{folder}: not the Gibson ObjectNav data set: no {split}/{path.name}")
    try:
        with bz2.open(path) as file:
            scenes = _ArraysOnly(file).load()
        return {
            f"{scene}/{number}": _scan_of(floor)
            for scene, floors in sorted(scenes.items())
            for number, floor in floors.items()
        }
    except (*_DAMAGE, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: not ObjectNav floor plans: {error}") from error


@functools.lru_cache(maxsize=1)
def read_searches(folder: Path) -> list[ListedSearch]:
    """Return the `val` episodes, with the scenes taking turns."""
    scans, turns = read_scans(folder, "val"), []
    for path in sorted(folder.glob("val/content/*_episodes.json.gz")):
        try:
            for turn, episode in enumerate(
                json.loads(gzip.decompress(path.read_bytes()))["episodes"]
            ):
                scene = f"{path.name.rpartition('_')[0]}/{episode['floor_id']}"
                (x, _, z), (w, _, y, _) = episode["start_position"], episode["start_rotation"]
                first_z, first_x = scans[scene].origin_m
                start = Pose(z - first_z, x - first_x, wrap(2 * math.atan2(y, w) + math.pi))
                turns.append((turn, ListedSearch(scene, GOAL_CLASSES[episode["object_id"]], start)))
        except _DAMAGE as error:
            raise InputError(f"{path}: not ObjectNav episodes: {error!r}") from error
    if not turns:
        raise InputError(f"{folder}: no episodes in val/content")
    return [search for _, search in sorted(turns)]


def _scan_of(floor: dict[str, Any]) -> Scan:
    layers = np.asarray(floor["sem_map"]) > 0
    if layers.ndim != 3 or len(layers) != 1 + len(CATEGORIES):
        raise ValueError(f"expected {1 + len(CATEGORIES)} layers, found the shape {layers.shape}")
    first_z, first_x = (np.asarray(floor["origin"]) / 100).tolist()
    return Scan(FloorPlan(layers[0], layers[1:]), (first_z, first_x))
