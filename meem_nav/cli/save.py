"""`meem-nav save`: write a running stack's map to files."""

import json
from pathlib import Path
from typing import Annotated

import typer

from meem_nav.cli.ros_check import require_ros


def save(
    path: Annotated[Path, typer.Argument(help="The map's YAML file, on this computer.")],
    config: Annotated[
        Path | None, typer.Option(help="The stack's settings, for its namespace.")
    ] = None,
    namespace: Annotated[str | None, typer.Option(help="The robot's namespace.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a file that holds another map.")
    ] = False,
    wait: Annotated[float, typer.Option(min=1, help="Seconds to wait for the stack.")] = 20.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Save the map and its objects, for `meem-nav up --map` or map_server."""
    require_ros()
    from meem_nav.mapping.saving import save_map, yaml_path
    from meem_nav.ros.map_export import fetch_map
    from meem_nav.settings import load_settings

    path = yaml_path(path)
    settings = load_settings(config, {} if namespace is None else {"ros.namespace": namespace})
    saved = save_map(path, fetch_map(settings.ros.namespace, wait), overwrite)
    print(json.dumps(saved._asdict()) if as_json else saved)
