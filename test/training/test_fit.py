import numpy as np
import pytest
import torch

from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.layers import CHANNELS, Layers
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.training import fit
from meem_nav.training.collect import collect_episode
from meem_nav.training.samples import Sample


def sample_near_a_table(random):
    """Of two places that look alike, the one with a table is worth four times the other."""
    cells = np.array([[8, 8], [20, 20]]) + random.integers(-3, 4, (2, 2))
    lucky = random.integers(2)
    maps, objects = np.zeros((len(CHANNELS), 28, 28)), np.zeros((28, 28), np.uint8)
    maps[CHANNELS.index("agent"), 14, 14] = 1
    for place, (row, column) in enumerate(cells):
        objects[row - 2 : row + 3, column - 2 : column + 3] = 3 if place == lucky else 4
    return Sample.of(Layers(maps, objects, cells), np.ones(2), {2: np.roll([2, 0.5], lucky)})[0]


def test_fitting_learns_which_object_the_goal_stands_near():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    random, network = np.random.default_rng(0), EemNetwork(("chair", "table", "bed"), "grid")
    samples = [sample_near_a_table(random) for _ in range(60)]
    optimiser = fit.make_optimiser(network)
    for step in range(60):
        fit.fit_batch(network, optimiser, samples[:50], 2e-3 * (1 - step / 60), random)
    assert fit.explained_share(network, samples[50:]) > 0.7


@pytest.mark.parametrize(
    ("domain", "world"), [("buildings", "dwelling"), ("buildings", "home"), ("tile", "generated")]
)
def test_a_recorded_search_has_targets_only_for_goals_that_are_unseen(domain, world):
    samples = collect_episode(EemNetwork(GOAL_CLASSES, domain), False, world, [0, 1])
    assert samples
    for sample in samples:
        assert sample.shares.shape == (len(sample.goals), len(sample.cells))
        assert sample.shares.sum(axis=1) == pytest.approx(1, abs=1e-4)
        assert (sample.expected > 0).all() and not np.isin(sample.goals, sample.objects).any()
