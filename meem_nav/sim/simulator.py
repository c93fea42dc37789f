"""A robot with a camera in a scenario."""

import math

import numpy as np

from meem_nav.messages import RobotState
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Array, Pose, Velocity
from meem_nav.settings import Settings
from meem_nav.sim.base import Base
from meem_nav.sim.camera import Camera, CameraModel
from meem_nav.sim.flaws import Flaws
from meem_nav.sim.people import Crowd
from meem_nav.sim.scenario import Scenario

_LONGEST_STEP_S = 0.1


class Simulator:
    """Gives an agent only what a robot's sensors would, but with true labels."""

    def __init__(
        self,
        scenario: Scenario,
        settings: Settings,
        seed: int = 0,
        camera: CameraModel | None = None,
        flaws: Flaws | None = None,
    ) -> None:
        self.scenario, self.robot, self.flaws = scenario, settings.robot, flaws or Flaws()
        self._world, self.crowd = scenario.world, None
        if self.flaws.people:
            self._world, random = scenario.world.copy(), np.random.default_rng([seed, 1])
            self.crowd = Crowd(self._world, scenario.start, self.robot.corner_radius_m, random)
        self.base = Base(self._world, scenario.start, settings.robot, self.flaws.base)
        self.camera = Camera(camera or CameraModel(), np.random.default_rng(seed))
        self.base_from_camera: Array = self.camera.floor_from_camera.copy()
        self.base_from_camera[2, 3] -= settings.robot.base_height_m
        self.map_from_odom = Pose()
        self._classes = settings.mapping.classes

    @property
    def time_s(self) -> float:
        """Simulated time since the start."""
        return self.base.time_s

    @property
    def pose(self) -> Pose:
        """The true pose in the world."""
        return self.base.pose

    @property
    def collisions(self) -> int:
        """Contacts while moving."""
        return self.base.collisions

    @property
    def state(self) -> RobotState:
        """What the robot believes, in a frame whose origin is its start."""
        pose = self.map_from_odom.compose(self.base.odometry)
        return RobotState(self.time_s, pose, self.base.velocity, self.map_from_odom)

    def step(self, command: Velocity, duration_s: float) -> None:
        """Drive for a while."""
        steps = max(math.ceil(duration_s / _LONGEST_STEP_S - 1e-9), 1)
        for _ in range(steps):
            self._advance(command, duration_s / steps)

    def _advance(self, command: Velocity, duration_s: float) -> None:
        second = math.floor(self.time_s + 1e-6)
        self.base.drive(command, duration_s)
        if self.crowd:
            self.crowd.step(self.pose, duration_s)
        if self.flaws.corrected and math.floor(self.time_s + 1e-6) > second:
            true = self.scenario.start.inverse().compose(self.pose)
            self.map_from_odom = true.compose(self.base.odometry.inverse())

    def observe(self) -> tuple[Frame, Frame]:
        """Return the depth and label frames, placed where the robot believes its camera is."""
        world, flaws = self._world, self.flaws
        depth, kinds = self.camera.capture(world, self.pose, flaws.holes, flaws.strays)
        indices = [
            self._classes.index(name) + 1 if name in self._classes else 0 for name in world.labels
        ]
        labels = np.array([0, *indices], np.uint8).take(kinds)
        placement = self.camera.intrinsics, self.state.pose.matrix() @ self.camera.floor_from_camera
        return Frame(self.time_s, depth, *placement), Frame(self.time_s, labels, *placement)
