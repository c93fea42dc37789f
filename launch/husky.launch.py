"""The stack on a Clearpath Husky, whose own drivers are already running."""

from launch import LaunchDescription

from meem_nav.ros.launching import describe_stack


def generate_launch_description() -> LaunchDescription:
    """Return the nodes."""
    return describe_stack(
        robot_yaml="Clearpath's description of the robot; by default /etc/clearpath/robot.yaml"
    )
