"""The `maps` suite: a Husky finds objects and drives to poses in occupancy maps."""

from pathlib import Path

import numpy as np

from meem_nav.errors import InputError
from meem_nav.evaluation.results import Result
from meem_nav.evaluation.trials import Contender, Trial, score
from meem_nav.mapping.map_files import maps_in
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.scenario import GENERATORS, build_scenario
from meem_nav.sim.world import World

SPLITS = ("object", "pose")
_LEFT_OUT = ("nav2_tb3_sandbox", "izs_campus", "nav2_depot_keepout")
"""Too small for a Husky, outdoors, and not a map."""


def find_worlds(data: Path | None) -> list[str]:
    """Return the maps under a folder, each checked; without one, the generated buildings."""
    if data is None:
        return list(GENERATORS)
    if not data.is_dir():
        raise InputError(f"{data}: no such folder of maps")
    maps = [path for path in maps_in(data) if path.parent.name not in _LEFT_OUT]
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
    """Run one episode."""
    scenario = build_scenario(trial.world, trial.seed, trial.goal, contender.flaws.hazards)
    return score(trial, contender, scenario, pictures)
