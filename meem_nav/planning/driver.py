"""Drives along a route: plans manoeuvres, looks at what is in the way, and tracks."""

import math

import numpy as np

from meem_nav.messages import RobotState, Surroundings
from meem_nav.planning.footprint import Body, by_axis, can_stop
from meem_nav.planning.manoeuvre import Guide, Look, Target, find_manoeuvre, gear_of
from meem_nav.planning.route import Route
from meem_nav.planning.tracking import MIN_SPEED_MPS, MIN_TURN_RADPS, Tracker
from meem_nav.sensing.geometry import STILL, Array, Pose, Velocity
from meem_nav.settings import Settings
from meem_nav.settings.core import CONTROL_PERIOD_S

_REPLAN_S = 0.55
_QUICK_EFFORT, _FULL_EFFORT = 600, 15_000
_SLACK_M = 0.015
"""Plans keep this much more than the safety margin, for tracking errors."""
_SAME_SPOT_M = 0.35
_ROUTE_CELLS_AHEAD = 18


class Driver:
    """Sweeps only floor that has been seen; where the route needs more, it first goes to see it."""

    def __init__(self, settings: Settings) -> None:
        self._robot = settings.robot
        self._body = Body.of(settings)
        self._margin_m = settings.safety.margin_m
        self._tracker: Tracker | None = None
        self._planned_s = -math.inf
        self._failed_s = -math.inf
        self._last = STILL
        self._faced: list[Array] = []
        self.hindrance: Array | None = None
        """The point that stopped the last search for a way forward."""

    @property
    def is_idle(self) -> bool:
        """Whether no manoeuvre is under way."""
        return self._tracker is None

    def forget_plan(self) -> None:
        """Plan afresh at the next step."""
        self._tracker, self._failed_s = None, -math.inf

    def stop(self) -> Velocity:
        """Drop the manoeuvre and stand."""
        self._tracker, self._last = None, STILL
        return STILL

    def drive(
        self, route: Route, target: Target, state: RobotState, surroundings: Surroundings
    ) -> Velocity:
        """Return a velocity that the body can brake from; STILL if no way is found."""
        axes = by_axis(surroundings.points)
        pose = state.pose.advanced(state.velocity, self._robot.latency_s)
        wanted = self._tracker.command(pose) if self._tracker else None
        if not (wanted and self._tracker and self._tracker.fits(self._body, axes, self._margin_m)):
            self._tracker = None
        if self._replan(route, target, state, pose, surroundings, axes):
            wanted = self._tracker.command(pose) if self._tracker else None
        if self._tracker is None or wanted is None:
            return self.stop()
        for share in (1.0, 0.6, 0.3, 0.0):
            command = self._within_limits(wanted, share)
            # A hair more than the monitor's margin, so that it has no cause to step in.
            margin_m = self._margin_m + 0.002
            if can_stop(self._body, axes, state.pose, state.velocity, command, margin_m):
                self._last = command
                return command
        return self.stop() if state.velocity.is_still else self._brake()

    def _brake(self) -> Velocity:
        self._last = STILL
        return STILL

    def _replan(
        self,
        route: Route,
        target: Target,
        state: RobotState,
        pose: Pose,
        surroundings: Surroundings,
        axes: Array,
    ) -> bool:
        now_s, tracker = state.stamp_s, self._tracker
        if tracker is None:
            if now_s - self._failed_s < _REPLAN_S:
                return False
        # A turn in several points is seen through, or replanning would dither between them.
        elif now_s - self._planned_s < _REPLAN_S or not (
            tracker.in_last_run or tracker.manoeuvre.is_look
        ):
            return False
        self._planned_s = now_s
        around = self._body, axes, surroundings.obstacle_count, Guide.of(route, pose)
        gear, margin_m = gear_of(*self._last), self._margin_m + _SLACK_M
        close = target._replace(within_m=0.5 * target.within_m, within_rad=0.5 * target.within_rad)
        if target.within_rad >= math.pi:
            close = close._replace(within_rad=math.pi)
        found = find_manoeuvre(*around, pose, gear, close, Look(), margin_m, _QUICK_EFFORT)
        if found is None and tracker is None:
            loose = target._replace(
                within_m=0.8 * target.within_m, within_rad=0.8 * target.within_rad
            )
            for look in self._looks(route, pose, surroundings):
                found = find_manoeuvre(*around, pose, gear, loose, look, margin_m, _FULL_EFFORT)
                if found and len(found.moves):
                    break
                found = None
                if look.min_range_m == 0:
                    self._faced = [*self._faced[-20:], np.array(look[:2])]
            if found is None:
                self._failed_s = now_s
        if found is not None:
            self._tracker = Tracker(found, self._robot)
        return found is not None

    def _looks(self, route: Route, pose: Pose, surroundings: Surroundings) -> list[Look]:
        """Return what to try, cheapest first, about the first thing on the route."""
        points, view = surroundings.points, surroundings.view
        way = route.points_from(pose)[:_ROUTE_CELLS_AHEAD]
        if not len(points):
            return [Look()]
        apart_m = np.linalg.norm(way[:, None] - points[None], axis=2)
        unseen_m = apart_m[:, surroundings.obstacle_count :]
        on_unseen = np.flatnonzero((unseen_m < self._body.half_width_m + 0.1).any(axis=1))
        if len(on_unseen):
            # A little past the first touch, where the unseen floor is most in the way.
            stretch_m = unseen_m[: on_unseen[0] + 4].min(axis=0)
            spot = self.hindrance = points[surroundings.obstacle_count + stretch_m.argmin()]
        else:
            skipped = min(4, len(way) - 1)
            step, nearest = np.unravel_index(apart_m[skipped:].argmin(), apart_m[skipped:].shape)
            spot, self.hindrance = points[nearest], way[skipped + step]
        face = Look(spot[0], spot[1], 0.0, 0.5 * view.half_angle_rad, view.forward_m)
        looks = []
        if not any(math.dist(spot, faced) < _SAME_SPOT_M for faced in self._faced):
            looks.append(face)
        if len(on_unseen):
            half_angle_rad = 0.8 * view.half_angle_rad
            looks.append(
                face._replace(min_range_m=view.blind_m + 0.1, half_angle_rad=half_angle_rad)
            )
        return [*looks, Look()]

    def _within_limits(self, wanted: Velocity, share: float) -> Velocity:
        """Scale a velocity down, keeping its curve, to what one period's acceleration reaches."""
        floors = MIN_SPEED_MPS, MIN_TURN_RADPS
        limits = self._robot.acceleration_mps2, self._robot.turn_acceleration_radps2
        for value, last, limit in zip(wanted, self._last, limits, strict=True):
            if value:
                reachable = max(math.copysign(1, value) * last, 0) + limit * CONTROL_PERIOD_S
                share = min(share, reachable / abs(value))
        leading = 0 if wanted.linear_mps else 1
        share = max(share, min(floors[leading] / abs(wanted[leading]), 1))
        return Velocity(share * wanted.linear_mps, share * wanted.angular_radps)
