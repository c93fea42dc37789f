"""The `doors` suite: a door that a Husky must pass, and a gap that it must not try."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from meem_nav.evaluation.results import Result
from meem_nav.evaluation.trials import Contender, Trial, episode_seeds, score
from meem_nav.sensing.geometry import Pose
from meem_nav.sim.episode import Episode
from meem_nav.sim.scenario import START_CLEARANCE_M, Scenario
from meem_nav.sim.world import World

WIDTHS_M = {"door-0.9": 0.9, "gap-0.7": 0.7}
_CELL_M = 0.05


def plan_trials(episodes: int, seed: int) -> list[Trial]:
    """Deal episodes out over the door and the gap."""
    seeds = episode_seeds(seed, episodes)
    return [Trial(i, [*WIDTHS_M][i % 2], "two rooms", it, None) for i, it in enumerate(seeds)]


def build_doorway(width_m: float, seed: int) -> tuple[Scenario, float]:
    """Return a drive between two rooms, and the x at which the wall between them begins.

    Each is 2 to 5 m deep, so that some approaches are a sharp turn out of a corridor.
    """
    random = np.random.default_rng(seed)
    near, far = random.integers(40, 100, size=2)
    rows, wall, opening = random.integers(80, 140), random.integers(2, 7), round(width_m / _CELL_M)
    walls = np.zeros((rows, near + wall + far), bool)
    walls[:, near : near + wall] = True
    first = random.integers(2, rows - opening - 1)
    walls[first : first + opening] = False
    world = World.from_walls(np.pad(walls, 2, constant_values=True), _CELL_M)
    roomy = world.clearance_m() >= START_CLEARANCE_M + _CELL_M / 4
    this_side = np.arange(roomy.shape[1]) < near
    (start,), (goal,) = (world.random_poses(roomy & s, 1, random) for s in (this_side, ~this_side))
    return Scenario(world, start, goal), float(near + 2) * _CELL_M


def run_trial(trial: Trial, contender: Contender, pictures: Path | None) -> Result:
    """Run one approach. At the gap, success is giving up with the front never in it."""
    scenario, wall_x_m = build_doorway(WIDTHS_M[trial.split], trial.seed)
    robot = contender.settings.robot

    def kept_out(episode: Episode, track: list[Pose]) -> Episode:
        x, _, yaw = np.transpose(track)
        ahead_m, beside_m = np.cos(yaw) * robot.length_m / 2, abs(np.sin(yaw)) * robot.width_m / 2
        if (x + ahead_m + beside_m).max() > wall_x_m:
            return replace(episode, success=False, reason="tried", detail="its front entered")
        if (x - ahead_m + beside_m).max() > wall_x_m:
            episode = replace(episode, detail=f"{episode.detail}; a rear corner swung in")
        return replace(episode, success=episode.reason == "unreachable")

    return score(trial, contender, scenario, pictures, kept_out if "gap" in trial.split else None)
