"""The options that the commands for a robot share."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path | None, typer.Option(help="A YAML file of settings.")]
Namespace = Annotated[str | None, typer.Option(help="The robot's namespace; / for none.")]
RobotYaml = Annotated[
    Path | None,
    typer.Option(
        help="Clearpath's description of the robot; by default the one in /etc/clearpath."
    ),
]
Weights = Annotated[Path | None, typer.Option(help="A model from `meem-nav train`.")]


def overrides(namespace: str | None, files: dict[str, Path | None]) -> dict[str, object]:
    """Return the settings that were given as options. `files` maps settings to paths."""
    given: dict[str, object] = {name: path.absolute() for name, path in files.items() if path}
    return given if namespace is None else given | {"ros.namespace": namespace}
