"""The options that the commands for a robot share."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from meem_nav.errors import InputError

Config = Annotated[Path | None, typer.Option(help="A YAML file of settings.")]
Detector = Annotated[
    str | None, typer.Option(help="A Hugging Face object detector: its name, or its folder.")
]
Namespace = Annotated[str | None, typer.Option(help="The robot's namespace; / for none.")]
RobotYaml = Annotated[
    Path | None,
    typer.Option(
        help="Clearpath's description of the robot; by default the one in /etc/clearpath."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Wait = Annotated[float, typer.Option(min=0, help="Seconds to wait for the stack.")]
WorkerCount = Annotated[int, typer.Option(min=1, max=256, help="Processes that run episodes.")]
RayAddress = Annotated[
    str | None, typer.Option(help="Run the episodes on this Ray cluster: HOST:PORT, or auto.")
]
Weights = Annotated[Path | None, typer.Option(help="A model from `meem-nav train`.")]


def overrides(namespace: str | None, files: dict[str, Path | None]) -> dict[str, object]:
    """Return the settings that were given as options. `files` maps settings to paths."""
    given: dict[str, object] = {name: path.absolute() for name, path in files.items() if path}
    return given if namespace is None else given | {"ros.namespace": namespace}


def detecting(model: str | None) -> dict[str, object]:
    """Return the settings that `--detector` gives: its boxes take the place of label images."""
    from meem_nav.settings.detector import anchored

    if model is None:
        return {}
    return {"detector.model": model and anchored(model, Path.cwd()), "ros.labels_topic": None}


def needs(module: str, extra: str, what: str) -> None:
    """Say which extra to install, if a module of it is missing."""
    if not find_spec(module):
        raise InputError(f'{what} needs {module}: run `pip install ".[{extra}]"` in the checkout')
