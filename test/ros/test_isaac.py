"""The stack on config/isaac.yaml, against the simulator's imitation of Isaac Sim's bridge."""

import json
import subprocess

import numpy as np
import pytest

pytest.importorskip("rclpy")

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseWithCovarianceStamped, Twist, Vector3
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from std_srvs.srv import SetBool, Trigger

from meem_nav.reasons import Reason
from meem_nav.ros import topics
from meem_nav.ros.channels import latched
from meem_nav.ros.conversions import seconds
from meem_nav.ros.drivers import BEST_EFFORT
from meem_nav.ros.simulated_isaac import to_isaac_depth, to_segmentation
from meem_nav.sensing.frames import Frame, Intrinsics
from meem_nav.sensing.geometry import Pose


@pytest.fixture(scope="module")
def isaac(start_shared_stack):
    popen = subprocess.Popen
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subprocess, "Popen", lambda up, **rest: popen([*up, "--isaac"], **rest))
        stack = start_shared_stack(robot={"max_turn_radps": 1.0}, safety={"give_up_s": 5.0})
    yield stack
    print(stack.log)


def call(stack, name, kind=Trigger, **fields):
    client = stack.node.create_client(kind, f"meem/sim/{name}")
    stack.until(client.service_is_ready)
    stack.until(client.call_async(kind.Request(**fields)).done)
    stack.node.destroy_client(client)


def next_message(stack, kind, topic):
    messages = []
    subscription = stack.node.create_subscription(kind, topic, messages.append, BEST_EFFORT)
    stack.until(lambda: messages)
    stack.node.destroy_subscription(subscription)
    return messages[0]


def set_off(stack):
    """Return the id of a goal that has taken the robot well away from its start."""
    truths = stack.record(topics.TRUTH)
    goal_id = stack.client.send(stack.open_pose(3.0), "odom")
    stack.until(lambda: truths and truths[-1].pose.distance_to(stack.scenario.start) > 0.6)
    return goal_id


def test_depth_past_the_far_plane_is_infinite_and_the_centre_is_half_a_pixel_off():
    frame = Frame(0.0, np.float32([[0, 2.5]] * 4), Intrinsics(9.0, 9.1, 0.5, 1.5), np.eye(4))
    image, intrinsics = to_isaac_depth(frame)
    assert (image[0].tolist(), intrinsics) == ([np.inf, 2.5], (9, 9, 1, 2))


def test_segmentation_names_only_the_ids_in_view():
    ids, names = to_segmentation(np.uint8([[0, 1]]), ["chair", "bed", "tv"], Time(sec=7))
    assert (ids.dtype, ids.tolist()) == (np.int32, [[1, 4]])
    assert json.loads(names) == {
        "0": {"class": "BACKGROUND"},
        "1": {"class": "UNLABELLED"},
        "4": {"class": "chair"},
        "time_stamp": {"sec": 7, "nanosec": 0},
    }


def test_a_chair_is_found_by_the_bridges_segmentation(isaac):
    assert isaac.go("chair").reason is Reason.REACHED

    truth = isaac.wait_until_parked()
    assert (truth.at_object, truth.collisions) == (True, 0)
    assert next_message(isaac, Image, "depth").encoding == "32FC1"
    assert next_message(isaac, Image, "semantic_segmentation").encoding == "32SC1"
    assert next_message(isaac, CameraInfo, "camera_info").k[2] == 80


@pytest.mark.parametrize("reset", ["reset", "reset_with_clock"])
def test_a_reset_ends_the_goal_clears_the_map_and_the_next_goal_is_driven(isaac, reset):
    updates = isaac.record(topics.MAP_UPDATES)
    goal_id, before_s = set_off(isaac), seconds(next_message(isaac, Clock, "/clock").clock)
    epoch = isaac.until(lambda: updates)[-1].epoch

    call(isaac, reset)

    assert isaac.outcome(goal_id).reason is Reason.MAP_RESET
    rewound = seconds(next_message(isaac, Clock, "/clock").clock) < before_s
    assert rewound == (reset == "reset_with_clock")
    fresh = isaac.until(lambda: [it for it in updates if it.epoch != epoch])[0]
    assert (fresh.complete, fresh.patches) == (True, ())
    if not rewound:
        assert isaac.wait_until_parked().pose.distance_to(isaac.scenario.start) < 0.5
    goal = Pose(0.0, 0.0, 0.8)
    assert isaac.go(goal, "odom").reason is Reason.REACHED
    truth = isaac.wait_until_parked()
    assert isaac.in_map(truth.pose) == pytest.approx(goal, abs=0.22)
    assert truth.collisions == 0


def test_a_goal_outlasts_a_pause_and_can_be_canceled_during_one(isaac):
    goal_id = set_off(isaac)
    call(isaac, "pause", SetBool, data=True)
    # Longer than safety.give_up_s.
    isaac.client.spin_until(lambda: False, 6.0)
    outcome = isaac.client.cancel()
    call(isaac, "pause", SetBool, data=False)

    assert (outcome.goal_id, outcome.reason) == (goal_id, Reason.CANCELED)
    assert isaac.wait_until_parked().pose.distance_to(isaac.scenario.start) < 2.0


def test_the_base_holds_its_last_command(isaac):
    start = isaac.wait_until_parked().pose
    commands = isaac.node.create_publisher(Twist, "cmd_vel", 1)
    isaac.until(commands.get_subscription_count)
    truths = isaac.record(topics.TRUTH)

    commands.publish(Twist(angular=Vector3(z=0.05)))
    isaac.until(lambda: sum(it.pose != start for it in truths) >= 5)

    assert truths[-1].pose.yaw != truths[-2].pose.yaw
    commands.publish(Twist())


def test_a_commander_scripts_initial_pose_gives_it_a_map_frame(isaac):
    isaac.wait_until_parked()
    poses, given = [], PoseWithCovarianceStamped(header=Header(frame_id="map"))
    given.pose.pose.position.x = 7.0
    isaac.node.create_subscription(PoseWithCovarianceStamped, "amcl_pose", poses.append, latched())
    publisher = isaac.node.create_publisher(PoseWithCovarianceStamped, "initialpose", 1)
    isaac.until(publisher.get_subscription_count)

    publisher.publish(given)

    assert isaac.until(lambda: poses)[0].pose.pose.position.x == pytest.approx(7.0)
    assert isaac.go(Pose(7.0), "map").reason is Reason.REACHED
