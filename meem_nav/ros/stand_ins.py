"""What Nav2's clients wait for before their first goal, offered unless the real node is there."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from meem_nav.ros.channels import latched
from meem_nav.ros.conversions import to_pose
from meem_nav.ros.node import StackNode
from meem_nav.ros.rivals import is_running
from meem_nav.ros.topics import Localisation


def _active_state() -> GetState.Response:
    return GetState.Response(current_state=State(id=State.PRIMARY_STATE_ACTIVE, label="active"))


class _Service:
    """A service of the node `owner`, with one fixed answer."""

    def __init__(
        self, node: StackNode, owner: str, name: str, kind: type, answer: Callable[[], Any]
    ) -> None:
        self._node, self._owner, self._kind, self._answer = node, owner, kind, answer
        self._name = f"{owner}/{name}"
        self._service: Any = None

    def offer(self, wanted: bool) -> bool:
        """Join or leave the graph, and return whether the service is in it."""
        wanted = wanted and not is_running(self._node, self._owner)
        if wanted and self._service is None:
            self._service = self._node.create_service(
                self._kind, self._name, self._respond, callback_group=ReentrantCallbackGroup()
            )
        elif not wanted and self._service is not None:
            self._node.destroy_service(self._service)
            self._service = None
        return wanted

    async def _respond(self, *_: Any) -> Any:
        if is_running(self._node, self._owner):
            # It has only just started, and its lifecycle manager must hear its state, not ours.
            await Future(executor=self._node.executor)
        return self._answer()


class StandIns:
    """Answers BasicNavigator's `waitUntilNav2Active` and the Nav2 panel of RViz."""

    def __init__(self, node: StackNode) -> None:
        self._node = node
        self._navigator = _Service(node, "bt_navigator", "get_state", GetState, _active_state)
        self._manager = _Service(
            node,
            "lifecycle_manager_navigation",
            "is_active",
            Trigger,
            lambda: Trigger.Response(success=True),
        )
        self._amcl = _Service(node, "amcl", "get_state", GetState, _active_state)
        self._poses: Any = None

    def offer(self, wanted: bool, here: Localisation) -> None:
        """Stand in, or stop doing so. Clients ask only once, so nothing is offered too early."""
        node = self._node
        self._navigator.offer(wanted)
        self._manager.offer(wanted)
        # As with AMCL, a script sends its initial pose until a pose comes. That gives a robot with
        # no SLAM the map frame that the script's goals are in.
        if not (self._amcl.offer(wanted) and node.settings.ros.map_frame in here.frames):
            if self._poses is not None:
                node.destroy_publisher(self._poses)
                self._poses = None
            return
        if self._poses is None:
            self._poses = node.create_publisher(PoseWithCovarianceStamped, "amcl_pose", latched())
        message = PoseWithCovarianceStamped(header=node.header(here.map_frame))
        message.pose.pose = to_pose(here.state.pose)
        self._poses.publish(message)
