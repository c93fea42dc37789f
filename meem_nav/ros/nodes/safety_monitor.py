"""The only publisher of cmd_vel. Its imports stay light, so that it restarts quickly."""

import math
import time
from dataclasses import replace
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Bool

from meem_nav.mission.outcome import Outcome, Reason
from meem_nav.planning.safety import BRAKING_S, SafetyMonitor, Verdict
from meem_nav.ros import topics
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.conversions import from_twist
from meem_nav.ros.diagnostics import to_diagnostics
from meem_nav.ros.drivers import BEST_EFFORT, TWIST_TYPES, Base, MatchedSubscription
from meem_nav.ros.mux import mux_inputs
from meem_nav.ros.node import REST_PERIOD_S, StackNode, run
from meem_nav.ros.processes import NODES
from meem_nav.ros.standby import standby
from meem_nav.sensing.geometry import STILL
from meem_nav.settings import Settings
from meem_nav.warm_up import warm_monitor

_PERIOD_S = 0.05
_RESTING_S = 3 * REST_PERIOD_S
"""How much older an input may be while there is no goal, as it waits for two nodes' turns."""
_NAVIGATOR_WAIT_S = 1.0
"""A navigator that has not ended a stopped goal by then is taken for dead."""


class SafetyMonitorNode(StackNode):
    """Wraps `SafetyMonitor`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("safety_monitor", settings)
        ros, others = settings.ros, [name for name in NODES if name != self.get_name()]
        self._monitor, self._base = SafetyMonitor(settings, others), Base(self)
        self._connected = self._warm = False
        self._connected_s, self._stopped_s = -math.inf, math.inf
        self._verdict: Verdict | None = None
        self._sent: Verdict | None = None
        self._sources = {name: name for name in others} | {
            "odometry": f"odometry on {self.resolve_topic_name(ros.odometry_topic)}",
            "depth": f"depth on {self.resolve_topic_name(ros.depth_topic)}",
            "base": f"a base on {self._base.topic} (see ros.cmd_vel_type)",
        }
        self._missing = list(self._sources)
        self._problems: dict[str, str] = {}
        self._locks: set[str] = set()
        self._teleops: dict[str, MatchedSubscription] = {}
        if not self._base.held:
            self._warm_up()

        self._statuses, self._outcomes = Outbox(self, topics.STATUS), Outbox(self, topics.OUTCOME)
        self._diagnostics = self.create_publisher(DiagnosticArray, "diagnostics", 1)
        self.poll(topics.HEARTBEAT, self._hear)
        self.poll(topics.DETECTOR_STATUS, lambda it: self._problems.update(detector=it.problem))
        self._localisation = self.poll(topics.LOCALISATION, self._locate)
        self._surroundings = Inbox(self, topics.SURROUNDINGS, self._check_again)
        self._proposal = Inbox(self, topics.PROPOSAL, lambda _: self.work_now())
        self._follow_mux()
        self.chores += [self._follow_mux, self._diagnose]
        self.repeat(self._update, _PERIOD_S)

    def assign(self, assignment: topics.Assignment) -> None:
        """Act on a new task, or on the end of one, at once."""
        # Only a navigator that has just started names no goal at all.
        if self.assignment.task is not None and not assignment.goal_id:
            self._end_goal(Reason.NODE_LOST, "navigator was restarted")
        super().assign(assignment)
        self.work_now()

    def is_busy(self) -> bool:
        """Return whether there is a goal, or the base may still be owed a zero."""
        return super().is_busy() or self._sent is not None or self._base.held

    def close(self) -> None:
        """Leave the base with a zero, if we were driving it."""
        if self._base.held and self._connected:
            for _ in range(3):
                self._base.send(STILL, "")
                time.sleep(_PERIOD_S)
            self._base.release()

    @property
    def _slack_s(self) -> float:
        return 0.0 if self.assignment.task else _RESTING_S

    def _warm_up(self) -> None:
        warm_monitor()
        self._warm = True

    def _hear(self, heartbeat: topics.Heartbeat) -> None:
        self._monitor.hear(heartbeat.node, heartbeat.instance, heartbeat.stamp_s)
        self._problems[heartbeat.node] = heartbeat.problem

    def _locate(self, here: topics.Localisation) -> None:
        self._monitor.hear_labels(here.labels_mapped, here.state.stamp_s, not self.is_resting)
        off_s = abs(self.now_s - here.state.stamp_s)
        self._problems["odometry"] = (
            f"odometry is stamped {off_s:.1f} s off the stack's clock (see ros.use_sim_time)"
            if off_s > self.settings.safety.stale_s + self._slack_s
            else ""
        )

    def _follow_mux(self) -> None:
        locks, teleops = mux_inputs(self, self.settings.ros)
        for topic in locks - self._locks:
            self.create_subscription(Bool, topic, partial(self._lock, topic), BEST_EFFORT)
        self._locks |= locks
        for topic in teleops - self._teleops.keys():
            kinds, callback = [*TWIST_TYPES.values()], partial(self._yield, topic)
            self._teleops[topic] = MatchedSubscription(self, topic, kinds, callback, depth=5)
        for teleop in self._teleops.values():
            teleop.match()

    def _lock(self, topic: str, message: Bool) -> None:
        self._monitor.lock(Reason.EMERGENCY_STOP, f"{topic} is engaged", message.data)

    def _yield(self, topic: str, message: Any) -> None:
        self._monitor.hear_teleop(topic, from_twist(message), self.now_s)

    def _check_again(self, _: object) -> None:
        if self._sent and self._sent.velocity != STILL:
            self.work_now()

    def _update(self) -> None:
        now_s, monitor, assignment = self.now_s, self._monitor, self.assignment
        here, surroundings = self._localisation.latest, self._surroundings.latest
        state = here.state if here else None
        self._connect(now_s)
        inherited = assignment.task is not None and assignment.monitor != self.instance
        monitor.lock(Reason.NODE_LOST, "safety_monitor was restarted", inherited)
        # A monitor that has just restarted has yet to discover the base.
        baseless = not (self._connected or inherited)
        monitor.lock(Reason.NO_BASE, f"nothing takes {self._base.topic}", baseless)

        proposal = self._proposal.latest if self._warm else None
        verdict = self._sent = monitor.update(now_s, assignment.task, state, surroundings, proposal)
        if verdict is not None:
            self._base.send(verdict.velocity, here.base_frame if here else "")
            if verdict.task_id is not None:
                self._verdict = replace(verdict, detail=self._explained(verdict.detail))
        elif self._connected:
            self._base.release()
        self._end_abandoned_goal(now_s, verdict)

        self._missing = monitor.stale_inputs(now_s, state, surroundings, self._slack_s)
        self._missing += [] if self._connected else ["base"]
        names = [self._sources[part] for part in self._missing]
        waiting_for = self._explained(", ".join(names if self._warm else [*names, self.get_name()]))
        self._statuses.send(topics.Status(self.instance, waiting_for, self._verdict))
        # After a restart in mid-drive, the zeros cannot wait for the compiler.
        if not self._warm and self._connected and abs(now_s - self._connected_s) > BRAKING_S:
            self._warm_up()

    def _connect(self, now_s: float) -> None:
        was_connected, self._connected = self._connected, self._base.connect()
        if self._connected and not was_connected:
            self._connected_s = now_s
            # A zero that is not owed would jolt whoever else is driving on this topic.
            if self._base.held:
                self._monitor.brake(now_s)

    def _end_abandoned_goal(self, now_s: float, verdict: Verdict | None) -> None:
        if verdict is None or verdict.reason is None:
            self._stopped_s = math.inf
            return
        self._stopped_s = min(self._stopped_s, now_s)
        if now_s - self._stopped_s > _NAVIGATOR_WAIT_S:
            self._end_goal(verdict.reason, verdict.detail)

    def _end_goal(self, reason: Reason, detail: str) -> None:
        self._outcomes.send(Outcome(self.assignment.goal_id, reason, detail))
        self.assignment = topics.Assignment()

    def _diagnose(self) -> None:
        errors = {
            part: f"waiting for {name}" if part in self._missing else ""
            for part, name in self._sources.items()
        }
        standing = self._verdict.detail if self._verdict and self.assignment.task else ""
        warnings = self._problems | {"locks": "; ".join(self._monitor.engaged), "goal": standing}
        robot = self.settings.ros.namespace
        self._diagnostics.publish(to_diagnostics(self.header(""), robot, errors, warnings))

    def _explained(self, detail: str) -> str:
        return "; ".join(filter(None, [detail, *self._problems.values()])) if detail else ""


if __name__ == "__main__":
    with standby():
        run(SafetyMonitorNode)
