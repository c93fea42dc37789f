"""The whole graph, as separate processes, driving the simulated robot."""

import json
import math
import signal

import pytest

pytest.importorskip("rclpy")

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped, Twist, Vector3
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from std_msgs.msg import Bool, Header

from meem_nav.errors import InputError
from meem_nav.reasons import Reason
from meem_nav.ros import topics
from meem_nav.ros.conversions import to_pose_stamped
from meem_nav.sensing.geometry import Pose, wrap


@pytest.fixture
def send_plainly(stack):
    """Send a goal as any Nav2 client does, and return its handle."""
    client = ActionClient(stack.node, NavigateToPose, "navigate_to_pose")

    def send(pose):
        stack.until(client.server_is_ready)
        request = client.send_goal_async(NavigateToPose.Goal(pose=pose))
        stack.until(request.done)
        return request.result()

    yield send
    client.destroy()


def result_of(stack, handle):
    request = handle.get_result_async()
    stack.until(request.done)
    return request.result()


def far_pose(stack):
    return to_pose_stamped(Header(frame_id="map"), stack.open_pose(3.0))


def test_go_finds_the_chair_and_says_where_it_is(stack):
    command = stack.start_go("chair", "--json")
    stack.until(lambda: command.poll() is not None)

    outcome, truth = json.loads(command.stdout.read()), stack.wait_until_parked()
    assert (command.returncode, outcome["reason"]) == (0, "reached")
    assert truth.at_object
    assert truth.collisions == 0
    [chair], [target] = stack.scenario.world.things, outcome["targets"]
    assert target["label"] == "chair"
    assert Pose(*target["pose"]).distance_to(stack.in_map(chair.pose)) < 0.5


def test_a_pose_is_reached_with_feedback_on_the_way(stack):
    start, goal = stack.in_map(stack.wait_until_parked().pose), stack.open_pose(1.5)

    assert stack.go(goal).reason is Reason.REACHED

    truth = stack.wait_until_parked()
    end = stack.in_map(truth.pose)
    assert end.distance_to(goal) < 0.22
    assert abs(wrap(end.yaw - goal.yaw)) < 0.22
    assert truth.collisions == 0
    first, last = stack.feedback[0], stack.feedback[-1]
    assert first.pose.distance_to(start) < first.pose.distance_to(goal)
    assert last.pose.distance_to(goal) < last.pose.distance_to(start)
    assert last.remaining_m < max(step.remaining_m for step in stack.feedback) > 1.0
    times_s = [step.elapsed_s for step in stack.feedback]
    assert times_s == sorted(times_s)
    assert times_s[-1] > times_s[0]


def test_a_pose_in_the_base_frame_is_relative_to_the_robot(stack):
    here = stack.in_map(stack.wait_until_parked().pose)

    outcome = stack.go(Pose(0.05, 0.0, 0.1), "base_link")

    assert outcome.reason is Reason.REACHED
    assert outcome.targets[0].pose == pytest.approx(here.compose(Pose(0.05, 0.0, 0.1)), abs=0.01)


def test_a_canceled_goal_stops_the_robot(stack):
    goal = stack.open_pose(3.0)
    goal_id = stack.set_off(goal)

    outcome = stack.client.cancel()

    assert (outcome.goal_id, outcome.reason) == (goal_id, Reason.CANCELED)
    assert stack.in_map(stack.wait_until_parked().pose).distance_to(goal) > 0.5


def test_ctrl_c_in_go_cancels_its_goal(stack):
    assignments, goal = stack.record(topics.ASSIGNMENT), stack.open_pose(3.0)
    command = stack.start_go("--pose", *(f"{n:f}" for n in (*goal[:2], math.degrees(goal.yaw))))
    task = stack.until(lambda: assignments and assignments[-1].task)

    command.send_signal(signal.SIGINT)
    stack.until(lambda: command.poll() is not None)

    assert task.pose == pytest.approx(goal, abs=1e-5)
    assert (command.returncode, command.stdout.read()) == (1, "canceled: the client canceled it\n")


def test_a_new_goal_preempts_the_old_and_results_follow_nav2(stack, send_plainly):
    old = send_plainly(far_pose(stack))
    new = send_plainly(far_pose(stack))

    preempted = result_of(stack, old)
    assert preempted.status == GoalStatus.STATUS_ABORTED
    assert stack.outcome(bytes(old.goal_id.uuid).hex()).reason is Reason.PREEMPTED
    new.cancel_goal_async()
    assert result_of(stack, new).status == GoalStatus.STATUS_CANCELED

    here = stack.in_map(stack.wait_until_parked().pose)
    last = send_plainly(to_pose_stamped(Header(frame_id="odom"), here))
    assert result_of(stack, last).status == GoalStatus.STATUS_SUCCEEDED


def test_an_unknown_class_gets_one_line_and_nothing_moves(stack, meem_nav):
    before = stack.wait_until_parked().pose

    done = meem_nav("go", "chiar", "--namespace", stack.namespace)

    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.strip().splitlines()
    assert "unknown goal class 'chiar' (did you mean 'chair'?)" in line
    assert stack.truth().pose == before


def test_a_bad_goal_is_aborted_and_leaves_the_running_one_alone(stack, send_plainly):
    running = stack.client.send(stack.open_pose(3.0))

    bad = send_plainly(PoseStamped(header=Header(frame_id="moon")))

    answer = result_of(stack, bad)
    assert answer.status == GoalStatus.STATUS_ABORTED
    assert getattr(answer.result, "error_code", 10003) == getattr(answer.result, "TF_ERROR", 10003)
    assert "'moon'; use one of" in stack.outcome(bytes(bad.goal_id.uuid).hex()).detail
    outcome = stack.client.cancel()
    assert (outcome.goal_id, outcome.reason) == (running, Reason.CANCELED)


def test_the_client_raises_on_a_pose_that_is_not_a_number(stack):
    with pytest.raises(InputError, match="must be finite"):
        stack.client.go(Pose(math.nan))


@pytest.mark.parametrize(
    ("topic", "active", "idle", "reason"),
    [
        ("platform/safety_stop", Bool(data=True), Bool(data=False), Reason.EMERGENCY_STOP),
        ("joy_teleop/cmd_vel", Twist(linear=Vector3(x=0.2)), Twist(), Reason.TAKEOVER),
    ],
)
def test_a_person_ends_the_goal(stack, topic, active, idle, reason):
    publisher = stack.node.create_publisher(type(active), topic, 1)
    stack.until(publisher.get_subscription_count)
    goal_id = stack.client.send(stack.open_pose(3.0))

    pressing = stack.node.create_timer(0.1, lambda: publisher.publish(active))
    outcome = stack.outcome(goal_id)
    stack.node.destroy_timer(pressing)
    publisher.publish(idle)

    assert outcome.reason is reason
    assert topic in outcome.detail
    assert stack.go(stack.in_map(stack.wait_until_parked().pose)).reason is Reason.REACHED
