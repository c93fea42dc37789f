"""The `house` suite: a Husky finds objects with the real detector in a furnished MuJoCo scene."""

from dataclasses import replace
from pathlib import Path

from meem_nav.errors import InputError
from meem_nav.evaluation.results import Result
from meem_nav.evaluation.trials import Contender, Trial, episode_seeds, score
from meem_nav.sensing.geometry import Pose
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.episode import Episode
from meem_nav.sim.mjcf.scene import Scene
from meem_nav.sim.scenario import scenario_in

_SMALL_HOUSE = "house_physics.xml"


def find_scene(data: Path | None) -> Path:
    """Return the MJCF file that is given, or the small house's in a folder, once it has loaded."""
    if data is None:
        raise InputError("give --data: an MJCF file, or the small house's folder")
    path = data / _SMALL_HOUSE if data.is_dir() else data
    if not set(GOAL_CLASSES).intersection(Scene.load(path).world.labels):
        raise InputError(f"{path}: it has none of {', '.join(GOAL_CLASSES)}")
    return path.resolve()


def plan_trials(
    path: Path, episodes: int, seed: int, absent: bool, rearranged: bool
) -> list[Trial]:
    """Deal episodes out over the goal classes that the scene has."""
    goals = [label for label in GOAL_CLASSES if label in Scene.load(path).world.labels]
    split = ("absent" if absent else "object") + "-rearranged" * rearranged
    seeds = episode_seeds(seed, episodes)
    return [Trial(i, split, str(path), it, goals[i % len(goals)]) for i, it in enumerate(seeds)]


def run_trial(trial: Trial, contender: Contender, pictures: Path | None) -> Result:
    """Run one episode. With the class taken out, success is ending as not found."""
    scene, absent = Scene.load(trial.world), trial.split.startswith("absent")
    if trial.split.endswith("rearranged"):
        scene = scene.rearranged(trial.seed)
    if absent:
        scene = scene.without(str(trial.goal))

    def gave_up(episode: Episode, _track: list[Pose]) -> Episode:
        return replace(episode, success=episode.reason == "not_found")

    scenario = scenario_in(scene, trial.seed, trial.goal)
    return score(trial, contender, scenario, pictures, gave_up if absent else None)
