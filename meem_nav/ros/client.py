"""Sending goals to a running stack from Python."""

import os
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import rclpy
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header

from meem_nav.errors import InputError
from meem_nav.mission.goals import checked_pose
from meem_nav.mission.outcome import Outcome, Reason
from meem_nav.ros import topics
from meem_nav.ros.actions import goal_id_of
from meem_nav.ros.channels import Inbox
from meem_nav.ros.conversions import from_pose, seconds, to_pose_stamped
from meem_nav.ros.memory_client import Goals
from meem_nav.ros.rivals import CLAIM, other_server
from meem_nav.sensing.geometry import Pose

T = TypeVar("T")
_REPLY_TIMEOUT_S, _REPEAT_S = 10.0, 0.5


class Feedback(NamedTuple):
    """How a goal is getting on."""

    pose: Pose
    elapsed_s: float
    remaining_m: float
    """To the goal or, during a search, to the sub-goal."""
    recoveries: int


class Navigator:
    """A client with its own ROS context. Leaving its `with` block cancels a running goal.

    with Navigator("a200_0000") as navigator:
        outcome = navigator.go("chair")
    """

    def __init__(self, namespace: str = "", wait_s: float = 60.0) -> None:
        """`wait_s` is how long a goal waits for the stack to be ready."""
        self.on_feedback: Callable[[Feedback], object] | None = None
        self._wait_s, self._interrupted = wait_s, False
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            f"meem_client_{os.getpid()}",
            namespace=f"/{namespace.strip('/')}",
            context=self._context,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._find = ActionClient(self.node, NavigateToPose, topics.FIND_ACTION)
        self._drive = ActionClient(self.node, NavigateToPose, topics.POSE_ACTION)
        self._outcomes: dict[str, Outcome] = {}
        self._request: Any = None
        # Results say nothing on Humble, and never come from a navigator that has died.
        Inbox(self.node, topics.OUTCOME, lambda end: self._outcomes.setdefault(end.goal_id, end))
        self._status = Inbox(self.node, topics.STATUS)
        self._claim = Inbox(self.node, CLAIM)

    def __enter__(self) -> "Navigator":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def goals(self) -> Goals:
        """The stack's goal memory."""
        return Goals(self)

    def go(self, goal: str | Pose, frame: str = "map") -> Outcome:
        """Carry out a request, such as "chair, image:dock", or drive to a pose in `frame`."""
        outcome = self.wait(self.send(goal, frame))
        if outcome.reason is Reason.INVALID_GOAL:
            raise InputError(outcome.detail)
        return outcome

    def send(self, goal: str | Pose, frame: str = "map") -> str:
        """Start a goal in place of any other, and return its id."""
        if isinstance(goal, str):
            client, request = self._find, NavigateToPose.Goal(behavior_tree=goal)
        else:
            pose = to_pose_stamped(Header(frame_id=frame), checked_pose(goal))
            client, request = self._drive, NavigateToPose.Goal(pose=pose)
        self.spin_until(
            lambda: self._interrupted or self._is_open(client) or self._rival(), self._wait_s
        )
        if self._interrupted:
            raise KeyboardInterrupt
        # Asked of the graph as it is now, or a Nav2 that has just started would drive the goal.
        if other_server(self.node) or not self._is_open(client):
            raise InputError(self._why_not_ready())
        self._request = client.send_goal_async(request, self._pass_on_feedback)
        if not self.spin_until(self._request.done, _REPLY_TIMEOUT_S):
            raise InputError(f"the navigator did not answer within {_REPLY_TIMEOUT_S:g} s")
        if not self._request.result().accepted:
            raise InputError("the goal was rejected; is another navigation stack running?")
        return goal_id_of(self._request.result())

    def outcome(self, goal_id: str) -> Outcome | None:
        """Return how a goal ended, if that has been heard."""
        return self._outcomes.get(goal_id)

    def wait(self, goal_id: str) -> Outcome:
        """Return how a goal ended, once it has."""
        while not self.spin_until(lambda: goal_id in self._outcomes, 0.05):
            if self._interrupted:
                self.cancel()
                break
            if not self._find.server_is_ready():
                self.spin_until(lambda: goal_id in self._outcomes, _REPLY_TIMEOUT_S)
                break
        lost = Outcome(goal_id, Reason.NODE_LOST, "the stack does not answer")
        return self._outcomes.setdefault(goal_id, lost)

    def interrupt(self) -> None:
        """Make `go` cancel its goal, and send no more. Safe in a signal handler or a thread."""
        self._interrupted = True

    def cancel(self) -> Outcome | None:
        """Cancel the last goal sent, and return how it ended; None if that is not known."""
        if self._request is None or not self.spin_until(self._request.done, _REPLY_TIMEOUT_S):
            return None
        handle, self._request = self._request.result(), None
        goal_id = goal_id_of(handle)
        if handle.accepted and goal_id not in self._outcomes:
            handle.cancel_goal_async()
            self.spin_until(lambda: goal_id in self._outcomes, _REPLY_TIMEOUT_S)
        return self.outcome(goal_id)

    def close(self) -> None:
        """Cancel a running goal, and leave the ROS graph."""
        self.cancel()
        self._executor.shutdown()
        self._find.destroy()
        self._drive.destroy()
        self.node.destroy_node()
        self._context.shutdown()

    def spin_until(self, condition: Callable[[], object], timeout_s: float) -> bool:
        """Handle messages until `condition` holds, and return whether it does."""
        deadline_s = time.monotonic() + timeout_s
        while not condition() and time.monotonic() < deadline_s:
            self._executor.spin_once(timeout_sec=0.05)
        return bool(condition())

    def ask(self, whom: str, send: Callable[[], None], reply: Callable[[], T | None]) -> T:
        """Send until there is a reply, as what is sent before discovery ends is lost."""
        deadline_s = time.monotonic() + self._wait_s
        while (answer := reply()) is None:
            if time.monotonic() > deadline_s:
                raise InputError(
                    f"no {whom} in the namespace {self.node.get_namespace()} answered within"
                    f" {self._wait_s:g} s; is the stack running?"
                )
            send()
            self.spin_until(lambda: reply() is not None, _REPEAT_S)
        return answer

    def _pass_on_feedback(self, message: Any) -> None:
        if self.on_feedback:
            given = message.feedback
            pose, elapsed_s = from_pose(given.current_pose.pose), seconds(given.navigation_time)
            self.on_feedback(
                Feedback(pose, elapsed_s, given.distance_remaining, given.number_of_recoveries)
            )

    def _is_open(self, client: ActionClient) -> bool:
        claim = self._claim.latest
        return claim is not None and not claim.waiting_for and client.server_is_ready()

    def _rival(self) -> str:
        claim = self._claim.latest
        return (other_server(self.node) or claim.rival) if claim else ""

    def _why_not_ready(self) -> str:
        if rival := self._rival():
            return f"the stack takes no goals: {rival}"
        if (claim := self._claim.latest) and claim.waiting_for:
            return f"the stack is not ready: it is waiting for {claim.waiting_for}"
        if status := self._status.latest:
            return f"the stack is not ready: it is waiting for {status.waiting_for or 'navigator'}"
        nodes = self.node.get_node_names_and_namespaces()
        others = sorted({namespace for name, namespace in nodes if name == "safety_monitor"})
        advice = f"there is one in {', '.join(others)}" if others else "start it with `meem-nav up`"
        return f"no stack is running in the namespace {self.node.get_namespace()}; {advice}"
