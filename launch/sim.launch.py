"""The stack with the embedded simulator in place of a robot, hidden from other computers."""

from launch import LaunchDescription

from meem_nav.ros.launching import describe_stack


def generate_launch_description() -> LaunchDescription:
    """Return the nodes and the simulator."""
    return describe_stack(
        "--sim",
        world="home (the default), office, hall, home3d, a map_server YAML file or an MJCF file",
        seed="Chooses the building, the furniture and the start",
        goal="A class that the world must hold; chair by default",
    )
