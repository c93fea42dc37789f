"""Keeping the embedded simulator apart from real robots."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from meem_nav.errors import InputError
from meem_nav.settings import Settings

SIMULATED = {"ros.cmd_vel_topic": "meem/sim/cmd_vel"}
"""No real base takes commands from here."""
_DISCOVERY_S = 3.5
"""A node that misses our greeting is found by its next one, which Fast DDS sends every 3 s."""


def loopback_environment() -> dict[str, str]:
    """Return the variables that hide a process from other computers."""
    if os.environ.get("ROS_DISTRO") == "humble":
        reach = {"ROS_LOCALHOST_ONLY": "1"}
    else:
        reach = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
    return reach | {"ROS_DISCOVERY_SERVER": ""}


@contextmanager
def refusing_a_live_robot(settings: Settings) -> Iterator[None]:
    """Refuse to add a second odometry to the TF of a robot that runs on this very computer.

    The `with` block runs while the graph is being discovered.
    """
    from meem_nav.ros.visitor import visit

    os.environ.update(loopback_environment())
    with visit("meem_probe", settings) as (node, _):
        known_s = time.monotonic() + _DISCOVERY_S
        yield
        time.sleep(max(known_s - time.monotonic(), 0))
        inside = node.get_namespace().rstrip("/") + "/"
        odometries = [
            topic
            for topic, kinds in node.get_topic_names_and_types()
            if topic.startswith(inside)
            and "nav_msgs/msg/Odometry" in kinds
            and node.count_publishers(topic)
        ]
        if odometries and node.count_publishers(f"{inside}tf"):
            raise InputError(
                f"a robot or a simulator already publishes {odometries[0]}:"
                " give this one another --namespace"
            )
