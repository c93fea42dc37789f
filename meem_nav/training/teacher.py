"""What the simulator knows of each place on offer in a building."""

import numpy as np

from meem_nav.planning.fast_marching import march
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.layers import OTHER_CLASS, layers_of
from meem_nav.policy.rules import Situation
from meem_nav.policy.views import VIEW_CELL_M, view_gains
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.world import KIND, TOP_CM, WALL_CM
from meem_nav.training.samples import Sample

_NEARNESS_M = 2.5
_UNIFORM_SHARE = 0.1


class Teacher:
    """A place is worth the floor that it would truly reveal, by that floor's nearness to a goal."""

    def __init__(self, scenario: Scenario, network: EemNetwork) -> None:
        self._scenario, self._index_of, world = scenario, network.index_of, scenario.world
        self._solid = world.grid[..., TOP_CM] == WALL_CM
        cost = np.where(self._solid, np.float32(np.inf), np.float32(1))
        self._nearness = {}
        for goal in sorted({self._index_of(name) for name in GOAL_CLASSES} - {OTHER_CLASS}):
            kinds = [i + 1 for i, name in enumerate(world.labels) if self._index_of(name) == goal]
            travel_m = (
                march(cost, np.argwhere(np.isin(world.grid[..., KIND], kinds))) * world.cell_m
            )
            if not world.labels:
                self._nearness[goal] = np.ones_like(cost)
            elif np.isfinite(travel_m[world.cell_of(scenario.start)]):
                self._nearness[goal] = np.exp(-travel_m / _NEARNESS_M)

    def judge(self, situation: Situation) -> list[Sample]:
        """Return the sample for this choice, if it gives one."""
        sight, views = situation.survey.sight, situation.survey.viewpoints
        centres = sight.box.centres_of(np.indices(sight.box.shape).transpose(1, 2, 0), VIEW_CELL_M)
        points = self._scenario.start.apply(centres) / self._scenario.world.cell_m
        cells = np.clip(points[..., ::-1].astype(int), 0, np.array(self._solid.shape) - 1)
        index = cells[..., 0], cells[..., 1]
        solid, offered = self._solid[index], views.gains_m2 > 0
        hidden, used = sight.unsearched & ~solid, offered.any(axis=1)
        seen, worth = {self._index_of(item.label) for item in situation.objects}, {}
        for goal in self._nearness.keys() - seen if hidden.any() else ():
            nearness = self._nearness[goal][index]
            share = nearness / max(nearness[hidden].mean(), 1e-9)
            weights = hidden * (_UNIFORM_SHARE + (1 - _UNIFORM_SHARE) * share)
            worth[goal] = (view_gains(solid, weights, views.cells, 1.0) * offered).sum(axis=1)[used]
        layers = layers_of(situation, self._index_of).trimmed()
        expected = views.gains_m2.sum(axis=1)[used]
        return Sample.of(layers._replace(cells=layers.cells[used]), expected, worth)
