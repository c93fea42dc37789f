"""A robot with a camera in a scenario."""

import numpy as np

from meem_nav.messages import RobotState
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Array, Pose, Velocity
from meem_nav.settings import Settings
from meem_nav.sim.base import Base, BaseFlaws
from meem_nav.sim.camera import Camera, CameraModel
from meem_nav.sim.scenario import Scenario


class Simulator:
    """Gives an agent only what a robot's sensors would, but with true labels."""

    def __init__(
        self,
        scenario: Scenario,
        settings: Settings,
        seed: int = 0,
        camera: CameraModel | None = None,
    ) -> None:
        self.scenario, self.robot = scenario, settings.robot
        self.base = Base(scenario.world, scenario.start, settings.robot, BaseFlaws())
        self.camera = Camera(camera or CameraModel(), np.random.default_rng(seed))
        self.base_from_camera: Array = self.camera.floor_from_camera.copy()
        self.base_from_camera[2, 3] -= settings.robot.base_height_m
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
        return RobotState(self.time_s, self.base.odometry, self.base.velocity)

    def step(self, command: Velocity, duration_s: float) -> None:
        """Drive for a while."""
        self.base.drive(command, duration_s)

    def observe(self) -> tuple[Frame, Frame]:
        """Return the depth and label frames, placed where the robot believes its camera is."""
        world = self.scenario.world
        depth, kinds = self.camera.capture(world, self.pose)
        indices = [
            self._classes.index(name) + 1 if name in self._classes else 0 for name in world.labels
        ]
        labels = np.array([0, *indices], np.uint8).take(kinds)
        placement = self.camera.intrinsics, self.state.pose.matrix() @ self.camera.floor_from_camera
        return Frame(self.time_s, depth, *placement), Frame(self.time_s, labels, *placement)
