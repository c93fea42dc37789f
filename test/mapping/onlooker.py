"""A mapper whose cameras can be put anywhere. Its map is in the world's frame."""

import math

import numpy as np

from meem_nav.mapping.mapper import SemanticMapper
from meem_nav.sensing.geometry import STILL, Pose
from meem_nav.settings import load_settings
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import Simulator

ROOM = (0.5, 0.5, 10, 10)


def facing(place, side_deg=180, range_m=2.8):
    """Return the pose on one side of a place that looks at it."""
    return Pose(place.x, place.y, math.radians(side_deg + 180)).compose(Pose(-range_m))


def farthest_from(thing, item):
    return np.hypot(*thing.offsets_m(np.array(item.points)).T).max()


class Onlooker:
    def __init__(self, world, detect, belief="evidence"):
        settings = load_settings(None, {"search.belief": belief})
        self.mapper, self._detect = SemanticMapper(settings), detect
        self._simulator = Simulator(Scenario(world, Pose()), settings)

    def look(self, pose, calls, frames=1, edit=lambda found: found):
        """Map depth and boxes, a second apart, and return the objects."""
        simulator = self._simulator
        simulator.base.pose = simulator.base.odometry = pose
        for _ in range(frames):
            simulator.step(STILL, 1.0)
            self.mapper.add_depth(simulator.depth(), pose)
            self.mapper.add_labels(edit(self._detect(simulator, calls)))
        return self.mapper.objects
