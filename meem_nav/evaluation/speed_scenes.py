"""The maps and drives that the speed benchmark times."""

import itertools
import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from meem_nav.agent import Agent
from meem_nav.errors import InputError
from meem_nav.mapping.map_files import read_map
from meem_nav.messages import RobotState
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Array, Pose, Velocity
from meem_nav.settings import Settings
from meem_nav.settings.core import CONTROL_PERIOD_S
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.scenario import Scenario, build_scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import Thing, World

_EASY_CLEARANCE_M = 0.85
_SITE_REACH_M, _HOME_REACH_M, _SITE_SPACING_M = 55, 25, 5
"""Lookouts over a square of 115 m, less the 45 m that hold the home, map over 10,000 m²."""


def marching_problem(data: Path | None, name: str, shape: tuple[int, int]) -> tuple[Array, Array]:
    """Return costs over the middle of a named map, and a source in its largest free area.

    Without `data`, the map is a generated hall of racks.
    """
    free, cell_m = _middle_of(data / name, shape) if data else (_racks(shape), 0.05)
    clearance_m = cell_m * cv2.distanceTransform(free.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    closeness = np.maximum(1 - clearance_m / _EASY_CLEARANCE_M, 0)
    cost = np.where(free, 1 + 2 * closeness**2, np.inf).astype(np.float32)
    areas = cv2.connectedComponents(free.view(np.uint8), connectivity=4)[1]
    largest = areas == np.bincount(areas[free]).argmax()
    return cost, np.array(np.unravel_index((clearance_m * largest).argmax(), free.shape))


def _middle_of(folder: Path, shape: tuple[int, int]) -> tuple[Array, float]:
    path = min(folder.glob("*.yaml"), default=None)
    if path is None:
        raise InputError(f"{folder}: no map YAML here; --data is the folder that holds the maps")
    plan = read_map(path)
    row, column = np.maximum(np.subtract(plan.values.shape, shape) // 2, 0)
    free = plan.values[row : row + shape[0], column : column + shape[1]] == 0
    if not free.any():
        raise InputError(f"{path}: the middle of the map has no free cell")
    return free, plan.cell_m


def _racks(shape: tuple[int, int]) -> Array:
    random, free = np.random.default_rng(0), np.ones(shape, bool)
    for row, column in itertools.product(range(20, shape[0], 70), range(20, shape[1], 160)):
        free[row : row + random.integers(10, 35), column : column + random.integers(60, 135)] = 0
    return free


class Errand:
    """An agent that searches a generated home for one kind of furniture after another."""

    def __init__(self, settings: Settings, width: int, height: int) -> None:
        self._settings = settings
        scenario = build_scenario("home", seed=0, goal="toilet")
        self._simulator = Simulator(scenario, settings, 0, CameraModel(width, height))
        self._goals = itertools.cycle(sorted(scenario.world.labels, reverse=True))
        self.agent = Agent(settings)

    def sense(self) -> tuple[RobotState, Frame, Frame]:
        """Return what the agent's next step takes, with a goal under way."""
        if self.agent.mission.task is None:
            self.agent.go(next(self._goals))
        return self._simulator.state, *self._simulator.observe()

    def act(self, command: Velocity) -> None:
        """Drive for one control period."""
        self._simulator.step(command, CONTROL_PERIOD_S)

    def map_the_site(self) -> None:
        """Give the agent a hectare of floor and shelves around the home, through its mapper."""
        mapper, (state, depth, _) = self.agent.mapper, self.sense()
        mapper.add_depth(depth, state.pose)  # The mapper takes its first pose as the start.
        yard = World.from_walls(np.zeros((400, 400), bool), 0.05)
        yard.add(Thing.of("shelf", Pose(12.5, 10.0)))
        lookout = Simulator(Scenario(yard, Pose(10.0, 10.0)), self._settings)
        views = []
        for turn in range(5):
            yaw = turn * math.tau / 5
            lookout.base.pose, lookout.base.odometry = Pose(10.0, 10.0, yaw), Pose(yaw=yaw)
            views.append((yaw, lookout.observe()))
        places = range(-_SITE_REACH_M, _SITE_REACH_M + 1, _SITE_SPACING_M)
        stamps_s = itertools.count(-1e5)
        for x, y in itertools.product(places, repeat=2):
            if max(abs(x), abs(y)) < _HOME_REACH_M:
                continue
            for yaw, frames in views:
                stamp_s, placed = next(stamps_s), Pose(x, y).matrix() @ frames[0].map_from_camera
                depth, labels = (
                    replace(frame, stamp_s=stamp_s, map_from_camera=placed) for frame in frames
                )
                mapper.add_depth(depth, Pose(x, y, yaw))
                mapper.add_labels(labels)
            if patch := mapper.take_patch():
                self.agent.map.apply(patch)
