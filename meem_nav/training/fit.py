"""Fits the EEM, so that its factor spreads the expected worth over an offer as the truth does."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import log_softmax, xlogy
from torch import Tensor

from meem_nav.boards.board import window_at
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.layers import OTHER_CLASS, cut
from meem_nav.sensing.geometry import Array
from meem_nav.training.samples import Sample

_CROPS = {"buildings": 56, "grid": 28, "tile": 72}
_BATCH, _JITTER = 24, 4
_PEAK_RATE, _WARM_UP_STEPS = 2e-3, 50
_NAMELESS_SHARE = 0.1
"""Of goals, and of scenes' objects: this trains the fallback for a class that it does not know."""
_MOST_JUDGED = 1500


def make_optimiser(network: EemNetwork) -> torch.optim.Optimizer:
    """Return the optimiser for `fit_batch`."""
    return torch.optim.AdamW(network.parameters(), weight_decay=0.05)


def learning_rate(step: int, steps: int) -> float:
    """Up quickly, and then down to nothing."""
    return _PEAK_RATE * min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)


def fit_batch(
    network: EemNetwork,
    optimiser: torch.optim.Optimizer,
    samples: Sequence[Sample],
    rate: float,
    random: np.random.Generator,
) -> float:
    """Take one step, and return its loss."""
    side, device = _CROPS[network.domain], network.goal.device
    crops = [_crop(samples[i], side, random) for i in random.integers(len(samples), size=_BATCH)]
    batch = (torch.as_tensor(np.stack(part), device=device) for part in zip(*crops, strict=True))
    maps, objects, goal, expected, shares = batch
    log_factor = network(network.features(maps, objects, goal))
    loss = _cross_entropy(log_factor, expected, shares) - _cross_entropy(
        0 * expected, expected, shares
    )
    optimiser.param_groups[0]["lr"] = rate
    optimiser.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimiser.step()
    return loss.item()


def explained_share(network: EemNetwork, samples: Sequence[Sample]) -> float:
    """Return how much of geometry's error, as a KL divergence, the network removes."""
    ours = plain = 0.0
    for turn, sample in enumerate(samples[:: len(samples) // _MOST_JUDGED + 1]):
        goal, shares = (part[turn % len(part)] for part in (sample.goals, sample.shares))
        prior, best = np.log(sample.expected), xlogy(shares, shares).sum()
        ours += best - shares @ log_softmax(prior + network.log_factors(sample.layers, goal))
        plain += best - shares @ log_softmax(prior)
    return float(1 - ours / plain) if plain else 0.0


def _cross_entropy(log_factor: Tensor, expected: Tensor, shares: Tensor) -> Tensor:
    logits = (log_factor + expected.log().clamp(min=-1e4)).flatten(1)
    return -(shares.flatten(1) * logits.log_softmax(dim=1)).sum(dim=1).mean()


def _crop(sample: Sample, side: int, random: np.random.Generator) -> tuple[Array, ...]:
    """Return a square round the agent for one goal, turned and mirrored at random."""
    which = random.integers(len(sample.goals))
    targets = np.zeros((2, *sample.objects.shape), np.float32)
    targets[:, sample.cells[:, 0], sample.cells[:, 1]] = sample.expected, sample.shares[which]
    box = window_at(sample.layers.agent + random.integers(-_JITTER, _JITTER + 1, 2), side)
    turns, way = int(random.integers(4)), 1 - 2 * random.integers(2)
    maps, objects, targets = (
        np.rot90(cut(layers, box), turns, axes=(-2, -1))[..., ::way]
        for layers in (sample.maps, sample.objects, targets)
    )
    nameless_goal, nameless_objects = random.random(2) < _NAMELESS_SHARE
    goal = np.array(OTHER_CLASS if nameless_goal else sample.goals[which])
    return maps, np.minimum(objects, OTHER_CLASS) if nameless_objects else objects, goal, *targets
