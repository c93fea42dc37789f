"""The only publisher of cmd_vel. Its imports stay light, so that it restarts quickly."""

import math
import time
from dataclasses import replace
from functools import partial
from typing import Any

from std_msgs.msg import Bool

from meem_nav.mission.outcome import Outcome, Reason
from meem_nav.planning.safety import SafetyMonitor, Verdict
from meem_nav.ros import topics
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.conversions import from_twist
from meem_nav.ros.drivers import BEST_EFFORT, TWIST_TYPES, Base, MatchedSubscription
from meem_nav.ros.node import StackNode, run
from meem_nav.ros.processes import NODES
from meem_nav.sensing.geometry import STILL
from meem_nav.settings import Settings
from meem_nav.warm_up import warm_monitor

_PERIOD_S = 0.05
_MATCH_PERIOD_S = 0.5
_NAVIGATOR_WAIT_S = 1.0
"""A navigator that has not ended a stopped goal by then is taken for dead."""


class SafetyMonitorNode(StackNode):
    """Wraps `SafetyMonitor`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("safety_monitor", settings)
        self._monitor = SafetyMonitor(settings, [name for name in NODES if name != self.get_name()])
        self._base = Base(self)
        self._connected = self._warm = self._commanding = False
        self._verdict: Verdict | None = None
        self._stopped_s = math.inf
        self._problems: dict[str, str] = {}
        self._statuses, self._outcomes = Outbox(self, topics.STATUS), Outbox(self, topics.OUTCOME)

        Inbox(self, topics.HEARTBEAT, self._hear)
        self._localisation = Inbox(self, topics.LOCALISATION)
        self._surroundings = Inbox(self, topics.SURROUNDINGS)
        self._assignment = Inbox(self, topics.ASSIGNMENT, self._update_now)
        self._proposal = Inbox(self, topics.PROPOSAL, self._update_now)
        for topic in map(self.resolve_topic_name, settings.ros.stop_topics):
            self.create_subscription(Bool, topic, partial(self._lock, topic), BEST_EFFORT)
        self._teleops = [
            MatchedSubscription(self, topic, [*TWIST_TYPES.values()], partial(self._yield, topic))
            for topic in map(self.resolve_topic_name, settings.ros.teleop_topics)
        ]
        self.create_timer(_MATCH_PERIOD_S, self._match_teleops)
        self._timer = self.create_timer(_PERIOD_S, self._update)

    def close(self) -> None:
        """Leave the base with a zero, if we were driving it."""
        for _ in range(3 if self._commanding else 0):
            self._base.send(STILL, "")
            time.sleep(_PERIOD_S)

    def _hear(self, heartbeat: topics.Heartbeat) -> None:
        self._monitor.hear(heartbeat.node, heartbeat.instance, self.now_s)
        self._problems[heartbeat.node] = heartbeat.problem

    def _lock(self, topic: str, message: Bool) -> None:
        self._monitor.lock(Reason.EMERGENCY_STOP, f"{topic} is engaged", message.data)

    def _yield(self, topic: str, message: Any) -> None:
        if from_twist(message) != STILL:
            self._monitor.stop(Reason.TAKEOVER, f"someone is driving on {topic}")

    def _match_teleops(self) -> None:
        for teleop in self._teleops:
            teleop.match()

    def _update_now(self, _: object) -> None:
        self._timer.reset()
        self._update()

    def _update(self) -> None:
        now_s, monitor = self.now_s, self._monitor
        assignment, here = self._assignment.latest or topics.Assignment(), self._localisation.latest
        state, surroundings = here.state if here else None, self._surroundings.latest
        was_connected, self._connected = self._connected, self._base.connect()
        if self._connected and not was_connected:
            monitor.brake(now_s)
        inherited = assignment.task is not None and assignment.monitor != self.instance
        monitor.lock(Reason.NODE_LOST, "safety_monitor was restarted", inherited)
        monitor.lock(Reason.NO_BASE, f"nothing takes {self._base.topic}", not self._connected)

        verdict = monitor.update(now_s, assignment.task, state, surroundings, self._proposal.latest)
        self._commanding = verdict is not None
        if verdict is not None:
            self._base.send(verdict.velocity, here.base_frame if here else "")
            if verdict.task_id is not None:
                self._verdict = replace(verdict, detail=self._explained(verdict.detail))
        elif self._connected and not self._warm:
            # Not sooner: after a restart, the zeros cannot wait for the compiler.
            warm_monitor()
            self._warm = True
        self._end_abandoned_goal(now_s, assignment, verdict)

        missing = monitor.stale_inputs(now_s, state, surroundings)
        if not self._connected:
            missing.append(f"a base on {self._base.topic} (see ros.cmd_vel_type)")
        elif not self._warm:
            missing.append(self.get_name())
        waiting_for = self._explained(", ".join(missing))
        self._statuses.send(topics.Status(self.instance, waiting_for, self._verdict))

    def _end_abandoned_goal(
        self, now_s: float, assignment: topics.Assignment, verdict: Verdict | None
    ) -> None:
        if verdict is None or verdict.reason is None:
            self._stopped_s = math.inf
            return
        self._stopped_s = min(self._stopped_s, now_s)
        if now_s - self._stopped_s > _NAVIGATOR_WAIT_S:
            self._outcomes.send(Outcome(assignment.goal_id, verdict.reason, verdict.detail))
            self._assignment.latest = None

    def _explained(self, detail: str) -> str:
        return "; ".join(filter(None, [detail, *self._problems.values()])) if detail else ""


if __name__ == "__main__":
    run(SafetyMonitorNode)
