"""What the launch files share.

`ros2 launch` may run under a Python that has none of our libraries. So this imports only ROS, and
asks the installed `meem-nav` to check the arguments and list the processes.
"""

import json
import subprocess
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.launch_description import LaunchDescription
from launch_ros.substitutions import ExecutableInPackage

_SHARED_ARGUMENTS = {
    "config": "A YAML file of settings",
    "namespace": "The robot's namespace, such as a200_0000",
    "detector": "A Hugging Face object detector: its name on the hub, or its folder",
    "weights": "A safetensors file to use in place of the shipped model",
    "map": "A map_server YAML file to start from",
    "keep_out": "A map_server YAML file of places to avoid",
}


def describe_stack(*flags: str, **arguments: str) -> LaunchDescription:
    """Return the stack of `meem-nav up FLAGS`, with more of its options as described arguments."""
    arguments = _SHARED_ARGUMENTS | arguments

    def processes(context: Any) -> list[ExecuteProcess]:
        given = {name: context.launch_configurations[name] for name in arguments}
        options = [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value]
        program = ExecutableInPackage("meem-nav", "meem_nav").perform(context)
        command = [program, "up", "--list", *flags, *options]
        listing = subprocess.run(command, capture_output=True, text=True, check=False)
        if listing.returncode:
            raise RuntimeError(listing.stderr.strip())
        # Fast DDS writes its own complaints to standard output.
        [table] = (line for line in listing.stdout.splitlines() if line.startswith("[{"))
        return [
            ExecuteProcess(
                name=process["name"],
                cmd=process["command"],
                additional_env=process["environment"],
                respawn=process["respawn"],
                on_exit=None if process["respawn"] else Shutdown(),
                output="screen",
            )
            for process in json.loads(table)
        ]

    declared = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=processes)])
