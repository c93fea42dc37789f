"""The searches that the goal memory's views cover: exploring, and looking for a photo's place."""

import numpy as np

from meem_nav.mapping.cells import SEARCHED
from meem_nav.mapping.replica import PLAN_CELL_M, MapReplica
from meem_nav.mapping.tiles import Box
from meem_nav.messages import Lead, MapObject, Purpose, Recall, Recollection, Task
from meem_nav.policy.approach import cells_around
from meem_nav.policy.coverage import Coverage
from meem_nav.policy.rules import Situation, frontier
from meem_nav.policy.search import Choice, Search
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings import Settings

PLAIN, SURE, ENOUGH = 400.0, 300.0, 220.0
"""A lead's evidence, to stop there: after one look, after four, and once all has been seen."""
LIKELY, FAINT = 120.0, 60.0
"""To go and look: at once, and once all has been seen."""
_LOOKS = (Pose(), Pose(yaw=0.6), Pose(yaw=-0.6), Pose(2.5), Pose(-1.5))
"""From a lead. A photo may be wider than the robot's view, show what is beyond the depth's range,
or show what is so high that the robot sees it only from afar."""
_MOST_LOOKS = 40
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
        self._is_second_sweep = False

    def choose(self, pose: Pose, objects: tuple[MapObject, ...], memory: Recollection) -> Choice:
        """Return the next sub-goal."""
        if choice := self._follow(pose, LIKELY, SURE):
            return choice
        choice = super().choose(pose, objects, memory)
        if choice.pose is None and (faint := self._follow(pose, FAINT, ENOUGH)):
            return faint
        if choice.pose:
            return choice._replace(purpose=Purpose.VIEW)
        if self._leads(ENOUGH):
            return Choice(Purpose.UNREACHABLE)
        if self._is_second_sweep:
            return choice
        # Much has been seen from one side only, which may not be the photo's.
        self._is_second_sweep, self._failed = True, []
        self._coverage = Coverage(self._replica, len(self._recall.views))
        return self.choose(pose, objects, memory)

    def is_outdated(self, choice: Choice, memory: Recollection) -> bool:
        """Whether a lead has appeared, moved or faded, or a view has become pointless."""
        looks = filter(None, map(self._next_look, self._leads(FAINT if self._look else LIKELY)))
        if (look := next(looks, None)) and self._look:
            return not look.is_near(self._look, _SAME_M, _SAME_RAD)
        return bool(look or self._look) or super().is_outdated(choice, memory)

    def conclude(self, choice: Choice, arrived: bool, memory: Recollection) -> None:
        """Record how a choice ended."""
        if self._look is None:
            super().conclude(choice, arrived, memory)
        else:
            self._looks.append(self._look)

    def _follow(self, pose: Pose, least: float, enough: float) -> Choice | None:
        self._look = None
        for rank, lead in enumerate(self._leads(least)):
            while look := self._next_look(lead):
                if stand := self._stand(pose, look, _STAND_WITHIN_M):
                    self._look = look
                    return Choice(Purpose.VIEW, stand)
                self._looks.append(look)
            confirmed = rank == 0 and lead.evidence >= enough
            if confirmed and (stand := self._stand(pose, lead.pose, _WITHIN_M)):
                return Choice(Purpose.POSE, stand)
        return None

    def _recheck(self, pose: Pose, memory: Recollection) -> None:
        """The second sweep tries blocked ways again."""

    def _leads(self, least: float) -> list[Lead]:
        return [lead for lead in self._recall.leads if lead.evidence >= least]

    def _next_look(self, lead: Lead) -> Pose | None:
        count = 1 if lead.evidence >= PLAIN else 4 if lead.evidence >= SURE else len(_LOOKS)
        for look in map(lead.pose.compose, _LOOKS[:count]):
            if not any(look.is_near(old, _SAME_M, _SAME_RAD) for old in self._looks):
                return look if len(self._looks) < _MOST_LOOKS else None
        return None

    def _stand(self, robot: Pose, wanted: Pose, within_m: float) -> Pose | None:
        """Return the reachable pose nearest to one that is wanted, preferring room to turn."""
        for survey in self._surveys(robot):
            box, place = survey.terrain.box, np.array(wanted[:2])
            cells, points = cells_around(survey, place[None], within_m)
            off_m = np.hypot(*(points - place).T)
            lack_cm = survey.turning_cm - survey.terrain.clearance_cm[tuple(cells.T)].astype(float)
            cost = np.where(off_m <= within_m, off_m + 0.03 * np.maximum(lack_cm, 0), np.inf)
            if np.isfinite(cost).any() and box.holds(box.cells_of(place, PLAN_CELL_M)):
                return Pose(*points[cost.argmin()].tolist())._replace(yaw=wanted.yaw)
        return None

    def _searched(self, box: Box, flags: Array) -> Array:
        return np.asarray(flags & (0xFF ^ SEARCHED) | self._viewed(box))

    def _values(self, situation: Situation) -> Array:
        (x, y, yaw, similarity), places = self._recall.views.T, situation.survey.viewpoints.points
        if len(x) < 3:
            return frontier(situation)
        looked_at = np.stack([x + _LOOKED_AT_M * np.cos(yaw), y + _LOOKED_AT_M * np.sin(yaw)], 1)
        scores = (similarity - similarity.mean()) / (similarity.std() + 1e-6)
        weights = np.exp(-(((places[:, None] - looked_at) / _NEIGHBOURHOOD_M) ** 2).sum(axis=2))
        nearby = weights @ scores / (weights.sum(axis=1) + 0.5)
        return np.asarray(frontier(situation) * np.exp(_STEERING * nearby)[:, None])
