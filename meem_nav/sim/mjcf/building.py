"""A generated building as a scene that a real detector can be run in."""

import math

import mujoco
import numpy as np

from meem_nav.sim.mjcf.furniture import MODELS
from meem_nav.sim.mjcf.parts import Parts
from meem_nav.sim.mjcf.scene import Scene
from meem_nav.sim.mjcf.solids import add_boxes
from meem_nav.sim.mjcf.stage import Stage
from meem_nav.sim.mjcf.textures import add_materials
from meem_nav.sim.world import TOP_CM, WALL_CM, World

_HEIGHT_M = WALL_CM / 100


def model_building(name: str, plan: World, seed: int) -> Scene:
    """Return the scene that has a plan's walls, and a model in the place of each of its things."""
    spec, random = mujoco.MjSpec(), np.random.default_rng(seed)
    spec.default.geom.contype = spec.default.geom.conaffinity = 0
    add_materials(spec, random)
    _add_lights(spec)
    for wall in add_boxes(spec, plan.grid[..., TOP_CM] == WALL_CM, plan.cell_m, _HEIGHT_M):
        wall.material = "paint"
    y, x = np.multiply(plan.grid.shape[:2], plan.cell_m).tolist()
    shell = Parts(spec, spec.worldbody, random)
    shell.box("tiles", (x / 2, y / 2, -0.01), (x, y, 0.02))
    shell.box("white", (x / 2, y / 2, _HEIGHT_M), (x, y, 0.02))
    for index, thing in enumerate(plan.things):
        x, y, yaw = thing.pose
        body = spec.worldbody.add_body(
            name=f"{thing.label}_{index}", pos=[x, y, 0], euler=[0, 0, math.degrees(yaw)]
        )
        MODELS[str(thing.label)](Parts(spec, body, random))
    return Scene(Stage(name, spec))


def _add_lights(spec: mujoco.MjSpec) -> None:
    headlight = spec.visual.headlight
    headlight.ambient, headlight.diffuse, headlight.specular = [0.42] * 3, [0.35] * 3, [0.1] * 3
    for direction, strength in (([0.5, 0.2, -1], 0.35), ([-0.3, -0.6, -1], 0.2)):
        spec.worldbody.add_light(
            type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, dir=direction, diffuse=[strength] * 3
        )
