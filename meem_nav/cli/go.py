"""`meem-nav go`: send one goal to a running stack."""

import math
import signal
from pathlib import Path
from typing import Annotated

import typer

from meem_nav.cli import options
from meem_nav.cli.connection import connected
from meem_nav.cli.goals import name_of
from meem_nav.errors import InputError
from meem_nav.words import goal_name


def go(
    goal: Annotated[
        list[str] | None,
        typer.Argument(
            help="Such as chair, image:dock or explore; several between commas.", metavar="GOALS"
        ),
    ] = None,
    image: Annotated[
        list[Path] | None,
        typer.Option(help="Store a photo under its file's name, and go there. Repeatable."),
    ] = None,
    pose: Annotated[
        tuple[float, float, float] | None,
        typer.Option(help="Drive here instead: metres, metres, degrees.", metavar="X Y HEADING"),
    ] = None,
    frame: Annotated[str, typer.Option(help="The pose's frame: map, odom or base_link.")] = "map",
    config: options.Config = None,
    robot_yaml: options.RobotYaml = None,
    namespace: options.Namespace = None,
    wait: options.Wait = 60.0,
    as_json: options.AsJson = False,
) -> None:
    """Go to objects, photos' places or a pose. Ctrl-C cancels. Exits 0 only if all were reached."""
    if bool(goal or image) == bool(pose):
        raise InputError("give either goals, as in `meem-nav go chair`, or --pose X Y HEADING")
    photos = {goal_name(name_of(path)): path for path in image or ()}
    if len(photos) < len(set(image or ())):
        raise InputError(
            "two photos have the same name: store one with `meem-nav goals add --name`"
        )
    from rich.console import Console

    from meem_nav.ros.codec import encode
    from meem_nav.ros.processes import STOP_SIGNALS
    from meem_nav.sensing.geometry import Pose

    text = ", ".join(filter(None, [" ".join(goal or ()), *(f"image:{name}" for name in photos)]))
    target = Pose(pose[0], pose[1], math.radians(pose[2])) if pose else text
    with connected(config, robot_yaml, namespace, wait) as navigator:
        for name, path in photos.items():
            navigator.goals.add_photo(name, path, overwrite=False)
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: navigator.interrupt())
        with Console(stderr=True).status("waiting for the stack") as line:
            navigator.on_feedback = lambda now: line.update(
                f"{now.elapsed_s:.0f} s, at x {now.pose.x:.1f} m, y {now.pose.y:.1f} m,"
                f" {now.remaining_m:.1f} m to the next stop"
            )
            outcome = navigator.go(target, frame)
    print(encode(outcome) if as_json else outcome)
    raise typer.Exit(0 if outcome.succeeded else 1)
