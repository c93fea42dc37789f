"""The ROS 2 layer: nodes around the core classes, and a client."""

from typing import Any

ROS_PACKAGES = "rclpy", "nav2_msgs", "tf2_msgs"


def __getattr__(name: str) -> Any:
    # Lazy, so that the launch files can import this package under a Python that has only ROS.
    if name == "Navigator":
        from meem_nav.ros.client import Navigator

        return Navigator
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
