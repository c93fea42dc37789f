"""The simulator in real time, behind a Clearpath Husky's topics."""

import math
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Bool, Header
from tf2_msgs.msg import TFMessage

from meem_nav.ros.conversions import from_twist
from meem_nav.ros.drivers import BEST_EFFORT, TWIST_TYPES
from meem_nav.ros.processes import World
from meem_nav.ros.sensor_messages import to_camera_info, to_image, to_odometry, to_transform
from meem_nav.ros.simulated_robot import (
    BASE_FRAME,
    ODOM_FRAME,
    STEPS_PER_COLOUR,
    STEPS_PER_IMAGE,
    STEPS_PER_REPORT,
    SimulatedRobot,
)
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import STILL
from meem_nav.settings import Settings
from meem_nav.settings.ros import LABELS_TOPIC
from meem_nav.sim.camera import CameraModel

CAMERA_FRAME = "camera_0_depth_optical_frame"
COLOUR_FRAME = "camera_0_color_optical_frame"
_COMMAND_TIMEOUT_S = 0.5
_LONGEST_STEP_S = 0.15
"""On a starved computer the world slows down, rather than leap."""


class SimulatedClearpath(SimulatedRobot):
    """Uses the topics that the settings name. A MuJoCo world has colour in place of labels."""

    camera = CameraModel()

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings, self.camera)
        ros = settings.ros
        self._command, self._commanded_s = STILL, -math.inf
        self._stepped_s, self._steps = self.now_s, 0
        self._tf = self.create_publisher(TFMessage, "tf", 10)
        self._odometry = self.create_publisher(Odometry, ros.odometry_topic, 10)
        self._depth = self.create_publisher(Image, ros.depth_topic, 2)
        self._depth_info = self.create_publisher(CameraInfo, ros.depth_info_topic, 2)
        self._colour_info = self.create_publisher(CameraInfo, ros.colour_info_topic, 2)
        self._stop = self.create_publisher(Bool, "platform/emergency_stop", BEST_EFFORT)
        # The map frame is a perfect SLAM's: the odometry here does not drift.
        frames = {
            (ros.map_frame, ODOM_FRAME): np.eye(4),
            (BASE_FRAME, CAMERA_FRAME): self.simulator.base_from_camera,
        }
        if self.pictured:
            frames[BASE_FRAME, COLOUR_FRAME] = self.pictured.base_from_colour_camera
            self._colour = self.create_publisher(Image, ros.colour_topic, 2)
        else:
            self._labels = self.create_publisher(Image, ros.labels_topic or LABELS_TOPIC, 2)
        self.fix_frames(frames)
        kind = TWIST_TYPES.get(ros.cmd_vel_type, TWIST_TYPES["TwistStamped"])
        self.create_subscription(kind, ros.cmd_vel_topic, self._take_command, 1)
        self.every_step(self._step)

    def _take_command(self, message: Any) -> None:
        self._advance()
        self._command, self._commanded_s = from_twist(message), self.now_s

    def _advance(self) -> None:
        now_s = self.now_s
        command = self._command if now_s - self._commanded_s < _COMMAND_TIMEOUT_S else STILL
        if now_s > self._stepped_s:
            self.simulator.step(command, min(now_s - self._stepped_s, _LONGEST_STEP_S))
        self._stepped_s = now_s

    def _publish_pose(self) -> Header:
        self._advance()
        header, state = self.header(ODOM_FRAME), self.simulator.state
        self._odometry.publish(to_odometry(header, BASE_FRAME, state))
        moving = to_transform(header, BASE_FRAME, state.pose.matrix())
        self._tf.publish(TFMessage(transforms=[moving]))
        return header

    def _step(self) -> None:
        header = self._publish_pose()
        if self._steps % STEPS_PER_IMAGE == 0:
            self._publish_images(Header(stamp=header.stamp, frame_id=CAMERA_FRAME))
        # Between two depth images, so that it holds up neither.
        if self._steps % STEPS_PER_COLOUR == 1:
            self._publish_colour(Header(stamp=header.stamp, frame_id=COLOUR_FRAME))
        if self._steps % STEPS_PER_REPORT == 0:
            self._stop.publish(Bool(data=False))
            self.report_truth()
        self._steps += 1

    def _publish_images(self, header: Header) -> None:
        depth, labels = self.simulator.observe()
        self._publish_depth(header, depth)
        if not self.pictured:
            self._publish_labels(header, labels)

    def _publish_depth(self, header: Header, depth: Frame) -> None:
        depth_mm = np.rint(np.nan_to_num(depth.image, posinf=0, neginf=0) * 1000).astype(np.uint16)
        self._depth_info.publish(to_camera_info(header, depth.intrinsics, depth.image))
        self._depth.publish(to_image(header, depth_mm))

    def _publish_labels(self, header: Header, labels: Frame) -> None:
        self._colour_info.publish(to_camera_info(header, labels.intrinsics, labels.image))
        self._labels.publish(to_image(header, labels.image))

    def _publish_colour(self, header: Header) -> None:
        if not self.pictured:
            return
        lens = self.pictured.camera.model.colour_lens
        size = np.empty((lens.height, lens.width, 0))
        self._colour_info.publish(to_camera_info(header, lens.intrinsics, size))
        if self._colour.get_subscription_count():
            self._colour.publish(to_image(header, self.pictured.colour().image))
