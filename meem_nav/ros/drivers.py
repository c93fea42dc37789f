"""Connections to other people's nodes, whose types and QoS are known only once they appear."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from meem_nav.ros.backlog import Backlog
from meem_nav.ros.conversions import to_twist
from meem_nav.ros.node import StackNode
from meem_nav.sensing.geometry import STILL, Velocity

TWIST_TYPES = {"Twist": Twist, "TwistStamped": TwistStamped}
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Hears any publisher. Fine for small messages."""
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
UNBROKEN = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For odometry, which queues up while a node rests or is busy."""


def kinds_in_use(endpoints: Sequence[Any], kinds: Sequence[type]) -> list[type]:
    """Return those of the message types that some of a topic's endpoints have."""
    names = {endpoint.topic_type.rpartition("/")[2] for endpoint in endpoints}
    return [kind for kind in kinds if kind.__name__ in names]


def best_reliability(publishers: Sequence[Any]) -> ReliabilityPolicy:
    """Return the strongest policy that hears them all."""
    if all(other.qos_profile.reliability == ReliabilityPolicy.RELIABLE for other in publishers):
        return ReliabilityPolicy.RELIABLE
    return ReliabilityPolicy.BEST_EFFORT


class MatchedSubscription:
    """Subscribes with the publisher's type, and reliably if the publisher offers that.

    A best-effort subscriber loses many large images, and a reliable one hears nothing from a
    best-effort driver.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        kinds: Sequence[type],
        callback: Callable[[Any], None],
        depth: int = 1,
        backlog: Backlog | None = None,
    ) -> None:
        self._depth, self._backlog = depth, backlog
        self._node, self._topic, self._kinds, self._callback = node, topic, kinds, callback
        self._subscription: Any = None
        self._matched: tuple[type, ReliabilityPolicy] | None = None

    def match(self) -> None:
        """Look at the topic's publishers, and subscribe anew if they have changed."""
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        kinds = kinds_in_use(publishers, self._kinds)
        if not kinds:
            return
        reliability = best_reliability(publishers)
        if self._matched != (kinds[0], reliability):
            self.drop()
            self._matched = kinds[0], reliability
            qos = QoSProfile(depth=self._depth, reliability=reliability)
            self._subscription = self._node.create_subscription(
                kinds[0], self._topic, self._callback, qos, callback_group=self._backlog
            )

    def drop(self) -> None:
        """Unsubscribe until the next `match`."""
        if self._subscription is not None:
            if self._backlog:
                self._backlog.remove(self._subscription)
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._matched = None


class Base:
    """The robot's cmd_vel, in whichever type it takes."""

    def __init__(self, node: StackNode) -> None:
        self._node, self._ros = node, node.settings.ros
        self._publisher: Any = None
        self.topic = node.resolve_topic_name(self._ros.cmd_vel_topic)
        # A file outlives a killed process, and so tells the next one that a zero is owed.
        name = f"meem_nav.{os.getuid()}.{node.context.get_domain_id()}{self.topic}"
        self._mark = Path(tempfile.gettempdir(), name.replace("/", "."))
        self.held = self._mark.exists()
        """Whether the base may still be following a command of ours."""

    def connect(self) -> bool:
        """Return whether anything takes our commands, publishing once the type is clear."""
        if self._publisher is None:
            if self._ros.cmd_vel_type == "auto":
                subscribers = self._node.get_subscriptions_info_by_topic(self.topic)
                kinds = kinds_in_use(subscribers, list(TWIST_TYPES.values()))
            else:
                kinds = [TWIST_TYPES[self._ros.cmd_vel_type]]
            if len(kinds) != 1:
                return False
            self._publisher = self._node.create_publisher(kinds[0], self.topic, 1)
        return self._publisher.get_subscription_count() > 0

    def send(self, velocity: Velocity, frame: str) -> None:
        """Publish a command. Its stamp is now, as the base drops one that is 0.5 s old."""
        if self._publisher is None:
            return
        if velocity != STILL and not self.held:
            self._mark.touch()
            self.held = True
        message = to_twist(velocity)
        if self._publisher.msg_type is TwistStamped:
            message = TwistStamped(header=self._node.header(frame), twist=message)
        self._publisher.publish(message)

    def release(self) -> None:
        """Note that the base has had its zeros."""
        if self.held:
            self._mark.unlink(missing_ok=True)
            self.held = False
