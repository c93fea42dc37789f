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
        self.base = self._build_base()
        self.camera = Camera(camera or CameraModel(), np.random.default_rng(seed))
        self.base_from_camera = self._base_from(self.camera.model)
        self.map_from_odom = Pose()
        classes = settings.mapping.classes
        indices = [classes.index(name) + 1 if name in classes else 0 for name in self._world.labels]
        self._label_of_kind = np.array([0, *indices], np.uint8)

    def _build_base(self) -> Base:
        return Base(self._world, self.scenario.start, self.robot, self.flaws.base)

    def _base_from(self, lens: CameraModel) -> Array:
        return Pose().matrix(-self.robot.base_height_m) @ lens.floor_from_camera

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
        true_m, kinds = self._cast()
        return self._as_depth(true_m), self._as_labels(kinds)

    def depth(self) -> Frame:
        """Return the depth frame alone."""
        return self._as_depth(self._cast()[0])

    def labels(self) -> Frame:
        """Return the frame of true labels alone."""
        return self._as_labels(self._cast()[1])

    def _cast(self) -> tuple[Array, Array]:
        return self.camera.cast(self._world, self.pose)

    def _as_depth(self, true_m: Array) -> Frame:
        depth = self.camera.measure(true_m, self.flaws.holes, self.flaws.strays)
        return self._frame(depth, self.camera.model)

    def _as_labels(self, kinds: Array) -> Frame:
        return self._frame(self._label_of_kind.take(kinds), self.camera.model)

    def _frame(self, image: Array, lens: CameraModel) -> Frame:
        map_from_camera = self.state.pose.matrix() @ lens.floor_from_camera
        return Frame(self.time_s, image, lens.intrinsics, map_from_camera)


def make_simulator(
    scenario: Scenario,
    settings: Settings,
    seed: int = 0,
    camera: CameraModel | None = None,
    flaws: Flaws | None = None,
) -> Simulator:
    """Return MuJoCo for a scenario that has a scene, and otherwise the simulator of boxes."""
    if scenario.scene is None:
        return Simulator(scenario, settings, seed, camera, flaws)
    from meem_nav.sim.mjcf.simulator import MujocoSimulator

    return MujocoSimulator(scenario, settings, seed, camera, flaws)
