"""The last check before the base: it trusts nothing that the planner says."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from meem_nav.messages import Proposal, RobotState, Surroundings, Task
from meem_nav.planning.footprint import Body, by_axis, can_stop
from meem_nav.reasons import Reason
from meem_nav.sensing.geometry import STILL, Velocity
from meem_nav.settings import Settings

BRAKING_S = 0.5
"""How long zeros go out after a goal, as one message may be lost."""


@dataclass(frozen=True)
class Verdict:
    """What goes to the base."""

    task_id: str | None
    velocity: Velocity = STILL
    detail: str = ""
    """Why the proposal was not passed on."""
    reason: Reason | None = None
    """Set when the goal must end. The task never moves the robot again."""


class SafetyMonitor:
    """Passes a proposal on only while every input is fresh and the body can still stop."""

    def __init__(self, settings: Settings, nodes: Iterable[str] = ()) -> None:
        """`nodes` names the processes that must keep showing that they are alive."""
        self._robot, self._safety, self._body = settings.robot, settings.safety, Body.of(settings)
        self._heard_s = dict.fromkeys(nodes, -math.inf)
        self._instances: dict[str, str] = {}
        self._locks: dict[str, Reason] = {}
        self._task_id: str | None = None
        self._started_s = self._braked_s = -math.inf
        self._fault: Verdict | None = None

    def hear(self, node: str, instance: str, now_s: float) -> None:
        """Take a heartbeat. A new `instance` has lost what the old one knew of the task."""
        if self._instances.get(node, instance) != instance:
            self.stop(Reason.NODE_LOST, f"{node} was restarted")
        self._instances[node], self._heard_s[node] = instance, now_s

    def stale_inputs(
        self, now_s: float, state: RobotState | None, surroundings: Surroundings | None
    ) -> list[str]:
        """Return the names of the nodes and sensors that have not been heard lately."""
        return [source for source, _, _ in self._silences(now_s, state, surroundings)]

    def lock(self, reason: Reason, detail: str, engaged: bool) -> None:
        """Engage or release the lock that `detail` describes. No goal survives an engaged one."""
        if engaged:
            self._locks[detail] = reason
            self.stop(reason, detail)
        else:
            self._locks.pop(detail, None)

    def stop(self, reason: Reason, detail: str) -> None:
        """End the current task for good. The first reason stands."""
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
            self._task_id, self._started_s, self._fault = task_id, now_s, None
            self.brake(now_s)
        if task is None:
            return Verdict(None) if abs(now_s - self._braked_s) <= BRAKING_S else None

        for detail, reason in self._locks.items():
            self.stop(reason, detail)
        silences, limit_s = self._silences(now_s, state, surroundings), self._safety.give_up_s
        if any(min(age_s, abs(now_s - self._started_s)) > limit_s for _, _, age_s in silences):
            source, reason, _ = silences[0]
            self.stop(reason, f"nothing fresh from {source} for {limit_s:g} s")
        if self._fault is not None:
            return self._fault
        if silences or state is None or surroundings is None:
            return Verdict(task.id, detail=f"waiting for {silences[0][0]}")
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

    def _check(
        self, now_s: float, state: RobotState, surroundings: Surroundings, wanted: Velocity
    ) -> tuple[Velocity, str]:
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
        axes = by_axis(surroundings.points)
        if can_stop(self._body, axes, pose, state.velocity, command, self._safety.margin_m):
            return command, ""
        return STILL, "something is within stopping distance"
