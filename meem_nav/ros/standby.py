"""A sleeping copy of the safety monitor's process, which stops the base if the monitor is killed.

On a busy computer, a restarted monitor needs seconds just to import its libraries.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions

from meem_nav.planning.safety import BRAKING_S
from meem_nav.ros.drivers import Base
from meem_nav.ros.node import StackNode, given_settings
from meem_nav.ros.processes import STOP_SIGNALS
from meem_nav.sensing.geometry import STILL

_PERIOD_S = 0.02
_BASE_WAIT_S = 5.0


@contextmanager
def standby() -> Iterator[None]:
    """Fork the copy. Enter before ROS starts its threads, which a fork would not have."""
    listening, alive = os.pipe()
    child = os.fork()
    if not child:
        try:
            os.close(alive)
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            _stand_by(listening)
        finally:
            os._exit(0)
    yield
    os.close(alive)
    os.waitpid(child, 0)


def _stand_by(listening: int) -> None:
    # On the graph beforehand, as a node that misses a greeting waits 3 s for the next.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = StackNode("safety_standby", given_settings())
    os.read(listening, 1)  # Returns when the parent's end closes with it.
    base = Base(node)
    deadline_s = time.monotonic() + _BASE_WAIT_S
    while base.held and not base.connect() and time.monotonic() < deadline_s:
        time.sleep(_PERIOD_S)
    for _ in range(round(BRAKING_S / _PERIOD_S) if base.held else 0):
        base.send(STILL, "")
        time.sleep(_PERIOD_S)
    rclpy.shutdown()
