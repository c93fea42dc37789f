"""Recording a few seconds of a robot's topics."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.executors import Executor
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan
from std_msgs.msg import Bool
from tf2_msgs.msg import TFMessage

from meem_nav.ros.channels import latched
from meem_nav.ros.conversions import seconds
from meem_nav.ros.drivers import BEST_EFFORT, MatchedSubscription
from meem_nav.ros.mux import mux_inputs
from meem_nav.sensing.transforms import TransformTree
from meem_nav.settings.ros import RosSettings

_QUEUE = 50
"""Deep, so that a frame that is missing was not dropped by us."""
_MATCH_PERIOD_S = 0.2


@dataclass
class Stream:
    """What came on one of the robot's topics."""

    setting: str
    topic: str
    kinds: tuple[type, ...]
    stamps_s: list[float] = field(default_factory=list)
    ages_s: list[float] = field(default_factory=list)
    last: Any = None


class Recording:
    """Subscribes as the stack does, but never to cmd_vel, where it would pass for a base."""

    def __init__(self, node: Node, ros: RosSettings) -> None:
        self.node, self.ros = node, ros
        self.tree = TransformTree()
        self.frames: set[str] = set()
        self.locks: dict[str, bool | None] = {}
        """None for a lock that has not been heard."""
        colour = (
            ("colour", "colour_topic", (Image, CompressedImage)),
            ("colour camera_info", "colour_info_topic", (CameraInfo,)),
        )
        self.streams = {
            name: Stream(f"ros.{setting}", node.resolve_topic_name(topic), kinds)
            for name, setting, kinds in (
                ("odometry", "odometry_topic", (Odometry,)),
                ("depth", "depth_topic", (Image, CompressedImage)),
                ("camera_info", "depth_info_topic", (CameraInfo,)),
                ("scan", "scan_topic", (LaserScan,)),
                *(() if ros.labels_topic else colour),
            )
            if (topic := getattr(ros, setting))
        }
        self._subscriptions = [
            MatchedSubscription(node, it.topic, it.kinds, partial(self._keep, it), _QUEUE)
            for it in self.streams.values()
        ]
        node.create_subscription(TFMessage, "tf", partial(self._add_tf, False), 100)
        node.create_subscription(TFMessage, "tf_static", partial(self._add_tf, True), latched(100))

    @property
    def now_s(self) -> float:
        """The time on the stack's clock; 0 until a simulated one is heard."""
        return self.node.get_clock().now().nanoseconds / 1e9

    def listen(self, executor: Executor, wait_s: float, duration_s: float) -> None:
        """Wait up to `wait_s` for every stream to begin, and then record for `duration_s`."""
        streams = self.streams.values()
        self._spin(executor, wait_s, lambda: all(len(it.stamps_s) > 2 for it in streams))
        self._spin(executor, duration_s, lambda: False)

    def _spin(self, executor: Executor, duration_s: float, done: Callable[[], bool]) -> None:
        end_s, match_s = time.monotonic() + duration_s, 0.0
        while (now_s := time.monotonic()) < end_s and not done():
            if now_s >= match_s:
                match_s = now_s + _MATCH_PERIOD_S
                self._match()
            executor.spin_once(timeout_sec=0.05)

    def _match(self) -> None:
        for subscription in self._subscriptions:
            subscription.match()
        for topic in mux_inputs(self.node, self.ros).locks - self.locks.keys():
            self.locks[topic] = None
            self.node.create_subscription(Bool, topic, partial(self._lock, topic), BEST_EFFORT)

    def _lock(self, topic: str, message: Bool) -> None:
        self.locks[topic] = message.data

    def _keep(self, stream: Stream, message: Any) -> None:
        stream.last = message
        stream.stamps_s.append(seconds(message.header.stamp))
        if now_s := self.now_s:
            stream.ages_s.append(now_s - stream.stamps_s[-1])

    def _add_tf(self, static: bool, message: TFMessage) -> None:
        self.frames.update(entry.child_frame_id for entry in message.transforms)
        self.tree.add_message(message, static)
