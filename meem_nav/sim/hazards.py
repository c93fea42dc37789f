"""Things that a laser at one height would miss: kerbs, shelves that jut out, and drop-offs."""

import numpy as np

from meem_nav.sensing.geometry import Pose
from meem_nav.sim.world import Thing, World

_AREA_EACH_M2 = 30.0


def add_hazards(world: World, random: np.random.Generator) -> list[Thing]:
    """Put one hazard on every 30 square metres of floor, and return them."""
    hazards: list[Thing] = []
    wanted = max(round(world.floor_m2 / _AREA_EACH_M2), 1)
    for pose in world.bare_poses(20 * wanted, random):
        hazard = _hazard(pose, random)
        if len(hazards) < wanted and world.is_clear(hazard):
            world.add(hazard)
            hazards.append(hazard)
    return hazards


def _hazard(pose: Pose, random: np.random.Generator) -> Thing:
    length_m, width_m = random.uniform(0.25, 0.7), random.uniform(0.4, 1.4)
    kind = random.choice(["low", "overhanging", "drop"])
    if kind == "low":
        return Thing(None, pose, (length_m, width_m, random.uniform(0.1, 0.25)))
    if kind == "drop":
        return Thing(None, pose, (length_m + 0.4, width_m + 0.3, -1.0))
    size_m = length_m, width_m, random.uniform(0.06, 0.3)
    return Thing(None, pose, size_m, bottom_m=random.uniform(0.3, 0.7))
