"""The fast-marching field from a sub-goal back to the robot."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from meem_nav.mapping.replica import PLAN_CELL_M, MapReplica
from meem_nav.mapping.tiles import Box
from meem_nav.planning.fast_marching import descend, march
from meem_nav.planning.travel import Terrain, TravelCosts
from meem_nav.sensing.geometry import Array, Pose

_USUAL_COST = 4.0
_FIRST_MARGIN_M = 4.0
_OVERSHOOT_M = 4.0
"""The field also covers ground behind the robot, which a manoeuvre may back onto."""
_STRETCH_CELLS, _LONG_CELLS, _DETOUR_M = 150, 350, 2.0
"""Of a long way only the next stretch is planned anew, until that has grown by a detour."""


@dataclasses.dataclass(frozen=True)
class Route:
    """The cost to go, in cells, over a terrain."""

    terrain: Terrain
    field: Array
    margin_m: float
    through: bool
    """It crosses obstacles, because nothing else leads to the goal."""
    beyond: Array = dataclasses.field(default_factory=lambda: np.empty((0, 2)))
    """The rest of the way, where the field is only that of the next stretch."""

    def points_from(self, pose: Pose, most: int | None = None) -> Array:
        """Return the N x 2 points of the way from `pose` to the goal, or the first few."""
        box = self.terrain.box
        cell = box.nearest_cells_of(np.array(pose[:2]), PLAN_CELL_M)
        cells = descend(self.field, int(cell[0]), int(cell[1]), most or 8 * sum(box.shape))
        points = box.centres_of(cells, PLAN_CELL_M)
        return points if most else np.vstack([points, self.beyond])


def length_m(points: Array) -> float:
    """Return the length of a line through N x 2 points."""
    return float(np.hypot(*np.diff(points, axis=0).T).sum())


class Router:
    """Plans in the smallest window that cannot be hiding a much shorter way."""

    def __init__(self, costs: TravelCosts, replica: MapReplica) -> None:
        self._costs = costs
        self._replica = replica

    def find(
        self,
        robot: Pose,
        goal: Pose,
        tolerance_m: float,
        avoid: Sequence[Array],
        through: bool = False,
        last: Route | None = None,
        wary: bool = False,
    ) -> Route | None:
        """Return the route to within `tolerance_m` of `goal`, or None if there is none."""
        if not robot.is_within_a_map_of(goal):
            return None
        way = last.points_from(robot) if last and not (through or last.through) else np.empty(0)
        if len(way) > _LONG_CELLS:
            stretch, beyond = way[: _STRETCH_CELLS + 1], way[_STRETCH_CELLS:]
            margin_m = max(float(np.ptp(stretch, axis=0).min()), _FIRST_MARGIN_M)
            near = self._search(
                robot, Pose(*beyond[0]), 0.0, avoid, False, wary, margin_m, margin_m
            )
            if near and length_m(near.points_from(robot)) < length_m(stretch) + _DETOUR_M:
                return dataclasses.replace(near, beyond=beyond[1:], margin_m=_FIRST_MARGIN_M)
        margin_m = last.margin_m if last else _FIRST_MARGIN_M
        return self._search(robot, goal, tolerance_m, avoid, through, wary, margin_m, math.inf)

    def _search(
        self,
        robot: Pose,
        goal: Pose,
        tolerance_m: float,
        avoid: Sequence[Array],
        through: bool,
        wary: bool,
        margin_m: float,
        widest_m: float,
    ) -> Route | None:
        ends = Box.around(goal.x, goal.y, tolerance_m, PLAN_CELL_M)
        span = ends.union(Box.around(robot.x, robot.y, 0, PLAN_CELL_M))
        everything = self._replica.plan_bounds(robot).union(self._replica.plan_bounds(goal))
        cells = np.argwhere(np.ones(ends.shape, bool))
        off_m = np.linalg.norm(ends.centres_of(cells, PLAN_CELL_M) - goal[:2], axis=1)
        cells = cells[off_m <= max(0.7 * tolerance_m, off_m.min())]
        while True:
            box = span.grown(round(margin_m / PLAN_CELL_M)).overlap(everything)
            terrain = self._costs.terrain(box, robot, avoid, through, wary)
            sources = cells + ends[:2] - box[:2]
            field = march(terrain.cost, sources, terrain.robot, _OVERSHOOT_M / PLAN_CELL_M)
            route = Route(terrain, np.ascontiguousarray(field), margin_m, through)
            found = bool(np.isfinite(field[terrain.robot]))
            if box == everything or margin_m >= widest_m:
                return route if found else None
            longest_m = robot.distance_to(goal) + 2 * margin_m
            way = route.points_from(robot)
            costs = terrain.cost[tuple(box.cells_of(way, PLAN_CELL_M).T)]
            squeezes_m = PLAN_CELL_M * np.maximum(costs - _USUAL_COST, 0).sum() if wary else 0
            if found and length_m(way) + squeezes_m <= longest_m:
                return route
            margin_m *= 2
