"""Trains a network by a recipe, and writes its weights."""

import shutil
from pathlib import Path

import torch

from meem_nav.boards.grids import CLASSES as GRID_CLASSES
from meem_nav.errors import InputError
from meem_nav.habitat.conventions import CATEGORIES
from meem_nav.parallel import Workers
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.paper import PaperNetwork
from meem_nav.policy.weights import Design, Network, load_weights, read_weights, save_weights
from meem_nav.training.q_learning import q_learn
from meem_nav.training.rounds import NothingToLearnError, train_in_rounds
from meem_nav.training.run import Progress, Recipe, Run

_CLASSES = {"buildings": (*CATEGORIES, "shelf"), "grid": GRID_CLASSES, "tile": ()}


def run_folder(weights: Path) -> Path:
    """Return where the run that makes a weights file keeps its state."""
    return weights.with_name(weights.name + ".run")


def train(recipe: Recipe, path: Path, workers: Workers, progress: Progress) -> dict[str, object]:
    """Train, or go on training, and return the record that is stored with the weights."""
    torch.manual_seed(recipe.seed)
    torch.set_num_threads(1)
    network = _first_network(recipe)
    run = Run(run_folder(path), recipe)
    network.to(run.device)
    try:
        with run.curves:
            if isinstance(network, EemNetwork):
                measured = train_in_rounds(network, run, workers, progress)
            else:
                assert isinstance(network, PaperNetwork)
                measured = q_learn(network, run, progress)
    except NothingToLearnError:
        # It holds nothing of use, and would refuse the larger run that the error asks for.
        shutil.rmtree(run.folder)
        raise
    # Names alone, so that a file that is passed on tells nothing of this computer.
    record = {
        **recipe.model_dump(exclude={"version", "policy", "domain"}),
        "worlds": sorted({Path(world).name for world in recipe.worlds}),
        "start_from": recipe.start_from and recipe.start_from.name,
        **measured,
        "device": run.device,
        "minutes": run.minutes,
    }
    save_weights(network, path, record)
    if (searches := run.folder / "searches").exists():
        shutil.rmtree(searches)
    (run.folder / "checkpoint.pt").unlink()
    return record


def _first_network(recipe: Recipe) -> Network:
    if recipe.start_from is None:
        classes = _CLASSES[recipe.domain] if recipe.policy == "eem" else ()
        return Design(policy=recipe.policy, domain=recipe.domain, classes=classes).build()
    if Design.of(load_weights(recipe.start_from, recipe.policy, recipe.domain)).imported:
        raise InputError(f"{recipe.start_from}: imported weights go on in their own trainer")
    return read_weights(recipe.start_from)[0]
