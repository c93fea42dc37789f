"""The simulator behind the topics of Isaac Sim's ROS 2 bridge, with the bridge's habits."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.time import Time as Instant
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header, String
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage

from meem_nav.ros.conversions import from_twist
from meem_nav.ros.processes import World
from meem_nav.ros.sensor_messages import to_camera_info, to_image, to_odometry, to_transform
from meem_nav.ros.simulated_robot import (
    BASE_FRAME,
    ODOM_FRAME,
    STEP_S,
    STEPS_PER_COLOUR,
    STEPS_PER_IMAGE,
    STEPS_PER_REPORT,
    SimulatedRobot,
)
from meem_nav.sensing.frames import Frame, Intrinsics
from meem_nav.sensing.geometry import STILL, Array
from meem_nav.settings import Settings
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.scenario import has_pictures

CAMERA_FRAME = "sim_camera"
# Not taken from the settings, so that a wrong name there fails here as it would in Isaac Sim.
_TOPICS = {
    "/clock": Clock,
    "odom": Odometry,
    "tf": TFMessage,
    "depth": Image,
    "camera_info": CameraInfo,
    "semantic_segmentation": Image,
    "semantic_labels": String,
}
# Square pixels, and no blind range in front of the lens.
_CAMERA = CameraModel(
    across_deg=90.0, down_deg=2 * math.degrees(math.atan(3 / 4)), min_range_m=0.01
)
# Colour shares the camera, and a detector needs more pixels.
_COLOUR_CAMERA = replace(_CAMERA, width=640, height=480)
_UNLABELLED = 1


def to_isaac_depth(depth: Frame) -> tuple[Array, Intrinsics]:
    """Return depth with infinity past the far plane, and the calibration that the bridge claims."""
    height, width = depth.image.shape
    image = np.where(depth.image > 0, depth.image, np.inf).astype(np.float32)
    return image, Intrinsics(depth.intrinsics.fx, depth.intrinsics.fx, width / 2, height / 2)


def to_segmentation(labels: Array, classes: Sequence[str], stamp: Time) -> tuple[Array, str]:
    """Return an image of ids that have nothing to do with our own, and the JSON that names them."""
    ids = np.array([_UNLABELLED, *range(_UNLABELLED + len(classes), _UNLABELLED, -1)], np.int32)
    names: dict[str, Any] = {"0": {"class": "BACKGROUND"}, "1": {"class": "UNLABELLED"}}
    for label in np.unique(labels[labels > 0]):
        names[str(ids[label])] = {"class": classes[label - 1]}
    names["time_stamp"] = {"sec": stamp.sec, "nanosec": stamp.nanosec}
    return ids[labels], json.dumps(names)


class SimulatedIsaac(SimulatedRobot):
    """Keeps its own clock, which advances by a fixed step however long that takes to compute."""

    def __init__(self, world: World, settings: Settings) -> None:
        super().__init__(world, settings, _COLOUR_CAMERA if has_pictures(world.name) else _CAMERA)
        self._command, self._steps, self._paused = STILL, 0, False
        self._outputs = {
            topic: self.create_publisher(kind, topic, 10) for topic, kind in _TOPICS.items()
        }
        if self.pictured:
            self._outputs["rgb"] = self.create_publisher(Image, "rgb", 10)
        self.fix_frames({(BASE_FRAME, CAMERA_FRAME): self.simulator.base_from_camera})
        self.create_subscription(Twist, settings.ros.cmd_vel_topic, self._hold, 10)
        self.create_service(SetBool, "meem/sim/pause", self._pause)
        self.create_service(Trigger, "meem/sim/reset", partial(self._reset, False))
        self.create_service(Trigger, "meem/sim/reset_with_clock", partial(self._reset, True))
        self.every_step(self._step)

    def _hold(self, message: Twist) -> None:
        self._command = from_twist(message)

    def _pause(self, request: SetBool.Request, _: object) -> SetBool.Response:
        self._paused = request.data
        return SetBool.Response(success=True)

    def _reset(self, with_clock: bool, *_: object) -> Trigger.Response:
        self.put_back()
        if with_clock:
            self._steps = 0
        return Trigger.Response(success=True)

    def _publish(self, topic: str, message: Any) -> None:
        if self._outputs[topic].get_subscription_count():
            self._outputs[topic].publish(message)

    def _step(self) -> None:
        if self._paused:
            return
        self.simulator.step(self._command, STEP_S)
        self._steps += 1
        stamp = Instant(nanoseconds=self._steps * round(STEP_S * 1e9)).to_msg()
        header, state = Header(stamp=stamp, frame_id=ODOM_FRAME), self.simulator.state
        self._publish("/clock", Clock(clock=stamp))
        self._publish("odom", to_odometry(header, BASE_FRAME, state))
        moving = to_transform(header, BASE_FRAME, state.pose.matrix())
        self._publish("tf", TFMessage(transforms=[moving]))
        if self._steps % STEPS_PER_IMAGE == 0:
            self._publish_images(Header(stamp=stamp, frame_id=CAMERA_FRAME))
        if self._steps % STEPS_PER_REPORT == 0:
            self.report_truth()

    def _publish_images(self, header: Header) -> None:
        depth, labels = self.simulator.observe()
        image, intrinsics = to_isaac_depth(depth)
        ids, names = to_segmentation(labels.image, self.settings.mapping.classes, header.stamp)
        self._publish("camera_info", to_camera_info(header, intrinsics, image))
        self._publish("depth", to_image(header, image))
        self._publish("semantic_segmentation", to_image(header, ids))
        self._publish("semantic_labels", String(data=names))
        due = self._steps % STEPS_PER_COLOUR == 0
        if self.pictured and due and self._outputs["rgb"].get_subscription_count():
            self._publish("rgb", to_image(header, self.pictured.colour(_COLOUR_CAMERA).image))
