"""Shortest paths on the true map, by scikit-fmm, so that no score rests on our own planner."""

import numpy as np
import skfmm

from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sim.scenario import goal_cells
from meem_nav.sim.world import World


def distances_from(zone: Array, blocked: Array) -> Array:
    """Return the travel from a zone to each cell, in cells; infinite if there is no way."""
    return np.asarray(np.ma.filled(skfmm.distance(np.ma.MaskedArray(1.0 - zone, blocked)), np.inf))


class DistanceToGoal:
    """Travel for a disc as wide as the robot, which no real path can beat."""

    def __init__(self, world: World, goal: str | Pose, width_m: float) -> None:
        self._world = world
        zone = np.zeros(world.grid.shape[:2], bool)
        zone[tuple(goal_cells(world, goal).T)] = True
        blocked = world.clearance_m() < width_m / 2 - world.cell_m / 2
        self._field_m = distances_from(zone, blocked) * world.cell_m

    def from_pose(self, pose: Pose) -> float:
        """Return the metres left; infinite if no way leads there."""
        row, column = self._world.cell_of(pose)
        if np.isfinite(distance_m := self._field_m[row, column]):
            return float(distance_m)
        # A body that touches a wall can have its centre in a blocked cell.
        around = self._field_m[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3]
        return float(around.min())
