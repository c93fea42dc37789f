"""The two ends of one of our own topics."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from meem_nav.ros.backlog import Backlog
from meem_nav.ros.codec import decode, encode
from meem_nav.ros.topics import Topic

T = TypeVar("T")


def latched(depth: int = 1) -> QoSProfile:
    """Return the QoS under which a late subscriber gets the last messages."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def _qos(topic: Topic[Any]) -> QoSProfile:
    return latched(topic.depth) if topic.latched else QoSProfile(depth=topic.depth)


class Outbox(Generic[T]):
    """Publishes values."""

    def __init__(self, node: Node, topic: Topic[T]) -> None:
        # The group keeps the executor from waiting on the publisher's QoS events.
        self._publisher = node.create_publisher(
            String, topic.name, _qos(topic), callback_group=Backlog()
        )
        self.last: T | None = None

    def send(self, value: T) -> None:
        """Publish `value`."""
        self.last = value
        self._publisher.publish(String(data=encode(value)))

    def send_if_new(self, value: T | None) -> None:
        """Publish `value` unless it is None or the very object that was sent last."""
        if value is not None and value is not self.last:
            self.send(value)


class Inbox(Generic[T]):
    """Holds the latest value, and calls back with each one."""

    def __init__(
        self,
        node: Node,
        topic: Topic[T],
        on_value: Callable[[T], object] | None = None,
        backlog: Backlog | None = None,
    ) -> None:
        self.latest: T | None = None
        self._topic, self._on_value, self._logger = topic, on_value, node.get_logger()
        group = backlog or Backlog(wakes=True)
        node.create_subscription(
            String, topic.name, self._receive, _qos(topic), callback_group=group
        )

    def _receive(self, message: String) -> None:
        try:
            value = decode(self._topic.kind, message.data)
        except ValueError:
            self._logger.error(f"unreadable message on {self._topic.name}", throttle_duration_sec=5)
            return
        self.latest = value
        if self._on_value:
            self._on_value(value)
