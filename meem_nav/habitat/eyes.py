"""Decides when to look aside. A turn adds nothing to the path, but uses up a step."""

import math

import numpy as np

from meem_nav.habitat.conventions import HEADINGS, TURN_RAD
from meem_nav.mapping.replica import PLAN_CELL_M, MapReplica, pool_flags
from meem_nav.mapping.tiles import Box, TiledGrid
from meem_nav.policy.survey import MIN_GAIN_M2, Sight
from meem_nav.policy.views import RAY_YAWS, RAYS
from meem_nav.sensing.geometry import Pose

_TURNS = np.arange(HEADINGS) - HEADINGS // 2
_LEAST_M2, _M2_PER_STEP = 0.12, 0.005
_SAME_PLACE_M, _SAME_WAY = 0.1, 0.99


class Glances:
    """Looks wherever enough is unsearched. Enough grows as the steps run out."""

    def __init__(self, replica: MapReplica) -> None:
        self._replica = replica
        self.misses = TiledGrid()
        self._faced: list[Pose] = []

    def face(self, pose: Pose) -> bool:
        """Take note of a view, and return whether it is new since coming to this place."""
        self._faced = [it for it in self._faced if it.distance_to(pose) < _SAME_PLACE_M]
        if is_new := all(math.cos(it.yaw - pose.yaw) < _SAME_WAY for it in self._faced):
            self._faced.append(pose)
        return is_new

    def next_turns(self, pose: Pose, steps: int, thorough: bool) -> int | None:
        """Return the turns to the left for the next look from here, if one is worth it."""
        box = Box.around(pose.x, pose.y, 5.0, PLAN_CELL_M).coarser(2).finer(2)
        sight = Sight(box, pool_flags(self._replica.cells.read(box.finer(2))), self.misses)
        yaws = pose.yaw + TURN_RAD * _TURNS
        rays = np.rint(yaws / RAY_YAWS[1]).astype(int) % RAYS
        gains_m2 = sight.gains_m2(np.array([pose[:2]]))[0, rays]
        done = (np.cos(yaws[:, None] - [it.yaw for it in self._faced]) >= _SAME_WAY).any(axis=1)
        least_m2 = MIN_GAIN_M2 / 2 if thorough else _LEAST_M2 + _M2_PER_STEP * steps
        worth = np.where(done | (gains_m2 < least_m2), 0, gains_m2 / (1 + np.abs(_TURNS)))
        if worth.any():
            return int(_TURNS[worth.argmax()])
        for yaw in yaws[done & (gains_m2 >= least_m2)][::2] if thorough else ():
            sight.record_misses(pose._replace(yaw=yaw))
        return None
