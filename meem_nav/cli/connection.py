"""What the commands that need ROS share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from meem_nav.cli import options
from meem_nav.errors import InputError
from meem_nav.ros import ROS_PACKAGES

if TYPE_CHECKING:
    from meem_nav.ros.client import Navigator


def require_ros() -> None:
    """Say how to get ROS, if this shell does not have it, and prepare to look at the graph."""
    from meem_nav.ros.processes import WHOLE_GRAPH

    missing = [name for name in ROS_PACKAGES if not find_spec(name)]
    if missing:
        raise InputError(
            f"{missing[0]} was not found: source a ROS 2 install that has it,"
            " or run `make ros` and then `source .venv/ros.sh`"
        )
    os.environ.update(WHOLE_GRAPH)


@contextmanager
def connected(
    config: Path | None, robot_yaml: Path | None, namespace: str | None, wait_s: float
) -> "Iterator[Navigator]":
    """Yield a client in the robot's namespace."""
    require_ros()
    from meem_nav.ros.client import Navigator
    from meem_nav.settings.clearpath import load_robot

    settings = load_robot(config, options.overrides(namespace, {}), robot_yaml).settings
    with Navigator(settings.ros.namespace, wait_s) as navigator:
        yield navigator
