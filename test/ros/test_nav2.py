"""Nav2's clients and RViz, against the whole stack and the simulated robot."""

from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")

from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from geometry_msgs.msg import PolygonStamped, PoseStamped, PoseWithCovarianceStamped
from nav2_msgs.action import FollowWaypoints, NavigateThroughPoses, NavigateToPose
from nav_msgs.msg import OccupancyGrid
from nav_msgs.msg import Path as PathMessage
from rclpy.action import ActionClient, ActionServer
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from meem_nav.errors import InputError
from meem_nav.reasons import Reason
from meem_nav.ros import topics
from meem_nav.ros.actions import goal_id_of
from meem_nav.ros.conversions import to_pose_stamped
from meem_nav.ros.goal_requests import poses_of
from meem_nav.sensing.geometry import Pose

RVIZ = yaml.safe_load((Path(__file__).parents[2] / "config" / "meem_nav.rviz").read_text())
RVIZ_TYPES = {
    "Image": Image,
    "Map": OccupancyGrid,
    "MarkerArray": MarkerArray,
    "Pose": PoseStamped,
    "Path": PathMessage,
    "Polygon": PolygonStamped,
    "SetGoal": PoseStamped,
    "SetInitialPose": PoseWithCovarianceStamped,
}


@pytest.fixture(scope="module")
def _shared_stack(start_shared_stack):
    """Most of these tests' time goes on turning round."""
    return start_shared_stack(robot={"max_turn_radps": 1.0})


def stamped(pose):
    return to_pose_stamped(Header(frame_id="map"), pose)


def endpoint(entry):
    """Return the type, topic and QoS that RViz would use for a display or a tool."""
    topic = entry["Topic"]
    qos = QoSProfile(
        depth=topic["Depth"],
        reliability=ReliabilityPolicy[topic["Reliability Policy"].upper().replace(" ", "_")],
        durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
    )
    return RVIZ_TYPES[entry["Class"].removeprefix("rviz_default_plugins/")], topic["Value"], qos


def tool(stack, name):
    [entry] = [it for it in RVIZ["Visualization Manager"]["Tools"] if it["Class"].endswith(name)]
    publisher = stack.node.create_publisher(*endpoint(entry))
    stack.until(publisher.get_subscription_count)
    return publisher


def answer(stack, future):
    stack.until(future.done)
    return future.result()


def test_rviz_shows_a_search_inside_a_namespace(stack):
    seen, subscriptions = {}, []
    for display in RVIZ["Visualization Manager"]["Displays"]:
        kind, topic, qos = endpoint(display)
        keep = seen.setdefault(display["Name"], []).append
        subscriptions.append(stack.node.create_subscription(kind, topic, keep, qos))

    # This simulator has true labels, and so no detector.
    del seen["Detector"]
    # No bed is there, so views have to be chosen.
    stack.client.send("bed")
    stack.until(lambda: all(seen.values()) and seen["Plan"][-1].poses)

    assert set(seen) == {"Map", "Exploration value", "Objects", "Sub-goal", "Plan", "Footprint"}
    drawn = [*seen.pop("Objects")[-1].markers, *(messages[-1] for messages in seen.values())]
    fixed_frame = RVIZ["Visualization Manager"]["Global Options"]["Fixed Frame"]
    assert {it.header.frame_id for it in drawn} == {fixed_frame}
    corners = np.array([(it.x, it.y) for it in seen["Footprint"][-1].polygon.points])
    sides_m = np.hypot(*(corners - np.roll(corners, 1, axis=0)).T)
    assert sorted(sides_m) == pytest.approx([0.67, 0.67, 0.99, 0.99], abs=1e-4)
    assert tool(stack, "SetInitialPose").topic_name == f"/{stack.namespace}/initialpose"
    for subscription in subscriptions:
        stack.node.destroy_subscription(subscription)


def test_a_click_in_rviz_is_a_goal_that_any_client_can_cancel(stack):
    assignments, goal = stack.record(topics.ASSIGNMENT), stack.open_pose(3.0)
    cancel = stack.node.create_client(CancelGoal, "navigate_to_pose/_action/cancel_goal")
    stack.until(lambda: cancel.service_is_ready() and assignments and not assignments[-1].task)

    tool(stack, "SetGoal").publish(stamped(goal))
    clicked = stack.until(lambda: assignments[-1].task and assignments[-1])
    cancel.call_async(CancelGoal.Request())

    assert clicked.task.pose == pytest.approx(goal)
    assert stack.outcome(clicked.goal_id).reason is Reason.CANCELED


@pytest.mark.parametrize(
    ("name", "action", "within_m"),
    [
        ("navigate_through_poses", NavigateThroughPoses, 0.7),
        ("follow_waypoints", FollowWaypoints, 0.35),
    ],
)
def test_the_robot_goes_out_and_comes_back(stack, name, action, within_m):
    start, out = stack.in_map(stack.wait_until_parked().pose), stack.open_pose(1.0)
    back, truths = Pose(start.x, start.y, out.yaw + np.pi), stack.record(topics.TRUTH)
    client, goal = ActionClient(stack.node, action, name), action.Goal()
    poses_of(goal).extend([stamped(out), stamped(back)])
    stack.until(client.server_is_ready)

    handle = answer(stack, client.send_goal_async(goal))
    status = answer(stack, handle.get_result_async()).status

    assert (status, stack.outcome(goal_id_of(handle)).reason) == (
        GoalStatus.STATUS_SUCCEEDED,
        Reason.REACHED,
    )
    assert min(stack.in_map(it.pose).distance_to(out) for it in truths) < within_m
    end = stack.wait_until_parked()
    assert stack.in_map(end.pose).distance_to(back) < 0.22
    assert end.collisions == 0
    client.destroy()


def test_goals_in_quick_succession_end_once_each_and_none_is_blamed(stack):
    outcomes, far, near = stack.record(topics.OUTCOME), stack.open_pose(3.0), stack.open_pose(0.5)
    sent = []
    for goal in (far, far, far, far, near):
        sent.append(stack.client.send(goal))
        stack.client.spin_until(lambda: False, 0.2)
    stack.until(lambda: outcomes and outcomes[-1].goal_id == sent[-1])

    ends = [(it.goal_id, it.reason) for it in outcomes if it.goal_id in sent]
    assert ends == list(zip(sent, [Reason.PREEMPTED] * 4 + [Reason.REACHED], strict=True))


def test_the_client_gives_no_goal_to_another_server(stack):
    here, taken = stack.in_map(stack.wait_until_parked().pose), []
    stack.go(here)
    server = ActionServer(stack.node, NavigateToPose, "navigate_to_pose", taken.append)

    with pytest.raises(InputError, match=r"takes no goals: .* also serves .*/navigate_to_pose"):
        stack.client.go(here)

    stack.until(lambda: "taking no goals" in stack.log)
    server.destroy()
    assert not taken
