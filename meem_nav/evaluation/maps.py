"""The `maps` suite: a Husky finds objects and drives to poses in occupancy maps."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from meem_nav.agent import Agent
from meem_nav.drawing.plan import PlanView, Snapshot
from meem_nav.errors import InputError
from meem_nav.evaluation.episode import run_episode
from meem_nav.evaluation.results import Result
from meem_nav.evaluation.shortest import DistanceToGoal
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.flaws import Flaws
from meem_nav.sim.scenario import GENERATORS, build_scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import World

SPLITS = ("object", "pose")
_LEFT_OUT = ("nav2_tb3_sandbox", "izs_campus", "nav2_depot_keepout")
"""Too small for a Husky, outdoors, and not a map."""


@dataclass(frozen=True)
class Trial:
    """One episode, which every policy gets alike."""

    index: int
    split: str
    world: str
    seed: int
    goal: str | None


@dataclass(frozen=True)
class Contender:
    """A policy on a robot: what one row of each split measures."""

    name: str
    settings: Settings
    flaws: Flaws
    camera: CameraModel


def find_worlds(data: Path | None) -> list[str]:
    """Return the maps under a folder, each checked; without one, the generated buildings."""
    if data is None:
        return list(GENERATORS)
    if not data.is_dir():
        raise InputError(f"{data}: no such folder of maps")
    files = [*data.glob("*.y*ml"), *data.glob("*/*.y*ml")]
    maps = sorted(path for path in files if path.parent.name not in _LEFT_OUT)
    if not maps:
        raise InputError(f"{data}: no map_server YAML file in it or in its subfolders")
    for path in maps:
        World.from_map(path)
    return [str(path.resolve()) for path in maps]


def plan_trials(worlds: list[str], episodes: int, seed: int) -> list[Trial]:
    """Deal episodes out over splits and worlds. A longer run begins with a shorter one's."""
    trials = []
    for index in range(episodes):
        random = np.random.default_rng([seed, index])
        turn, split = divmod(index, len(SPLITS))
        goal = str(random.choice(GOAL_CLASSES)) if SPLITS[split] == "object" else None
        world = worlds[turn % len(worlds)]
        trials.append(Trial(index, SPLITS[split], world, int(random.integers(2**31)), goal))
    return trials


def run_trial(trial: Trial, contender: Contender, pictures: Path | None) -> Result:
    """Run and score one episode, and draw it into `pictures` if it fails."""
    policy, settings, flaws = contender.name, contender.settings, contender.flaws
    scenario = build_scenario(trial.world, trial.seed, trial.goal, flaws.hazards)
    assert scenario.goal is not None
    distance = DistanceToGoal(scenario.world, scenario.goal, settings.robot.width_m)
    agent = Agent(settings)
    simulator = Simulator(scenario, settings, trial.seed, contender.camera, flaws)
    track: list[Pose] = []
    episode = run_episode(agent, simulator, lambda *_: track.append(simulator.pose))
    shortest_m = distance.from_pose(scenario.start)
    if pictures and not episode.success:
        picture = PlanView(scenario, track, side_px=1100).draw(Snapshot.of(agent, simulator), track)
        picture.save(pictures / f"{policy}-{trial.index:04}-{episode.reason}.png")
    return Result(
        policy=policy,
        **asdict(trial),
        **asdict(episode),
        shortest_m=round(shortest_m, 2),
        spl=round(episode.success * shortest_m / max(shortest_m, episode.path_m), 4),
        dts=0.0 if episode.success else round(distance.from_pose(simulator.pose), 2),
    )
