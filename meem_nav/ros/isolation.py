"""Keeping the embedded simulator apart from real robots."""

import os
import time

from meem_nav.errors import InputError
from meem_nav.settings import Settings

SIMULATED = {"ros.cmd_vel_topic": "meem/sim/cmd_vel"}
"""No real base takes commands from here."""
_DISCOVERY_S = 0.7


def loopback_environment() -> dict[str, str]:
    """Return the variables that hide a process from other computers."""
    if os.environ.get("ROS_DISTRO") == "humble":
        reach = {"ROS_LOCALHOST_ONLY": "1"}
    else:
        reach = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
    return reach | {"ROS_DISCOVERY_SERVER": ""}


def refuse_beside_robot(settings: Settings) -> None:
    """Refuse to add a second odometry to the TF of a robot that runs on this very computer."""
    from meem_nav.ros.visitor import visit

    os.environ.update(loopback_environment())
    with visit("meem_probe", settings) as (node, _):
        time.sleep(_DISCOVERY_S)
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
                " simulate in another namespace"
            )
