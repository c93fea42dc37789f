"""The buildings to train in: generated ones, the user's maps, and the ObjectNav data set."""

import functools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from meem_nav.errors import InputError
from meem_nav.habitat.conventions import CATEGORIES
from meem_nav.mapping.map_files import maps_in, read_map
from meem_nav.mapping.sidecar import read_sidecar
from meem_nav.sensing.geometry import Pose
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.belongings import generate_dwelling
from meem_nav.sim.objectnav import is_objectnav, read_scans
from meem_nav.sim.plans import CELL_M, FloorPlan
from meem_nav.sim.scenario import GENERATORS, Scenario, choose_start, scatter
from meem_nav.sim.stepper import Stepper
from meem_nav.sim.world import KIND, TOP_CM, Thing, World

DWELLING = "dwelling"
DEFAULT_WORLDS = (*[DWELLING] * 18, "home", "office")
"""In turns. A Husky's search takes far longer than the Habitat agent's."""
_ATTEMPTS = 30


def check_worlds(names: Sequence[str]) -> tuple[str, ...]:
    """Return generators' names and absolute paths, once each has loaded."""
    worlds: list[str] = []
    for name in names:
        path = Path(name).expanduser().resolve()
        if name == DWELLING or name in GENERATORS:
            worlds.append(name)
        elif is_objectnav(path):
            read_scans(path, "train")
            worlds.append(str(path))
        elif not path.exists():
            kinds = ", ".join([DWELLING, *GENERATORS])
            raise InputError(f"{name}: no such map or folder, and not one of {kinds}")
        else:
            maps = maps_in(path) if path.is_dir() else [path]
            if not maps:
                raise InputError(f"{name}: neither map_server maps nor the ObjectNav data set")
            worlds += [str(file) for file in maps if _mapped_world(file)]
    return tuple(worlds)


def is_bare(world: str) -> bool:
    """Whether it has no objects."""
    return world == "hall" or (Path(world).is_file() and not _mapped_world(Path(world)).labels)


def is_for_husky(world: str) -> bool:
    """Whether a Husky searches it. Floor plans are for the Habitat agent."""
    return world in GENERATORS or Path(world).is_file()


def draw_drive(world: str, random: np.random.Generator) -> Scenario:
    """Return a building and a Husky's start in it."""
    for _ in range(_ATTEMPTS):
        if scenario := choose_start(_world_of(world, random), None, random):
            return scenario
    raise InputError(f"{world}: no room for a Husky to drive")


def draw_walk(world: str, random: np.random.Generator) -> Stepper:
    """Return a search by the Habitat agent."""
    for _ in range(_ATTEMPTS):
        if world == DWELLING:
            plan = generate_dwelling(random)
        elif is_for_husky(world):
            plan = _plan_of(_world_of(world, random), random)
        else:
            scans = list(read_scans(Path(world), "train").values())
            plan = scans[random.integers(len(scans))].plan
        if search := plan.draw_search(random):
            return Stepper(plan, *search)
    raise InputError(f"{world}: no goal can be reached in it")


def _world_of(world: str, random: np.random.Generator) -> World:
    return GENERATORS[world](random) if world in GENERATORS else _mapped_world(Path(world))


def _plan_of(world: World, random: np.random.Generator) -> FloorPlan:
    """Return a world's plan. One with no goal in it gets some at random."""
    if not set(world.labels) & set(GOAL_CLASSES):
        scatter(world := world.copy(), str(random.choice(GOAL_CLASSES)), random)
    zoom = world.cell_m / CELL_M
    grid = cv2.resize(world.grid, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    kinds = [world.labels.index(name) + 1 if name in world.labels else -1 for name in CATEGORIES]
    return FloorPlan.around(
        grid[..., TOP_CM] > 0, grid[..., KIND] == np.array(kinds)[:, None, None]
    )


@functools.lru_cache(maxsize=8)
def _mapped_world(path: Path) -> World:
    """Raise a map, with the objects that this stack saved beside it."""
    world, sidecar = World.from_map(path), read_map(path).sidecar
    for item in read_sidecar(sidecar).objects if sidecar else ():
        points = world.origin.inverse().apply(np.array(item.points)[:, :2])
        length_m, width_m = (np.ptp(points, axis=0) + 0.2).tolist()
        size_m = length_m, width_m, Thing.of(item.label, Pose()).size_m[2]
        thing = Thing(item.label, Pose(*(points.min(0) + points.max(0)) / 2), size_m)
        world.grid[world.cells_near(thing, 0.0)] = 0
        world.add(thing)
    return world
