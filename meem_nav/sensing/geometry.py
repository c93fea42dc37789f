"""Planar poses and velocities. x is forward, y is left and yaw is counter-clockwise."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
MAX_SIDE_M = 500.0
"""Of a map, and of the rectangle between the robot and a goal: planning spans all of it."""


def wrap(angle_rad: float) -> float:
    """Return the same direction in [-pi, pi)."""
    return (angle_rad + math.pi) % math.tau - math.pi


class Velocity(NamedTuple):
    """What a differential drive can do."""

    linear_mps: float = 0.0
    angular_radps: float = 0.0

    @property
    def is_still(self) -> bool:
        """Whether this is within what odometry reports for a parked robot."""
        return abs(self.linear_mps) < 0.02 and abs(self.angular_radps) < 0.04


STILL = Velocity()


class Pose(NamedTuple):
    """A place and heading on the floor, in metres and radians; also a transform."""

    x: float = 0.0
    y: float = 0.0
    yaw: float = 0.0

    def compose(self, child: "Pose") -> "Pose":
        """Return `child`, given in this pose's frame, in this pose's parent frame."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return Pose(
            self.x + cos * child.x - sin * child.y,
            self.y + sin * child.x + cos * child.y,
            wrap(self.yaw + child.yaw),
        )

    def inverse(self) -> "Pose":
        """Return the parent frame as seen from this pose."""
        return Pose(yaw=-self.yaw).compose(Pose(-self.x, -self.y))

    def advanced(self, velocity: Velocity, duration_s: float) -> "Pose":
        """Return where a short time at `velocity` leads."""
        distance, turn = velocity.linear_mps * duration_s, velocity.angular_radps * duration_s
        return self.compose(
            Pose(distance * math.cos(turn / 2), distance * math.sin(turn / 2), turn)
        )

    def distance_to(self, other: "Pose") -> float:
        """Return the straight-line distance in metres."""
        return math.hypot(other.x - self.x, other.y - self.y)

    def is_within_a_map_of(self, other: "Pose") -> bool:
        """Return whether the largest map could hold both."""
        return max(abs(other.x - self.x), abs(other.y - self.y)) <= MAX_SIDE_M

    def is_near(self, other: "Pose", within_m: float, within_rad: float) -> bool:
        """Return whether both place and heading are alike."""
        return self.distance_to(other) <= within_m and abs(wrap(other.yaw - self.yaw)) <= within_rad

    def in_words(self) -> str:
        """Return the pose as a person reads it."""
        x, y = (round(metres, 2) + 0.0 for metres in self[:2])  # The sum turns -0.0 into 0.0.
        return f"x {x:.2f} m, y {y:.2f} m, heading {round(math.degrees(self.yaw))} degrees"

    def apply(self, points: Array) -> Array:
        """Return N x 2 points of this pose's frame in the parent frame."""
        matrix = self.matrix()
        return np.asarray(points @ matrix[:2, :2].T + matrix[:2, 3])

    def matrix(self, height_m: float = 0.0) -> Array:
        """Return the 4 x 4 transform of this pose, raised above the floor."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array(
            [[cos, -sin, 0, self.x], [sin, cos, 0, self.y], [0, 0, 1, height_m], [0, 0, 0, 1]],
            dtype=np.float64,
        )

    @classmethod
    def from_matrix(cls, matrix: Array) -> "Pose":
        """Return the part of a 4 x 4 transform that lies in the floor plane."""
        return cls(float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0]))
