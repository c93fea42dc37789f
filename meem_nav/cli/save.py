"""`meem-nav save`: write a running stack's map to files."""

import json
from pathlib import Path
from typing import Annotated

import typer

from meem_nav.cli import options
from meem_nav.cli.connection import connected, require_ros


def save(
    path: Annotated[Path, typer.Argument(help="The map's YAML file, on this computer.")],
    config: options.Config = None,
    robot_yaml: options.RobotYaml = None,
    namespace: options.Namespace = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file that holds another map.")
    ] = False,
    wait: Annotated[float, typer.Option(min=1, help="Seconds to wait for the stack.")] = 20.0,
    as_json: options.AsJson = False,
) -> None:
    """Save the map with its objects and goals, for `meem-nav up --map` or map_server."""
    require_ros()
    from meem_nav.mapping.saving import save_map, yaml_path
    from meem_nav.ros.map_export import fetch_map

    path = yaml_path(path)
    with connected(config, robot_yaml, namespace, wait) as navigator:
        export = fetch_map(navigator)
        saved = save_map(path, export, overwrite, navigator.goals.export(export.lineage))
    print(json.dumps(saved._asdict()) if as_json else f"{saved}, with any goals and views")
