"""A world, a start, and a goal that can be reached from it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from meem_nav.errors import InputError
from meem_nav.planning.fast_marching import march
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings.core import RobotSettings
from meem_nav.sim.buildings import generate_hall, generate_home, generate_office
from meem_nav.sim.hazards import add_hazards
from meem_nav.sim.world import SIZES_M, Thing, World

if TYPE_CHECKING:
    from meem_nav.sim.mjcf.scene import Scene

GENERATORS = {"home": generate_home, "office": generate_office, "hall": generate_hall}
PICTURED_GENERATORS = {"home3d": generate_home, "office3d": generate_office}
PASSAGE_CLEARANCE_M, START_CLEARANCE_M = 0.45, 0.65
MIN_TRAVEL_M, MAX_TRAVEL_M = 2.0, 30.0
REACH_M = 1.0
_ALL_GENERATORS = GENERATORS | PICTURED_GENERATORS
_AREA_PER_GOAL_M2 = 150.0
_BLIND_DISC_M = 1.15
_HUSKY = RobotSettings()
_ATTEMPTS = 30


@dataclass(frozen=True)
class Scenario:
    """Ground truth, for the simulator and for scoring. No agent sees it."""

    world: World
    start: Pose
    goal: str | Pose | None = None
    scene: "Scene | None" = None
    """What MuJoCo simulates, of which `world` is then the plan."""

    def reached_object(self, pose: Pose, label: str, robot: RobotSettings = _HUSKY) -> bool:
        """Whether the footprint is within a metre of such an object, with no wall between."""
        body = Thing(None, pose, (robot.length_m, robot.width_m, robot.height_m))
        for thing in self.world.things:
            if thing.label == label and thing.pose.distance_to(pose) < 4:
                surface = self.world.centres_of(np.stack(self.world.cells_near(thing, 0.0), axis=1))
                offsets_m = body.offsets_m(surface)
                near = np.hypot(*offsets_m.T) <= REACH_M
                if self.world.has_no_wall_between((surface - offsets_m)[near], surface[near]).any():
                    return True
        return False


def has_pictures(world: str) -> bool:
    """Whether a world is simulated in MuJoCo, and so has colour images for a detector."""
    return world in PICTURED_GENERATORS or world.lower().endswith(".xml")


def build_scenario(
    world: str, seed: int, goal: str | None = "chair", hazards: bool = False
) -> Scenario:
    """Return a search for a class, or with None a drive to a pose, in a map or a named building.

    A map gets one object of the class for every 150 square metres. So does a generated building
    whose own furniture has none. An MJCF file is taken as it is.
    """
    if hazards and has_pictures(world):
        raise InputError(f"{world}: hazards cannot be added to a MuJoCo world")
    # MuJoCo is an extra, so it is imported only for a world that needs it.
    if world in PICTURED_GENERATORS:
        from meem_nav.sim.mjcf.building import model_building

        # Only the usual furniture has models: any other class is absent.
        plan = _draw_scenario(world, seed, goal if goal in SIZES_M else None, hazards).world
        return scenario_in(model_building(world, plan, seed), seed, goal)
    if has_pictures(world):
        from meem_nav.sim.mjcf.scene import Scene

        return scenario_in(Scene.load(world), seed, goal)
    return _draw_scenario(world, seed, goal, hazards)


def scenario_in(scene: "Scene", seed: int, goal: str | None = "chair") -> Scenario:
    """Return a start in a scene. If the class is absent, it is anywhere in the main area."""
    world, random = scene.world, _seeded(seed)
    if goal and goal not in world.labels:
        if (starts := standing_room(world)).any():
            return Scenario(world, world.random_poses(starts, 1, random)[0], goal, scene)
    elif scenario := choose_start(world, goal, random):
        return replace(scenario, scene=scene)
    raise _no_start(scene.name)


def main_area(clearance_m: Array) -> Array:
    """Return the largest connected set of cells that a Husky's centre can pass."""
    passable = clearance_m >= PASSAGE_CLEARANCE_M
    _, areas = cv2.connectedComponents(passable.view(np.uint8), connectivity=4)
    return np.asarray(passable & (areas == np.bincount(areas[passable], minlength=1).argmax()))


def standing_room(world: World) -> Array:
    """Return the cells of the main area in which a Husky can turn on the spot."""
    clearance_m = world.clearance_m()
    return np.asarray(main_area(clearance_m) & _is_roomy(clearance_m, world.cell_m))


def _seeded(seed: int) -> np.random.Generator:
    if seed < 0:
        raise InputError(f"the seed is {seed}: it must be 0 or more")
    return np.random.default_rng(seed)


def _draw_scenario(world: str, seed: int, goal: str | None, hazards: bool) -> Scenario:
    random, generate = _seeded(seed), _ALL_GENERATORS.get(world)
    for _ in range(_ATTEMPTS):
        built = generate(random) if generate else _load(world).copy()
        if goal and goal not in built.labels:
            scatter(built, goal, random)
        added = add_hazards(built, random) if hazards else []
        if scenario := choose_start(built, goal, random, added):
            return scenario
    raise _no_start(world)


def _no_start(world: str) -> InputError:
    return InputError(
        f"{world}: no start with {START_CLEARANCE_M} m of room and a goal "
        f"{MIN_TRAVEL_M:.0f} to {MAX_TRAVEL_M:.0f} m from it"
    )


def choose_start(
    world: World, goal: str | None, random: np.random.Generator, hazards: Sequence[Thing] = ()
) -> Scenario | None:
    """Return a random start that is connected to a goal, with no hazard in its blind disc."""
    clearance_m = world.clearance_m()
    roomy = _is_roomy(clearance_m, world.cell_m)
    if not roomy.any():
        return None
    target = goal or world.random_poses(roomy, 1, random)[0]
    cost = np.where(clearance_m >= PASSAGE_CLEARANCE_M, np.float32(1), np.float32(np.inf))
    travel_m = march(cost, goal_cells(world, target)) * world.cell_m
    starts = roomy & (travel_m >= MIN_TRAVEL_M) & (travel_m <= MAX_TRAVEL_M)
    for hazard in hazards:
        starts[world.cells_near(hazard, _BLIND_DISC_M)] = False
    if not starts.any():
        return None
    return Scenario(world, world.random_poses(starts, 1, random)[0], target)


def _is_roomy(clearance_m: Array, cell_m: float) -> Array:
    # A cell's corner is nearer than `clearance_m` takes it to be.
    return clearance_m >= START_CLEARANCE_M + 0.21 * cell_m


def goal_cells(world: World, goal: str | Pose) -> Array:
    """Return the N x 2 cells where a Husky's centre is at the goal, whichever way it faces."""
    if isinstance(goal, Pose):
        return np.array([world.cell_of(goal)])
    zones = [np.empty((0, 2), np.int64)]
    for thing in world.things:
        if thing.label == goal:
            cells = np.stack(world.cells_near(thing, REACH_M + _HUSKY.width_m / 2), axis=1)
            points = world.centres_of(cells)
            zones.append(cells[world.has_no_wall_between(points, points - thing.offsets_m(points))])
    return np.concatenate(zones)


def _load(world: str) -> World:
    path = Path(world).expanduser()
    if not path.exists():
        raise InputError(f"{world}: no such map file, and not one of {', '.join(_ALL_GENERATORS)}")
    return _cached(path, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=2)
def _cached(path: Path, _modified_ns: int) -> World:
    return World.from_map(path)


def scatter(world: World, label: str, random: np.random.Generator) -> None:
    """Put one object on every 150 square metres of floor."""
    wanted = max(round(world.floor_m2 / _AREA_PER_GOAL_M2), 1)
    for pose in world.bare_poses(50 * wanted, random):
        thing = Thing.of(label, pose)
        if wanted and world.is_clear(thing, within_m=0.05):
            world.add(thing)
            wanted -= 1
