"""MEEM's episodic memory (Feng et al., section III-C)."""

from collections import deque

from meem_nav.messages import MapObject, Recollection, SubGoal, Task

_HISTORY = 64


class EpisodicMemory:
    """Remembers where the goal was seen, and each past sub-goal at -beta^(t - i)."""

    def __init__(self, forgetting: float) -> None:
        self._forgetting = forgetting
        self._objects: tuple[MapObject, ...] = ()
        self._places: deque[tuple[float, float]] = deque(maxlen=_HISTORY)
        self._held: Recollection | None = None

    def update(
        self, task: Task, objects: tuple[MapObject, ...], sub_goal: SubGoal | None
    ) -> Recollection:
        """Return what is remembered of this task; the same object while nothing changes."""
        held = self._held if self._held and self._held.task_id == task.id else None
        if held is None:
            self._places.clear()
        sequence = held.sequence if held else 0
        if sub_goal and sub_goal.task_id == task.id and sub_goal.sequence > sequence:
            sequence = sub_goal.sequence
            if sub_goal.pose:
                self._places.appendleft((sub_goal.pose.x, sub_goal.pose.y))
        elif held and objects is self._objects:
            return held
        self._objects = objects
        goal_objects = tuple(item for item in objects if task.label in (item.label, *item.others))
        if held and (held.sequence, held.goal_objects) == (sequence, goal_objects):
            return held
        history = tuple(
            (x, y, -(self._forgetting**age)) for age, (x, y) in enumerate(self._places, start=1)
        )
        self._held = Recollection(task.id, sequence, goal_objects, history)
        return self._held
