"""From a sub-goal to a proposed velocity, with waiting and rerouting when the way is blocked."""

import math

import numpy as np

from meem_nav.mapping.replica import PLAN_CELL_M, MapReplica
from meem_nav.messages import Progress, Proposal, Purpose, RobotState, SubGoal, Surroundings
from meem_nav.planning.driver import UNLIMITED, Driver
from meem_nav.planning.manoeuvre import HORIZON_M, Target
from meem_nav.planning.route import Route, Router, length_m
from meem_nav.planning.setbacks import Headway, RuledOut
from meem_nav.planning.travel import TravelCosts
from meem_nav.sensing.geometry import STILL, Array, Pose, Velocity
from meem_nav.settings import Settings

_REROUTE_S = 0.95
_LAST_STRETCH_M = 0.9
_LABELS_LATE_S = 8.0
"""A search stands still while its newest labels are older than this."""
_GIVEN = (Purpose.POSE, Purpose.PLACE, Purpose.PASS)
_PATIENT = (*_GIVEN, Purpose.RECHECK)
"""These have no alternative, so a blocked way is waited for."""
_OPTIONAL, _NOOK_M = (Purpose.SEARCH, Purpose.CHECK, Purpose.VIEW), 2.0
_UNLABELLED = (*_GIVEN, Purpose.VIEW)
_MOST_WAITS = 3
"""How many blocked ways a pose goal tries, before the likeliest once more. All but the first get a
quarter of the patience."""


class LocalPlanner:
    """Owns the route to the current sub-goal, and decides when that is reached or hopeless."""

    def __init__(self, settings: Settings, replica: MapReplica) -> None:
        self._settings = settings
        costs = TravelCosts(settings, replica)
        self._router, self._turning_cm = Router(costs, replica), costs.turning_cm
        self._driver = Driver(settings)
        self._sub_goal: SubGoal | None = None
        self._ruled_out = RuledOut()
        self._recoveries, self._given_up = 0, False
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
                self._ruled_out, self._recoveries = RuledOut(), 0
                self._driver.lookout.forget()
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
        self._remaining_m, self._there_s = 0.0, math.inf
        self._given_up = False
        self._waited_at: list[Array] = []
        self._patience_s = self._settings.search.patience_s
        self._stamp_s = state.stamp_s
        self._try_afresh(state)

    def _try_afresh(self, state: RobotState) -> None:
        self._routed_s = -math.inf
        self._headway = Headway(state.stamp_s, state.pose)
        self._driver.forget_plan()

    def _pursue(
        self, purpose: Purpose, goal: Pose, state: RobotState, surroundings: Surroundings
    ) -> tuple[Velocity, Progress]:
        now_s, pose = state.stamp_s, state.pose
        elapsed_s, self._stamp_s = now_s - self._stamp_s, now_s
        target = self._target(purpose, goal)
        searching, pace = purpose not in _UNLABELLED, surroundings.pace
        final = purpose in (Purpose.POSE, Purpose.PLACE, Purpose.OBJECT)
        there = pose.is_near(goal, target.within_m, target.within_rad)
        # A view has been taken only once labels from it are in the map.
        if (there and (self._driver.is_idle or not final)) or (
            self._there_s < math.inf and not final
        ):
            self._remaining_m, self._there_s = 0.0, min(self._there_s, now_s)
            looked = not searching or pace.labelled_s >= self._there_s
            done = looked and (state.velocity.is_still or not final)
            return self._driver.stop(), Progress.ARRIVED if done else Progress.DRIVING
        self._there_s = math.inf
        if searching and now_s - pace.labelled_s > _LABELS_LATE_S:
            self._try_afresh(state)
            return self._driver.stop(), Progress.WAITING
        self._driver.limit = Velocity(pace.speed_mps, pace.turn_radps) if searching else UNLIMITED
        if now_s - self._routed_s >= _REROUTE_S:
            self._reroute(purpose, goal, target, state)
        if self._route is None:
            return self._driver.stop(), Progress.BLOCKED

        self._driver.may_squeeze = purpose not in _OPTIONAL or not self._is_entering_nook(goal)
        self._driver.is_choosy = purpose not in _PATIENT
        only_way = self._route.through or self._remaining_m < _LAST_STRETCH_M
        insistent = only_way and purpose in _PATIENT
        velocity = self._driver.drive(self._route, target, state, surroundings, insistent)
        self._headway.add(now_s, pose, moving=velocity != STILL)
        if not self._headway.is_stalled:
            return velocity, Progress.DRIVING
        may_retreat = self._headway.is_standing and self._headway.allow_retreat(pose)
        if may_retreat and self._driver.retreat(pose, surroundings):
            self._recoveries += 1
            self._headway.add(now_s, pose, moving=True)
            return STILL, Progress.DRIVING
        if insistent and self._patience_s > 0:
            self._patience_s -= elapsed_s
            return velocity, Progress.WAITING
        return self._driver.stop(), self._abandon_way(purpose, state, only_way)

    def _is_entering_nook(self, goal: Pose) -> bool:
        """Whether a squeeze from here on would lead to a view alone, and not to another room."""
        assert self._route is not None
        if self._remaining_m >= _NOOK_M:
            return False
        terrain = self._route.terrain
        cell = terrain.box.cells_of(np.array(goal[:2]), PLAN_CELL_M)
        narrow = terrain.clearance_cm[tuple(cell)] < self._turning_cm
        return bool(narrow) or self._remaining_m < _LAST_STRETCH_M / 2

    def _abandon_way(self, purpose: Purpose, state: RobotState, only_way: bool) -> Progress:
        hindrance = self._driver.lookout.hindrance
        if (
            hindrance is None
            or math.dist(hindrance, state.pose[:2]) > 2 * HORIZON_M
            # If ruling it out left the route as it was, something else is in the way.
            or (not only_way and self._ruled_out.has(hindrance, state.stamp_s))
        ):
            hindrance = self.plan[min(8, len(self.plan) - 1)]
        if only_way:
            self._waited_at.append(hindrance)
            self._patience_s = self._settings.search.patience_s / 4
            hopeless = self._remaining_m < _LAST_STRETCH_M or len(self._waited_at) > _MOST_WAITS
            if hopeless or purpose not in _GIVEN:
                return Progress.BLOCKED
        self._ruled_out.add(hindrance, state.stamp_s)
        self._recoveries += 1
        self._try_afresh(state)
        return Progress.DRIVING

    def _reroute(self, purpose: Purpose, goal: Pose, target: Target, state: RobotState) -> None:
        ends, last = (state.pose, goal, target.within_m), self._route
        avoid = self._ruled_out.at(state.stamp_s)
        wary = purpose is Purpose.PLACE or purpose not in _PATIENT
        self._route = self._router.find(*ends, avoid, last=last, wary=wary)
        if self._route is None and purpose in _PATIENT:
            avoided = self._waited_at if len(self._waited_at) < _MOST_WAITS else []
            self._route = self._router.find(*ends, avoided, through=True, last=last)
            if last and not last.through:
                self._driver.forget_plan()
        self._routed_s = state.stamp_s
        self.plan = self._route.points_from(state.pose) if self._route else np.empty((0, 2))
        self._remaining_m = length_m(self.plan)

    def _target(self, purpose: Purpose, goal: Pose) -> Target:
        search = self._settings.search
        tolerances = {
            Purpose.POSE: (search.position_tolerance_m, search.yaw_tolerance_rad),
            Purpose.PLACE: (search.position_tolerance_m, search.yaw_tolerance_rad, 2.5),
            Purpose.OBJECT: (0.15, 0.3),
            Purpose.PASS: (max(0.5, search.position_tolerance_m), math.pi),
        }
        return Target(*goal, *tolerances.get(purpose, (0.35, 0.3)))
