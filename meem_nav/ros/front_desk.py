"""Every way in for a goal: when each is open, and what is refused."""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient

from meem_nav.errors import InputError
from meem_nav.mission.goals import Goal
from meem_nav.mission.outcome import Outcome, Reason
from meem_nav.ros import topics
from meem_nav.ros.channels import Outbox
from meem_nav.ros.goal_requests import GoalReader, Nav2Error
from meem_nav.ros.goal_server import GoalServer, Ticket
from meem_nav.ros.node import StackNode
from meem_nav.ros.rivals import THROUGH_ACTION, WAYPOINTS_ACTION, Rivals
from meem_nav.ros.stand_ins import StandIns


class FrontDesk:
    """Hands on the goals that may be driven, and tells every client how its goal ended."""

    def __init__(
        self,
        node: StackNode,
        actions: Any,
        on_goal: Callable[[Ticket, Goal], None],
        on_cancel: Callable[[str], None],
    ) -> None:
        """`actions` holds the action types, as `nav2_msgs.action` does."""
        self._node, self._on_goal, self._pose_type = node, on_goal, actions.NavigateToPose
        self._rivals, self._stand_ins = Rivals(node), StandIns(node)
        self._outcomes = Outbox(node, topics.OUTCOME)
        self.reader = GoalReader(node.settings)
        self.is_open = False

        def server(name: str, action: Any, read: Callable[[str, Any], Goal]) -> GoalServer:
            return GoalServer(node, name, action, partial(self._receive, read), on_cancel)

        self._own = server(topics.FIND_ACTION, actions.NavigateToPose, self.reader.find)
        self._shared = [
            server(topics.POSE_ACTION, actions.NavigateToPose, self.reader.pose),
            server(THROUGH_ACTION, actions.NavigateThroughPoses, self.reader.through),
            server(WAYPOINTS_ACTION, actions.FollowWaypoints, self.reader.waypoints),
        ]
        # Through the action, so that it has feedback and can be canceled like any other goal.
        self._forwarder = ActionClient(node, actions.NavigateToPose, topics.POSE_ACTION)
        node.create_subscription(PoseStamped, "goal_pose", self._forward, 1)

    def review(self, waiting_for: str, here: topics.Localisation) -> str:
        """Open once nothing is waited for, and return why no goal may run, if none may."""
        logger, rival = self._node.get_logger(), self._rivals.find()
        if rival:
            logger.error(f"taking no goals: {rival}", throttle_duration_sec=10)
        if not self.is_open and waiting_for:
            logger.info(f"waiting for {waiting_for}", throttle_duration_sec=5, skip_first=True)
        elif not self.is_open:
            self.is_open = True
            logger.info("ready for goals")
        self._own.offer(self.is_open)
        # Were we to stay and refuse, a client would see a failure while the rival drives its goal.
        for server in self._shared:
            server.offer(self.is_open and not rival)
        self._stand_ins.offer(self.is_open and not rival, here)
        self._rivals.claim("" if self.is_open else waiting_for, rival)
        return rival

    def announce(self, outcome: Outcome, ticket: Ticket | None = None, constant: str = "") -> None:
        """Log and publish an ending, and send it to the goal's client."""
        self._node.get_logger().info(str(outcome))
        self._outcomes.send(outcome)
        if ticket is not None:
            ticket.end(outcome, constant)

    def _receive(self, read: Callable[[str, Any], Goal], ticket: Ticket) -> None:
        self._node.catch_up()
        if rival := self._rivals.find():
            self.announce(Outcome(ticket.id, Reason.OTHER_SERVER, rival), ticket)
            return
        try:
            goal = read(ticket.id, ticket.handle.request)
        except InputError as error:
            constant = error.constant if isinstance(error, Nav2Error) else ""
            self.announce(Outcome(ticket.id, Reason.INVALID_GOAL, str(error)), ticket, constant)
        else:
            self._on_goal(ticket, goal)

    def _forward(self, pose: PoseStamped) -> None:
        if rival := self._rivals.find():
            self.announce(Outcome(uuid.uuid4().hex, Reason.OTHER_SERVER, rival))
        elif self._forwarder.server_is_ready():
            self._forwarder.send_goal_async(self._pose_type.Goal(pose=pose))
        else:
            self.announce(Outcome(uuid.uuid4().hex, Reason.NOT_READY, "the stack is starting"))
