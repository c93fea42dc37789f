"""The stack on simulated time, for a robot in Isaac Sim whose ROS 2 bridge is running."""

from launch import LaunchDescription

from meem_nav.ros.launching import describe_stack


def generate_launch_description() -> LaunchDescription:
    """Return the nodes, with the settings of config/isaac.yaml under the user's."""
    return describe_stack("--isaac")
