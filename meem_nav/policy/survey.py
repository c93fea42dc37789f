"""The places that the robot could go to look from, with what each costs and would reveal."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from meem_nav.mapping.cells import FLOOR, OBSTACLE, SEARCHED
from meem_nav.mapping.replica import PLAN_CELL_M, pool_flags
from meem_nav.mapping.tiles import Box, TiledGrid
from meem_nav.planning.fast_marching import march
from meem_nav.planning.travel import Terrain, TravelCosts
from meem_nav.policy.views import RAY_YAWS, VIEW_CELL_M, first_cells_in_view, view_gains
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings.core import RobotSettings

MIN_GAIN_M2 = 0.25
"""Less than this is a pinhole or a crack, and holds no furniture."""
SPACING_CELLS = 6
"""One viewpoint is tried in each square of this many planning cells."""
_TRANSMISSION = 0.94
_NARROW_TURN_RAD = 0.5
_NARROW_COST_S = 4.0
_LOOKS_TO_GIVE_UP = 2


@dataclass(frozen=True)
class Viewpoints:
    """N places, and for each the RAYS directions to face."""

    points: Array
    cells: Array
    """Rows and columns in the survey's view grid."""
    gains_m2: Array
    """N x RAYS; 0 for a view that is not worth taking."""
    seconds: Array
    """N x RAYS, driving and turning."""
    widest_m2: Array
    """The most that one view from each place might reveal."""


class Sight:
    """What blocks a view and what is left to see, in VIEW_CELL_M cells."""

    def __init__(self, plan_box: Box, plan_flags: Array, misses: TiledGrid) -> None:
        self.box = plan_box.coarser(2)
        self.flags = pool_flags(plan_flags)
        self._misses = misses
        self.unsearched = (self.flags & (SEARCHED | OBSTACLE)) == 0
        # Ground that stays unseen when looked at (a stairwell) must not draw the robot for ever.
        hidden = self.unsearched & (misses.read(self.box) >= _LOOKS_TO_GIVE_UP)
        self.opaque = hidden | ((self.flags & OBSTACLE) != 0)

    def gains_m2(self, points: Array) -> Array:
        """Return the unsearched area in each direction's view from N points."""
        cells = self.box.cells_of(points, VIEW_CELL_M)
        return view_gains(self.opaque, self.unsearched, cells, _TRANSMISSION)

    def record_misses(self, view: Pose) -> None:
        """Count against the ground that a view should have shown, and did not."""
        cell = self.box.cells_of(np.array(view[:2]), VIEW_CELL_M)
        misses = self._misses.read(self.box)
        misses[tuple(first_cells_in_view(self.opaque, self.unsearched, cell, view.yaw).T)] += 1
        self._misses.write(self.box, misses)


class Survey:
    """Travel from the robot over a terrain whose sides are multiples of SPACING_CELLS."""

    GAIN_POWER, OVERHEAD_S = 1.0, 6.0
    """The overhead keeps a glimpse close by from outbidding a room a little farther off."""

    def __init__(
        self,
        terrain: Terrain,
        travel_m: Array,
        pose: Pose,
        misses: TiledGrid,
        robot: RobotSettings,
        turning_cm: int,
    ) -> None:
        self.terrain = terrain
        self.pose = pose
        self._misses = misses
        self.travel_m = travel_m
        self.turning_cm = turning_cm
        self._robot = robot

    @classmethod
    def of(
        cls,
        costs: TravelCosts,
        box: Box,
        pose: Pose,
        misses: TiledGrid,
        robot: RobotSettings,
        **options: Any,
    ) -> "Survey":
        """Return the survey of a box. `options` are those of `TravelCosts.terrain`."""
        terrain = costs.terrain(box.coarser(SPACING_CELLS).finer(SPACING_CELLS), pose, **options)
        travel_m = march(terrain.cost, np.array(terrain.robot)) * np.float32(PLAN_CELL_M)
        return cls(terrain, travel_m, pose, misses, robot, costs.turning_cm)

    @cached_property
    def sight(self) -> Sight:
        """What is left to see: by default, all that the detector has not searched."""
        return Sight(self.terrain.box, self.terrain.flags, self._misses)

    def places(self) -> tuple[Array, Array, Array]:
        """Return planning cells, their points, and each direction's gain from there.

        They are the robot's own, and the roomiest reachable cell of each square of seen ground.
        """
        terrain, n = self.terrain, SPACING_CELLS
        seen = (terrain.flags & (FLOOR | SEARCHED)) != 0
        room = (terrain.clearance_cm + 1) * (seen & np.isfinite(self.travel_m))
        rows, columns = room.shape[0] // n, room.shape[1] // n
        squares = room.reshape(rows, n, columns, n).swapaxes(1, 2).reshape(rows, columns, n * n)
        used = np.argwhere(squares.any(axis=2))
        best = squares[tuple(used.T)].argmax(axis=1)
        cells = np.vstack([terrain.robot, used * n + np.stack(np.divmod(best, n), axis=1)])
        points = terrain.box.centres_of(cells, PLAN_CELL_M)
        points[0] = self.pose[:2]
        gains_m2 = self.sight.gains_m2(points)
        useful = gains_m2.max(axis=1) >= MIN_GAIN_M2
        useful[0] = True
        return cells[useful], points[useful], gains_m2[useful]

    @cached_property
    def viewpoints(self) -> Viewpoints:
        """The places, with the time to drive there and to turn to each direction."""
        terrain, (cells, points, gains_m2) = self.terrain, self.places()
        index = tuple(cells.T)
        bearing = np.arctan2(points[:, 1] - self.pose.y, points[:, 0] - self.pose.x)
        arrival = self.arrival_yaws(cells)
        bearing[0] = arrival[0] = self.pose.yaw
        last_turn = angles_between(RAY_YAWS, arrival[:, None])
        turns = angles_between(bearing, self.pose.yaw)[:, None] + last_turn
        narrow = (terrain.clearance_cm[index] < self.turning_cm)[:, None]
        driving_s = self.travel_m[index][:, None] / self._robot.max_speed_mps
        seconds = driving_s + turns / self._robot.max_turn_radps + narrow * _NARROW_COST_S
        gains_m2[(gains_m2 < MIN_GAIN_M2) | (narrow & (last_turn > _NARROW_TURN_RAD))] = 0
        return Viewpoints(points, cells // 2, gains_m2, seconds, gains_m2.max(axis=1))

    def arrival_yaws(self, cells: Array) -> Array:
        """Return the direction in which the robot would come into each planning cell."""
        offsets = np.argwhere(np.ones((7, 7), bool)) - 3
        around = np.clip(cells[:, None] + offsets, 0, np.array(self.travel_m.shape) - 1)
        drop_m = (
            self.travel_m[tuple(cells.T)][:, None] - self.travel_m[around[..., 0], around[..., 1]]
        )
        back = offsets[(drop_m / (np.hypot(*offsets.T) + 0.5)).argmax(axis=1)]
        return np.asarray(np.arctan2(-back[:, 0], -back[:, 1]))


def angles_between(a: Array, b: Array | float) -> Array:
    """Return the smaller angle between directions."""
    return np.asarray(np.abs((a - b + math.pi) % math.tau - math.pi))
