"""The action servers: goals in, feedback and results out."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future

from meem_nav.errors import InputError
from meem_nav.mission.goals import Goal, checked_pose, object_goal, pose_goal
from meem_nav.mission.mission import Mission
from meem_nav.mission.outcome import Outcome, Reason
from meem_nav.ros import topics
from meem_nav.ros.actions import finish, goal_id_of, to_feedback
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.conversions import from_pose
from meem_nav.ros.node import StackNode, run
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings


class NavigatorNode(StackNode):
    """Wraps `Mission`. No callback waits, so goals and cancels are answered at once."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("navigator", settings)
        self._mission = Mission(settings)
        self._servers: list[ActionServer] = []
        self._handle: Any = None
        self._endings: dict[str, Future] = {}
        self._monitor, self._monitor_heard_s = "", -math.inf
        self._here = topics.Localisation.nowhere()
        self._assignments = Outbox(self, topics.ASSIGNMENT)
        self._outcomes = Outbox(self, topics.OUTCOME)
        Inbox(self, topics.LOCALISATION, self._locate)
        self._status = Inbox(self, topics.STATUS, self._hear_monitor)
        self._recollection = Inbox(self, topics.RECOLLECTION)
        self._sub_goal = Inbox(self, topics.SUB_GOAL)
        self._proposal = Inbox(self, topics.PROPOSAL)
        self.beat(self._update)

    def close(self) -> None:
        """Tell the client of a running goal why it ends."""
        if self._handle is not None:
            self._end(Reason.SHUTDOWN, "the navigator was shut down")
            until_s = time.monotonic() + 0.3
            while self.executor and time.monotonic() < until_s:
                self.executor.spin_once(timeout_sec=0.05)

    def _open_when_ready(self) -> None:
        status = self._status.latest
        if status is None or status.waiting_for or not self._here.epoch:
            what = (status.waiting_for or "a pose") if status else "safety_monitor"
            self.get_logger().info(f"waiting for {what}", throttle_duration_sec=5, skip_first=True)
            return
        self._assignments.send(topics.Assignment())
        for name, read in (
            (topics.FIND_ACTION, self._read_find),
            (topics.POSE_ACTION, self._read_pose),
        ):
            server = ActionServer(
                self,
                NavigateToPose,
                name,
                self._await_end,
                handle_accepted_callback=partial(self._start, read),
                cancel_callback=self._cancel,
            )
            self._servers.append(server)
        self.get_logger().info("ready for goals")

    def _read_find(self, goal_id: str, request: Any) -> Goal:
        hint = self._in_map(request.pose) if request.pose.header.frame_id else None
        return object_goal(goal_id, request.behavior_tree, self.settings.mapping.classes, hint)

    def _read_pose(self, goal_id: str, request: Any) -> Goal:
        return pose_goal(goal_id, [self._in_map(request.pose)])

    def _in_map(self, message: PoseStamped) -> Pose:
        frame, known = message.header.frame_id.lstrip("/"), self._here.frames
        if frame not in known:
            raise InputError(f"the goal's frame is {frame!r:.60}; use one of {', '.join(known)}")
        return known[frame].compose(checked_pose(from_pose(message.pose)))

    def _start(self, read: Callable[[str, Any], Goal], handle: Any) -> None:
        # A bad goal is accepted and then aborted, as a rejection cannot carry a reason.
        goal_id = goal_id_of(handle)
        self._endings[goal_id] = Future(executor=self.executor)
        handle.execute()
        try:
            goal = read(goal_id, handle.request)
        except InputError as error:
            self._announce(Outcome(goal_id, Reason.INVALID_GOAL, str(error)))
            return
        self._end(Reason.PREEMPTED, "a newer goal took its place")
        self._handle = handle
        self._mission.start(goal)
        self._publish_changes()

    async def _await_end(self, handle: Any) -> Any:
        outcome = await self._endings[goal_id_of(handle)]
        del self._endings[outcome.goal_id]
        return finish(handle, NavigateToPose.Result(), outcome)

    def _cancel(self, handle: Any) -> CancelResponse:
        if handle is self._handle:
            self._end(Reason.CANCELED, "the client canceled it")
        return CancelResponse.ACCEPT

    def _locate(self, here: topics.Localisation) -> None:
        if here.epoch != self._here.epoch:
            self._end(Reason.MAP_RESET, "the clock, the odometry or the mapper was restarted")
        if here.labels_mapped != self._here.labels_mapped:
            self._mission.hear_labels()
        self._here = here

    def _hear_monitor(self, status: topics.Status) -> None:
        self._monitor, self._monitor_heard_s = status.instance, self.now_s

    def _update(self) -> None:
        if not self._servers:
            self._open_when_ready()
        if self._handle is None:
            return
        mission, status, recollection = (
            self._mission,
            self._status.latest,
            self._recollection.latest,
        )
        if self.now_s - self._monitor_heard_s > self.settings.safety.give_up_s:
            mission.end(Reason.NODE_LOST, "safety_monitor has fallen silent")
        mission.watch(self.now_s, self._here.state.pose, status.verdict if status else None)
        objects, proposal = recollection.goal_objects if recollection else (), self._proposal.latest
        mission.follow(objects, self._sub_goal.latest, proposal)
        if mission.task is not None:
            header, pose = self.header(self._here.map_frame), self._here.state.pose
            speed_mps = self.settings.robot.max_speed_mps
            self._handle.publish_feedback(to_feedback(header, pose, mission, proposal, speed_mps))
        self._publish_changes()

    def _end(self, reason: Reason, detail: str) -> None:
        if self._handle is not None:
            self._mission.end(reason, detail)
            self._publish_changes()

    def _publish_changes(self) -> None:
        mission, sent = self._mission, self._assignments.last
        if sent is None or sent.task is not mission.task:
            self._assignments.send(topics.Assignment(mission.goal.id, mission.task, self._monitor))
        if mission.outcome is not None:
            self._handle = None
            self._announce(mission.outcome)

    def _announce(self, outcome: Outcome) -> None:
        self.get_logger().info(str(outcome))
        self._outcomes.send(outcome)
        self._endings[outcome.goal_id].set_result(outcome)


if __name__ == "__main__":
    run(NavigatorNode)
