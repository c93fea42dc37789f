"""Checks of this computer: its ROS environment against robot.yaml, and the weights."""

import os
from collections.abc import Iterator

from rclpy.utilities import get_rmw_implementation_identifier

from meem_nav.errors import InputError
from meem_nav.ros.doctor.finding import Finding
from meem_nav.settings.clearpath import Robot
from meem_nav.settings.core import LEARNED, SearchSettings

_SOURCE = "source /etc/clearpath/setup.bash"


def check_environment(robot: Robot) -> Iterator[Finding]:
    """Compare this shell with what the robot's own nodes run under."""
    if robot.described is None:
        yield Finding("robot.yaml", "there is none, so the settings alone describe the robot")
        return
    described, ros2 = robot.described, robot.described.system.ros2
    yield Finding("robot.yaml", described.serial_number, robot.lack)
    discovery = "server" if os.environ.get("ROS_DISCOVERY_SERVER") else "simple"
    for check, here, wanted, fix in (
        ("domain", os.environ.get("ROS_DOMAIN_ID") or "0", str(ros2.domain_id), _SOURCE),
        ("middleware", get_rmw_implementation_identifier(), ros2.rmw, _SOURCE),
        ("discovery", discovery, ros2.middleware.discovery, _SOURCE),
        (
            "namespace",
            f"/{robot.settings.ros.namespace}",
            f"/{described.namespace}",
            "leave out --namespace and ros.namespace",
        ),
    ):
        if here == wanted:
            yield Finding(check, here)
        else:
            yield Finding(check, f"{here} here, but {wanted} in robot.yaml", fix)


def check_weights(search: SearchSettings) -> Finding:
    """Load the model as the stack would."""
    if search.policy not in LEARNED:
        return Finding("weights", f"the {search.policy} policy needs none")
    from meem_nav.policy.weights import load_weights

    try:
        load_weights(search.weights, search.policy)
        return Finding("weights", f"those of {search.policy} load")
    except InputError as error:
        fix = "give a file from `meem-nav train`, or unset search.weights for the shipped one"
        return Finding("weights", str(error), fix)
