"""GOME, the goal memory (Lee and Moon, 2025): what it is told, and what it says about a task."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from meem_nav.errors import InputError
from meem_nav.memory.priority import goal_rewards
from meem_nav.memory.store import GoalStore, StoredGoal
from meem_nav.messages import Purpose, Recall, RobotState, SubGoal, Task
from meem_nav.perception.photos import decode_photo, encode_photo, read_photo
from meem_nav.reasons import Reason
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings import Settings
from meem_nav.words import bare_name, goal_name

if TYPE_CHECKING:
    from meem_nav.memory.gallery import Gallery

IMAGE_TIMEOUT_S = 10.0
_ON_THE_MOVE, _STANDING = (0.9, 0.5), (0.15, 0.15)
"""How many metres or radians from the last view another one is due."""
_REACHED_M = 1.0
_LONGEST_STEP_S = 0.5


class GoalMemory:
    """Loads its networks, which takes seconds, only when a picture has to be compared."""

    def __init__(self, settings: Settings, store: GoalStore, lineage: str = "") -> None:
        self.store = store
        self.lineage = lineage
        """Of the map that the robot's poses are in now."""
        self.camera_problem = ""
        """Why no view comes, if that is known."""
        self._xi = settings.goals.xi
        self._task: Task | None = None
        self._recall = Recall("")
        self._gallery: Gallery | None = None
        self._unranked: list[StoredGoal] = []
        self._found: tuple[StoredGoal, Pose] | None = None
        """A photo's place, which is stored only once the robot has got there."""
        self._there_m = 2 * settings.search.position_tolerance_m
        self._stamp_s = self._waited_s = 0.0

    def add_photo(self, name: str, photo: Array | Path | str, overwrite: bool = True) -> StoredGoal:
        """Store a file or an upright RGB picture. The same one again keeps the place found for it.

        Without `overwrite`, another goal of that name is kept if it has a place.
        """
        picture = photo if isinstance(photo, np.ndarray) else read_photo(photo)
        name, jpeg = goal_name(name), encode_photo(picture)
        old = self.store.entries.get(name)
        if old and old.jpeg == jpeg:
            return old
        if old and old.pose and not overwrite:
            raise InputError(f"image:{name} is another place; `meem-nav goals add` replaces it")
        self.store.add(StoredGoal(name=name, jpeg=jpeg, feature=_feature(decode_photo(jpeg))))
        return self.store.find(name)

    def name_view(self, name: str, colour: Array, pose: Pose) -> StoredGoal:
        """Store what the robot sees now, with its pose."""
        goal = self.add_photo(name, colour)
        goal.pose, goal.lineage = pose, self.lineage
        self._reward_all()
        return goal

    def forget(self, name: str) -> StoredGoal:
        """Drop a goal or a view, and return it."""
        return self.store.entries.pop(self.store.find(bare_name(name)).name)

    def wants_view(self, state: RobotState) -> bool:
        """Return whether the next `update` has a use for a colour and a depth frame."""
        if self._unranked:
            return True
        last, apart = self._recall.last_view, _STANDING if state.velocity.is_still else _ON_THE_MOVE
        return self._gallery is not None and not (last and last.is_near(state.pose, *apart))

    @property
    def is_watching(self) -> bool:
        """Whether the task may want views at all."""
        return bool(self._unranked or self._gallery)

    def update(
        self,
        task: Task | None,
        state: RobotState,
        view: tuple[Frame, Frame, Pose] | None = None,
        sub_goal: SubGoal | None = None,
    ) -> Recall | None:
        """Take colour, depth and the pose that they were seen from, and return what is known.

        It is None for a task that needs no memory, and the same object while nothing changes.
        """
        if task is None or not (task.images or task.explore):
            self._task, self._gallery, self._unranked = None, None, []
            return None
        try:
            if self._task is None or task.id != self._task.id:
                self._begin(task)
            elif view and self.wants_view(state):
                self._look(*view)
            elif self._gallery and self._gallery.pending:
                self._recall = self._gallery.examine_stored(self._recall)
        except InputError as error:
            self._gallery, self._unranked = None, []
            unknown = any(name not in self.store.entries for name in task.images)
            reason = Reason.INVALID_GOAL if unknown else Reason.NO_IMAGES
            self._recall = Recall(task.id, failure=(reason, str(error)))
        self._follow(task, state.pose, sub_goal)
        self._mind_camera(state, has_view=view is not None)
        return self._recall

    def _begin(self, task: Task) -> None:
        self._task, self._gallery, self._found, self._waited_s = task, None, None, 0.0
        goals = [self.store.find(name) for name in dict.fromkeys(task.images)]
        places = {it.name: pose for it in goals if (pose := it.place_in(self.lineage))}
        ranks = task.order == "similarity" or (task.order == "auto" and not places)
        self._unranked = goals if ranks and len(goals) > 1 else []
        if task.explore or (task.image and not places):
            from meem_nav.memory.gallery import Gallery

            self._gallery = Gallery(self.store, self.lineage, goals[0] if goals else None)
        pending = self._gallery.pending if self._gallery else len(self._unranked)
        self._recall = Recall(task.id, places, pending=pending)

    def _look(self, colour: Frame, depth: Frame, pose: Pose) -> None:
        if self._gallery:
            self._recall = self._gallery.examine_new(self._recall, colour, depth, pose)
            return
        goals, self._unranked = self._unranked, []
        features = np.array([goal.feature for goal in goals])
        rewards = goal_rewards(_feature(colour.image), features, self._xi).tolist()
        for goal, reward in zip(goals, rewards, strict=True):
            goal.reward = reward
        self._recall = replace(
            self._recall, rewards={it.name: it.reward for it in goals}, pending=0
        )

    def _follow(self, task: Task, pose: Pose, sub_goal: SubGoal | None) -> None:
        if task.explore:
            places = (goal.place_in(self.lineage) for goal in self.store.goals)
            if any(place and place.distance_to(pose) < _REACHED_M for place in places):
                self._reward_all()
        goal = self._gallery.goal if self._gallery else None
        final = sub_goal and (sub_goal.task_id, sub_goal.purpose) == (task.id, Purpose.POSE)
        if goal and sub_goal and sub_goal.pose and final:
            self._found, self._gallery = (goal, sub_goal.pose), None
        if self._found and self._found[1].distance_to(pose) <= self._there_m:
            goal, place = self._found
            goal.pose, goal.lineage, self._found = place, self.lineage, None

    def _mind_camera(self, state: RobotState, has_view: bool) -> None:
        # A longer step was spent on the networks, and not in waiting.
        step_s, self._stamp_s = min(state.stamp_s - self._stamp_s, _LONGEST_STEP_S), state.stamp_s
        is_waiting = self.wants_view(state) and not has_view
        self._waited_s = self._waited_s + max(step_s, 0.0) if is_waiting else 0.0
        if self._waited_s > IMAGE_TIMEOUT_S and not self._recall.failure:
            why = self.camera_problem or "no colour image came"
            self._recall = replace(self._recall, failure=(Reason.NO_IMAGES, why))

    def _reward_all(self) -> None:
        for goal in self.store.goals:
            goal.reward = 1.0


def _feature(colour: Array) -> Array:
    from meem_nav.perception.features import shared_resnet

    return shared_resnet().feature(colour)
