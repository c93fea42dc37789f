"""From a sub-goal to a proposed velocity, with waiting and rerouting when the way is blocked."""

import math

import numpy as np

from meem_nav.mapping.replica import MapReplica
from meem_nav.messages import Progress, Proposal, Purpose, RobotState, SubGoal, Surroundings
from meem_nav.planning.driver import Driver
from meem_nav.planning.manoeuvre import HORIZON_M, Target
from meem_nav.planning.route import Route, Router, length_m
from meem_nav.planning.travel import TravelCosts
from meem_nav.sensing.geometry import STILL, Array, Pose, Velocity, wrap
from meem_nav.settings import Settings

_REROUTE_S = 0.95
_STANDING_S = 1.5
"""Standing for this long, with no way forward, rules that way out."""
_DITHERING_S = 20.0
"""So does moving for this long without getting anywhere."""
_GETTING_ON_M = 0.8
_PATIENT = (Purpose.POSE, Purpose.PASS, Purpose.RECHECK)
"""These have no alternative, so a blocked way is waited for."""


class LocalPlanner:
    """Owns the route to the current sub-goal, and decides when that is reached or hopeless."""

    def __init__(self, settings: Settings, replica: MapReplica) -> None:
        self._settings = settings
        self._router = Router(TravelCosts(settings, replica), replica)
        self._driver = Driver(settings)
        self._sub_goal: SubGoal | None = None
        self._impassable: list[Array] = []
        self._recoveries = 0
        self.plan: Array = np.empty((0, 2))
        """The route's points in the map."""
        self._begin(RobotState(0.0, Pose()))

    def update(
        self, sub_goal: SubGoal | None, state: RobotState, surroundings: Surroundings
    ) -> Proposal | None:
        """Return this period's proposal, or None with no sub-goal."""
        if sub_goal is None:
            return None
        if sub_goal != self._sub_goal:
            if self._sub_goal is None or sub_goal.task_id != self._sub_goal.task_id:
                self._driver, self._impassable, self._recoveries = Driver(self._settings), [], 0
            self._sub_goal = sub_goal
            self._begin(state)
        velocity, progress = STILL, Progress.BLOCKED
        if sub_goal.pose is not None and not self._given_up:
            velocity, progress = self._pursue(sub_goal.purpose, sub_goal.pose, state, surroundings)
            self._given_up = progress is Progress.BLOCKED
        return Proposal(
            sub_goal.task_id,
            sub_goal.sequence,
            state.stamp_s,
            velocity,
            progress,
            self._remaining_m,
            self._recoveries,
        )

    def _begin(self, state: RobotState) -> None:
        self._route: Route | None = None
        self._routed_s = -math.inf
        self._remaining_m = 0.0
        self._waited_s = 0.0
        self._given_up = False
        self._moved_s = self._got_on_s = self._stamp_s = state.stamp_s
        self._anchor = state.pose
        self._driver.forget_plan()

    def _pursue(
        self, purpose: Purpose, goal: Pose, state: RobotState, surroundings: Surroundings
    ) -> tuple[Velocity, Progress]:
        now_s, pose = state.stamp_s, state.pose
        elapsed_s, self._stamp_s = now_s - self._stamp_s, now_s
        target = self._target(purpose, goal)
        there = pose.distance_to(goal) <= target.within_m
        if there and abs(wrap(pose.yaw - goal.yaw)) <= target.within_rad:
            if purpose not in (Purpose.POSE, Purpose.OBJECT):
                return STILL, Progress.ARRIVED
            if self._driver.is_idle:
                self._remaining_m = 0.0
                return STILL, Progress.ARRIVED if state.velocity.is_still else Progress.DRIVING
        if now_s - self._routed_s >= _REROUTE_S:
            self._reroute(purpose, goal, target, state)
        if self._route is None:
            return self._driver.stop(), Progress.BLOCKED

        velocity = self._driver.drive(self._route, target, state, surroundings)
        if velocity != STILL:
            self._moved_s = now_s
        if pose.distance_to(self._anchor) >= _GETTING_ON_M:
            self._anchor, self._got_on_s = pose, now_s
        if now_s - self._moved_s < _STANDING_S and now_s - self._got_on_s < _DITHERING_S:
            return velocity, Progress.DRIVING
        if self._route.through or self._remaining_m < HORIZON_M:
            self._waited_s += elapsed_s
            if purpose in _PATIENT and self._waited_s < self._settings.search.patience_s:
                return velocity, Progress.WAITING
            return self._driver.stop(), Progress.BLOCKED
        self._rule_out_the_way(state)
        return self._driver.stop(), Progress.DRIVING

    def _reroute(self, purpose: Purpose, goal: Pose, target: Target, state: RobotState) -> None:
        ends, last = (state.pose, goal, target.within_m), self._route
        self._route = self._router.find(*ends, self._impassable, last=last)
        if self._route is None and purpose in _PATIENT:
            self._route = self._router.find(*ends, self._impassable, through=True, last=last)
        self._routed_s = state.stamp_s
        self.plan = self._route.points_from(state.pose) if self._route else np.empty((0, 2))
        self._remaining_m = length_m(self.plan)

    def _rule_out_the_way(self, state: RobotState) -> None:
        hindrance = self._driver.hindrance
        if hindrance is None or math.dist(hindrance, state.pose[:2]) > 2 * HORIZON_M:
            hindrance = self.plan[min(8, len(self.plan) - 1)]
        self._impassable.append(hindrance)
        self._recoveries += 1
        self._routed_s = -math.inf
        self._moved_s = self._got_on_s = state.stamp_s
        self._driver.forget_plan()

    def _target(self, purpose: Purpose, goal: Pose) -> Target:
        search = self._settings.search
        tolerances = {
            Purpose.POSE: (search.position_tolerance_m, search.yaw_tolerance_rad),
            Purpose.OBJECT: (0.15, 0.3),
            Purpose.PASS: (max(0.5, search.position_tolerance_m), math.pi),
        }
        return Target(*goal, *tolerances.get(purpose, (0.35, 0.3)))
