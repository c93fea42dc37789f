"""`meem-nav up`: start the nodes."""

import json
import signal
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meem_nav.cli import options
from meem_nav.cli.connection import require_ros
from meem_nav.errors import InputError

if TYPE_CHECKING:
    from meem_nav.ros.processes import Process, World
    from meem_nav.settings import Settings


def up(
    sim: Annotated[bool, typer.Option("--sim", help="Simulate the robot too.")] = False,
    isaac: Annotated[
        bool, typer.Option("--isaac", help="Use Isaac Sim's topics; with --sim, imitate them.")
    ] = False,
    world: Annotated[
        str | None,
        typer.Option(help="home, office, hall, home3d, office3d, a map or MJCF. Implies --sim."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the simulated world.")] = 0,
    goal: Annotated[
        str, typer.Option(help="A class that the simulated world must hold.")
    ] = "chair",
    config: options.Config = None,
    robot_yaml: options.RobotYaml = None,
    namespace: options.Namespace = None,
    detector: options.Detector = None,
    weights: options.Weights = None,
    stored: Annotated[Path | None, typer.Option("--map", help="A map to start from.")] = None,
    keep_out: Annotated[Path | None, typer.Option(help="A mask of places to avoid.")] = None,
    list_only: Annotated[
        bool, typer.Option("--list", help="Check everything, and print the processes as JSON.")
    ] = False,
) -> None:
    """Start the ROS nodes, for a robot or with the simulator. Nothing moves until a goal comes."""
    from meem_nav.perception.models import with_detector_classes
    from meem_nav.ros.isolation import SIMULATED, refusing_a_live_robot
    from meem_nav.ros.processes import World, process_table
    from meem_nav.settings import ISAAC, load_settings, read_settings
    from meem_nav.settings.clearpath import load_robot
    from meem_nav.settings.ros import LABELS_TOPIC

    files = {"search.weights": weights, "maps.load": stored, "maps.keep_out": keep_out}
    given = options.overrides(namespace, files) | options.detecting(detector)
    sim, world = sim or world is not None, world or "home"
    if sim or isaac:
        if robot_yaml:
            raise InputError("--robot-yaml describes a real robot: leave it out to simulate")
        platform = (read_settings(ISAAC) if isaac else {}) | (SIMULATED if sim else {})
        settings = load_settings(config, given, platform)
        if sim and not settings.ros.labels_topic and not _has_pictures(world):
            if detector is not None:
                raise InputError("--detector needs pictures: use --world home3d")
            labels = platform.get("ros.labels_topic", LABELS_TOPIC)
            settings = load_settings(config, given | {"ros.labels_topic": labels}, platform)
    else:
        settings, _, lack = load_robot(config, given, robot_yaml)
        if lack:
            raise InputError(lack)
    _check_files(settings)
    simulated, own_classes = None, settings.mapping.classes
    if not settings.ros.labels_topic:
        settings = with_detector_classes(settings)
    require_ros()
    if sim:
        label = _world_class(goal, own_classes, settings.mapping.classes)
        simulated = World(world, seed, label, "isaac" if isaac else "clearpath")
        with refusing_a_live_robot(settings):
            _check_world(settings, simulated)
    table = process_table(settings, simulated)
    if list_only:
        print(json.dumps([asdict(process) for process in table]))
    else:
        _supervise(table)


def _has_pictures(world: str) -> bool:
    from meem_nav.sim.scenario import has_pictures

    return has_pictures(world)


def _world_class(goal: str, own: tuple[str, ...], detected: tuple[str, ...]) -> str:
    """A simulated world keeps its own names, whatever the detector calls the same things."""
    from meem_nav.mission.goals import parse_class

    try:
        return parse_class(goal, own)
    except InputError:
        return parse_class(goal, detected)


def _check_world(settings: "Settings", world: "World") -> None:
    from meem_nav.sim.scenario import build_scenario

    if settings.ros.use_sim_time and world.profile != "isaac":
        raise InputError("the embedded simulator runs in real time: unset ros.use_sim_time")
    build_scenario(world.name, world.seed, world.goal)


def _check_files(settings: "Settings") -> None:
    """Fail here in one line, rather than in a node that is restarted."""
    if settings.maps.load or settings.maps.keep_out:
        from meem_nav.mapping.stored import load_stored
        from meem_nav.memory.goal_file import load_goals

        load_stored(settings)
        load_goals(settings.maps.load)
    from meem_nav.settings.core import LEARNED

    # The shipped weights need no check, which would cost seconds of importing torch.
    if settings.search.weights and settings.search.policy in LEARNED:
        from meem_nav.policy.weights import load_weights

        load_weights(settings.search.weights, settings.search.policy)


def _supervise(table: "list[Process]") -> None:
    from meem_nav.ros.processes import STOP_SIGNALS
    from meem_nav.ros.supervisor import Supervisor

    signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: signals.append(received))
    with Supervisor(table) as supervisor:
        while not signals:
            if not supervisor.tend():
                raise typer.Exit(1)
            time.sleep(0.05)
