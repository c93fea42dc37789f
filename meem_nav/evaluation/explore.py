"""The `explore` suite: GOME-NGU's first experiment, and its measure for the trained policy."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel, ValidationError

from meem_nav.errors import InputError
from meem_nav.evaluation.results import spl
from meem_nav.evaluation.tours import best_length, takes_nearest_twice
from meem_nav.memory.priority import XI
from meem_nav.parallel import Workers
from meem_nav.policy.mlp import ACTION_SIZE, GOALS, OBSERVATION_SIZE, Mlp
from meem_nav.policy.weights import save_weights
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.training.goals_env import GoalsEnv, course

CELL_M = 0.5
REWARDS = {"gome": XI, "gome-equal-rewards": 0.0}
_LAST_SHARE = 0.2
_ACTION_NOISE = 0.3
"""Without any, a policy that has no memory stays in the first corner that it meets."""


class Scores(BaseModel):
    """What one training run gave, for one row."""

    policy: str
    split: str
    seed: int
    episodes: int
    measures: dict[str, float]
    visits: list[list[int]] = []


class _Record(BaseModel):
    scores: list[Scores]


def run_all(
    bonuses: Sequence[str],
    seeds: range,
    steps: int,
    episodes: int,
    workers: Workers,
    out: Path | None,
) -> Iterator[list[Scores]]:
    """Yield each run's scores. Those that `out` holds are not run again."""
    jobs = []
    for bonus in bonuses:
        for seed in seeds:
            path = out and out.resolve() / f"{bonus}-seed{seed}-{steps}-{episodes}.json"
            try:
                yield _Record.model_validate_json(path.read_bytes() if path else b"").scores
            except (FileNotFoundError, ValidationError):
                jobs.append((bonus, seed, steps, episodes, path))
    yield from workers.map(_run, jobs)


def score_policy(policy: Mlp, name: str, xi: float, episodes: int, seed: int) -> Scores:
    """Drive a trained policy from starts that it was not trained on."""
    if (policy.sizes[0], policy.sizes[-1]) != (OBSERVATION_SIZE, ACTION_SIZE):
        raise InputError(
            f"the policy takes {policy.sizes[0]} numbers and gives {policy.sizes[-1]};"
            f" meem_nav/Goals-v0 has {OBSERVATION_SIZE} and {ACTION_SIZE}"
        )
    environment, random, ends = GoalsEnv(xi=xi), np.random.default_rng([1, seed]), []
    for start in course(0).world.random_poses(course(0).starts, episodes, random):
        (observation, info), over = environment.reset(options={"start": start}), False
        while not over:
            with torch.no_grad():
                action = policy(torch.from_numpy(observation)[None])[0].numpy()
            noisy = action + random.normal(0, _ACTION_NOISE, ACTION_SIZE)
            observation, _, done, cut, info = environment.step(noisy)
            over = done or cut
        ends.append(_measures(start, info))
    return Scores(policy=name, split="exploit", seed=seed, episodes=episodes, measures=_means(ends))


def rows_of(runs: Iterable[Scores]) -> list[dict[str, Any]]:
    """Return a row for each policy: the means over the seeds, and each seed's own figures."""
    groups: dict[tuple[str, str], list[Scores]] = {}
    for run in sorted(runs, key=lambda run: (run.split != "explore", run.policy, run.seed)):
        groups.setdefault((run.policy, run.split), []).append(run)
    return [
        {
            "policy": policy,
            "split": split,
            "episodes": sum(run.episodes for run in group),
            **_means([run.measures for run in group]),
            "seeds": {run.seed: run.measures for run in group},
        }
        for (policy, split), group in groups.items()
    ]


def _run(bonus: str, seed: int, steps: int, episodes: int, path: Path | None) -> list[Scores]:
    from meem_nav.training import phases

    explorer, log = phases.explore(bonus, steps, seed)
    scores = [_score_exploration(log.episodes, bonus, seed)]
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    for name, xi in REWARDS.items() if bonus == "ngu" else ():
        policy = phases.exploit(explorer, xi, steps, seed)
        scores.append(score_policy(policy, name, xi, episodes, seed))
        if path:
            record = {"steps": steps, "seed": seed, "xi": xi}
            save_weights(policy, path.with_name(f"{name}-seed{seed}.safetensors"), record)
    if path:
        path.write_text(_Record(scores=scores).model_dump_json(), "utf-8")
    return scores


def _score_exploration(episodes: Sequence[tuple[Array, Any]], bonus: str, seed: int) -> Scores:
    world = course(0).world
    open_floor = _visits(world.centres_of(np.argwhere(np.isfinite(course(0).travel_m[0])))) > 0
    visits = _visits(np.concatenate([track for track, _ in episodes]))
    last = episodes[-max(round(_LAST_SHARE * len(episodes)), 1) :]
    measures = _means([_measures(course(0).start, info) for _, info in last]) | {
        "coverage": round(float((visits > 0)[open_floor].mean()), 4),
        "episode_coverage": round(fmean((_visits(it) > 0)[open_floor].mean() for it, _ in last), 4),
    }
    counts = {"seed": seed, "episodes": len(last), "visits": visits.tolist()}
    return Scores(policy=bonus, split="explore", measures=measures, **counts)


def _visits(points: Array) -> Array:
    world = course(0).world
    rows, columns = (np.arange(0, n * world.cell_m + CELL_M, CELL_M) for n in world.grid.shape[:2])
    return np.histogram2d(points[:, 1], points[:, 0], (rows, columns))[0].astype(int)


def _measures(start: Pose, info: dict[str, Any]) -> dict[str, float]:
    track, order = course(0), info["order"]
    from_start, from_end = (track.travel_from(pose) for pose in (start, info["pose"]))
    shortest_m, done = best_length(from_start, track.between_m), len(order) == GOALS
    return {
        "sr": done,
        "spl": spl(done, shortest_m, info["path_m"]),
        "dts": min((from_end[goal] for goal in range(GOALS) if goal not in order), default=0.0),
        "goals": len(order),
        "nearest_twice": takes_nearest_twice(order, from_start, track.between_m),
    }


def _means(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: round(fmean(row[name] for row in rows), 4) for name in rows[0]}
