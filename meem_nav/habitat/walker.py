"""One search with discrete actions, on the robot's own mapper, memory and policies."""

from collections import deque
from dataclasses import replace

import numpy as np

from meem_nav.habitat.conventions import SUCCESS_M, TURN_RAD, Action, turns
from meem_nav.habitat.eyes import Glances
from meem_nav.habitat.glimpses import Glimpses
from meem_nav.habitat.ground import Ground
from meem_nav.habitat.legs import Legs
from meem_nav.habitat.surveys import PAPER_STEPS, Panorama, WithinReach
from meem_nav.mapping.cells import CELL_M
from meem_nav.mapping.mapper import SemanticMapper
from meem_nav.mapping.replica import MapReplica
from meem_nav.mapping.tiles import TiledGrid
from meem_nav.memory.episodic import EpisodicMemory
from meem_nav.messages import BELIEVED_EVIDENCE, MapObject, Purpose, SubGoal, Task
from meem_nav.policy.pursuit import Pursuit
from meem_nav.policy.rules import Situation
from meem_nav.policy.survey import Survey
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings import Settings

_STOP_M = SUCCESS_M - 0.11
"""From the middle of a seen cell of the object, which may be off by half of one."""
_ARRIVED_M, _TRIED_M = 0.2, 0.35
_LOYALTY, _LOYAL_M = 1.4, 1.0
"""What the places round the present sub-goal are worth more, so that it does not dither."""
_AROUND_M = CELL_M * (np.argwhere(np.ones((3, 3))) - 1)
_FARTHEST_M, _DESPERATE_STEPS = SUCCESS_M + 0.15, 350


class Walker:
    """For each action: `arrive` and map, then `choose` if there is an `offer`, then `move`."""

    def __init__(self, settings: Settings, goal: str) -> None:
        self._robot, self._task = settings.robot, Task("", goal)
        self._as_published = settings.search.policy == "meem-paper"
        self.mapper, self.map = SemanticMapper(settings), MapReplica()
        self._memory = EpisodicMemory(settings.search.forgetting)
        self._pursuit = Pursuit(goal, settings.robot, self.map)
        self._legs, self._glances = Legs(), Glances(self.map)
        self.glimpses = Glimpses(goal, settings.mapping.classes)
        self._queue: deque[Action] = deque()
        self._pose, self._last, self._steps = Pose(), Action.STOP, 0
        self._tried: list[Pose] = []
        self._missed: list[Pose] = []
        self._sub_goal: SubGoal | None = None
        self._due_step, self._has_stepped = 0, False
        self._leads: set[int] = set()
        self._is_desperate = False
        self._here: Ground | None = None
        self.is_at_goal = False

    def arrive(self, pose: Pose) -> bool:
        """Take the pose after the last action, and return whether the view from it is new."""
        if self._last is Action.FORWARD:
            self._legs.stepped(self._pose, pose)
        self._pose, self._here = pose, None
        return self._glances.face(pose)

    def offer(self) -> Situation | None:
        """Return the choice of a sub-goal if one is due. Otherwise the next action is settled."""
        memory = self._memory.update(self._task, self.mapper.objects, self._sub_goal)
        hopeful = self._pursuit.hopeful([*map(_settled_if_plain, memory.goal_objects)])
        believed = [item for item in hopeful if self._pursuit.is_believed(item)]
        leads, self._leads = self._leads, {item.id for item in believed}
        if not self._leads <= leads:
            self._queue.clear()
        if self._queue:
            return None
        if patch := self.mapper.take_patch():
            self.map.apply(patch)
        stuck = self._legs.is_going_nowhere()
        self._is_desperate |= self._steps > _DESPERATE_STEPS
        if self._approach(believed, stuck) or self._check(hopeful, stuck):
            return None
        if stuck and self._sub_goal and self._sub_goal.pose:
            self._tried.append(self._sub_goal.pose)
            self._sub_goal = replace(self._sub_goal, pose=None)
        if self._glance() or self._follow_glimpse(stuck) or self._walk_on():
            return None
        survey = self._survey()
        if not (self._as_published or self._untried(survey).any()):
            if self._check(self._pursuit.hopeful(memory.goal_objects, faint=True), stuck):
                return None
            if self._is_desperate:
                self._queue.append(Action.STOP)
            # What seemed hidden or in the way may only have been badly seen.
            self._is_desperate = True
            self._glances.misses = TiledGrid()
            self._legs.forget_bumps()
            return None
        objects = tuple(item for item in self.mapper.objects if item.is_likely)
        return Situation(survey, self._task.label or "", objects, memory)

    def choose(self, situation: Situation, values: Array) -> None:
        """Set off for the place that a policy values most."""
        points, values = situation.survey.viewpoints.points, values[:, 0]
        if not self._as_published:
            values = values * self._untried(situation.survey)
            if self._sub_goal and (last := self._sub_goal.pose):
                values[np.hypot(*(points - last[:2]).T) < _LOYAL_M] *= _LOYALTY
        self._adopt(Purpose.SEARCH, Pose(*points[values.argmax()].tolist()))
        self._walk_on()

    def move(self) -> Action:
        """Return the next action. With nowhere to go yet, it looks round."""
        self._last = self._queue.popleft() if self._queue else Action.LEFT
        self._steps += 1
        self._has_stepped |= self._last is Action.FORWARD
        return self._last

    def _adopt(self, purpose: Purpose, pose: Pose, object_id: int | None = None) -> None:
        last, sequence = self._sub_goal, self._sub_goal.sequence if self._sub_goal else 0
        is_new = not (last and last.pose and last.pose.distance_to(pose) < _LOYAL_M)
        self._sub_goal = SubGoal(
            "", sequence + (is_new or self._as_published), purpose, pose, object_id
        )
        self._due_step, self._has_stepped = self._steps + PAPER_STEPS, False

    def _approach(self, believed: list[MapObject], stuck: bool) -> bool:
        if not believed:
            return False
        surface = np.vstack([item.points for item in believed])
        apart_m = np.hypot(*(surface - self._pose[:2]).T).min()
        if apart_m > _STOP_M:
            ground, nearest_m = self._new_ground(ventures=True), _STOP_M - 0.05
            gaps_m = ground.distances_m(surface)
            if self._missed:
                gaps_m[ground.distances_m(np.array(self._missed)[:, :2]) < _TRIED_M] = np.inf
            if not stuck and self._step_to(ground, np.argwhere(gaps_m <= nearest_m)):
                return True
            gaps_m[np.isinf(ground.travel_m)] = np.inf
            nearest_m = max(nearest_m, gaps_m.min() + 0.02)
            # Another object, or another side of this one, may let it come nearer.
            farthest_m = _FARTHEST_M if self._is_desperate else SUCCESS_M
            if nearest_m > farthest_m:
                return False
            if not stuck and self._step_to(ground, np.argwhere(gaps_m <= nearest_m)):
                return True
            if apart_m > min(farthest_m, nearest_m + 0.1):
                self._missed.append(self._pose)
                return False
        self._queue.append(Action.STOP)
        self.is_at_goal = True
        return True

    def _check(self, hopeful: list[MapObject], stuck: bool) -> bool:
        doubted = {item.id: item for item in hopeful if not self._pursuit.is_believed(item)}
        goal = self._sub_goal
        if not (goal and goal.purpose is Purpose.CHECK and goal.object_id in doubted):
            if not (doubted and (stand := self._pursuit.best(self._survey(), [*doubted.values()]))):
                return False
            self._adopt(Purpose.CHECK, stand.pose, stand.object_id)
        goal = self._sub_goal
        assert goal and goal.pose and goal.object_id is not None
        if stuck or self._has_arrived() or not self._head_for(goal.pose):
            self._queue += turns(round((goal.pose.yaw - self._pose.yaw) / TURN_RAD))
            self._pursuit.conclude(goal.pose, doubted[goal.object_id], None)
            self._sub_goal = SubGoal("", goal.sequence, Purpose.SEARCH, None)
        return True

    def _glance(self) -> bool:
        if self._as_published:
            return False
        count = self._glances.next_turns(self._pose, self._steps, thorough=self._has_arrived())
        self._queue += turns(count or 0)
        return bool(count)

    def _follow_glimpse(self, stuck: bool) -> bool:
        if self._as_published or not (place := self.glimpses.place):
            return False
        ground = self._new_ground(ventures=True)
        near = np.argwhere(ground.distances_m(np.array([place[:2]])) < 2 * SUCCESS_M)
        if stuck or not self._step_to(ground, near):
            self.glimpses.give_up()
        return self.glimpses.place is not None

    def _walk_on(self) -> bool:
        goal = self._sub_goal
        if not (goal and goal.pose and goal.purpose is Purpose.SEARCH):
            return False
        if not self._has_arrived():
            is_due = self._steps >= self._due_step if self._as_published else self._has_stepped
            if is_due:
                return False
            if self._head_for(goal.pose):
                return True
        self._tried.append(goal.pose)
        return False

    def _has_arrived(self) -> bool:
        place = self._sub_goal and self._sub_goal.pose
        return bool(place and place.distance_to(self._pose) < _ARRIVED_M)

    def _untried(self, survey: Survey) -> Array:
        return _are_clear_of(survey.viewpoints.points, self._tried)

    def _head_for(self, place: Pose) -> bool:
        ground = self._ground()
        return self._step_to(ground, ground.box.cells_of(place[:2] + _AROUND_M, CELL_M))

    def _step_to(self, ground: Ground, cells: Array) -> bool:
        count = self._legs.turns_towards(ground, cells)
        if count is not None:
            self._queue += [*turns(count), Action.FORWARD]
        return count is not None

    def _ground(self) -> Ground:
        self._here = self._here or self._new_ground(ventures=False)
        return self._here

    def _new_ground(self, ventures: bool) -> Ground:
        felt = np.array(self._legs.trodden), np.array(self._legs.bumps).reshape(-1, 2)
        return Ground(self.map, self._pose, self._robot.width_m / 2, *felt, ventures)

    def _survey(self) -> Survey:
        kind = WithinReach if self._as_published else Panorama
        turning_cm = round(50 * self._robot.width_m)
        return kind(
            *self._ground().coarser(), self._pose, self._glances.misses, self._robot, turning_cm
        )


def _settled_if_plain(item: MapObject) -> MapObject:
    """A small room may offer no second side, and a way round costs many steps."""
    return replace(item, settled=True) if item.evidence >= 1.5 * BELIEVED_EVIDENCE else item


def _are_clear_of(points: Array, poses: list[Pose]) -> Array:
    apart = points[:, None] - np.array(poses).reshape(-1, 3)[:, :2]
    return np.asarray((np.linalg.norm(apart, axis=2) > _TRIED_M).all(axis=1))
