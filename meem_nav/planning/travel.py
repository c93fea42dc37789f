"""The cost of crossing each planning cell, for the robot's centre."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from meem_nav.mapping.cells import FLOOR, KEEP_OUT, STORED_FLOOR
from meem_nav.mapping.replica import MAX_CLEARANCE_CM, PLAN_CELL_M, MapReplica
from meem_nav.mapping.tiles import Box
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings import Settings

_UNSEEN_FACTOR = 1.3
_SQUEEZED_COST = 4.0
_WARY_COST, _SQUEEZE_CM = 14.0, 17
_THROUGH_COST = 15.0
_WAY_OUT_M = 0.5


@dataclass(frozen=True)
class Terrain:
    """A window of planning cells. Unseen ground is taken as passable, at a higher cost."""

    box: Box
    flags: Array
    clearance_cm: Array
    cost: Array
    robot: tuple[int, int]
    """The robot's row and column in the window."""


class TravelCosts:
    """Slows travel near obstacles, and forbids it only where the body's width cannot fit.

    Inflating by the corner radius would close ordinary doors. The corners are checked later,
    against the real footprint.
    """

    def __init__(self, settings: Settings, replica: MapReplica) -> None:
        self._replica = replica
        self.tightest_cm = round(100 * (settings.robot.width_m / 2 + settings.safety.margin_m) + 2)
        self.turning_cm = min(
            round(100 * (settings.robot.corner_radius_m + settings.safety.margin_m) + 5),
            MAX_CLEARANCE_CM,
        )
        easy_cm = min(self.turning_cm + 20, MAX_CLEARANCE_CM)
        clearance_cm = np.arange(256)
        closeness = np.maximum(easy_cm - clearance_cm, 0) / max(easy_cm - self.tightest_cm, 1)
        costs = np.where(clearance_cm >= self.tightest_cm, 1 + 2 * closeness**2, np.inf)
        self._cost_of_clearance = costs.astype(np.float32)
        squeeze = np.maximum(1 - (clearance_cm - self.tightest_cm) / _SQUEEZE_CM, 0)
        self._wary_cost = (costs + _WARY_COST * np.minimum(squeeze, 1)).astype(np.float32)

    def terrain(
        self,
        box: Box,
        robot: Pose,
        avoid: Sequence[Array] = (),
        through: bool = False,
        wary: bool = False,
    ) -> Terrain:
        """Return costs in `box`, keeping clear of the `avoid` points as of obstacles.

        With `through`, obstacles are dear but passable, to find which one is in the way.
        The likeliest to give way stand on floor that has been seen, and far from `avoid`.
        If `wary`, a gap that the body only just fits is worth several metres of detour.
        """
        flags, clearance_cm = self._replica.plan_layers(box)
        for point in () if through else avoid:
            _lower_clearance(clearance_cm, box, point)
        cost: Array = cv2.LUT(clearance_cm, self._wary_cost if wary else self._cost_of_clearance)
        cost *= cv2.LUT(
            flags & (FLOOR | STORED_FLOOR), np.array([_UNSEEN_FACTOR] + [1] * 255, np.float32)
        )
        # A robot that stands too near something may leave by any way that is no tighter.
        row, column = box.cells_of(np.array(robot[:2]), PLAN_CELL_M).tolist()
        around = Box.around(robot.x, robot.y, _WAY_OUT_M, PLAN_CELL_M).overlap(box).within(box)
        way_out = clearance_cm[around] >= clearance_cm[row, column]
        cost[around][way_out & np.isinf(cost[around])] = _SQUEEZED_COST
        if through:
            dear = np.where(flags & FLOOR, np.float32(_THROUGH_COST), np.float32(3 * _THROUGH_COST))
            apart_cm = np.full_like(clearance_cm, MAX_CLEARANCE_CM)
            for point in avoid:
                _lower_clearance(apart_cm, box, point)
            dear[apart_cm < MAX_CLEARANCE_CM] = 10 * _THROUGH_COST
            np.copyto(cost, dear, where=np.isinf(cost) & ((flags & KEEP_OUT) == 0))
        return Terrain(box, flags, clearance_cm, cost, (row, column))


def _lower_clearance(clearance_cm: Array, box: Box, point: Array) -> None:
    area = Box.around(point[0], point[1], MAX_CLEARANCE_CM / 100, PLAN_CELL_M).overlap(box)
    if min(area.shape) > 0:
        centres = area.centres_of(np.indices(area.shape).transpose(1, 2, 0), PLAN_CELL_M)
        distance_cm = 100 * np.linalg.norm(centres - point, axis=2)
        clearance_cm[area.within(box)] = np.minimum(clearance_cm[area.within(box)], distance_cm)
