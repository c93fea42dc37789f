"""Fits the EEM to recorded samples, by Poisson regression of true on expected worth."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from meem_nav.policy.eem_network import EemNetwork
from meem_nav.sensing.geometry import Array
from meem_nav.training.collect import Sample

_CROP = 64
_BATCH = 16
_PEAK_RATE = 3e-3


def fit(
    network: EemNetwork, samples: Sequence[Sample], steps: int, random: np.random.Generator
) -> Iterator[float]:
    """Train in place, and yield each step's loss."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    network.train()
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _PEAK_RATE * min((step + 1) / 50, 1 - step / steps)
        crops = [_crop(samples[i], random) for i in random.integers(len(samples), size=_BATCH)]
        maps, objects, goal, expected, worth = map(torch.as_tensor, map(np.stack, zip(*crops)))  # noqa: B905
        log_factor = network(maps.float(), objects.long(), goal)
        loss = _deviance(log_factor, expected, worth).sum() / expected.sum()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        yield loss.item()


def explained_share(network: EemNetwork, samples: Sequence[Sample]) -> float:
    """Return how much of the frontier rule's error in ranking views the network removes.

    Only the order within one choice matters, so both are first scaled to its true total.
    """
    ours = plain = 0.0
    for sample in samples:
        with torch.inference_mode():
            maps, objects, goal = (torch.as_tensor(part)[None] for part in sample.state)
            log_factor = network(maps.float(), objects.long(), goal)[0][tuple(sample.cells.T)]
        expected, worth = torch.as_tensor(sample.expected_m2), torch.as_tensor(sample.worth_m2)
        if worth.sum() > 0:
            ours += _scaled_deviance(log_factor, expected, worth)
            plain += _scaled_deviance(torch.zeros_like(log_factor), expected, worth)
    return 1 - ours / plain if plain else 0.0


def _scaled_deviance(log_factor: Tensor, expected: Tensor, worth: Tensor) -> float:
    shift = torch.log(worth.sum() / (expected * log_factor.exp()).sum())
    return float(_deviance(log_factor + shift, expected, worth).sum())


def _deviance(log_factor: Tensor, expected: Tensor, worth: Tensor) -> Tensor:
    best = torch.xlogy(worth, worth) - torch.xlogy(worth, expected) - worth
    return best + expected * log_factor.exp() - worth * log_factor


def _crop(sample: Sample, random: np.random.Generator) -> tuple[Array, ...]:
    """Return a square around one of the places on offer, turned and mirrored at random."""
    targets = np.zeros((2, *sample.state.objects.shape), np.float32)
    targets[:, sample.cells[:, 0], sample.cells[:, 1]] = sample.expected_m2, sample.worth_m2
    first = random.choice(sample.cells) + _CROP - random.integers(16, _CROP - 16, size=2)
    turns, way = int(random.integers(4)), random.choice([1, -1])

    def cut(layers: Array) -> Array:
        padded = np.pad(layers, [(0, 0)] * (layers.ndim - 2) + [(_CROP, _CROP)] * 2)
        square = padded[..., first[0] : first[0] + _CROP, first[1] : first[1] + _CROP]
        return np.rot90(square, turns, axes=(-2, -1))[..., ::way]

    state = sample.state
    return cut(state.maps), cut(state.objects), np.array(state.goal), *cut(targets)
