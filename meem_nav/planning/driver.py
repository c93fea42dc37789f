"""Drives along a route: plans manoeuvres, looks at what is in the way, and tracks."""

import math
from collections import deque

import numpy as np

from meem_nav.messages import RobotState, Surroundings
from meem_nav.planning.attempts import HAIR_M, ROOMY_M, SLACK_M, Attempts, Outset
from meem_nav.planning.footprint import Body, by_axis, can_stop, gap_m, room_to_keep
from meem_nav.planning.looking import Lookout
from meem_nav.planning.manoeuvre import Guide, Manoeuvre, Target, gear_of
from meem_nav.planning.narrows import Gaps
from meem_nav.planning.route import Route
from meem_nav.planning.throttle import Throttle
from meem_nav.planning.tracking import MIN_SPEED_MPS, MIN_TURN_RADPS, Tracker
from meem_nav.sensing.geometry import STILL, Array, Pose, Velocity, wrap
from meem_nav.settings import Settings

UNLIMITED = Velocity(math.inf, math.inf)
_REPLAN_S = 0.55
_CAREFUL_M, _CAREFUL_SLACK_M = 0.1, 0.02
"""Kept from obstacles, even at the cost of a look at unseen floor, until there is no other way."""
_SQUEEZE_S = 6.0
_CHOOSY_M = 0.08
_ROUTE_CELLS_AHEAD = 24
_THOROUGH_AGAIN_S = 2.5
"""A robot that waits does not spend all its time on searches that have just failed."""
_TRAIL_STEP_M, _TRAIL_STEP_RAD, _TRAIL_POSES, _RETREAT_POSES = 0.07, 0.1, 40, 8
_TRAIL_BREAK_M = 0.4
"""A longer step was not driven by us."""
_EDGING_S = 0.9
_EDGINGS = [
    Velocity(way * MIN_SPEED_MPS, side * MIN_TURN_RADPS)
    for way in (1, -1, 0)
    for side in (0, 1, -1)
    if way or side
]


class Driver:
    """Sweeps only floor that has been seen; where the route needs more, it first goes to see it."""

    def __init__(self, settings: Settings) -> None:
        self._robot = settings.robot
        self._body = Body.of(settings)
        self._margin_m = settings.safety.margin_m
        self._gaps = Gaps(self._body, self._margin_m)
        self._tracker: Tracker | None = None
        self._committed = self._retreating = False
        self._planned_s = self._failed_s = self._exhausted_s = -math.inf
        self._squeezing_until_s, self._careful_m = -math.inf, 0.0
        self._obstacles = by_axis(np.empty((0, 2)))
        self._throttle = Throttle(settings.robot)
        self._trail: deque[Pose] = deque(maxlen=_TRAIL_POSES)
        self.lookout = Lookout(self._body)
        self.limit = UNLIMITED
        """The fastest to drive and to turn, where that is below the robot's own limits."""
        self.may_squeeze = True
        """Whether to go on where only the safety margin can be kept."""
        self.is_choosy = False
        """Whether to leave for later a gap that the body only just fits."""

    @property
    def is_idle(self) -> bool:
        """Whether no manoeuvre is under way."""
        return self._tracker is None

    def forget_plan(self) -> None:
        """Plan afresh at the next step."""
        self._tracker = None
        self._failed_s = self._exhausted_s = -math.inf

    def stop(self) -> Velocity:
        """Drop the manoeuvre and stand."""
        self._tracker, self._throttle.last = None, STILL
        return STILL

    def retreat(self, pose: Pose, surroundings: Surroundings) -> bool:
        """Start back over the ground just driven, and return whether there is any."""
        poses = [pose]
        while self._trail and len(poses) <= _RETREAT_POSES:
            if _is_a_step(poses[-1], earlier := self._trail.pop()):
                poses.append(earlier)
        if len(poses) > 1:
            back = Manoeuvre.through(poses, self._body, by_axis(surroundings.points))
            self._follow(back, committed=True)
            self._retreating = True
        return len(poses) > 1

    def drive(
        self,
        route: Route,
        target: Target,
        state: RobotState,
        surroundings: Surroundings,
        insistent: bool,
    ) -> Velocity:
        """Return a velocity that the body can brake from; STILL if no way is found.

        If `insistent`, everything near the way is looked at again before standing.
        """
        self._extend_trail(state.pose)
        self.lookout.advance(state.stamp_s, insistent)
        axes = by_axis(surroundings.points)
        self._obstacles = by_axis(surroundings.points[: surroundings.obstacle_count])
        pose = state.pose.advanced(state.velocity, self._robot.latency_s)
        wanted = self._tracker.command(pose) if self._tracker else None
        if not (wanted and self._tracker and self._tracker.fits(self._body, axes, self._margin_m)):
            self._tracker = None
        if self._is_replan_due(state.stamp_s):
            self._replan(route, target, state.stamp_s, pose, surroundings)
            wanted = self._tracker.command(pose) if self._tracker else None
        if self._tracker is None or wanted is None:
            return self.stop()
        excess = max(1, *(abs(part) / most for part, most in zip(wanted, self.limit, strict=True)))
        wanted = Velocity(wanted.linear_mps / excess, wanted.angular_radps / excess)
        command = self._throttle.choose(wanted, lambda near: self._is_safe(near, state, axes))
        if command == STILL and state.velocity.is_still:
            self._edge_away(state, axes)
        return command

    def _is_safe(self, command: Velocity, state: RobotState, axes: Array) -> bool:
        margin_m = self._margin_m + HAIR_M
        if self._tracker:
            # Tracking errors may take only a little of the room that was planned.
            planned_m = min(self._tracker.manoeuvre.gaps_m.min(), ROOMY_M)
            margin_m = max(margin_m, float(planned_m) - 2 * SLACK_M)
        motion, careful_m = (state.pose, state.velocity, command), self._careful_m
        return can_stop(self._body, axes, *motion, margin_m) and (
            not careful_m or can_stop(self._body, self._obstacles, *motion, careful_m)
        )

    def _edge_away(self, state: RobotState, axes: Array) -> None:
        """Start the small move that gains most room, when a plan is too tight to follow."""
        self.stop()
        axes = np.hstack([axes, by_axis(self._gaps.barrier(state.pose))])
        axes, _ = room_to_keep(self._body, axes, state.pose, self._margin_m + HAIR_M)
        ends = [
            state.pose.advanced(v, _EDGING_S) for v in _EDGINGS if self._is_safe(v, state, axes)
        ]
        gaps_m = [gap_m(self._body, axes, *map(float, pose)) for pose in (state.pose, *ends)]
        if max(gaps_m) > gaps_m[0] + 0.005:
            end = ends[gaps_m.index(max(gaps_m)) - 1]
            self._follow(Manoeuvre.through([state.pose, end], self._body, axes), committed=True)

    def _extend_trail(self, pose: Pose) -> None:
        if self._tracker and self._retreating:
            return
        if self._trail and self._trail[-1].distance_to(pose) > _TRAIL_BREAK_M:
            self._trail.clear()
        if not self._trail or _is_a_step(self._trail[-1], pose):
            self._trail.append(pose)

    def _is_replan_due(self, now_s: float) -> bool:
        if self._tracker is None:
            return now_s - self._failed_s >= _REPLAN_S
        # A turn in several points is seen through, or replanning would dither between them.
        open_ended = self._tracker.in_last_run or self._tracker.manoeuvre.is_look
        return open_ended and not self._committed and now_s - self._planned_s >= _REPLAN_S

    def _follow(self, manoeuvre: Manoeuvre, committed: bool = False, kept_m: float = 0.0) -> None:
        self._tracker = Tracker(manoeuvre, self._robot)
        self._careful_m = min(_CAREFUL_M - _CAREFUL_SLACK_M, max(kept_m - 2 * HAIR_M, 0.0))
        self._committed, self._retreating = committed, False
        self._failed_s = self._exhausted_s = -math.inf

    def _replan(
        self,
        route: Route,
        target: Target,
        now_s: float,
        pose: Pose,
        surroundings: Surroundings,
    ) -> None:
        self._planned_s = now_s
        way = route.points_from(pose, _ROUTE_CELLS_AHEAD)
        obstacles = surroundings.points[: surroundings.obstacle_count]
        spare_m = self._margin_m + SLACK_M
        narrows = self._gaps.first_on(way, obstacles, max(spare_m, _CHOOSY_M * self.is_choosy))
        axes = by_axis(np.vstack([surroundings.points, self._gaps.barrier(pose)]))
        guide, gear = Guide.of(route, pose), gear_of(*self._throttle.last)
        outset = Outset(self._body, axes, surroundings.obstacle_count, guide, pose, gear, target)
        careful_m = self._careful_gap_m(now_s, pose, way, obstacles)
        attempts = Attempts(outset, self._margin_m, careful_m, self.may_squeeze)

        found = attempts.onward()
        if found and self._tracker is None and (look := self.lookout.before(found, surroundings)):
            self.lookout.faced(look)
            glance = attempts.quick(look)
            if glance and glance.is_look and len(glance.moves):
                return self._follow(glance, committed=True, kept_m=careful_m)
        if found:
            return self._follow(found, kept_m=careful_m)
        if self._tracker is not None:
            return None
        self._failed_s = now_s
        if now_s - self._exhausted_s < _THOROUGH_AGAIN_S:
            return None
        for look in self.lookout.when_blocked(way, narrows, surroundings):
            found = attempts.thorough(look)
            if found and len(found.moves):
                return self._follow(found, kept_m=careful_m)
            self.lookout.faced(look)
        if careful_m and self.may_squeeze:
            self._squeezing_until_s = now_s + _SQUEEZE_S
        else:
            self._exhausted_s = now_s
            self._gaps.reopen()
        return None

    def _careful_gap_m(self, now_s: float, pose: Pose, way: Array, obstacles: Array) -> float:
        """Return what to keep from obstacles: nothing more than the margin in a squeeze."""
        kept_m = min(_CAREFUL_M, gap_m(self._body, self._obstacles, *map(float, pose)) - HAIR_M)
        if self.may_squeeze and (
            kept_m < _CAREFUL_M - 1.5 * _CAREFUL_SLACK_M
            or now_s < self._squeezing_until_s
            or self._gaps.leads_through_door(way, obstacles)
        ):
            return 0.0
        return max(kept_m, 0.0)


def _is_a_step(a: Pose, b: Pose) -> bool:
    return a.distance_to(b) >= _TRAIL_STEP_M or abs(wrap(a.yaw - b.yaw)) >= _TRAIL_STEP_RAD
