"""Decides when a new sub-goal is due."""

import math
from collections.abc import Iterator

from meem_nav.mapping.replica import MapReplica
from meem_nav.messages import (
    MapObject,
    Progress,
    Proposal,
    Purpose,
    Recall,
    Recollection,
    RobotState,
    SubGoal,
    Task,
)
from meem_nav.policy.rules import Policy, make_policy
from meem_nav.policy.search import Choice, Search, ValueMap
from meem_nav.policy.tour import Chooser, Stop
from meem_nav.policy.viewing import Exploration, PhotoSearch
from meem_nav.settings import Settings

_REVIEW_S = 0.95
_DETOUR_M = 4.0
"""A route that grows by this much has met a dead end, and another choice may now be better."""
_MAX_DETOURS = 8


class SubGoalSelector:
    """MEEM's upper layer. A known place is its own sub-goal, and any other takes a `Search`."""

    def __init__(self, settings: Settings, replica: MapReplica) -> None:
        self._settings = settings
        self._replica = replica
        self.policy: Policy = make_policy(settings.search)
        self._task: Task | None = None
        self._search: Search | None = None
        self._choosing: Iterator[Stop | None] | None = None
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
        recall: Recall | None = None,
    ) -> SubGoal | None:
        """Return the current sub-goal; the same object until another is chosen."""
        if recall is None or recall.task_id != task.id:
            recall = Recall(task.id, pending=len(task.images))
        if self._task is None or task.id != self._task.id:
            if recall.pending or (recall.failure and task.images):
                return None
            self._begin(task, state, objects, recall)
        if self._choosing and (stop := next(self._choosing)):
            self._choosing = None
            self._adopt(task, Choice(Purpose.NEXT, None, stop.object_id, option=stop.option))
        if self._search:
            self._search.hear(recall)
        step = task.id, self._sub_goal.sequence if self._sub_goal else 0
        if proposal and (proposal.task_id, proposal.sequence) != step:
            proposal = None
        if self._choice and self._choice.pose is None:
            return self._sub_goal
        if self._search is None or (self._choice and self._choice.purpose is Purpose.POSE):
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

    def _begin(
        self, task: Task, state: RobotState, objects: tuple[MapObject, ...], recall: Recall
    ) -> None:
        self._task, self._sub_goal, self._choice, self._search = task, None, None, None
        self._choosing, self._detours, world = None, 0, (self._settings, self._replica)
        if task.options:
            self._choosing = Chooser(*world).choose(task, state.pose, objects, recall)
        elif task.label:
            self._search = Search(task, *world, self.policy)
        elif task.explore:
            self._search = Exploration(task, *world)
        elif task.image in recall.places:
            self._adopt(task, Choice(Purpose.PLACE, recall.places[task.image]))
        elif task.image:
            self._search = PhotoSearch(task, *world)
        else:
            purpose = Purpose.PASS if task.pass_through else Purpose.POSE
            self._adopt(task, Choice(purpose, task.pose))

    def _adopt(self, task: Task, choice: Choice) -> None:
        sequence = self._sub_goal.sequence + 1 if self._sub_goal else 1
        self._choice, self._shortest_m = choice, math.inf
        self._sub_goal = SubGoal(
            task.id, sequence, choice.purpose, choice.pose, choice.object_id, choice.option
        )

    def _is_due(
        self, search: Search, state: RobotState, memory: Recollection, proposal: Proposal | None
    ) -> bool:
        choice = self._choice
        if choice is None:
            return True
        if proposal and proposal.progress in (Progress.ARRIVED, Progress.BLOCKED):
            arrived = proposal.progress is Progress.ARRIVED
            if arrived and (choice.purpose is Purpose.OBJECT or not search.has_looked(state.pose)):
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
