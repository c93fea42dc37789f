"""The learned policy: the frontier rule, times the network's factor for each place."""

import numpy as np

from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.layers import layers_of
from meem_nav.policy.rules import Situation, frontier
from meem_nav.sensing.geometry import Array


def weighted(values: Array, log_factors: Array) -> Array:
    """Return the values of each place's views, scaled by its factor."""
    return np.asarray(values * np.exp(log_factors)[:, None])


class EemPolicy:
    """Fast marching supplies the travel time, which a small U-Net cannot compute."""

    def __init__(self, network: EemNetwork) -> None:
        self._network = network

    def __call__(self, situation: Situation) -> Array:
        """Return the exploration value of each view."""
        network, values = self._network, frontier(situation)
        if not (situation.objects or network.knows_bare):
            return values
        layers = layers_of(situation, network.index_of).trimmed()
        log_factors = network.log_factors(layers, network.index_of(situation.goal))
        return weighted(values, log_factors)
