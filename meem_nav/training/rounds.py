"""Trains our EEM in rounds, each on the states that the last round's network reaches."""

import copy
from pathlib import Path

import numpy as np
import torch

from meem_nav.boards.grids import read_grid, training_maps
from meem_nav.errors import InputError
from meem_nav.parallel import Workers
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.layers import FIRST_CLASS
from meem_nav.training import fit
from meem_nav.training.collect import collect_episode
from meem_nav.training.run import Progress, Run
from meem_nav.training.samples import Sample, load_samples, save_samples
from meem_nav.training.worlds import is_bare

_HELD_OUT_EVERY = 13
"""A prime, so that worlds that take turns all get their share."""
_SEED_STREAM = 2**32
"""Sets training's random numbers apart from those of every benchmark."""
_NEAR_CELLS = (2, 3, 5, 8)
_FINE_TUNING_SHARE = 0.25


class NothingToLearnError(InputError):
    """No search gave a sample."""


def train_in_rounds(
    network: EemNetwork, run: Run, workers: Workers, progress: Progress
) -> dict[str, object]:
    """Train in place, and return what was measured."""
    recipe = run.recipe
    if recipe.domain == "grid":
        _count_affinities(network, Path(recipe.worlds[0]))
    elif recipe.domain == "buildings" and any(map(is_bare, recipe.worlds)):
        network.knows_bare.fill_(True)
    optimiser = fit.make_optimiser(network)
    run.track(network=network, optimiser=optimiser)
    seen: list[Sample] = []
    held_out: list[Sample] = []
    for turn in range(recipe.rounds):
        name = f"round {turn + 1} of {recipe.rounds}"
        for index, path in enumerate(_search(network, run, turn, workers, progress, name)):
            (seen if (index + 1) % _HELD_OUT_EVERY else held_out).extend(load_samples(path))
        if not seen:
            raise NothingToLearnError(
                "no search had a choice to make: train on more episodes or larger worlds"
            )
        steps = range(max(run.done, turn * recipe.steps), (turn + 1) * recipe.steps)
        for step in progress(steps, len(steps), f"{name}: fitting"):
            rate = fit.learning_rate(step % recipe.steps, recipe.steps)
            rate *= _FINE_TUNING_SHARE if recipe.start_from else 1
            random = np.random.default_rng([recipe.seed, step])
            run.curves.add_scalar(
                "loss", fit.fit_batch(network, optimiser, seen, rate, random), step
            )
            run.advance(step + 1, keep=step == steps[-1])
        explained = fit.explained_share(network, held_out)
        if steps:
            run.curves.add_scalar("explained", explained, run.done)
    return {"samples": len(seen), "explained": round(explained, 3) if held_out else None}


def _search(
    network: EemNetwork, run: Run, turn: int, workers: Workers, progress: Progress, name: str
) -> list[Path]:
    """Return the files of a round's searches, having run those that are missing."""
    recipe, folder = run.recipe, run.folder / "searches"
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{turn}-{index}.npz" for index in range(recipe.episodes)]
    steer, leader = turn > 0 or recipe.start_from is not None, copy.deepcopy(network).cpu()
    jobs = [
        (leader, steer, recipe.worlds[i % len(recipe.worlds)], [_SEED_STREAM, recipe.seed, turn, i])
        for i, path in enumerate(paths)
        if not path.exists()
    ]
    for index, samples in progress(workers.map(_collect, jobs), len(jobs), f"{name}: searching"):
        save_samples(paths[index], samples)
    return paths


def _collect(
    network: EemNetwork, steer: bool, world: str, seed: list[int]
) -> tuple[int, list[Sample]]:
    torch.set_num_threads(1)
    return seed[-1], collect_episode(network, steer, world, seed)


def _count_affinities(network: EemNetwork, folder: Path) -> None:
    """Set them to how often each two goals stand near each other in the training maps.

    Counted and not fitted, as four of the grid's goals are never searched for in training.
    """
    cells = np.array([read_grid(path)[1] for path in training_maps(folder)])
    apart = np.abs(cells[:, :, None] - cells[:, None]).max(axis=3)
    shares = (apart[..., None] <= _NEAR_CELLS).mean(axis=0)
    network.affinity.requires_grad_(False).zero_()
    network.goal.requires_grad_(False)
    standard = (shares - shares.mean(axis=(0, 1))) / (shares.std(axis=(0, 1)) + 1e-6)
    network.affinity[FIRST_CLASS:, FIRST_CLASS:] = torch.as_tensor(standard)
