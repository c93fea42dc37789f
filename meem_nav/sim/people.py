"""People who stroll about, stop for a while, and do not walk into the robot."""

import math
from dataclasses import dataclass

import numpy as np

from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sim.world import TOP_CM, World

_RADIUS_M, _HEIGHT_CM = 0.22, 170
_SPEED_MPS = 0.9
_COURTESY_M = 0.35
"""They take no step that ends this near the circle that the robot's corners sweep."""
_AREA_EACH_M2, _MOST = 60.0, 6
_START_RING_M = 2.5, 12.0
_PAUSES_PER_S, _PAUSE_S = 0.08, (1.0, 8.0)
_SWERVES_RAD = np.array([0, 0.5, -0.5, 1, -1, 1.6, -1.6, 2.3, -2.3, math.pi])


@dataclass
class _Person:
    pose: Pose
    rest_s: float = 0.0


class Crowd:
    """Draws its people into a world's grid, where the camera sees them and the base hits them."""

    def __init__(
        self, world: World, robot: Pose, robot_radius_m: float, random: np.random.Generator
    ) -> None:
        self._world, self._random = world, random
        self._keep_m = robot_radius_m + _RADIUS_M + _COURTESY_M
        self._walkable = world.clearance_m() >= _RADIUS_M + world.cell_m
        reach = math.ceil(_RADIUS_M / world.cell_m)
        offsets = np.argwhere(np.ones((2 * reach + 1,) * 2, bool)) - reach
        self._disc = offsets[np.hypot(*offsets.T) * world.cell_m <= _RADIUS_M]
        self._drawn: Array = np.empty((0, 2), np.int64)
        places = world.centres_of(np.argwhere(self._walkable))
        apart_m = np.hypot(*(places - robot[:2]).T)
        places = places[(apart_m >= _START_RING_M[0]) & (apart_m <= _START_RING_M[1])]
        count = min(math.ceil(len(places) * world.cell_m**2 / _AREA_EACH_M2), _MOST)
        self._people = [
            _Person(Pose(x, y, random.uniform(-math.pi, math.pi)))
            for x, y in (random.choice(places).tolist() for _ in range(count))
        ]
        self.step(robot, 0.0)

    @property
    def poses(self) -> list[Pose]:
        """Where everyone is."""
        return [person.pose for person in self._people]

    def step(self, robot: Pose, duration_s: float) -> None:
        """Let time pass."""
        for person in self._people:
            person.rest_s -= duration_s
            if person.pose.distance_to(robot) < self._keep_m or person.rest_s <= 0:
                self._walk(person, robot, duration_s)
        tops = self._world.grid[..., TOP_CM]
        tops[tuple(self._drawn.T)] = 0
        centres = np.array([self._world.cell_of(pose) for pose in self.poses], np.int64)
        self._drawn = (centres.reshape(-1, 1, 2) + self._disc).reshape(-1, 2)
        tops[tuple(self._drawn.T)] = _HEIGHT_CM

    def _walk(self, person: _Person, robot: Pose, duration_s: float) -> None:
        if self._random.random() < _PAUSES_PER_S * duration_s:
            person.rest_s = self._random.uniform(*_PAUSE_S)
        nearest_m = min(self._keep_m, person.pose.distance_to(robot))
        drift_rad = self._random.normal(0, 0.4 * math.sqrt(duration_s))
        for swerve_rad in _SWERVES_RAD:
            turned = person.pose.compose(Pose(yaw=drift_rad + swerve_rad))
            pose = turned.compose(Pose(_SPEED_MPS * duration_s))
            if pose.distance_to(robot) >= nearest_m and self._walkable[self._world.cell_of(pose)]:
                person.pose = pose
                return
