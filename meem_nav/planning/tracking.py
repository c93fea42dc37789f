"""Turns a manoeuvre into velocities, with feedback against slip and lag."""

import itertools
import math

import numpy as np

from meem_nav.planning.footprint import Body, gap_m
from meem_nav.planning.manoeuvre import Manoeuvre, gear_of
from meem_nav.sensing.geometry import Array, Pose, Velocity, wrap
from meem_nav.settings.core import RobotSettings

# A skid-steer base does not respond to less.
MIN_SPEED_MPS, MIN_TURN_RADPS = 0.06, 0.12
_REVERSE_MPS = 0.2
_BRAKING_SHARE = 0.5
_SIDE_GAIN, _HEADING_GAIN = 5.0, 4.0
_LOST_M, _LOST_RAD = 0.1, 0.3


class Tracker:
    """Follows one manoeuvre, a run of moves in the same gear at a time."""

    def __init__(self, manoeuvre: Manoeuvre, robot: RobotSettings) -> None:
        self.manoeuvre = manoeuvre
        self._robot = robot
        self._poses = [Pose(*pose) for pose in manoeuvre.poses.tolist()]
        self._moves: list[list[float]] = manoeuvre.moves.tolist()
        gears = [gear_of(*move) for move in self._moves]
        self._run_ends = list(
            itertools.accumulate(len(list(g)) for _, g in itertools.groupby(gears))
        )
        self._index = 0
        self.lost = False
        """The robot has strayed too far to go on."""

    @property
    def in_last_run(self) -> bool:
        """Whether no change of gear is left."""
        return len(self._run_ends) <= 1

    def fits(self, body: Body, axes: Array, margin_m: float) -> bool:
        """Whether the rest is still as clear as `margin_m`, or as it was when it was planned."""
        rest = zip(
            self._poses[self._index + 1 :], self.manoeuvre.gaps_m[self._index + 1 :], strict=True
        )
        return all(gap_m(body, axes, *pose) >= min(margin_m, gap - 0.01) for pose, gap in rest)

    def command(self, pose: Pose) -> Velocity | None:
        """Return the velocity for a robot at `pose`, or None at the end or once it is lost."""
        while self._run_ends and not self.lost:
            end = self._run_ends[0]
            follow = self._turn if self._moves[self._index][0] == 0 else self._drive
            if (velocity := follow(pose, end)) is not None:
                return None if self.lost else velocity
            self._index = self._run_ends.pop(0)
        return None

    def _turn(self, pose: Pose, end: int) -> Velocity | None:
        side = math.copysign(1, self._moves[self._index][1])
        while (
            self._index < end - 1 and side * wrap(pose.yaw - self._poses[self._index + 1].yaw) > 0
        ):
            self._index += 1
        here = self._poses[self._index]
        left_rad = side * (self._poses[end].yaw - here.yaw - wrap(pose.yaw - here.yaw))
        self.lost = pose.distance_to(here) > 1.5 * _LOST_M
        if left_rad < 0.02:
            return None
        braking = math.sqrt(2 * _BRAKING_SHARE * self._robot.turn_acceleration_radps2 * left_rad)
        rate = min(self._robot.max_turn_radps, braking, 3 * left_rad, 2 * self._cautious_mps(end))
        return Velocity(0.0, side * max(rate, MIN_TURN_RADPS))

    def _drive(self, pose: Pose, end: int) -> Velocity | None:
        way = math.copysign(1, self._moves[self._index][0])
        while True:
            distance, turn = self._moves[self._index]
            offset = self._poses[self._index].inverse().compose(pose)
            if offset.x / distance < 1 or self._index == end - 1:
                break
            self._index += 1
        share = offset.x / distance
        ahead = self._moves[self._index : end]
        left_m = sum(abs(move[0]) for move in ahead) - way * offset.x
        if left_m < 0.015:
            return None
        aside_m = offset.y - offset.x * share * turn / 2
        askew_rad = wrap(offset.yaw - share * turn)
        self.lost = abs(aside_m) > _LOST_M or abs(askew_rad) > _LOST_RAD
        bends = [move[1] / abs(move[0]) for move in ahead[:3]]
        bend = float(np.mean(bends[:2])) - _SIDE_GAIN * way * aside_m - _HEADING_GAIN * askew_rad
        speed = min(
            self._robot.max_speed_mps if way > 0 else min(_REVERSE_MPS, self._robot.max_speed_mps),
            self._robot.max_turn_radps / max(*map(abs, bends), abs(bend), 1e-6),
            math.sqrt(2 * _BRAKING_SHARE * self._robot.acceleration_mps2 * left_m),
            3 * left_m,
            self._cautious_mps(end),
        )
        speed = max(speed, MIN_SPEED_MPS)
        limit = self._robot.max_turn_radps
        return Velocity(way * speed, min(max(speed * bend, -limit), limit))

    def _cautious_mps(self, end: int) -> float:
        """Tracking errors grow with speed, so a narrow gap is taken slowly."""
        gap = self.manoeuvre.gaps_m[self._index : min(self._index + 4, end) + 1].min()
        return 0.1 + 3 * max(float(gap) - 0.04, 0)
