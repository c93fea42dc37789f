"""The real detector in a real stack, on a robot whose colour camera shows a photo."""

import json
import os
import signal
from contextlib import closing

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")

from fake_husky import AHEAD, CAMERA_FRAME, FakeHusky, Rig
from sensor_msgs.msg import Image

from meem_nav.reasons import Reason
from meem_nav.ros import topics
from meem_nav.ros.channels import latched
from meem_nav.sensing.geometry import STILL, Pose
from meem_nav.sensing.images import decode_colour
from meem_nav.sensing.transforms import stamp_of


@pytest.fixture(scope="module")
def _rig(data_dir, start_shared_stack):
    folder = data_dir / "coco-indoor"
    coco = json.loads((folder / "instances.json").read_text())
    toilets = (it for it in coco["annotations"] if it["category_id"] == 70)
    largest = max(toilets, key=lambda it: it["area"])["image_id"]
    name = next(it["file_name"] for it in coco["images"] if it["id"] == largest)
    ros = {"use_sim_time": True, "labels_topic": None}
    stack = start_shared_stack(None, ros=ros, detector={"width_px": 320})
    with closing(FakeHusky(stack.namespace, cut={"labels"})) as robot:
        robot.picture = cv2.resize(cv2.imread(str(folder / "images" / name))[..., ::-1], (320, 240))
        rig = Rig(stack, robot)
        rig.reports, rig.detector = map(stack.record, (topics.DETECTIONS, topics.DETECTOR_STATUS))
        yield rig


@pytest.fixture
def rig(_rig):
    _rig.wait_until_ready()
    _rig.until(lambda: _rig.detector and not _rig.detector[-1].loading)
    _rig.reports.clear()
    yield _rig
    _rig.robot.cut, _rig.robot.hold_at_s = {"labels"}, np.inf
    _rig.stack.client.cancel()
    print(_rig.stack.log)


def is_looking(rig):
    return rig.robot.node.count_subscribers(f"/{rig.stack.namespace}/sensors/camera_0/color/image")


def test_it_labels_during_a_pose_goal_and_takes_no_images_when_idle(rig):
    views, places = [], rig.stack.record(topics.LOCALISATION)
    rig.stack.node.create_subscription(Image, "meem/detector_view", views.append, latched())
    assert not is_looking(rig)
    assert os.getpriority(os.PRIO_PROCESS, rig.stack.pids()["detector"]) > os.nice(0)

    rig.set_off()
    rig.until(lambda: rig.reports and views and places[-1].labels_mapped)

    report = rig.reports[-1]
    assert (report.header.frame_id, report.height, report.width) == (CAMERA_FRAME, 240, 320)
    assert any(box.label == "toilet" and box.confidence > 0.8 for box in report.boxes)
    assert 0 < (decode_colour(views[-1]) != rig.robot.picture).mean() < 0.5
    rig.stack.client.cancel()
    rig.until(lambda: not is_looking(rig))


def test_a_stalled_detector_holds_up_no_command_and_goes_on_with_the_newest_frame(rig):
    robot = rig.robot
    rig.stack.client.send(Pose(25.0), "base_link")
    rig.until(lambda: rig.reports and robot.command != STILL)
    rig.stack.kill("detector", signal.SIGSTOP)
    try:
        # The clock stops at each step until a command with that very time has come.
        for _ in range(15):
            robot.hold_at_s = robot.now_s + 0.1
            rig.until(lambda: robot.commands[-1].stamp_s > robot.hold_at_s - 0.06)
        rig.until(lambda: robot.command != STILL)
        rig.reports.clear()
    finally:
        rig.stack.kill("detector", signal.SIGCONT)

    rig.until(lambda: rig.reports and stamp_of(rig.reports[-1].header) > robot.now_s - 0.15)
    # The frame that it was stopped in, perhaps one that was then arriving, and the last.
    assert len(rig.reports) <= 4


def test_a_search_without_colour_stands_and_ends_naming_the_topic(rig):
    rig.robot.cut.add("colour")
    outcome = rig.stack.go("a Loo")
    assert outcome.reason is Reason.NO_LABELS
    assert "no toilet" in outcome.detail
    assert "camera_0/color/image" in outcome.detail


def test_its_death_ends_only_a_search_and_the_next_search_waits_for_it_to_load(rig):
    stack, robot = rig.stack, rig.robot
    goal_id = stack.client.send("teddy bear")
    rig.until(lambda: rig.reports)
    # Fast DDS may silence a camera whose subscriber is killed in mid-stream: see docs/safety.md.
    robot.cut.add("colour")
    rig.wait(1)
    stack.kill("detector")
    lost = stack.outcome(goal_id)
    assert (lost.reason, lost.detail) == (Reason.NODE_LOST, "detector was restarted")

    rig.until(lambda: rig.detector[-1].loading)
    stack.kill("detector", signal.SIGSTOP)
    try:
        stack.client.send("teddy bear")
        rig.wait(6)
        start = robot.simulator.pose
        rig.wait(6)
        assert robot.simulator.pose == start
        assert stack.client.cancel().reason is Reason.CANCELED
        goal_id = stack.client.send(Pose(1.0), AHEAD[1])
    finally:
        stack.kill("detector", signal.SIGCONT)
    rig.wait(0.5)
    stack.kill("detector")
    assert stack.outcome(goal_id).reason is Reason.REACHED
