"""Goals in, the current task to the other nodes, and feedback and results out."""

import math
import time
from typing import Any

import nav2_msgs.action
from geometry_msgs.msg import PolygonStamped
from rclpy.clock import Clock, ClockType

from meem_nav.messages import Recall
from meem_nav.mission.goals import Goal
from meem_nav.mission.mission import Mission
from meem_nav.mission.outcome import Reason
from meem_nav.ros import drawing, topics
from meem_nav.ros.actions import to_feedback
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.conversions import to_pose_stamped
from meem_nav.ros.front_desk import FrontDesk
from meem_nav.ros.goal_server import Ticket
from meem_nav.ros.node import StackNode, run
from meem_nav.settings import Settings

_REVIEW_PERIOD_S = 0.5


class NavigatorNode(StackNode):
    """Wraps `Mission`. No callback waits, so goals and cancels are answered at once."""

    def __init__(self, settings: Settings, actions: Any = nav2_msgs.action) -> None:
        super().__init__("navigator", settings)
        self._mission = Mission(settings)
        self._desk = FrontDesk(self, actions, self._start, self._cancel)
        self._ticket: Ticket | None = None
        self._monitor, self._monitor_heard_s = "", -math.inf
        self._here = topics.Localisation.nowhere()
        self._assignments = Outbox(self, topics.ASSIGNMENT)
        self.poll(topics.LOCALISATION, self._locate)
        self._detector = ""
        if not settings.ros.labels_topic:
            self._mission.hear_detector(loading=True, problem="the detector has not started")
            Inbox(self, topics.DETECTOR_STATUS, self._hear_detector)
        self._status = self.poll(topics.STATUS, self._hear_monitor)
        self._recollection = self.poll(topics.RECOLLECTION)
        self._sub_goal = self.poll(topics.SUB_GOAL)
        self._proposal = self.poll(topics.PROPOSAL)
        Inbox(self, topics.RECALL, self._hear_memory)
        self.show("meem/footprint", PolygonStamped, self._draw_footprint)
        self.beat(self._update)
        # The graph changes even while a simulated clock stands.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_REVIEW_PERIOD_S, self._review, clock=steady)

    def close(self) -> None:
        """Tell the client of a running goal why it ends."""
        if self._ticket is not None:
            self._end(Reason.SHUTDOWN, "the navigator was shut down")
            until_s = time.monotonic() + 0.3
            while self.executor and time.monotonic() < until_s:
                self.executor.spin_once(timeout_sec=0.05)

    def _waiting_for(self) -> str:
        status = self._status.latest
        if not self.now_s:
            return "/clock, as ros.use_sim_time is set; is the simulation playing?"
        if status is None:
            return "safety_monitor"
        return status.waiting_for or ("" if self._here.epoch else "a pose")

    def _review(self) -> None:
        self.catch_up()
        if rival := self._desk.review(self._waiting_for(), self._here):
            self._end(Reason.OTHER_SERVER, rival)
        if self._desk.is_open and self._assignments.last is None:
            self._assignments.send(topics.Assignment())

    def _start(self, ticket: Ticket, goal: Goal) -> None:
        self._end(Reason.PREEMPTED, "a newer goal took its place")
        self._ticket, self._monitor_heard_s = ticket, self.now_s
        self.get_logger().info(f"working on goal {goal.id}")
        self._mission.start(goal)
        self._publish_changes()

    def _cancel(self, goal_id: str) -> None:
        if goal_id == self._mission.goal.id:
            self._end(Reason.CANCELED, "the client canceled it")

    def _locate(self, here: topics.Localisation) -> None:
        if here.epoch != self._here.epoch:
            self._end(
                Reason.MAP_RESET,
                "the robot was placed, or the clock, the odometry or the mapper was restarted",
            )
        if here.labels_mapped != self._here.labels_mapped:
            self._mission.hear_labels()
        self._here, self._desk.reader.frames = here, here.frames

    def _hear_detector(self, status: topics.DetectorStatus) -> None:
        task = self._mission.task
        if task and task.needs_labels and self._detector not in ("", status.instance):
            self._end(Reason.NODE_LOST, "detector was restarted")
        self._detector = status.instance
        self._mission.hear_detector(status.loading, status.problem)

    def _hear_memory(self, recall: Recall) -> None:
        if self._ticket is not None:
            self._mission.hear_memory(recall)
            self._publish_changes()

    def _hear_monitor(self, status: topics.Status) -> None:
        self._monitor, self._monitor_heard_s = status.instance, self.now_s
        # At once, before the next waypoint's verdict can take this one's place.
        if self._ticket is not None and status.verdict and status.verdict.reason:
            self._mission.watch(self.now_s, self._here.state.pose, status.verdict)
            self._publish_changes()

    def _update(self) -> None:
        if self._ticket is None:
            return
        mission, status = self._mission, self._status.latest
        if self.now_s - self._monitor_heard_s > self.settings.safety.give_up_s:
            mission.end(Reason.NODE_LOST, "safety_monitor has fallen silent")
        mission.watch(self.now_s, self._here.state.pose, status.verdict if status else None)
        objects = self._recollection.latest.goal_objects if self._recollection.latest else ()
        mission.follow(objects, self._sub_goal.latest, self._proposal.latest)
        if mission.task is not None:
            self._send_feedback(self._ticket)
        self._publish_changes()

    def _send_feedback(self, ticket: Ticket) -> None:
        pose = self._here.state.pose
        feedback = to_feedback(
            ticket.action.Feedback(),
            ticket.handle.request,
            self._mission,
            to_pose_stamped(self.header(self._here.map_frame), pose),
            self._mission.remaining_m(pose, self._proposal.latest),
            self.settings.robot.max_speed_mps,
        )
        ticket.handle.publish_feedback(feedback)

    def _end(self, reason: Reason, detail: str) -> None:
        if self._ticket is not None:
            self._mission.end(reason, detail)
            self._publish_changes()

    def _publish_changes(self) -> None:
        mission, sent = self._mission, self._assignments.last
        if sent is None or sent.task is not mission.task:
            self._assignments.send(topics.Assignment(mission.goal.id, mission.task, self._monitor))
            if mission.task and mission.task.name and mission.goal.order:
                self.get_logger().info(f"next: {mission.task.name}")
        if mission.outcome is not None:
            self._desk.announce(mission.outcome, self._ticket)
            self._ticket = None

    def _draw_footprint(self) -> PolygonStamped | None:
        here = self._here
        if not here.epoch:
            return None
        return drawing.footprint(self.header(here.map_frame), here.state.pose, self.settings.robot)


if __name__ == "__main__":
    run(NavigatorNode)
