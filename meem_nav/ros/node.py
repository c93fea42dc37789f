"""What all nodes share: settings, a heartbeat, and an orderly start and end."""

import os
import signal
import uuid
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header

from meem_nav.ros import topics
from meem_nav.ros.channels import Outbox, latched
from meem_nav.ros.processes import SETTINGS_VARIABLE, STOP_SIGNALS
from meem_nav.settings import Settings
from meem_nav.settings.core import CONTROL_PERIOD_S

VIEW_PERIOD_S = 0.5


class StackNode(Node):
    """A node in the robot's namespace, on the configured clock."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(
            name,
            namespace=f"/{settings.ros.namespace}",
            parameter_overrides=[Parameter("use_sim_time", value=settings.ros.use_sim_time)],
            start_parameter_services=False,
        )
        self.settings = settings
        self.instance = uuid.uuid4().hex
        self.problem = ""

    @property
    def now_s(self) -> float:
        """The node's time."""
        return self.get_clock().now().nanoseconds / 1e9

    def header(self, frame: str) -> Header:
        """Return a header stamped now."""
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame)

    def beat(self, work: Callable[[], None] | None = None) -> None:
        """Do `work` once a control period, and tell the safety monitor that it was done."""
        heartbeats = Outbox(self, topics.HEARTBEAT)

        def tick() -> None:
            if work:
                work()
            heartbeats.send(topics.Heartbeat(self.get_name(), self.instance, self.problem))

        self.create_timer(CONTROL_PERIOD_S, tick)

    def show(self, topic: str, kind: type, draw: Callable[[], Any]) -> None:
        """Publish what `draw` returns, unless None, but only while someone is looking."""
        publisher = self.create_publisher(kind, topic, latched())

        def tick() -> None:
            if publisher.get_subscription_count() and (message := draw()) is not None:
                publisher.publish(message)

        self.create_timer(VIEW_PERIOD_S, tick)

    def close(self) -> None:
        """Send what must be sent before the process ends."""


def given_settings() -> Settings:
    """Return the settings that this process was started with."""
    return Settings.model_validate_json(os.environ[SETTINGS_VARIABLE])


def run(make_node: Callable[[Settings], StackNode]) -> None:
    """Spin one node until a signal comes, or the process that started it is gone."""
    settings = given_settings()
    parent, signals = os.getppid(), []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    # rclpy's own handlers would close the context before the last zero could be sent.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = make_node(settings)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    # Python handles a signal only when the wait returns, and a simulated clock may be paused.
    node.create_timer(0.5, lambda: None, clock=Clock(clock_type=ClockType.STEADY_TIME))
    try:
        while not signals and os.getppid() == parent:
            executor.spin_once()
    finally:
        node.close()
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()
