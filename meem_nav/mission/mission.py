"""The life of a goal: which task is current, and when it has succeeded or failed."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

from meem_nav.messages import MapObject, Progress, Proposal, Purpose, Recall, SubGoal, Task
from meem_nav.mission.goals import Goal
from meem_nav.mission.outcome import Miss, Outcome, Reason, Target
from meem_nav.planning.safety import Verdict
from meem_nav.sensing.geometry import MAX_SIDE_M, Pose, wrap
from meem_nav.settings import Settings

STUCK_S = 10.0
"""How long the base may ignore commands."""
LABEL_TIMEOUT_S = 10.0
"""How long a search may go without labels; a detector on a CPU is slow."""
LOAD_TIMEOUT_S = 120.0
"""How long into a goal a detector that is loading is waited for."""
MEMORY_TIMEOUT_S = 30.0
"""How long the goal memory may be silent, once it has loaded its network."""
_REWOUND_S = 0.2
"""A clock that goes back by more than this was restarted, not just corrected."""
_NEW_MAP_WAIT_S = 0.8
_MOVED_M, _MOVED_RAD = 0.05, 0.1
_FINAL_PURPOSES = (Purpose.OBJECT, Purpose.POSE, Purpose.PLACE, Purpose.PASS)


class _Standstill:
    """How long the robot has stayed in one place, and for how much of that it was told to move."""

    def __init__(self) -> None:
        self.standing_s = self.commanded_s = 0.0
        self._place: Pose | None = None

    def add(self, duration_s: float, pose: Pose, commanded: bool) -> None:
        if (
            self._place is None
            or self._place.distance_to(pose) > _MOVED_M
            or abs(wrap(pose.yaw - self._place.yaw)) > _MOVED_RAD
        ):
            self._place, self.standing_s, self.commanded_s = pose, 0.0, 0.0
        else:
            self.standing_s += duration_s
            self.commanded_s += duration_s * commanded


class Mission:
    """Works through one goal at a time. `task` is None whenever no goal is running."""

    def __init__(self, settings: Settings) -> None:
        # Well past the planner's own wait, so that its more exact verdict comes first.
        self._standing_limit_s = 2 * settings.search.patience_s + 2 * STUCK_S
        self.goal = Goal("", ())
        self.task: Task | None = None
        self.outcome: Outcome | None = None
        self.elapsed_s = 0.0
        self.index = 0
        """Which of the goal's tasks is the current one."""
        self._step = 0
        self._left: list[int] = []
        self._recall_due_s, self._views_problem = LOAD_TIMEOUT_S, ""
        self._is_recalling = False
        self._targets: dict[int, Target] = {}
        self._missed: list[Miss] = []
        self._recoveries: dict[str, int] = {}
        self._rewound_s: float | None = None
        self._standstill = _Standstill()
        self._last_s: float | None = None
        self._labels_at_s = 0.0
        self._detector_is_loading, self._detector_problem = False, ""

    @property
    def targets(self) -> tuple[Target, ...]:
        """What the goal has reached so far."""
        return tuple(self._targets.values())

    @property
    def recoveries(self) -> int:
        """How often the planner has had to try another way, over the whole goal."""
        return sum(self._recoveries.values())

    def remaining_m(self, pose: Pose, proposal: Proposal | None) -> float:
        """Return the planned way to the sub-goal, and straight lines where there is no plan."""
        ahead = () if self.goal.order else self.goal.tasks[self.index :]
        stops = [task.pose for task in ahead if task.pose is not None]
        planned = proposal if proposal and self.task and proposal.task_id == self.task.id else None
        if planned and math.isfinite(planned.remaining_m):
            return planned.remaining_m + _length_m(stops)
        return _length_m([pose, *stops])

    def start(self, goal: Goal) -> None:
        """Begin `goal`, forgetting any other."""
        self.goal, self.outcome, self._left = goal, None, [*range(len(goal.tasks))]
        self._step, self._targets, self._missed, self._recoveries = goal.first - 1, {}, [], {}
        self._last_s, self.elapsed_s, self._rewound_s = None, 0.0, None
        self._take_next()

    def end(self, reason: Reason, detail: str) -> None:
        """End the running goal, if there is one."""
        if self.task is not None:
            if self.goal.order:
                detail = "; ".join(filter(None, [detail, self._account()]))
            self.task = None
            self.outcome = Outcome(self.goal.id, reason, detail, self.targets, tuple(self._missed))

    def hear_labels(self) -> None:
        """Note that labels have just been mapped."""
        self._labels_at_s = self.elapsed_s

    def hear_detector(self, loading: bool, problem: str) -> None:
        """Take the detector's state, which holds for later goals too."""
        self._detector_is_loading, self._detector_problem = loading, problem

    def hear_memory(self, recall: Recall) -> None:
        """Take what the goal memory says. Exploring goes on without it."""
        task = self.task
        if task is None or recall.task_id != task.id:
            return
        self._recall_due_s = self.elapsed_s + MEMORY_TIMEOUT_S
        self._is_recalling = recall.pending > 0
        if task.explore:
            self._views_problem = recall.failure[1] if recall.failure else ""
        elif recall.failure and task.options:
            self.end(*recall.failure)
        elif recall.failure:
            self._give_up(task, *recall.failure)

    def follow(
        self, objects: Sequence[MapObject], sub_goal: SubGoal | None, proposal: Proposal | None
    ) -> None:
        """Move on or end, if the selector or the planner has finished with the task."""
        task = self.task
        if task is None or sub_goal is None or sub_goal.task_id != task.id:
            return
        if proposal is not None and proposal.task_id == task.id:
            self._recoveries[task.id] = proposal.recoveries
        if sub_goal.purpose is Purpose.NEXT:
            index = self._left.pop(sub_goal.option)
            self._begin(replace(self.goal.tasks[index], object_id=sub_goal.object_id), index)
        elif sub_goal.purpose is Purpose.EXHAUSTED:
            what = task.label or f"place like {task.name}"
            self._give_up(task, Reason.NOT_FOUND, f"no {what} in all that the robot can reach")
        elif sub_goal.purpose is Purpose.UNREACHABLE:
            self._give_up(task, Reason.UNREACHABLE, f"no way leads to {_describe(task)}")
        elif (
            sub_goal.purpose in _FINAL_PURPOSES
            and sub_goal.pose is not None
            and proposal is not None
            and proposal.progress is Progress.ARRIVED
            and (proposal.task_id, proposal.sequence) == (task.id, sub_goal.sequence)
        ):
            centres = (_centre(thing) for thing in objects if thing.id == sub_goal.object_id)
            self._targets[self.index] = Target(task.name, next(centres, sub_goal.pose))
            self._move_on(task)

    def watch(self, now_s: float, pose: Pose, verdict: Verdict | None) -> None:
        """Advance the goal's clocks, and end it if the monitor says so or nothing is happening."""
        task = self.task
        if task is None:
            return
        duration_s = 0.0 if self._last_s is None else now_s - self._last_s
        self._last_s = now_s
        if duration_s < -_REWOUND_S:
            self._rewound_s = now_s
        if self._rewound_s is not None:
            # The monitor has stopped the robot, but it blames inputs that now look stale. The goal
            # had best end with the new map, so that the next one is not ended by that.
            if now_s - self._rewound_s > _NEW_MAP_WAIT_S:
                self.end(Reason.MAP_RESET, "the clock went back")
            return
        duration_s = max(duration_s, 0.0)
        self.elapsed_s += duration_s
        if verdict is None or not self.goal.owns(verdict.task_id):
            verdict = Verdict(task.id)
        self._standstill.add(duration_s, pose, commanded=not verdict.velocity.is_still)
        if task.needs_labels and self._detector_is_loading and self.elapsed_s < LOAD_TIMEOUT_S:
            self._labels_at_s, self._standstill = self.elapsed_s, _Standstill()
        if self._is_recalling:
            self._standstill = _Standstill()

        if verdict.reason is not None:
            self.end(verdict.reason, verdict.detail)
        elif task.pose and not (task.name or pose.is_within_a_map_of(task.pose)):
            self._give_up(task, Reason.UNREACHABLE, f"the pose is over {MAX_SIDE_M:g} m away")
        elif task.images and self.elapsed_s > self._recall_due_s:
            self.end(Reason.NODE_LOST, "goal_memory has fallen silent")
        elif task.needs_labels and self.elapsed_s - self._labels_at_s > LABEL_TIMEOUT_S:
            label = task.label or "object"
            what = f"no labels for {LABEL_TIMEOUT_S:g} s, so no {label} can be recognised"
            why = self._detector_problem or verdict.detail
            self._give_up(task, Reason.NO_LABELS, f"{what}: {why}" if why else what)
        elif self._standstill.commanded_s > STUCK_S:
            self.end(
                Reason.NO_PROGRESS,
                f"the base ignored {STUCK_S:g} s of commands; check its motors and stop buttons",
            )
        elif self._standstill.standing_s > self._standing_limit_s:
            why = f": {verdict.detail}" if verdict.detail else ""
            self._give_up(task, Reason.NO_PROGRESS, f"stood for {self._standing_limit_s:g} s{why}")

    def _give_up(self, task: Task, reason: Reason, detail: str) -> None:
        if self.goal.may_skip and not task.options:
            self._missed.append(Miss(self.index, reason, detail, task.name))
            self._move_on(task)
        else:
            self.end(reason, detail)

    def _move_on(self, task: Task) -> None:
        if self._take_next():
            return
        if self.goal.order:
            self.end(Reason.MISSED_GOALS if self._missed else Reason.REACHED, "")
        elif self._missed:
            indices = sorted({miss.index for miss in self._missed})
            self.end(Reason.MISSED_WAYPOINTS, f"skipped waypoints {indices}")
        elif task.explore:
            problem = self._views_problem and f"; it kept no more views, as {self._views_problem}"
            self.end(
                Reason.REACHED, f"explored all that the robot can reach, and came back{problem}"
            )
        else:
            self.end(Reason.REACHED, f"arrived at {_describe(task)}")

    def _take_next(self) -> bool:
        """Begin the next task, or the choice of one, and return whether there was any."""
        goal, step = self.goal, self._step + 1
        if goal.order and self._left:
            options = tuple(goal.tasks[index] for index in self._left)
            self._begin(Task("", options=options, order=goal.order), self._left[0])
        elif not goal.order and step < len(goal.tasks) * (goal.loops + 1):
            self._begin(goal.tasks[step % len(goal.tasks)], step % len(goal.tasks))
        else:
            return False
        return True

    def _begin(self, task: Task, index: int) -> None:
        # Each step has an id of its own, also in another round of the same tasks.
        self._step, self.index, self._standstill = self._step + 1, index, _Standstill()
        self.task = replace(task, id=f"{self.goal.id}/{self._step}")
        self._labels_at_s, self._views_problem = self.elapsed_s, ""
        self._recall_due_s, self._is_recalling = self.elapsed_s + LOAD_TIMEOUT_S, bool(task.images)

    def _account(self) -> str:
        names = [task.name or _describe(task) for task in self.goal.tasks]
        reached = ", ".join(names[index] for index in self._targets)
        missed = (f"missed {names[it.index]} ({it.reason.value})" for it in self._missed)
        return "; ".join([f"arrived at {reached}", *missed] if reached else missed)


def _length_m(stops: Sequence[Pose]) -> float:
    return math.fsum(start.distance_to(end) for start, end in pairwise(stops))


def _centre(thing: MapObject) -> Pose:
    return Pose(*map(fmean, zip(*thing.points, strict=True)))


def _describe(task: Task) -> str:
    if task.pose and not task.name:
        return task.pose.in_words()
    return "the start" if task.explore else f"the {task.label}" if task.label else f"{task.name}"
