"""Trains the EEM in rounds, each on the states that the last round's network reaches."""

import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from joblib import Parallel, delayed

from meem_nav.errors import InputError
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.weights import save_eem
from meem_nav.settings import Settings
from meem_nav.training.collect import Sample, collect_episode
from meem_nav.training.fit import explained_share, fit

_HELD_OUT_EVERY = 10
Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]


@dataclass(frozen=True)
class Recipe:
    """All that decides the weights."""

    rounds: int
    episodes: int
    """In each round."""
    steps: int
    """In each round."""
    seed: int


def train(recipe: Recipe, path: Path, workers: int, progress: Progress) -> dict[str, object]:
    """Write weights after each round, and return the last round's record."""
    torch.manual_seed(recipe.seed)
    torch.set_num_threads(1)
    network, started_s = EemNetwork(Settings().mapping.classes), time.monotonic()
    random = np.random.default_rng(recipe.seed)
    seen: list[Sample] = []
    held_out: list[Sample] = []
    record: dict[str, object] = {}
    for turn in range(recipe.rounds):
        name = f"round {turn + 1} of {recipe.rounds}"
        searches = Parallel(workers, return_as="generator")(
            delayed(collect_episode)(network, turn > 0, [recipe.seed, turn, index])
            for index in range(recipe.episodes)
        )
        for index, samples in enumerate(progress(searches, recipe.episodes, f"{name}: searching")):
            (held_out if (index + 1) % _HELD_OUT_EVERY == 0 else seen).extend(samples)
        if not seen:
            raise InputError("the goal was in view from every start; train on more episodes")
        for _ in progress(
            fit(network, seen, recipe.steps, random), recipe.steps, f"{name}: fitting"
        ):
            pass
        record = {
            **asdict(recipe),
            "rounds": turn + 1,
            "samples": len(seen),
            "explained": round(explained_share(network, held_out), 3) if held_out else None,
            "minutes": round((time.monotonic() - started_s) / 60, 1),
        }
        save_eem(network, path, record)
    return record
