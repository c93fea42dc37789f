"""`meem-nav up`: start the nodes."""

import json
import signal
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from meem_nav.cli.ros_check import require_ros
from meem_nav.errors import InputError

if TYPE_CHECKING:
    from meem_nav.ros.processes import Process, World
    from meem_nav.settings import Settings


def up(
    sim: Annotated[bool, typer.Option("--sim", help="Simulate the robot too.")] = False,
    world: Annotated[
        str | None, typer.Option(help="home, office or a map_server YAML file. Implies --sim.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the simulated world.")] = 0,
    goal: Annotated[
        str, typer.Option(help="A class that the simulated world must hold.")
    ] = "chair",
    config: Annotated[Path | None, typer.Option(help="A YAML file of settings.")] = None,
    namespace: Annotated[str | None, typer.Option(help="The robot's namespace.")] = None,
    weights: Annotated[Path | None, typer.Option(help="A model from `meem-nav train`.")] = None,
    list_only: Annotated[
        bool, typer.Option("--list", help="Check everything, and print the processes as JSON.")
    ] = False,
) -> None:
    """Start the ROS nodes, for a robot or with the simulator. Nothing moves until a goal comes."""
    from meem_nav.mission.goals import parse_class
    from meem_nav.ros.processes import World, process_table
    from meem_nav.settings import load_settings

    given = {"ros.namespace": namespace, "search.weights": weights and weights.absolute()}
    settings = load_settings(config, {name: it for name, it in given.items() if it is not None})
    simulated = None
    if sim or world is not None:
        simulated = World(world or "home", seed, parse_class(goal, settings.mapping.classes))
    _check_files(settings, simulated)
    require_ros()
    table = process_table(settings, simulated)
    if list_only:
        print(json.dumps([asdict(process) for process in table], indent=2))
    else:
        _supervise(table)


def _check_files(settings: "Settings", world: "World | None") -> None:
    """Fail here in one line, rather than in a node that is restarted."""
    if world is not None:
        from meem_nav.sim.scenario import build_scenario

        if settings.ros.use_sim_time:
            raise InputError("the embedded simulator runs in real time: unset ros.use_sim_time")
        build_scenario(*world)
    if settings.search.policy == "eem":
        from meem_nav.policy.weights import load_eem

        load_eem(settings.search.weights)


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
