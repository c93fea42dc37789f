"""Trains MEEM as published: Q-learning by Eq. 8, with its two extra kinds of transition."""

import copy
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from meem_nav.boards.board import Cell, Walk
from meem_nav.boards.sub_goals import BoardSubGoals, Choices, best_cell
from meem_nav.habitat import HabitatAgent
from meem_nav.policy.paper import PaperNetwork
from meem_nav.training.collect import draw_board
from meem_nav.training.lower_layer import DISCOUNT, train_lower_layer
from meem_nav.training.run import Progress, Run
from meem_nav.training.sub_goals import PaperTask
from meem_nav.training.worlds import draw_walk

_GREEDY = 0.9
"""The paper's epsilon, read as the chance of taking the best sub-goal."""
_RATES = {"grid": 1e-4, "tile": 1e-4, "buildings": 2.5e-5}
# The paper gives none of the rest.
_REPLAY = {"grid": 50_000, "tile": 6000, "buildings": 10_000}
_BATCH, _UPDATE_EVERY, _TARGET_EVERY = 32, 4, 100


class Transition(NamedTuple):
    """One sub-goal."""

    before: Choices
    chosen: Cell
    reached: Cell
    after: Choices
    is_rewarded: bool


def q_learn(network: PaperNetwork, run: Run, progress: Progress) -> dict[str, object]:
    """Train in place, and return what was measured. The replay memory starts empty each time."""
    recipe, target = run.recipe, copy.deepcopy(network)
    optimiser = torch.optim.Adam(network.upper.parameters(), _RATES[recipe.domain])
    run.track(network=network, optimiser=optimiser)
    if recipe.domain == "grid" and not (run.done or recipe.start_from):
        train_lower_layer(network, run, progress)
    replay: deque[Transition] = deque(maxlen=_REPLAY[recipe.domain])
    successes: deque[bool] = deque(maxlen=200)
    episodes, choices = range(run.done, recipe.episodes), 0
    for episode in progress(episodes, len(episodes), "episodes"):
        random = np.random.default_rng([2**32, recipe.seed, episode])
        task = _draw_task(network, recipe.worlds[episode % len(recipe.worlds)], random)
        state = None if task.is_over else task.choices()
        while state and not task.is_over:
            greedy = random.random() < _GREEDY
            values = network.values(state.maps) if greedy else random.random(state.allowed.shape)
            reached = task.go(chosen := best_cell(values, state.allowed))
            replay.append(Transition(state, chosen, reached, task.choices(), task.is_there))
            state = replay[-1].after
            if choices % (_UPDATE_EVERY * _TARGET_EVERY) == 0:
                target.load_state_dict(network.state_dict())
            if (choices := choices + 1) % _UPDATE_EVERY == 0:
                batch = [replay[i] for i in random.integers(len(replay), size=_BATCH)]
                optimiser.zero_grad()
                (loss := q_loss(network, target, batch, random)).backward()
                optimiser.step()
                run.curves.add_scalar("loss", loss.item(), episode)
        successes.append(task.is_there)
        run.curves.add_scalar("success", np.mean(successes), episode)
        run.advance(episode + 1, keep=episode == episodes[-1])
    return {"success": round(float(np.mean(successes)), 3) if successes else None}


def q_loss(
    network: PaperNetwork,
    target: PaperNetwork,
    batch: Sequence[Transition],
    random: np.random.Generator,
) -> Tensor:
    """Return the error at the chosen cell, at the cell reached, and at one that is out of reach."""
    device, rows = next(network.parameters()).device, range(len(batch))

    def stack(arrays: Sequence[object]) -> Tensor:
        return torch.as_tensor(np.array(arrays), device=device)

    with torch.no_grad():
        later = target(stack([it.after.maps for it in batch]))
        best = later.masked_fill(~stack([it.after.allowed for it in batch]), -1).amax(dim=(1, 2))
        wanted = torch.where(stack([it.is_rewarded for it in batch]), 1.0, DISCOUNT * best)
    values = network(stack([it.before.maps for it in batch]))
    barred = [
        best_cell(random.random(values.shape[1:], np.float32), ~it.before.allowed) for it in batch
    ]
    cells = [it.chosen for it in batch], [it.reached for it in batch], barred
    found = torch.stack([values[(rows, *zip(*kind, strict=True))] for kind in cells])
    return functional.mse_loss(found, torch.stack([wanted, wanted, 0 * wanted]))


def _draw_task(
    network: PaperNetwork, world: str, random: np.random.Generator
) -> BoardSubGoals | PaperTask:
    if network.domain == "buildings":
        return PaperTask(draw_walk(world, random), HabitatAgent("meem-paper", "sensor", 0.1))
    lower = network.best_moves if network.domain == "grid" else None
    return BoardSubGoals(Walk(draw_board(network.domain, world, random)), network.memory, lower)
