"""The one table of processes, which `meem-nav up` and the launch files both start."""

import signal
import sys
from dataclasses import dataclass
from typing import NamedTuple

from meem_nav.ros.isolation import loopback_environment
from meem_nav.settings import Settings

NODES = (
    "safety_monitor",
    "semantic_mapper",
    "episodic_memory",
    "subgoal_selector",
    "local_planner",
    "navigator",
)
"""Those that every goal depends on."""
DETECTOR, GOAL_MEMORY = "detector", "goal_memory"
_NICENESS = 5
"""Of those two, whose networks must not slow the control loop."""
SETTINGS_VARIABLE = "MEEM_NAV_SETTINGS"
"""Carries the checked settings, so that a restarted node is not affected by an edited file."""
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
WHOLE_GRAPH = {"ROS_SUPER_CLIENT": "True"}
"""A discovery server's plain client is not told the types of topics that it has yet to join."""
# Thread pools that spin would take the cores from the other nodes.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# The detector was fetched before any node started.
_OFFLINE = {"HF_HUB_OFFLINE": "1"}


class World(NamedTuple):
    """What the simulator is to build."""

    name: str
    seed: int
    goal: str
    profile: str = "clearpath"
    """Whose topics it has: clearpath or isaac."""


@dataclass(frozen=True)
class Process:
    """One node's process."""

    name: str
    command: list[str]
    environment: dict[str, str]
    respawn: bool
    """If not, its exit ends the whole stack."""
    niceness: int = 0
    """What its command lowers its priority by."""


def process_table(settings: Settings, world: World | None = None) -> list[Process]:
    """Return the stack's processes, and the simulator's if there is a `world`."""
    environment = {SETTINGS_VARIABLE: settings.model_dump_json(), **_ONE_THREAD}
    environment |= loopback_environment() if world else WHOLE_GRAPH

    def process(name: str, *arguments: object) -> Process:
        niceness = _NICENESS if name in (DETECTOR, GOAL_MEMORY) else 0
        command = ["nice", f"-n{niceness}"] if niceness else []
        command += [sys.executable, "-m", f"meem_nav.ros.nodes.{name}", *map(str, arguments)]
        offline = _OFFLINE if name == DETECTOR else {}
        return Process(name, command, environment | offline, name != "simulator", niceness)

    names = (*NODES, GOAL_MEMORY, *(() if settings.ros.labels_topic else [DETECTOR]))
    return [*map(process, names), *([process("simulator", *world)] if world else [])]
