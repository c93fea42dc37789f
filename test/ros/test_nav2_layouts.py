"""The navigator alone, over real actions, on each distribution's generated types.

The test plays the other nodes, so it decides at once how each task ends.
"""

import math
import time
import uuid
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

pytest.importorskip("rclpy")

import nav2_msgs.action
import rclpy
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.action import ActionClient, ActionServer
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from meem_nav.messages import Progress, Proposal, Purpose, RobotState, SubGoal
from meem_nav.planning.safety import Verdict
from meem_nav.reasons import Reason
from meem_nav.ros import topics
from meem_nav.ros.actions import goal_id_of
from meem_nav.ros.channels import Inbox, Outbox, latched
from meem_nav.ros.conversions import to_pose_stamped
from meem_nav.ros.nodes.navigator import NavigatorNode
from meem_nav.ros.rivals import CLAIM
from meem_nav.sensing.geometry import STILL, Pose
from meem_nav.settings import load_settings

SUCCEEDED, CANCELED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_CANCELED
ABORTED = GoalStatus.STATUS_ABORTED
TYPES = {
    "navigate_to_goal": "NavigateToPose",
    "navigate_to_pose": "NavigateToPose",
    "navigate_through_poses": "NavigateThroughPoses",
    "follow_waypoints": "FollowWaypoints",
}
NAV2_ACTIONS = list(TYPES)[1:]
HERE = topics.Localisation(
    "epoch", RobotState(0.0, Pose(0, 4)), "map", "base_link", {"map": Pose()}, 0
)
PENDING, COMPLETED, FAILED = 0, 1, 3


def at(*xs, frame="map"):
    return [to_pose_stamped(Header(frame_id=frame), Pose(x)) for x in xs]


class Bench:
    def __init__(self, layout):
        layouts = pytest.importorskip("nav2_layouts.action")
        self.layout, self.namespace = layout, f"/test_{uuid.uuid4().hex[:8]}"
        self.actions = nav2_msgs.action
        if layout != "Jazzy":
            self.actions = SimpleNamespace(
                **{name: getattr(layouts, layout + name) for name in TYPES.values()}
            )
        self.executor = SingleThreadedExecutor()
        self.settings = load_settings(
            None, {"ros.namespace": self.namespace, "safety.give_up_s": 60}
        )
        self.add(NavigatorNode(self.settings, self.actions))
        self.node = node = self.add_named("bench")
        self.clients = {
            name: ActionClient(node, getattr(self.actions, kind), name)
            for name, kind in TYPES.items()
        }
        self.outcomes, self.feedback, self.verdict = [], [], None
        Inbox(node, topics.OUTCOME, self.outcomes.append)
        self.assignment, self.claim = Inbox(node, topics.ASSIGNMENT), Inbox(node, CLAIM)
        self._sub_goals = Outbox(node, topics.SUB_GOAL)
        self._proposals = Outbox(node, topics.PROPOSAL)
        statuses, poses = Outbox(node, topics.STATUS), Outbox(node, topics.LOCALISATION)
        node.create_timer(0.1, lambda: statuses.send(topics.Status("monitor", "", self.verdict)))
        node.create_timer(0.1, lambda: poses.send(HERE))
        self._done = set()

    def add(self, node):
        self.executor.add_node(node)
        return node

    def add_named(self, name):
        return self.add(rclpy.create_node(name, namespace=self.namespace))

    def remove(self, node):
        self.executor.remove_node(node)
        for waitable in list(node.waitables):
            waitable.destroy()
        node.destroy_node()

    def close(self):
        for node in self.executor.get_nodes():
            self.remove(node)

    def until(self, condition):
        deadline_s = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline_s
            self.executor.spin_once(timeout_sec=0.05)
        return condition()

    def answer(self, future):
        self.until(future.done)
        return future.result()

    def call(self, kind, name):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        response = self.answer(client.call_async(kind.Request()))
        self.node.destroy_client(client)
        return response

    def send(self, name, poses, **fields):
        client, goal = self.clients[name], getattr(self.actions, TYPES[name]).Goal(**fields)
        if hasattr(goal, "pose"):
            [goal.pose] = poses
        elif (name, self.layout) == ("navigate_through_poses", "Kilted"):
            goal.poses.goals = poses
        else:
            goal.poses = poses
        self.until(client.server_is_ready)
        self.feedback.clear()
        return self.answer(client.send_goal_async(goal, lambda m: self.feedback.append(m.feedback)))

    def task(self):
        """Return the next task, once there has been feedback on it."""
        self.until(lambda: (it := self.assignment.latest.task) and it.id not in self._done)
        count = len(self.feedback)
        self.until(lambda: len(self.feedback) > count + 1)
        self._done.add(self.assignment.latest.task.id)
        return self.assignment.latest.task

    def conclude(self, task, purpose=Purpose.POSE):
        self._sub_goals.send(SubGoal(task.id, 1, purpose, task.pose))
        self._proposals.send(Proposal(task.id, 1, 0.0, STILL, Progress.ARRIVED, 0.0, 0))
        return task.pose.x

    def end_of(self, handle):
        """Return the status, the result and the published outcome."""
        answer, goal_id = self.answer(handle.get_result_async()), goal_id_of(handle)
        outcome = self.until(lambda: [it for it in self.outcomes if it.goal_id == goal_id])[0]
        return answer.status, answer.result, outcome

    def services(self):
        names = self.node.get_service_names_and_types_by_node("navigator", self.namespace)
        return {name.removeprefix(f"{self.namespace}/") for name, _ in names}

    def servers_of(self, action):
        found = self.node.get_publishers_info_by_topic(f"{self.namespace}/{action}/_action/status")
        return [server.node_name for server in found]


@pytest.fixture(scope="module")
def benches():
    with ExitStack() as closers:
        rclpy.init(args=[])
        closers.callback(rclpy.shutdown)
        started = {}

        def get(layout):
            if layout not in started:
                started[layout] = bench = Bench(layout)
                closers.callback(bench.close)
                bench.until(lambda: bench.assignment.latest)
            return started[layout]

        yield get


@pytest.fixture(params=["Humble", "Jazzy", "Kilted"])
def bench(benches, request):
    return benches(request.param)


@pytest.fixture
def jazzy(benches):
    return benches("Jazzy")


def assert_error(bench, result, code, reason):
    if bench.layout != "Humble":
        assert (result.error_code, result.error_msg.split(":")[0]) == (code, reason)


def statuses(message):
    return [(it.waypoint_index, it.waypoint_status) for it in message.waypoint_statuses]


@pytest.mark.parametrize("action", NAV2_ACTIONS)
def test_goals_succeed_are_replaced_and_are_canceled(bench, action):
    replaced, canceled = bench.send(action, at(1)), bench.send(action, at(2))
    canceled.cancel_goal_async()
    for handle, expected, reason in (
        (replaced, ABORTED, "preempted"),
        (canceled, CANCELED, "canceled"),
    ):
        status, result, outcome = bench.end_of(handle)
        assert (status, outcome.reason) == (expected, reason)
        assert_error(bench, result, 0, reason)

    last = bench.send(action, at(3))
    bench.until(lambda: bench.assignment.latest.goal_id == goal_id_of(last))
    assert bench.conclude(bench.task()) == 3
    status, result, outcome = bench.end_of(last)
    assert (status, outcome.reason) == (SUCCEEDED, Reason.REACHED)
    assert_error(bench, result, 0, "")


def test_poses_are_passed_until_one_is_unreachable(bench):
    handle = bench.send("navigate_through_poses", at(3, 5, 6))
    first = bench.task()
    before = bench.feedback[-1]
    bench.conclude(first, Purpose.PASS)
    second = bench.task()
    after = bench.until(lambda: [f for f in bench.feedback if f.number_of_poses_remaining == 2])[0]
    bench.conclude(second, Purpose.UNREACHABLE)

    status, result, outcome = bench.end_of(handle)
    assert (first.pass_through, second.pass_through) == (True, True)
    assert (before.number_of_poses_remaining, before.distance_remaining) == (3, 5 + 2 + 1)
    assert after.distance_remaining == pytest.approx(math.hypot(5, 4) + 1)
    assert (status, outcome.reason) == (ABORTED, Reason.UNREACHABLE)
    assert_error(bench, result, 10005, "unreachable")
    if bench.layout == "Kilted":
        assert statuses(after) == [(0, COMPLETED), (1, PENDING), (2, PENDING)]
        assert statuses(result) == [(0, COMPLETED), (1, FAILED), (2, FAILED)]


def test_an_unreachable_waypoint_is_listed_and_the_rest_are_visited(bench):
    poses = at(1, 2, 3)
    handle = bench.send("follow_waypoints", poses)
    for purpose in (Purpose.POSE, Purpose.UNREACHABLE, Purpose.POSE):
        bench.conclude(bench.task(), purpose)

    status, result, outcome = bench.end_of(handle)
    assert (status, outcome.reason) == (SUCCEEDED, Reason.MISSED_WAYPOINTS)
    assert {it.current_waypoint for it in bench.feedback} == {0, 1, 2}
    assert_error(bench, result, 0, "missed_waypoints")
    [miss] = result.missed_waypoints
    if bench.layout == "Humble":
        assert miss == 1
    elif bench.layout == "Jazzy":
        assert (miss.index, miss.goal, miss.error_code) == (1, poses[1], 10005)
    else:
        assert (miss.waypoint_index, miss.waypoint_pose, miss.error_code) == (1, poses[1], 10005)
        assert (miss.waypoint_status, miss.error_msg[:12]) == (FAILED, "unreachable:")


@pytest.mark.parametrize("layout", ["Jazzy", "Kilted"])
def test_waypoints_start_at_the_index_and_loop_from_the_first(benches, layout):
    bench = benches(layout)
    handle = bench.send("follow_waypoints", at(1, 2), goal_index=1, number_of_loops=1)
    assert [bench.conclude(bench.task()) for _ in range(3)] == [2, 1, 2]
    assert bench.end_of(handle)[0] == SUCCEEDED


def test_a_stop_button_ends_all_the_waypoints(bench):
    handle = bench.send("follow_waypoints", at(1, 2))
    bench.verdict = Verdict(bench.task().id, STILL, "pressed", Reason.EMERGENCY_STOP)
    status, result, outcome = bench.end_of(handle)
    assert (status, str(outcome), outcome.missed) == (ABORTED, "emergency_stop: pressed", ())
    assert_error(bench, result, 10011, "emergency_stop")


@pytest.mark.parametrize(
    ("action", "poses", "kilted_code", "detail"),
    [
        ("navigate_to_pose", at(1, frame="moon"), 9002, "'moon'; use one of map"),
        ("navigate_to_pose", at(math.nan), 10003, "must be finite"),
        ("navigate_through_poses", at(1) + at(2, frame=""), 9102, "frame is ''"),
        ("navigate_through_poses", [], 10003, "no poses"),
        ("follow_waypoints", [], 602, "no waypoints"),
    ],
)
def test_a_bad_goal_is_aborted_with_its_reason(bench, action, poses, kilted_code, detail):
    status, result, outcome = bench.end_of(bench.send(action, poses))
    assert (status, outcome.reason) == (ABORTED, Reason.INVALID_GOAL)
    assert detail in outcome.detail
    assert_error(bench, result, kilted_code if bench.layout == "Kilted" else 10003, "invalid_goal")


def test_what_commander_scripts_and_rviz_wait_for_is_there(jazzy):
    poses = []
    jazzy.node.create_subscription(PoseWithCovarianceStamped, "amcl_pose", poses.append, latched())
    for name in ("amcl", "bt_navigator"):
        assert jazzy.call(GetState, f"{name}/get_state").current_state.label == "active"
    assert jazzy.call(Trigger, "lifecycle_manager_navigation/is_active").success
    pose = jazzy.until(lambda: poses)[0]
    assert (pose.header.frame_id, pose.pose.pose.position.y) == ("map", 4)


def test_a_real_amcl_speaks_for_itself_and_goals_are_still_taken(jazzy):
    jazzy.until(lambda: "amcl/get_state" in jazzy.services())
    amcl, inactive = jazzy.add_named("amcl"), State(label="inactive")
    amcl.create_service(
        GetState, "amcl/get_state", lambda *_: GetState.Response(current_state=inactive)
    )

    assert jazzy.call(GetState, "amcl/get_state").current_state == inactive
    jazzy.until(lambda: "amcl/get_state" not in jazzy.services())
    jazzy.until(lambda: not jazzy.node.count_publishers("amcl_pose"))
    handle = jazzy.send("navigate_to_pose", at(1))
    jazzy.conclude(jazzy.task())
    assert jazzy.end_of(handle)[0] == SUCCEEDED
    jazzy.remove(amcl)


@pytest.mark.parametrize("action", NAV2_ACTIONS)
def test_no_goal_is_taken_while_another_server_holds_a_name(jazzy, action):
    clicks = jazzy.node.create_publisher(PoseStamped, "goal_pose", 1)
    running, rival, taken = jazzy.send(action, at(1)), jazzy.add_named("rival"), []
    ending = running.get_result_async()
    ActionServer(rival, getattr(jazzy.actions, TYPES[action]), action, taken.append)

    assert jazzy.answer(ending).result.error_msg.startswith("other_server: rival also serves")
    jazzy.until(lambda: all("navigator" not in jazzy.servers_of(it) for it in NAV2_ACTIONS))
    assert "bt_navigator/get_state" not in jazzy.services()
    search = jazzy.send("navigate_to_goal", [PoseStamped()], behavior_tree="chair")
    status, _, outcome = jazzy.end_of(search)
    assert (status, outcome.reason) == (ABORTED, Reason.OTHER_SERVER)
    assert f"{jazzy.namespace}/{action}" in outcome.detail
    jazzy.outcomes.clear()
    jazzy.until(clicks.get_subscription_count)
    clicks.publish(*at(1))
    assert jazzy.until(lambda: jazzy.outcomes)[0].reason is Reason.OTHER_SERVER
    assert (taken, jazzy.assignment.latest.task) == ([], None)

    jazzy.remove(rival)
    jazzy.until(lambda: jazzy.servers_of(action) == ["navigator"])


def test_a_second_stack_in_the_namespace_is_a_rival_too(jazzy):
    twin = jazzy.add(NavigatorNode(jazzy.settings))
    jazzy.until(lambda: "a second meem_nav" in jazzy.claim.latest.rival)
    jazzy.until(lambda: not jazzy.servers_of("navigate_to_pose"))
    search = jazzy.send("navigate_to_goal", [PoseStamped()], behavior_tree="chair")
    assert jazzy.end_of(search)[2].reason is Reason.OTHER_SERVER
    jazzy.remove(twin)
    jazzy.until(lambda: jazzy.servers_of("navigate_to_pose") == ["navigator"])
