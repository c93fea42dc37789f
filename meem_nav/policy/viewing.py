"""The searches that the goal memory's views cover: exploring, and looking for a photo's place."""

import math

import numpy as np

from meem_nav.mapping.cells import SEARCHED
from meem_nav.mapping.replica import PLAN_CELL_M, MapReplica
from meem_nav.mapping.tiles import Box
from meem_nav.messages import Lead, MapObject, Purpose, Recall, Recollection, Task
from meem_nav.policy.approach import cells_around
from meem_nav.policy.coverage import Coverage
from meem_nav.policy.rules import Situation, frontier
from meem_nav.policy.search import Choice, Search
from meem_nav.policy.survey import Survey
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings import Settings

SURE, LIKELY, FAINT = 110.0, 70.0, 30.0
"""A lead's evidence: to stop at it, to go and look at once, and when nothing else is left."""
_LOOKS = (Pose(), Pose(yaw=0.6), Pose(yaw=-0.6), Pose(-1.5))
"""From a lead. A photo may be wider than the robot's view, which reaches up only from afar."""
_LOOKS_WHEN_SURE = 1
_MOST_LOOKS = 24
_SAME_M, _SAME_RAD = 0.7, 0.45
_WITHIN_M, _STAND_WITHIN_M = 0.8, 2.5
_VIEWED_M = _VIEWED_RAD = 0.2
_LOOKED_AT_M, _NEIGHBOURHOOD_M, _STEERING = 2.5, 2.0, 0.4


class ViewSearch(Search):
    """Takes a view as done only once the memory has examined it."""

    def __init__(self, task: Task, settings: Settings, replica: MapReplica) -> None:
        super().__init__(task, settings, replica, self._values)
        self._coverage, self._recall = Coverage(replica), Recall(task.id)

    def hear(self, recall: Recall) -> None:
        """Take what the goal memory says of this task."""
        self._recall = recall

    def has_looked(self, pose: Pose) -> bool:
        """Return whether the memory has had the view from here."""
        last = self._recall.last_view
        return last is not None and last.is_near(pose, _VIEWED_M, _VIEWED_RAD)

    def _values(self, situation: Situation) -> Array:
        return frontier(situation)

    def _viewed(self, box: Box) -> Array:
        self._coverage.follow(self._recall.views)
        return self._coverage.read(box)


class Exploration(ViewSearch):
    """Covers the building for the detector and, while it gets images, for the memory."""

    _start: Pose | None = None

    def choose(self, pose: Pose, objects: tuple[MapObject, ...], memory: Recollection) -> Choice:
        """Return the next view or, after the last, the start."""
        self._start = self._start or pose
        choice = super().choose(pose, objects, memory)
        return choice if choice.pose else Choice(Purpose.POSE, self._start)

    def has_looked(self, pose: Pose) -> bool:
        """Return whether there is nothing to wait for."""
        return not self._has_views or super().has_looked(pose)

    @property
    def _has_views(self) -> bool:
        return self._recall.last_view is not None and not self._recall.failure

    def _searched(self, box: Box, flags: Array) -> Array:
        return flags & (self._viewed(box) | 0xFF ^ SEARCHED) if self._has_views else flags


class PhotoSearch(ViewSearch):
    """Looks from each lead; else from the best view, favouring where the views were similar."""

    def __init__(self, task: Task, settings: Settings, replica: MapReplica) -> None:
        super().__init__(task, settings, replica)
        self._looks: list[Pose] = []
        """Those that have been tried, as they were asked for."""
        self._look: Pose | None = None
        self._given_up: list[Lead] = []

    def choose(self, pose: Pose, objects: tuple[MapObject, ...], memory: Recollection) -> Choice:
        """Return the next sub-goal."""
        if choice := self._follow(pose, LIKELY):
            return choice
        choice = super().choose(pose, objects, memory)
        if choice.purpose is not Purpose.SEARCH and (faint := self._follow(pose, FAINT)):
            return faint
        if choice.pose is None and self._leads(SURE):
            return Choice(Purpose.UNREACHABLE)
        # What a blocked way hides is not waited for, as that needs no labels here.
        return choice._replace(purpose=Purpose.VIEW) if choice.pose else choice

    def is_outdated(self, choice: Choice, memory: Recollection) -> bool:
        """Whether a lead has appeared, moved or faded, or a view has become pointless."""
        if self._look is None:
            urgent = any(
                self._next_look(lead) or lead.evidence >= SURE for lead in self._leads(LIKELY)
            )
            return (urgent and self._leads(LIKELY) != self._given_up) or super().is_outdated(
                choice, memory
            )
        looks = (look for lead in self._leads(FAINT) if (look := self._next_look(lead)))
        return not next(looks, Pose(math.inf)).is_near(self._look, _SAME_M, _SAME_RAD)

    def conclude(self, choice: Choice, arrived: bool, memory: Recollection) -> None:
        """Record how a choice ended."""
        if self._look is None:
            super().conclude(choice, arrived, memory)
        else:
            self._looks.append(self._look)

    def _follow(self, pose: Pose, least: float) -> Choice | None:
        self._look = None
        for lead in self._leads(least):
            while look := self._next_look(lead):
                if stand := self._stand(pose, look, _STAND_WITHIN_M):
                    self._look = look
                    return Choice(Purpose.VIEW, stand)
                self._looks.append(look)
            is_best = lead is self._recall.leads[0] and lead.evidence >= SURE
            if is_best and (stand := self._stand(pose, lead.pose, _WITHIN_M)):
                return Choice(Purpose.POSE, stand)
        self._given_up = self._leads(least)
        return None

    def _leads(self, least: float) -> list[Lead]:
        return [lead for lead in self._recall.leads if lead.evidence >= least]

    def _next_look(self, lead: Lead) -> Pose | None:
        looks = map(
            lead.pose.compose, _LOOKS[: _LOOKS_WHEN_SURE if lead.evidence >= SURE else None]
        )
        new = (
            it
            for it in looks
            if not any(it.is_near(old, _SAME_M, _SAME_RAD) for old in self._looks)
        )
        return next(new, None) if len(self._looks) < _MOST_LOOKS else None

    def _stand(self, robot: Pose, wanted: Pose, within_m: float) -> Pose | None:
        """Return the reachable pose nearest to one that is wanted, preferring room to turn."""
        for survey in self._surveys(robot):
            cells, points = cells_around(survey, np.array([wanted[:2]]), within_m)
            off_m = np.hypot(*(points - wanted[:2]).T)
            lack_cm = survey.turning_cm - survey.terrain.clearance_cm[tuple(cells.T)].astype(float)
            cost = np.where(off_m <= within_m, off_m + 0.03 * np.maximum(lack_cm, 0), np.inf)
            if np.isfinite(cost).any() and survey.terrain.box.holds(_cell(survey, wanted)):
                return Pose(*points[cost.argmin()].tolist())._replace(yaw=wanted.yaw)
        return None

    def _searched(self, box: Box, flags: Array) -> Array:
        return np.asarray(flags & (0xFF ^ SEARCHED) | self._viewed(box))

    def _values(self, situation: Situation) -> Array:
        views, points = self._recall.views, situation.survey.viewpoints.points
        if len(views) < 3:
            return frontier(situation)
        looked_at = views[:, :2] + _LOOKED_AT_M * np.stack(
            [np.cos(views[:, 2]), np.sin(views[:, 2])], 1
        )
        similar = (views[:, 3] - views[:, 3].mean()) / (views[:, 3].std() + 1e-6)
        weights = np.exp(-(((points[:, None] - looked_at) / _NEIGHBOURHOOD_M) ** 2).sum(axis=2))
        nearby = weights @ similar / (weights.sum(axis=1) + 0.5)
        return np.asarray(frontier(situation) * np.exp(_STEERING * nearby)[:, None])


def _cell(survey: Survey, pose: Pose) -> Array:
    return survey.terrain.box.cells_of(np.array(pose[:2]), PLAN_CELL_M)
