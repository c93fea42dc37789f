import numpy as np
import torch

from meem_nav.policy.eem import EemInput
from meem_nav.policy.eem_network import CHANNELS, EemNetwork
from meem_nav.training.collect import Sample, collect_episode
from meem_nav.training.fit import explained_share, fit


def sample_near_a_table(random):
    """Of two places that look alike, the one with a table is worth four times the other."""
    cells = np.array([[8, 8], [24, 24]]) + random.integers(-3, 4, (2, 2))
    lucky = random.integers(2)
    objects = np.zeros((32, 32), np.uint8)
    for place, (row, column) in enumerate(cells):
        objects[row - 2 : row + 3, column - 2 : column + 3] = 3 if place == lucky else 4
    state = EemInput(np.zeros((len(CHANNELS), 32, 32), np.float16), objects, 2)
    return Sample(state, cells, np.ones(2, np.float32), np.roll(np.float32([2, 0.5]), lucky))


def test_fitting_learns_which_object_the_goal_stands_near():
    torch.manual_seed(0)
    torch.set_num_threads(1)
    random, network = np.random.default_rng(0), EemNetwork(("chair", "table", "bed"))
    samples = [sample_near_a_table(random) for _ in range(60)]
    list(fit(network, samples[:50], 90, random))
    assert explained_share(network, samples[50:]) > 0.7


def test_a_recorded_search_has_a_target_for_each_place_on_offer():
    samples = collect_episode(EemNetwork(("chair",)), False, [0, 0, 1])
    assert samples
    for sample in samples:
        assert len(sample.cells) == len(sample.expected_m2) == len(sample.worth_m2) > 0
        assert (sample.expected_m2 > 0).all() and (sample.worth_m2 >= 0).all()
    assert any(sample.worth_m2.any() for sample in samples)
