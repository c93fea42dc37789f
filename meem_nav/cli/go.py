"""`meem-nav go`: send one goal to a running stack."""

import math
import signal
from typing import Annotated

import typer

from meem_nav.cli import options
from meem_nav.cli.ros_check import require_ros
from meem_nav.errors import InputError


def go(
    goal: Annotated[
        list[str] | None, typer.Argument(help="The class to find, such as chair.", metavar="CLASS")
    ] = None,
    pose: Annotated[
        tuple[float, float, float] | None,
        typer.Option(help="Drive here instead: metres, metres, degrees.", metavar="X Y HEADING"),
    ] = None,
    frame: Annotated[str, typer.Option(help="The pose's frame: map, odom or base_link.")] = "map",
    config: options.Config = None,
    robot_yaml: options.RobotYaml = None,
    namespace: options.Namespace = None,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for the stack.")] = 60.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcome as JSON.")] = False,
) -> None:
    """Find an object or drive to a pose. Ctrl-C cancels. Exits 0 only if the goal was reached."""
    if bool(goal) == bool(pose):
        raise InputError("give either a class, as in `meem-nav go chair`, or --pose X Y HEADING")
    require_ros()
    from rich.console import Console

    from meem_nav.ros.client import Navigator
    from meem_nav.ros.codec import encode
    from meem_nav.ros.processes import STOP_SIGNALS
    from meem_nav.sensing.geometry import Pose
    from meem_nav.settings.clearpath import load_robot

    settings = load_robot(config, options.overrides(namespace, {}), robot_yaml).settings
    target = Pose(pose[0], pose[1], math.radians(pose[2])) if pose else " ".join(goal or ())
    with Navigator(settings.ros.namespace, wait) as navigator:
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
