"""The embedded simulator in real time, behind a Clearpath Husky's topics.

Its label images are the true ones: they stand in for a detector's.
"""

import math
import sys
from functools import partial
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Bool, Header
from tf2_msgs.msg import TFMessage

from meem_nav.ros import topics
from meem_nav.ros.channels import Outbox, latched
from meem_nav.ros.conversions import from_twist
from meem_nav.ros.drivers import BEST_EFFORT, TWIST_TYPES
from meem_nav.ros.node import StackNode, run
from meem_nav.ros.sensor_messages import to_camera_info, to_image, to_odometry, to_transform
from meem_nav.sensing.geometry import STILL
from meem_nav.settings import Settings
from meem_nav.sim.scenario import build_scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.warm_up import warm_simulator

ODOM_FRAME, BASE_FRAME, CAMERA_FRAME = "odom", "base_link", "camera_0_depth_optical_frame"
_STEP_S, _STEPS_PER_IMAGE, _STEPS_PER_REPORT = 0.05, 2, 10
_COMMAND_TIMEOUT_S = 0.5
_LONGEST_STEP_S = 0.15
"""On a starved computer the world slows down, rather than leap."""


class SimulatorNode(StackNode):
    """Wraps `Simulator`."""

    def __init__(self, world: str, seed: int, goal: str, settings: Settings) -> None:
        warm_simulator()
        self._scenario, self._goal = build_scenario(world, seed, goal), goal
        self._simulator = Simulator(self._scenario, settings, seed)
        super().__init__("simulator", settings)
        ros = settings.ros
        self._command, self._commanded_s = STILL, -math.inf
        self._stepped_s, self._steps = self.now_s, 0
        self._tf = self.create_publisher(TFMessage, "tf", 10)
        self._odometry = self.create_publisher(Odometry, ros.odometry_topic, 10)
        self._depth = self.create_publisher(Image, ros.depth_topic, 2)
        self._labels = self.create_publisher(Image, ros.labels_topic, 2)
        self._depth_info = self.create_publisher(CameraInfo, ros.depth_info_topic, 2)
        self._labels_info = self.create_publisher(CameraInfo, ros.labels_info_topic, 2)
        self._stop = self.create_publisher(Bool, "platform/emergency_stop", BEST_EFFORT)
        self._truth = Outbox(self, topics.TRUTH)
        # The map frame is a perfect SLAM's: the odometry here does not drift.
        fixed = [
            to_transform(self.header(ros.map_frame), ODOM_FRAME, np.eye(4)),
            to_transform(self.header(BASE_FRAME), CAMERA_FRAME, self._simulator.base_from_camera),
        ]
        tf_static = self.create_publisher(TFMessage, "tf_static", latched())
        tf_static.publish(TFMessage(transforms=fixed))
        kind = TWIST_TYPES.get(ros.cmd_vel_type, TWIST_TYPES["TwistStamped"])
        self.create_subscription(kind, ros.cmd_vel_topic, self._take_command, 1)
        self.create_timer(_STEP_S, self._step)
        self.get_logger().info(f"simulating {world}; labels are the true ones, not a detector's")

    def _take_command(self, message: Any) -> None:
        self._advance()
        self._command, self._commanded_s = from_twist(message), self.now_s

    def _advance(self) -> None:
        now_s = self.now_s
        command = self._command if now_s - self._commanded_s < _COMMAND_TIMEOUT_S else STILL
        if now_s > self._stepped_s:
            self._simulator.step(command, min(now_s - self._stepped_s, _LONGEST_STEP_S))
        self._stepped_s = now_s

    def _step(self) -> None:
        self._advance()
        simulator, header = self._simulator, self.header(ODOM_FRAME)
        state = simulator.state
        self._odometry.publish(to_odometry(header, BASE_FRAME, state))
        moving = to_transform(header, BASE_FRAME, state.pose.matrix())
        self._tf.publish(TFMessage(transforms=[moving]))
        if self._steps % _STEPS_PER_IMAGE == 0:
            self._publish_images(Header(stamp=header.stamp, frame_id=CAMERA_FRAME))
        if self._steps % _STEPS_PER_REPORT == 0:
            self._stop.publish(Bool(data=False))
            at_object = self._scenario.reached_object(simulator.pose, self._goal)
            self._truth.send(topics.Truth(simulator.pose, simulator.collisions, at_object))
        self._steps += 1

    def _publish_images(self, header: Header) -> None:
        depth, labels = self._simulator.observe()
        depth_mm = np.rint(np.nan_to_num(depth.image, posinf=0, neginf=0) * 1000).astype(np.uint16)
        self._depth_info.publish(to_camera_info(header, depth.intrinsics, depth.image))
        self._labels_info.publish(to_camera_info(header, labels.intrinsics, labels.image))
        self._depth.publish(to_image(header, depth_mm))
        self._labels.publish(to_image(header, labels.image))


if __name__ == "__main__":
    run(partial(SimulatorNode, sys.argv[1], int(sys.argv[2]), sys.argv[3]))
