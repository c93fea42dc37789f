"""Decides when a new sub-goal is due."""

import math

from meem_nav.mapping.replica import MapReplica
from meem_nav.messages import (
    MapObject,
    Progress,
    Proposal,
    Purpose,
    Recollection,
    RobotState,
    SubGoal,
    Task,
)
from meem_nav.policy.rules import Policy, make_policy
from meem_nav.policy.search import Choice, Search, ValueMap
from meem_nav.settings import Settings

_REVIEW_S = 0.95
_DETOUR_M = 4.0
"""A route that grows by this much has met a dead end, and another choice may now be better."""
_MAX_DETOURS = 8


class SubGoalSelector:
    """MEEM's upper layer. A pose task is its own sub-goal; an object task runs a `Search`."""

    def __init__(self, settings: Settings, replica: MapReplica) -> None:
        self._settings = settings
        self._replica = replica
        self.policy: Policy = make_policy(settings.search)
        self._task: Task | None = None
        self._search: Search | None = None
        self._sub_goal: SubGoal | None = None
        self._choice: Choice | None = None
        self._reviewed_s = -math.inf
        self._shortest_m = math.inf
        self._detours = 0
        self._considered: set[tuple[int, bool]] = set()

    @property
    def exploration_value(self) -> ValueMap | None:
        """The values behind this task's latest choice of a view."""
        return self._search.values if self._search else None

    def update(
        self,
        task: Task,
        state: RobotState,
        objects: tuple[MapObject, ...],
        recollection: Recollection | None,
        proposal: Proposal | None,
    ) -> SubGoal | None:
        """Return the current sub-goal; the same object until another is chosen."""
        if self._task is None or task.id != self._task.id:
            self._begin(task)
        step = task.id, self._sub_goal.sequence if self._sub_goal else 0
        if proposal and (proposal.task_id, proposal.sequence) != step:
            proposal = None
        if self._choice and self._choice.pose is None:
            return self._sub_goal
        if self._search is None:
            if proposal and proposal.progress is Progress.BLOCKED:
                self._adopt(task, Choice(Purpose.UNREACHABLE))
        elif (
            recollection
            and (recollection.task_id, recollection.sequence) == step
            and self._is_due(self._search, state, recollection, proposal)
        ):
            self._reviewed_s = state.stamp_s
            self._adopt(task, self._search.choose(state.pose, objects, recollection))
            self._considered = self._search.leads(recollection)
        return self._sub_goal

    def _begin(self, task: Task) -> None:
        self._task, self._sub_goal, self._choice, self._search = task, None, None, None
        self._detours = 0
        if task.label is None:
            self._adopt(
                task, Choice(Purpose.PASS if task.pass_through else Purpose.POSE, task.pose)
            )
        else:
            self._search = Search(task, self._settings, self._replica, self.policy)

    def _adopt(self, task: Task, choice: Choice) -> None:
        sequence = self._sub_goal.sequence + 1 if self._sub_goal else 1
        self._choice, self._shortest_m = choice, math.inf
        self._sub_goal = SubGoal(task.id, sequence, choice.purpose, choice.pose, choice.object_id)

    def _is_due(
        self, search: Search, state: RobotState, memory: Recollection, proposal: Proposal | None
    ) -> bool:
        choice = self._choice
        if choice is None:
            return True
        if proposal and proposal.progress in (Progress.ARRIVED, Progress.BLOCKED):
            arrived = proposal.progress is Progress.ARRIVED
            if arrived and choice.purpose is Purpose.OBJECT:
                return False
            search.conclude(choice, arrived, memory)
            self._detours = 0
            return True
        if not search.leads(memory) <= self._considered:
            return True
        if state.stamp_s - self._reviewed_s < _REVIEW_S:
            return False
        self._reviewed_s = state.stamp_s
        if search.is_outdated(choice, memory):
            self._detours = 0
            return True
        if proposal is None or choice.purpose is Purpose.RECHECK:
            return False
        self._shortest_m = min(self._shortest_m, proposal.remaining_m)
        if proposal.remaining_m < self._shortest_m + _DETOUR_M:
            return False
        # The planner knows of gaps that the body did not fit, and the search may keep trying them.
        self._detours += 1
        if self._detours % _MAX_DETOURS == 0 or proposal.remaining_m > 3 * self._shortest_m + 8:
            search.conclude(choice, False, memory)
        return True
