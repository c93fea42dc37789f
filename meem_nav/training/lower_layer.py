"""Q-learning for the grid's VIN, on every move from every cell of a window at once."""

import copy

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from meem_nav.boards.board import GRID, Walk
from meem_nav.policy.paper import PaperNetwork
from meem_nav.training.collect import draw_board
from meem_nav.training.run import Progress, Run

DISCOUNT = 0.95
_BATCH, _TARGET_EVERY, _RATE = 32, 10, 1e-2


def train_lower_layer(network: PaperNetwork, run: Run, progress: Progress) -> None:
    """Train for the recipe's steps, on as many windows of the training maps."""
    recipe, lower = run.recipe, network.lower
    random = np.random.default_rng(recipe.seed)
    walks = (Walk(draw_board("grid", recipe.worlds[0], random)) for _ in range(recipe.steps))
    windows = np.array([walk.look()[0] for walk in walks])
    optimiser, target = torch.optim.Adam(lower.parameters()), copy.deepcopy(lower)
    for step in progress(range(recipe.steps), recipe.steps, "lower layer"):
        if step % _TARGET_EVERY == 0:
            target.load_state_dict(lower.state_dict())
        chosen = random.choice(windows, _BATCH)
        draws = random.random(chosen.shape) * ~chosen
        layers = np.stack([chosen, draws == draws.max(axis=(1, 2), keepdims=True)], axis=1)
        maps = torch.as_tensor(layers, device=run.device).float()
        free, is_goal = maps[:, 0] == 0, maps[:, 1] == 1
        with torch.no_grad():
            worth = torch.where(is_goal, 1.0, DISCOUNT * target(maps).amax(dim=1).clamp(0, 1))
            # A bump is worth nothing. Valued as a lost step, it lets values leak through walls.
            wanted = _after_moves(worth * free)
        loss = ((lower(maps) - wanted).square() * (free & ~is_goal)[:, None]).mean()
        optimiser.param_groups[0]["lr"] = _RATE * (1 - step / recipe.steps)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(lower.parameters(), 1.0)
        optimiser.step()
        run.curves.add_scalar("lower loss", loss.item(), step)


def _after_moves(values: Tensor) -> Tensor:
    """Return B x moves x H x W: the value of the cell that each move leads to."""
    padded, side = functional.pad(values, (1, 1, 1, 1)), GRID.window
    return torch.stack([padded[:, r : r + side, c : c + side] for r, c in GRID.moves + 1], dim=1)
