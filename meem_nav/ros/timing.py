"""Times a whole stack over ROS, on loopback and in a namespace of its own."""

import itertools
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import psutil
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from meem_nav.errors import InputError
from meem_nav.perception.models import with_detector_classes
from meem_nav.ros.client import Navigator
from meem_nav.ros.isolation import SIMULATED, loopback_environment
from meem_nav.ros.processes import World, process_table
from meem_nav.ros.supervisor import Supervisor
from meem_nav.ros.timed_robot import TimedRobot
from meem_nav.settings import Settings, load_settings
from meem_nav.settings.ros import LABELS_TOPIC

_WORLD = World("home", 0, "toilet")
_SETTLING_S, _PATIENCE_A_STOP_S = 5, 30


class Timings(NamedTuple):
    """In milliseconds. The last two are of CPU in each second, over all the nodes."""

    reaction: list[float]
    start: list[float]
    driving: list[float]
    idle: list[float]


def time_stack(policy: str, seconds: int) -> Timings:
    """Start the nodes, search for `seconds`, stand, and stop for twice as many obstacles."""
    os.environ.update(loopback_environment())
    start_ms = [_time_start(_settings(policy, None)) for _ in range(seconds // 6 + 1)]
    settings = _settings(policy, LABELS_TOPIC)
    with _running(settings) as robot, Navigator(settings.ros.namespace) as client:
        goals = itertools.cycle(sorted(robot.simulator.scenario.world.labels, reverse=True))
        with _nodes(settings) as stack:
            goal_id = client.send(next(goals))

            def search_a_second() -> None:
                nonlocal goal_id
                if client.outcome(goal_id):
                    goal_id = client.send(next(goals))
                client.spin_until(lambda: False, 1)

            driving_ms = _loads(stack, search_a_second, seconds)
            client.cancel()
            idle_ms = _loads(stack, lambda: time.sleep(1), _SETTLING_S + seconds // 3 + 1)
            robot.is_ambushed, deadline_s = True, time.monotonic() + seconds * _PATIENCE_A_STOP_S
            while len(robot.reactions_ms) < 2 * seconds:
                if time.monotonic() > deadline_s:
                    raise InputError("the simulated robot stays slow; is the CPU busy?")
                search_a_second()
            client.cancel()
    return Timings(robot.reactions_ms, start_ms, driving_ms, idle_ms[_SETTLING_S:])


def _settings(policy: str, labels_topic: str | None) -> Settings:
    names = {"ros.namespace": f"bench_{uuid.uuid4().hex[:8]}", "ros.labels_topic": labels_topic}
    return load_settings(None, SIMULATED | names | {"search.policy": policy})


def _nodes(settings: Settings) -> Supervisor:
    return Supervisor([it for it in process_table(settings, _WORLD) if it.name != "simulator"])


def _time_start(settings: Settings) -> float:
    with _running(settings), Navigator(settings.ros.namespace) as client:
        started_s = time.perf_counter()
        with _nodes(with_detector_classes(settings)):
            client.send("chair")
            start_ms = 1e3 * (time.perf_counter() - started_s)
            client.cancel()
    return start_ms


def _loads(stack: Supervisor, wait: Callable[[], None], count: int) -> list[float]:
    nodes = [psutil.Process(child.pid) for child in stack.running.values()]
    nodes += [child for node in nodes for child in node.children()]
    readings: list[tuple[float, float]] = []
    while len(readings) <= count:
        if readings:
            wait()
        readings.append((time.monotonic(), sum(sum(node.cpu_times()[:2]) for node in nodes)))
    return [1e3 * (b[1] - a[1]) / (b[0] - a[0]) for a, b in itertools.pairwise(readings)]


@contextmanager
def _running(settings: Settings) -> Iterator[TimedRobot]:
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    robot, executor = TimedRobot(_WORLD, settings), SingleThreadedExecutor()
    ended = threading.Event()
    executor.add_node(robot)

    def spin() -> None:
        while not ended.is_set():
            executor.spin_once()

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        yield robot
    finally:
        ended.set()
        thread.join()
        robot.destroy_node()
        rclpy.shutdown()
