"""The `gibson` suite: SemExp's episodes on their floor plans, by SemExp's scoring."""

import functools
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from meem_nav.drawing.tracks import draw_track
from meem_nav.errors import InputError
from meem_nav.evaluation.results import Result
from meem_nav.evaluation.shortest import distances_from
from meem_nav.evaluation.trials import Contender, Trial
from meem_nav.habitat import HabitatAgent
from meem_nav.habitat.conventions import CATEGORIES, SUCCESS_M
from meem_nav.sensing.frames import Detection
from meem_nav.sensing.geometry import Array
from meem_nav.sim.detector_errors import ErringDetector
from meem_nav.sim.objectnav import read_scans, read_searches
from meem_nav.sim.plans import CELL_M, FloorPlan
from meem_nav.sim.stepper import Stepper

_RADIUS_M = 0.1
"""The plans are already shrunk by about a robot's radius."""
_TABLE_IV = {
    "tp": ("reached",),
    "tn": ("not_found", "timeout"),
    "fp": ("false_stop",),
    "fn": ("by_chance",),
}


def plan_trials(data: Path | None, episodes: int, seed: int, training_scenes: bool) -> list[Trial]:
    """Return the first of the official episodes, or draw some in the training scenes."""
    if data is None:
        raise InputError("give --data: the Gibson ObjectNav data set")
    if training_scenes:
        read_scans(data.resolve(), "train")
    elif episodes > len(searches := read_searches(data.resolve())):
        raise InputError(f"--episodes is {episodes}, and {data} has {len(searches)}")
    split = "train" if training_scenes else "val"
    return [Trial(index, split, str(data.resolve()), seed, None) for index in range(episodes)]


def run_trial(trial: Trial, contender: Contender, pictures: Path | None) -> Result:
    """Run one episode, with the class that a Habitat user submits."""
    stepper, search = _stepper_of(trial), contender.settings.search
    detector = ErringDetector(stepper, CATEGORIES, trial.seed * 2**20 + trial.index, cropped=False)

    def detect(_: object) -> Sequence[Detection]:
        return detector().boxes

    labels = detect if contender.detector_errors else "sensor"
    belief = {"search.belief": search.belief} if search.belief != "evidence" else {}
    agent = HabitatAgent(search.policy, labels, _RADIUS_M, search.weights, settings=belief)
    while not stepper.is_over:
        stepper.step(agent.act(stepper.observations())["action"])

    plan, track = stepper.plan, np.array(stepper.track)[:, :2]
    field_m = distances_m(plan, stepper.goal)
    left_m = float(field_m[plan.world.cell_of(stepper.pose)])
    if agent.has_found:
        reason = "false_stop" if left_m else "reached"
    else:
        reason = "by_chance" if not left_m else "not_found" if stepper.stopped else "timeout"
    if pictures and left_m:
        picture = draw_track(plan.walkable, field_m == 0, track / CELL_M)
        picture.save(contender.picture(pictures, trial, reason))
    return Result.of_steps(
        trial,
        contender.name,
        reason,
        steps=stepper.steps,
        path=float(np.hypot(*np.diff(track, axis=0).T).sum()) + 1e-5,
        shortest=float(field_m[plan.world.cell_of(stepper.track[0])]) + SUCCESS_M,
        left=left_m,
    )


def outcomes(group: Sequence[Result]) -> dict[str, float | None]:
    """Return the share of MEEM's stricter successes, and of each case in its Table IV."""
    shares: dict[str, float | None] = {
        case: round(fmean(result.reason in reasons for result in group), 4)
        for case, reasons in _TABLE_IV.items()
    }
    return {"sr_stopped": shares["tp"], **shares}


def _stepper_of(trial: Trial) -> Stepper:
    scans = read_scans(Path(trial.world), trial.split)
    if trial.split == "val":
        scene, goal, start = read_searches(Path(trial.world))[trial.index]
        return Stepper(scans[scene].plan, goal, start)
    name = list(scans)[trial.index % len(scans)]
    if search := scans[name].plan.draw_search(np.random.default_rng([trial.seed, trial.index])):
        return Stepper(scans[name].plan, *search)
    raise InputError(f"{trial.world}: no goal can be reached in {name}")


@functools.lru_cache(maxsize=150)
def distances_m(plan: FloorPlan, goal: str) -> Array:
    """Return the travel to success. A cell that is cut off gets one more than the longest."""
    zone = plan.zone(goal)
    cells = distances_from(zone, ~(plan.traversable | zone))
    return np.where(np.isfinite(cells), cells, cells[np.isfinite(cells)].max() + 1) * CELL_M
