"""The check that the commands which need ROS share."""

import os
from importlib.util import find_spec

from meem_nav.errors import InputError


def require_ros() -> None:
    """Say how to get ROS, if this shell does not have it, and prepare to look at the graph."""
    from meem_nav.ros.processes import WHOLE_GRAPH

    missing = [name for name in ("rclpy", "nav2_msgs", "tf2_msgs") if not find_spec(name)]
    if missing:
        raise InputError(
            f"{missing[0]} was not found: source a ROS 2 install that has it,"
            " or run `make ros` and then `source .venv/ros.sh`"
        )
    os.environ.update(WHOLE_GRAPH)
