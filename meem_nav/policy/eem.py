"""The learned policy: the frontier rule, times the network's factor for each place."""

import numpy as np

from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.layers import layers_of
from meem_nav.policy.rules import Situation, frontier
from meem_nav.sensing.geometry import Array


def weighted(situation: Situation, log_factors: Array) -> Array:
    """Return `frontier`'s values, had each place's gain been scaled by its factor."""
    factors = np.exp(situation.survey.GAIN_POWER * log_factors)
    return np.asarray(frontier(situation) * factors[:, None])


class EemPolicy:
    """Fast marching supplies the travel time, which a small U-Net cannot compute."""

    def __init__(self, network: EemNetwork) -> None:
        self._network = network

    def __call__(self, situation: Situation) -> Array:
        """Return the exploration value of each view."""
        network = self._network
        if not (situation.objects or network.knows_bare):
            return frontier(situation)
        layers = layers_of(situation, network.index_of).trimmed()
        log_factors = network.log_factors(layers, network.index_of(situation.goal))
        return weighted(situation, log_factors)
