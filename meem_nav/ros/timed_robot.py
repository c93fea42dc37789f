"""A simulated Husky with a real one's data rates, which times how soon the stack stops it."""

import time
from typing import Any

from meem_nav.ros.processes import World
from meem_nav.ros.simulated_clearpath import CAMERA_FRAME, SimulatedClearpath
from meem_nav.sensing.geometry import STILL
from meem_nav.settings import Settings
from meem_nav.sim.camera import CameraModel

_ODOMETRY_HZ, _DEPTH_HZ, _FRAMES_A_LABEL = 50, 30, 15
_FAST_SHARE = 0.9
_PLATE_M, _PLATE = 0.32, (slice(120, 300), slice(220, 420))
"""Just beyond the camera's least range, which at full speed is within stopping distance."""


class TimedRobot(SimulatedClearpath):
    """While `is_ambushed`, a plate appears before the camera whenever it is at full speed."""

    camera = CameraModel(640, 480)

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings)
        self.is_ambushed = False
        self.reactions_ms: list[float] = []
        self._shown_s: float | None = None
        self.create_timer(1 / _ODOMETRY_HZ, self._publish_pose)
        self.create_timer(1 / _DEPTH_HZ, self._take_picture)

    def _step(self) -> None:
        """Odometry and depth each have a timer of their own, as on a robot."""

    def _take_picture(self) -> None:
        if not self._depth.get_subscription_count():
            return
        self._advance()
        header, (depth, labels) = self.header(CAMERA_FRAME), self.simulator.observe()
        speed_mps = min(self._command.linear_mps, self.simulator.state.velocity.linear_mps)
        is_fast = speed_mps > _FAST_SHARE * self.settings.robot.max_speed_mps
        if self._shown_s or (self.is_ambushed and is_fast):
            depth.image[_PLATE] = _PLATE_M
            self._shown_s = self._shown_s or time.perf_counter()
        self._publish_depth(header, depth)
        self._steps += 1
        if self._steps % _FRAMES_A_LABEL == 0:
            self._publish_labels(header, labels)

    def _take_command(self, message: Any) -> None:
        heard_s = time.perf_counter()
        super()._take_command(message)
        if self._shown_s and self._command == STILL:
            self.reactions_ms.append(1e3 * (heard_s - self._shown_s))
            self._shown_s = None
