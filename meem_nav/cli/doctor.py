"""`meem-nav doctor`: check a live robot before its first goal."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from meem_nav.cli import options
from meem_nav.cli.connection import require_ros


def doctor(
    config: options.Config = None,
    robot_yaml: options.RobotYaml = None,
    namespace: options.Namespace = None,
    detector: options.Detector = None,
    weights: options.Weights = None,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for the topics.")] = 5.0,
    seconds: Annotated[float, typer.Option(min=1, help="Seconds to listen to them.")] = 5.0,
    as_json: options.AsJson = False,
) -> None:
    """Check a robot's topics, clocks and camera, without moving it. Exits 1 on a problem."""
    from meem_nav.settings.clearpath import load_robot

    given = options.overrides(namespace, {"search.weights": weights})
    robot = load_robot(config, given | options.detecting(detector), robot_yaml)
    require_ros()
    from meem_nav.ros.doctor.examination import examine

    findings = examine(robot, wait, seconds)
    if as_json:
        print(json.dumps([{"ok": not it.fix, **asdict(it)} for it in findings], indent=2))
    else:
        print(*findings, sep="\n")
    raise typer.Exit(1 if any(finding.fix for finding in findings) else 0)
