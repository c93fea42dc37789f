"""What all nodes share: settings, a heartbeat, and an orderly start and end."""

import math
import os
import signal
import uuid
from collections.abc import Callable
from typing import Any, TypeVar

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header

from meem_nav.ros import topics
from meem_nav.ros.backlog import Backlog
from meem_nav.ros.channels import Inbox, Outbox, latched
from meem_nav.ros.processes import SETTINGS_VARIABLE, STOP_SIGNALS
from meem_nav.settings import Settings
from meem_nav.settings.core import CONTROL_PERIOD_S

T = TypeVar("T")
REST_PERIOD_S = 0.5
"""How often a node works while there is no goal, and does its chores during one."""
_signals: list[int] = []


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
        self.backlog = Backlog()
        self.chores: list[Callable[[], object]] = []
        self.assignment = topics.Assignment()
        self.is_resting = False
        self._chores_s = -math.inf

    @property
    def now_s(self) -> float:
        """The node's time."""
        return self.get_clock().now().nanoseconds / 1e9

    def header(self, frame: str) -> Header:
        """Return a header stamped now."""
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame)

    def poll(
        self, topic: topics.Topic[T], on_value: Callable[[T], object] | None = None
    ) -> Inbox[T]:
        """Return an inbox that is filled only before each turn of the node's work."""
        return Inbox(self, topic, on_value, self.backlog)

    def repeat(self, work: Callable[[], None], period_s: float, clock: Clock | None = None) -> None:
        """Do `work` once a period, and less often while not `is_busy`."""
        self._work, self._period_s = work, period_s
        self._timer = self.create_timer(period_s, self._take_turn, clock=clock)
        Inbox(self, topics.ASSIGNMENT, self.assign)

    def beat(self, work: Callable[[], None]) -> None:
        """Repeat `work` each control period, and tell the safety monitor that it was done."""
        heartbeats, name = Outbox(self, topics.HEARTBEAT), self.get_name()

        def tick() -> None:
            work()
            heartbeats.send(topics.Heartbeat(name, self.instance, self.problem, self.now_s))

        self.repeat(tick, CONTROL_PERIOD_S)

    def assign(self, assignment: topics.Assignment) -> None:
        """Take the navigator's word on what is to be done."""
        self.assignment = assignment
        self.set_pace()

    def is_busy(self) -> bool:
        """Return whether the node must work at its full rate."""
        return self.assignment.task is not None

    def set_pace(self) -> None:
        """Rest or stop resting, if that is due."""
        if self.is_resting == self.is_busy():
            self.is_resting = not self.is_resting
            period_s = REST_PERIOD_S if self.is_resting else self._period_s
            self._timer.timer_period_ns = round(1e9 * period_s)
            self._timer.reset()

    def catch_up(self) -> None:
        """Fill the polled inboxes, unless all that they could tell is that others stop too."""
        if not _signals:
            self.backlog.drain()

    def work_now(self) -> None:
        """Take a turn at once, in place of the next one."""
        self._timer.reset()
        self._take_turn()

    def show(self, topic: str, kind: type, draw: Callable[[], Any]) -> None:
        """Publish what `draw` returns, unless None, but only while someone is looking."""
        publisher = self.create_publisher(kind, topic, latched(), callback_group=self.backlog)

        def publish() -> None:
            if publisher.get_subscription_count() and (message := draw()) is not None:
                publisher.publish(message)

        self.chores.append(publish)

    def close(self) -> None:
        """Send what must be sent before the process ends."""

    def _take_turn(self) -> None:
        self.catch_up()
        self._work()
        now_s = self._timer.clock.now().nanoseconds / 1e9
        if abs(now_s - self._chores_s) > 0.9 * REST_PERIOD_S:
            self._chores_s = now_s
            for chore in self.chores:
                chore()
        self.set_pace()


def given_settings() -> Settings:
    """Return the settings that this process was started with."""
    return Settings.model_validate_json(os.environ[SETTINGS_VARIABLE])


def run(make_node: Callable[[Settings], StackNode]) -> None:
    """Spin one node until a signal comes, or the process that started it is gone."""
    settings = given_settings()
    parent = os.getppid()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: _signals.append(received))
    # rclpy's own handlers would close the context before the last zero could be sent.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = make_node(settings)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    # Python handles a signal only when the wait returns, and a simulated clock may be paused.
    if settings.ros.use_sim_time or not list(node.timers):
        node.create_timer(
            REST_PERIOD_S, lambda: None, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
    try:
        while not _signals and os.getppid() == parent:
            executor.spin_once()
    finally:
        node.close()
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()
