"""Turning what a user asks for into tasks."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from meem_nav.errors import InputError
from meem_nav.messages import Task, goal_of
from meem_nav.sensing.geometry import Pose
from meem_nav.settings.core import GOAL_CLASSES, class_name
from meem_nav.words import readings, vocabulary

_MOST_LISTED = 12
_LEAST_LIKENESS = 0.7


@dataclass(frozen=True)
class Goal:
    """Tasks to finish."""

    id: str
    tasks: tuple[Task, ...]
    first: int = 0
    """The task that the first round starts at."""
    loops: int = 0
    """Further rounds of all the tasks."""
    may_skip: bool = False
    """Whether a blocked task is skipped, rather than the end of the goal."""
    order: str = ""
    """If there is one, each task is chosen by it from those that are left."""

    def owns(self, task_id: str | None) -> bool:
        """Return whether this is the id of one of the goal's steps."""
        return goal_of(task_id) == self.id


def parse_class(text: str, classes: Sequence[str]) -> str:
    """Return the one class that `text` names, or is an everyday word for."""
    name, words = class_name(text), vocabulary(classes)
    if name in classes:
        return name
    spellings = readings(name)
    if label := next((words[word] for word in spellings if word in words), None):
        return label
    known = _summary(classes)
    if not name:
        raise InputError(f"the goal is empty; {known}")
    bare = min(spellings, key=len)
    close = difflib.get_close_matches(bare, words, n=1, cutoff=_LEAST_LIKENESS)
    hint = f" (did you mean '{words[close[0]]}'?)" if close else ""
    raise InputError(f"unknown goal class {name!r:.60}{hint}; {known}")


def _summary(classes: Sequence[str]) -> str:
    if len(classes) <= _MOST_LISTED:
        return f"the classes are {', '.join(classes)}"
    examples = ", ".join(sorted(classes, key=lambda name: name not in GOAL_CLASSES)[:4])
    return (
        f"there are {len(classes)} classes, such as {examples}; `meem-nav fetch` lists a detector's"
    )


def pose_goal(goal_id: str, poses: Sequence[Pose]) -> Goal:
    """Return the goal of passing through `poses` and stopping at the last."""
    if not poses:
        raise InputError("the goal has no poses")
    tasks = (
        Task(f"{goal_id}/{index}", pose=checked_pose(pose), pass_through=index < len(poses) - 1)
        for index, pose in enumerate(poses)
    )
    return Goal(goal_id, tuple(tasks))


def waypoint_goal(goal_id: str, poses: Sequence[Pose], first: int = 0, loops: int = 0) -> Goal:
    """Return the goal of stopping at each pose that can be reached."""
    tasks = tuple(replace(task, pass_through=False) for task in pose_goal(goal_id, poses).tasks)
    if first >= len(tasks):
        raise InputError(f"goal_index is {first}, but the last waypoint is {len(tasks) - 1}")
    return Goal(goal_id, tasks, first, loops, may_skip=True)


def checked_pose(pose: Pose) -> Pose:
    """Return `pose` if it is made of finite numbers."""
    if not all(map(math.isfinite, pose)):
        raise InputError(f"a goal pose must be finite, not {tuple(pose)}")
    return Pose(*map(float, pose))
