"""Noticing another navigation stack in the namespace, which would drive the same robot."""

import math
import time
from dataclasses import dataclass

from rclpy.node import Node

from meem_nav.ros import topics
from meem_nav.ros.channels import Outbox
from meem_nav.ros.node import StackNode

THROUGH_ACTION, WAYPOINTS_ACTION = "navigate_through_poses", "follow_waypoints"
_ACTIONS = (topics.POSE_ACTION, THROUGH_ACTION, WAYPOINTS_ACTION, topics.FIND_ACTION)
_TWIN_SILENCE_S = 3.0
_ADVICE = "stop one of the two stacks"


@dataclass(frozen=True)
class Claim:
    """A navigator's word on whether it takes goals, sent even while a simulated clock stands."""

    instance: str
    waiting_for: str
    """Empty once it has opened its actions."""
    rival: str
    """Why it takes no goal, if another stack is running."""


CLAIM = topics.Topic("meem/data/claim", Claim, depth=5)


def is_running(node: Node, name: str) -> bool:
    """Return whether a node called `name` is in the namespace of `node`."""
    return (name, node.get_namespace()) in node.get_node_names_and_namespaces()


def other_server(node: Node) -> str:
    """Return one line on a server of the actions that is not a navigator of ours, or nothing."""
    for action in map(node.resolve_topic_name, _ACTIONS):
        for server in node.get_publishers_info_by_topic(f"{action}/_action/status"):
            # The graph may know an endpoint a moment before the name of its node.
            if server.node_name not in ("navigator", "_NODE_NAME_UNKNOWN_"):
                return f"{server.node_name} also serves {action}; {_ADVICE}"
    if is_running(node, "bt_navigator"):
        return f"Nav2's bt_navigator is running in {node.get_namespace()}; {_ADVICE}"
    return ""


class Rivals:
    """Finds other servers in the graph, and a second navigator of ours by its claims.

    The graph cannot tell that second one from a killed one, which it lists for a while yet.
    """

    def __init__(self, node: StackNode) -> None:
        self._node, self._twin_heard_s = node, -math.inf
        self._claims = Outbox(node, CLAIM)
        node.poll(CLAIM, self._hear)

    def claim(self, waiting_for: str, rival: str) -> None:
        """Tell clients and other navigators how this one stands."""
        self._claims.send(Claim(self._node.instance, waiting_for, rival))

    def find(self) -> str:
        """Return one line on why no goal may be taken, or nothing."""
        if time.monotonic() - self._twin_heard_s < _TWIN_SILENCE_S:
            return f"a second meem_nav is running in {self._node.get_namespace()}; {_ADVICE}"
        return other_server(self._node)

    def _hear(self, claim: Claim) -> None:
        if claim.instance != self._node.instance:
            self._twin_heard_s = time.monotonic()
