"""The last check before the base: it trusts nothing that the planner says."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

import numpy as np

from meem_nav.messages import Proposal, RobotState, Surroundings, Task, goal_of
from meem_nav.reasons import Reason
from meem_nav.sensing.geometry import STILL, Pose, Velocity
from meem_nav.settings import Settings

BRAKING_S = 0.5
"""How long zeros go out after a goal, as one message may be lost."""
_MUX_TIMEOUT_S = 0.5
_TOO_NEAR_M = 0.7
"""A depth camera may give no reading of a surface within this range."""
_MISSED_LABELS = 3


@dataclass(frozen=True)
class Verdict:
    """What goes to the base."""

    task_id: str | None
    velocity: Velocity = STILL
    detail: str = ""
    """Why the proposal was not passed on."""
    reason: Reason | None = None
    """Set when the goal must end. It never moves the robot again."""


class SafetyMonitor:
    """Passes a proposal on only while every input is fresh and the body can still stop."""

    def __init__(self, settings: Settings, nodes: Iterable[str] = ()) -> None:
        """`nodes` names the processes that must keep showing that they are alive."""
        self._settings, self._robot, self._safety = settings, settings.robot, settings.safety
        self._heard_s = dict.fromkeys(nodes, -math.inf)
        self._instances: dict[str, str] = {}
        self._locks: dict[str, Reason] = {}
        self._task_id: str | None = None
        self._started_s = self._braked_s = self._saw_s = -math.inf
        self._fault: Verdict | None = None
        self._teleops_s: dict[str, float] = {}
        self._label_periods_s: deque[float] = deque(maxlen=9)
        self._labelled_s, self._has_rested = -math.inf, True
        self._label_count: int | None = None

    @property
    def engaged(self) -> list[str]:
        """What each engaged lock is."""
        return list(self._locks)

    def hear(self, node: str, instance: str, now_s: float) -> None:
        """Take a heartbeat. A new `instance` has lost what the old one knew of the task."""
        if self._instances.get(node, instance) != instance:
            self.stop(Reason.NODE_LOST, f"{node} was restarted")
        self._instances[node], self._heard_s[node] = instance, now_s

    def hear_labels(self, count: int, now_s: float, is_prompt: bool = True) -> None:
        """Take the running count of label images. From the first call on, a search needs them.

        Only a count that `is_prompt` tells the detector's pace.
        """
        if not is_prompt:
            self._has_rested = True
        elif count and count != self._label_count:
            if not self._has_rested:
                self._label_periods_s.append(now_s - self._labelled_s)
            self._labelled_s, self._has_rested = now_s, False
        self._label_count = count

    def hear_teleop(self, source: str, velocity: Velocity, now_s: float) -> None:
        """Take a person's command.

        A lone zero is a button let go. A stream of them is a button held to stop the robot.
        """
        held = abs(now_s - self._teleops_s.get(source, -math.inf)) < _MUX_TIMEOUT_S
        self._teleops_s[source] = now_s
        if held or velocity != STILL:
            self.stop(Reason.TAKEOVER, f"someone is driving on {source}")

    def stale_inputs(
        self,
        now_s: float,
        state: RobotState | None,
        surroundings: Surroundings | None,
        slack_s: float = 0.0,
    ) -> list[str]:
        """Return the names of the nodes and sensors that have not been heard lately."""
        silences, limit_s = (
            self._silences(now_s, state, surroundings),
            self._safety.stale_s + slack_s,
        )
        return [source for source, _, age_s in silences if not age_s <= limit_s]

    def lock(self, reason: Reason, detail: str, engaged: bool) -> None:
        """Engage or release the lock that `detail` describes. No goal survives an engaged one."""
        if engaged:
            self._locks[detail] = reason
            self.stop(reason, detail)
        else:
            self._locks.pop(detail, None)

    def stop(self, reason: Reason, detail: str) -> None:
        """End the current goal for good. The first reason stands."""
        if self._task_id is not None and self._fault is None:
            self._fault = Verdict(self._task_id, STILL, detail, reason)

    def brake(self, now_s: float) -> None:
        """Send zeros for a moment even if idle, as the base may still hold an old command."""
        self._braked_s = now_s

    def update(
        self,
        now_s: float,
        task: Task | None,
        state: RobotState | None,
        surroundings: Surroundings | None,
        proposal: Proposal | None,
    ) -> Verdict | None:
        """Return what to send to the base, or None to leave it to others."""
        task_id = task.id if task else None
        if task_id != self._task_id:
            # A stop outlasts the step to the next waypoint, which the navigator may have taken.
            if goal_of(task_id) != goal_of(self._task_id):
                self._fault = None
            self._task_id, self._started_s = task_id, now_s
            self._saw_s = now_s
            self.brake(now_s)
        if task is None:
            return Verdict(None) if abs(now_s - self._braked_s) <= BRAKING_S else None

        for detail, reason in self._locks.items():
            self.stop(reason, detail)
        silences, limit_s = self._silences(now_s, state, surroundings), self._safety.give_up_s
        if any(min(age_s, abs(now_s - self._started_s)) > limit_s for _, _, age_s in silences):
            source, reason, _ = silences[0]
            self.stop(reason, f"nothing fresh from {source} for {limit_s:g} s")
        blank = state is not None and surroundings is not None and _is_blank(state, surroundings)
        if not blank:
            self._saw_s = now_s
        elif now_s - self._saw_s > limit_s:
            self.stop(Reason.NO_DEPTH, f"the depth images have been blank for {limit_s:g} s")
        if self._fault is not None:
            return self._fault
        if silences or state is None or surroundings is None:
            return Verdict(task.id, detail=f"waiting for {silences[0][0]}")
        if blank:
            return Verdict(task.id, detail="the depth images are blank")
        if task.needs_labels and self._labels_are_overdue(now_s):
            return Verdict(task.id, detail="waiting for labels")
        if proposal is None or proposal.task_id != task.id:
            return Verdict(task.id, detail="there is no plan yet")
        if not abs(now_s - proposal.stamp_s) <= self._safety.stale_s:
            return Verdict(task.id, detail="the plan is stale")
        return Verdict(task.id, *self._check(now_s, state, surroundings, proposal.velocity))

    def _silences(
        self, now_s: float, state: RobotState | None, surroundings: Surroundings | None
    ) -> list[tuple[str, Reason, float]]:
        """Return each stale input's name, reason and age. A stamp in the future is stale too."""
        # Causes come before effects: a dead mapper also silences the pose and the depth.
        stamps = [(node, Reason.NODE_LOST, heard_s) for node, heard_s in self._heard_s.items()]
        stamps += [
            ("odometry", Reason.NO_POSE, state.stamp_s if state else -math.inf),
            ("depth", Reason.NO_DEPTH, surroundings.stamp_s if surroundings else -math.inf),
        ]
        ages = [(source, reason, abs(now_s - stamp_s)) for source, reason, stamp_s in stamps]
        return [entry for entry in ages if not entry[2] <= self._safety.stale_s]

    def _labels_are_overdue(self, now_s: float) -> bool:
        """Judge a detector by its own pace, which may be a frame in seconds."""
        if self._labelled_s == -math.inf:
            return self._label_count is not None
        usual_s = median(self._label_periods_s or [0.0])
        # Short of stale_s, as word of a label image comes only with the next pose.
        limit_s = max(_MISSED_LABELS * usual_s, 0.75 * self._safety.stale_s)
        return abs(now_s - self._labelled_s) > limit_s

    def _check(
        self, now_s: float, state: RobotState, surroundings: Surroundings, wanted: Velocity
    ) -> tuple[Velocity, str]:
        # Not at the top: a restarted monitor's first zero cannot wait for Numba to load.
        from meem_nav.planning.footprint import Body, by_axis, can_stop

        if not all(map(math.isfinite, (*wanted, *state.pose, *state.velocity))):
            return STILL, "the plan or the odometry is not a number"
        if wanted == STILL:
            return STILL, ""
        if surroundings.blind and wanted.linear_mps > 0:
            return STILL, "the depth camera sees nothing"
        # Both are scaled alike, so that the robot stays on the arc that was planned.
        excess = max(
            abs(wanted.linear_mps) / self._robot.max_speed_mps,
            abs(wanted.angular_radps) / self._robot.max_turn_radps,
            1.0,
        )
        command = Velocity(wanted.linear_mps / excess, wanted.angular_radps / excess)
        pose = state.pose.advanced(state.velocity, max(now_s - state.stamp_s, 0.0))
        body, axes = Body.of(self._settings), by_axis(surroundings.points)
        if can_stop(body, axes, pose, state.velocity, command, self._safety.margin_m):
            return command, ""
        return STILL, "something is within stopping distance"


def _is_blank(state: RobotState, surroundings: Surroundings) -> bool:
    """Whether the camera sees nothing, and no known obstacle is near enough to be the cause."""
    if not surroundings.blind:
        return False
    camera = state.pose.compose(Pose(surroundings.view.forward_m))
    x, y = camera.inverse().apply(surroundings.points[: surroundings.obstacle_count]).T
    in_view = np.abs(np.arctan2(y, x)) < surroundings.view.half_angle_rad
    return not (in_view & (np.hypot(x, y) < _TOO_NEAR_M)).any()
