"""`meem-nav replay`: map a recorded bag."""

import json
from pathlib import Path
from typing import Annotated

import typer

from meem_nav.cli import options

_OUT = Path("out/replay")


def replay(
    bag: Annotated[Path, typer.Argument(help="A ROS 2 bag: its folder, or an mcap or db3 file.")],
    out: Annotated[Path, typer.Option(help="The folder for map.yaml and map.png.")] = _OUT,
    config: options.Config = None,
    detector: options.Detector = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a map that is not from this bag.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Map a bag without ROS, save the map and draw it."""
    options.needs("rosbags", "replay", "reading bags")
    from meem_nav.drawing.saved_map import draw_map
    from meem_nav.mapping.replay import replay_bag
    from meem_nav.mapping.saving import save_map
    from meem_nav.settings import load_settings

    settings, picture = load_settings(config, options.detecting(detector)), out / "map.png"
    result = replay_bag(bag, settings, redetect=detector is not None)
    saved = save_map(out / "map.yaml", result.export, overwrite)
    draw_map(result.export, result.track).save(picture)
    topics = {role: topic for role, topic in result.topics._asdict().items() if topic}
    if as_json:
        details = {"topics": topics, "frames": result.frames, "problems": result.problems}
        print(json.dumps(saved._asdict() | {"picture": str(picture)} | details))
        return
    for role, topic in topics.items():
        print(f"{role:12} {topic}")
    for problem in result.problems:
        print(f"note: {problem}")
    print(f"mapped {result.frames} depth frames; {saved}; drew {picture}")
