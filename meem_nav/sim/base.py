"""A skid-steer base with acceleration limits, contact and odometry."""

import math
from collections import deque
from dataclasses import dataclass

from numba import njit

from meem_nav.sensing.geometry import STILL, Array, Pose, Velocity
from meem_nav.settings.core import RobotSettings
from meem_nav.sim.world import BOTTOM_CM, TOP_CM, World

_STEP_S = 0.025
_SAME_CONTACT_M = 0.05


@dataclass(frozen=True)
class BaseFlaws:
    """How a real base departs from its commands and its odometry from the truth."""

    latency_s: float = 0.0
    dead_band: Velocity = STILL
    """Commands smaller than this do nothing."""
    turn_rate_error: float = 0.0
    """Share of the commanded yaw rate that skidding loses."""
    slip_m_per_rad: float = 0.0
    """Sideways travel, outwards, that odometry does not see."""
    distance_error: float = 0.0
    yaw_error: float = 0.0


class Base:
    """Holds its last command for ever, as Isaac Sim's bridge does, and stops dead on contact."""

    def __init__(self, world: World, start: Pose, robot: RobotSettings, flaws: BaseFlaws) -> None:
        self._world, self._robot, self._flaws = world, robot, flaws
        self._sent: deque[tuple[float, Velocity]] = deque()
        self._command = self._driven = STILL
        self._touched_at: Pose | None = None
        self.time_s = 0.0
        self.pose = start
        self.odometry = Pose()
        self.velocity = STILL
        self.travelled_m = 0.0
        self.collisions = 0

    def drive(self, command: Velocity, duration_s: float) -> None:
        """Send a command, and let time pass."""
        self._sent.append((self.time_s + self._flaws.latency_s, command))
        steps = max(math.ceil(duration_s / _STEP_S - 1e-9), 1)
        for step in range(steps):
            while self._sent and self._sent[0][0] <= self.time_s + step * duration_s / steps + 1e-9:
                self._command = self._sent.popleft()[1]
            self._advance(duration_s / steps)
        self.time_s += duration_s

    def _advance(self, step_s: float) -> None:
        robot, flaws = self._robot, self._flaws
        speed, turn = (
            value if abs(value) >= band else 0.0
            for value, band in zip(self._command, flaws.dead_band, strict=True)
        )
        speed = _towards(self._driven[0], speed, robot.acceleration_mps2 * step_s)
        turn *= 1 - flaws.turn_rate_error
        turn = _towards(self._driven[1], turn, robot.turn_acceleration_radps2 * step_s)
        self._driven = Velocity(speed, turn)
        self._move(step_s)

    def _move(self, step_s: float) -> None:
        """Follow `_driven`, the command as it reaches the wheels."""
        robot, flaws = self._robot, self._flaws
        self.velocity = speed, turn = self._driven
        if self.velocity == STILL:
            return
        pose = self.pose.advanced(self.velocity, step_s)
        if flaws.slip_m_per_rad:
            pose = pose.compose(Pose(y=-flaws.slip_m_per_rad * turn * step_s))
        size = robot.length_m, robot.width_m, robot.height_m
        if touches(self._world.grid, self._world.cell_m, *pose, *size):
            self._count_contact()
            self.velocity = self._driven = STILL
            return
        self.pose = pose
        self.travelled_m += abs(speed) * step_s
        self._reckon(step_s)

    def _count_contact(self) -> None:
        # One steady push is one collision.
        again = self._touched_at and self._touched_at.distance_to(self.pose) < _SAME_CONTACT_M
        self.collisions, self._touched_at = self.collisions + (not again), self.pose

    def _reckon(self, step_s: float) -> None:
        (speed, turn), flaws = self.velocity, self._flaws
        measured = Velocity(speed * (1 + flaws.distance_error), turn * (1 + flaws.yaw_error))
        self.odometry = self.odometry.advanced(measured, step_s)


def _towards(value: float, target: float, step: float) -> float:
    return min(max(target, value - step), value + step)


@njit(cache=True)
def touches(
    grid: Array,
    cell_m: float,
    x: float,
    y: float,
    yaw: float,
    length_m: float,
    width_m: float,
    height_m: float,
) -> bool:
    """Whether the body overlaps any box, pit or the world's edge, by separating axes."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    reach_x = (abs(cos) * length_m + abs(sin) * width_m) / 2
    reach_y = (abs(sin) * length_m + abs(cos) * width_m) / 2
    cell_reach = (abs(cos) + abs(sin)) * cell_m / 2
    for row in range(math.floor((y - reach_y) / cell_m), math.floor((y + reach_y) / cell_m) + 1):
        for column in range(
            math.floor((x - reach_x) / cell_m), math.floor((x + reach_x) / cell_m) + 1
        ):
            inside = 0 <= row < grid.shape[0] and 0 <= column < grid.shape[1]
            if inside and (
                grid[row, column, TOP_CM] == 0 or grid[row, column, BOTTOM_CM] > 100 * height_m
            ):
                continue
            dx, dy = (column + 0.5) * cell_m - x, (row + 0.5) * cell_m - y
            ahead, beside = abs(cos * dx + sin * dy), abs(cos * dy - sin * dx)
            if ahead < length_m / 2 + cell_reach and beside < width_m / 2 + cell_reach:
                return True
    return False
