"""The learned policy: the map as the network's input, and its output as values of views."""

from typing import NamedTuple

import numpy as np
import torch

from meem_nav.mapping.cells import FLOOR, OBSTACLE, SEARCHED
from meem_nav.policy.eem_network import CHANNELS, EemNetwork
from meem_nav.policy.rules import Situation, frontier
from meem_nav.policy.views import VIEW_CELL_M
from meem_nav.sensing.geometry import Array


class EemInput(NamedTuple):
    """One state, in VIEW_CELL_M cells, as `EemNetwork.forward` takes it less the batch axis."""

    maps: Array
    objects: Array
    goal: int


class EemPolicy:
    """Scales each view's geometric worth by the network's factor for its place.

    Fast marching supplies the travel time, which a small U-Net cannot compute.
    """

    def __init__(self, network: EemNetwork) -> None:
        # More threads than free cores make a small network many times slower.
        torch.set_num_threads(1)
        self.network = network.eval()

    def __call__(self, situation: Situation) -> Array:
        """Return the exploration value of each view."""
        state = self.encode(situation)
        with torch.inference_mode():
            log_factor = self.network(*(torch.as_tensor(part)[None] for part in state))[0].numpy()
        cells = situation.survey.viewpoints.cells
        return np.asarray(frontier(situation) * np.exp(log_factor[tuple(cells.T)])[:, None])

    def encode(self, situation: Situation) -> EemInput:
        """Draw the map, the objects and the episodic memory into channels."""
        survey, sight = situation.survey, situation.survey.sight
        maps = np.zeros((len(CHANNELS), *sight.flags.shape), np.float32)
        objects = np.zeros(sight.flags.shape, np.int64)
        reachable, observed, agent, semantic, history, gain = maps

        def draw(layer: Array, points: Array, values: Array | float) -> None:
            cells = sight.box.cells_of(points, VIEW_CELL_M)
            inside = sight.box.holds(cells)
            layer[tuple(cells[inside].T)] = np.broadcast_to(values, len(cells))[inside]

        reachable[:] = ((sight.flags & (FLOOR | SEARCHED)) != 0) & ((sight.flags & OBSTACLE) == 0)
        observed[:] = ~sight.unsearched
        draw(agent, np.array([survey.pose[:2]]), 1.0)
        for item in situation.objects:
            draw(semantic, np.array(item.points), 1.0 if item.label == situation.goal else -1.0)
            draw(objects, np.array(item.points), self.network.index_of(item.label))
        oldest_first = np.array(situation.recollection.history[::-1]).reshape(-1, 3)
        draw(history, oldest_first[:, :2], oldest_first[:, 2])
        draw(gain, survey.viewpoints.points, np.log1p(survey.viewpoints.gains_m2.max(axis=1)))
        return EemInput(maps, objects, self.network.index_of(situation.goal))
