"""One task's search for an object: what to do next, and what has been tried."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from meem_nav.mapping.replica import PLAN_CELL_M, MapReplica
from meem_nav.mapping.tiles import Box, TiledGrid
from meem_nav.messages import MapObject, Purpose, Recall, Recollection, Task
from meem_nav.planning.travel import TravelCosts
from meem_nav.policy.approach import Stand
from meem_nav.policy.pursuit import Pursuit
from meem_nav.policy.rules import Policy, Situation, frontier
from meem_nav.policy.survey import MIN_GAIN_M2, SPACING_CELLS, Sight, Survey, angles_between
from meem_nav.policy.views import RAY_YAWS, RAYS
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings import Settings

_LOCAL_RADIUS_M = 12.0
_SIGHT_RADIUS_M = 5.0
_SPENT_SHARE = 0.35
"""A view is dropped once the way there has revealed all but this share of it."""
_SAME_VIEW_M, _SAME_VIEW_RAD = 0.5, 0.5
_FAILED_RADIUS_M = 0.8
_RECHECKED_RADIUS_M = 3.0
_RECHECK_GAIN_M2 = 1.5
_MAX_RECHECKS = 6


class Choice(NamedTuple):
    """A sub-goal, with what was expected of it."""

    purpose: Purpose
    pose: Pose | None = None
    object_id: int | None = None
    gain_m2: float = 0.0
    option: int = 0


@dataclass(frozen=True)
class ValueMap:
    """Exploration values from 0 to 1, NaN where there is none; x, y is the outer corner."""

    x_m: float
    y_m: float
    cell_m: float
    values: Array


class Search:
    """Goes to what is or may be the goal; else to the best view; else back to what was blocked."""

    def __init__(self, task: Task, settings: Settings, replica: MapReplica, policy: Policy) -> None:
        self._goal = task.label or ""
        self._hint, self._planned = task.pose, task.object_id
        self._robot = settings.robot
        self._replica = replica
        self._costs = TravelCosts(settings, replica)
        self._policy = policy
        self._misses = TiledGrid()
        self._taken: list[Pose] = []
        self._failed: list[Pose] = []
        self._rechecked: list[Pose] = []
        self._pursuit = Pursuit(self._goal, settings.robot, replica)
        self.values: ValueMap | None = None

    def choose(self, pose: Pose, objects: tuple[MapObject, ...], memory: Recollection) -> Choice:
        """Return the next sub-goal."""
        pursuit = self._pursuit
        hopeful = pursuit.hopeful(memory.goal_objects)
        planned = [item for item in hopeful if item.id == self._planned]
        for survey in self._surveys(pose) if planned else ():
            if stand := pursuit.best(survey, planned):
                return _choice_of(stand)
        context = tuple(item for item in objects if item.is_likely)
        for survey in self._surveys(pose):
            if stand := pursuit.best(survey, hopeful):
                return _choice_of(stand)
            box = survey.terrain.box
            if any(
                not box.holds(box.cells_of(np.array(item.points[0]), PLAN_CELL_M))
                for item in hopeful
            ):
                continue
            if self._hint:
                return Choice(Purpose.SEARCH, self._hint)
            situation = Situation(survey, self._goal, context, memory)
            allowed = self._untried(survey, self._failed, _FAILED_RADIUS_M)
            if allowed.any():
                return self._best_view(survey, Purpose.SEARCH, self._policy(situation) * allowed)
        if stand := pursuit.best(survey, pursuit.hopeful(memory.goal_objects, faint=True)):
            return _choice_of(stand)
        believed = [item for item in memory.goal_objects if pursuit.is_believed(item)]
        if len(self._rechecked) < _MAX_RECHECKS and (choice := self._recheck(pose, memory)):
            return choice
        return Choice(Purpose.UNREACHABLE if believed else Purpose.EXHAUSTED)

    def hear(self, recall: Recall) -> None:
        """Take what the goal memory says, for the searches that use it."""

    def has_looked(self, pose: Pose) -> bool:
        """Return whether a view from here is done with. The planner waits for labels."""
        return True

    def leads(self, memory: Recollection) -> set[tuple[int, bool]]:
        """Return each object that is worth a trip now, and whether it is believed."""
        pursuit = self._pursuit
        return {(it.id, pursuit.is_believed(it)) for it in pursuit.hopeful(memory.goal_objects)}

    def is_outdated(self, choice: Choice, memory: Recollection) -> bool:
        """Whether what has been seen since makes a choice pointless."""
        if choice.pose is None:
            return False
        if choice.purpose in (Purpose.OBJECT, Purpose.CHECK):
            item, final = _object_of(choice, memory), choice.purpose is Purpose.OBJECT
            return item is None or self._pursuit.is_outdated(choice.pose, item, final)
        if not choice.gain_m2:
            return False
        gains_m2 = self._sight(choice.pose).gains_m2(np.array([choice.pose[:2]]))
        left_m2 = gains_m2[0, round(choice.pose.yaw / math.tau * RAYS) % RAYS]
        return bool(left_m2 < max(_SPENT_SHARE * choice.gain_m2, 0.8 * MIN_GAIN_M2))

    def conclude(self, choice: Choice, arrived: bool, memory: Recollection) -> None:
        """Record how a choice ended. Each ending rules something out, so every search ends."""
        if choice.pose is None:
            return
        if choice.pose == self._hint:
            self._hint = None
        elif choice.purpose in (Purpose.OBJECT, Purpose.CHECK):
            self._pursuit.conclude(choice.pose, _object_of(choice, memory), choice.object_id)
        elif choice.purpose is Purpose.RECHECK and not (arrived and choice.gain_m2):
            self._rechecked.append(choice.pose)
            if arrived:
                self._pursuit.forgive(choice.object_id)
        elif arrived:
            self._taken.append(choice.pose)
            self._sight(choice.pose).record_misses(choice.pose)
        else:
            self._failed.append(choice.pose)

    def _surveys(self, pose: Pose) -> Iterator[Survey]:
        """Yield the neighbourhood, whose cost does not grow with the map, and then everything."""
        everything = self._replica.plan_bounds(pose)
        nearby = Box.around(pose.x, pose.y, _LOCAL_RADIUS_M, PLAN_CELL_M).overlap(everything)
        for box in dict.fromkeys([nearby, everything]):
            yield self._survey(box, pose, through=False)

    def _survey(self, box: Box, pose: Pose, through: bool) -> Survey:
        ways = {"through": through, "wary": not through}
        survey = Survey.of(self._costs, box, pose, self._misses, self._robot, **ways)
        survey.sight = self._sight_of(survey.terrain.box, survey.terrain.flags)
        return survey

    def _sight(self, pose: Pose) -> Sight:
        box = Box.around(pose.x, pose.y, _SIGHT_RADIUS_M, PLAN_CELL_M).coarser(2).finer(2)
        return self._sight_of(box, self._replica.plan_layers(box)[0])

    def _sight_of(self, box: Box, flags: Array) -> Sight:
        return Sight(box, self._searched(box, flags), self._misses)

    def _searched(self, box: Box, flags: Array) -> Array:
        """Return planning cells' flags, with SEARCHED where this search need not look again."""
        return flags

    def _recheck(self, pose: Pose, memory: Recollection) -> Choice | None:
        survey = self._survey(self._replica.plan_bounds(pose), pose, through=True)
        known = [it for it in memory.goal_objects if self._pursuit.is_believed(it) or not it.views]
        stand = self._pursuit.best(survey, known, retried=self._rechecked)
        to_object = stand and Choice(Purpose.RECHECK, stand.pose, stand.object_id)
        # In turns, as the way to a known object and the way to the rest may each have cleared.
        if to_object and len(self._rechecked) % 2 == 0:
            return to_object
        views = survey.viewpoints
        allowed = self._untried(survey, self._rechecked, _RECHECKED_RADIUS_M)
        roomy = survey.terrain.clearance_cm[tuple(2 * views.cells.T)] >= self._costs.tightest_cm
        allowed &= (views.gains_m2 >= _RECHECK_GAIN_M2) & roomy[:, None]
        if not allowed.any():
            return to_object if len(self._rechecked) < _MAX_RECHECKS / 2 else None
        values = frontier(Situation(survey, self._goal, (), memory))
        return self._best_view(survey, Purpose.RECHECK, values * allowed)

    def _untried(self, survey: Survey, failed: list[Pose], radius_m: float) -> Array:
        views = survey.viewpoints
        allowed = views.gains_m2 > 0
        for pose in failed:
            allowed[np.hypot(*(views.points - pose[:2]).T) < radius_m] = False
        for pose in self._taken:
            near = np.hypot(*(views.points - pose[:2]).T) < _SAME_VIEW_M
            allowed[near] &= angles_between(RAY_YAWS, pose.yaw) > _SAME_VIEW_RAD
        return allowed

    def _best_view(self, survey: Survey, purpose: Purpose, values: Array) -> Choice:
        views, box = survey.viewpoints, survey.terrain.box.coarser(SPACING_CELLS)
        place, ray = np.unravel_index(values.argmax(), values.shape)
        cell_m, best = SPACING_CELLS * PLAN_CELL_M, values.max(axis=1)
        grid = np.full(box.shape, np.nan, np.float32)
        cells = box.cells_of(views.points[best > 0], cell_m)
        np.fmax.at(grid, tuple(cells.T), best[best > 0] / best.max())
        self.values = ValueMap(box.column * cell_m, box.row * cell_m, cell_m, grid)
        x, y = views.points[place].tolist()
        return Choice(
            purpose, Pose(x, y, float(RAY_YAWS[ray])), None, float(views.gains_m2[place, ray])
        )


def _choice_of(stand: Stand) -> Choice:
    return Choice(Purpose.OBJECT if stand.sure else Purpose.CHECK, stand.pose, stand.object_id)


def _object_of(choice: Choice, memory: Recollection) -> MapObject | None:
    return next((item for item in memory.goal_objects if item.id == choice.object_id), None)
