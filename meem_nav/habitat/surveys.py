"""The places on offer to an agent that turns for next to nothing."""

from functools import cached_property

import numpy as np

from meem_nav.habitat.conventions import STEP_M
from meem_nav.mapping.cells import FLOOR, SEARCHED
from meem_nav.policy.survey import Survey, Viewpoints
from meem_nav.policy.views import HALF_VIEW_RAYS, VIEW_CELL_M

PAPER_STEPS = 25
"""The most actions that MEEM's lower layer takes for one sub-goal."""


class Panorama(Survey):
    """One view from each place, all the way round. A second is a metre."""

    GAIN_POWER, OVERHEAD_S = 1.6, 0.8

    @cached_property
    def viewpoints(self) -> Viewpoints:
        """The places other than the agent's own, from which it has looked round already."""
        cells, points, gains_m2 = (values[1:] for values in self.places())
        all_round_m2 = gains_m2.sum(axis=1, keepdims=True) / (2 * HALF_VIEW_RAYS + 1)
        travel_m = self.travel_m[tuple(cells.T)][:, None]
        return Viewpoints(points, cells // 2, all_round_m2, travel_m, gains_m2.max(axis=1))


class WithinReach(Survey):
    """MEEM's sub-goals: all seen floor that its lower layer can reach, whatever it would show."""

    @cached_property
    def viewpoints(self) -> Viewpoints:
        """Every such cell."""
        travel_m = np.where(self.terrain.flags & (FLOOR | SEARCHED), self.travel_m, np.inf)
        travel_m[self.terrain.robot] = 0
        rows, columns = self.sight.box.shape
        travel_m = travel_m.reshape(rows, 2, columns, 2).min(axis=(1, 3))
        cells = np.argwhere(travel_m <= PAPER_STEPS * STEP_M)
        points, ones = self.sight.box.centres_of(cells, VIEW_CELL_M), np.ones((len(cells), 1))
        return Viewpoints(points, cells, ones, travel_m[tuple(cells.T)][:, None], ones[:, 0])
