"""The doctor against a robot that is well, and against one with each fault."""

import json
import os
import uuid
from contextlib import ExitStack, closing

import numpy as np
import pytest

pytest.importorskip("rclpy")

from fake_husky import LOCKS, FakeHusky

from meem_nav.errors import InputError
from meem_nav.ros.doctor.computer import check_environment, check_weights
from meem_nav.ros.doctor.examination import examine
from meem_nav.ros.drivers import BEST_EFFORT
from meem_nav.settings import Settings
from meem_nav.settings.clearpath import load_robot
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.simulator import Simulator

NAMESPACE = f"test_{uuid.uuid4().hex[:8]}"
GIVEN = {
    "ros.namespace": NAMESPACE,
    "ros.use_sim_time": True,
    "ros.labels_topic": "meem/labels",
    "search.policy": "frontier",
}


@pytest.fixture
def husky():
    with ExitStack() as ending:
        yield lambda **options: ending.enter_context(closing(FakeHusky(NAMESPACE, **options)))


@pytest.fixture
def robot_yaml(tmp_path):
    def write(ros2):
        path = tmp_path / "robot.yaml"
        sensors = {"camera": [{"model": "intel_realsense"}]}
        content = {"serial_number": "a200-0000", "system": {"ros2": ros2}, "sensors": sensors}
        path.write_text(json.dumps(content))
        return path

    return write


def findings(given=None, wait_s=120):
    robot = load_robot(None, GIVEN | (given or {}), None)
    return {finding.check: finding for finding in examine(robot, wait_s, 1.5)}


def problems(given=None, wait_s=120):
    return {check: str(it) for check, it in findings(given, wait_s).items() if it.fix}


def eventually(check, words, given=None):
    """A topic that never comes is waited for in vain, so wait briefly and look again."""
    for _ in range(40):
        if words in (found := problems(given, wait_s=0)).get(check, ""):
            return found
    raise AssertionError(found)


def test_a_healthy_robot_passes_and_is_sent_nothing(husky, robot_yaml, meem_nav, tmp_path):
    robot, config = husky(), tmp_path / "settings.yaml"
    config.write_text("{ros: {use_sim_time: true}, detector: {width_px: 160}}")
    robot.picture = np.zeros((120, 160, 3), np.uint8)
    described = robot_yaml({"namespace": NAMESPACE, "domain_id": os.environ["ROS_DOMAIN_ID"]})

    options = "--config", config, "--robot-yaml", described, "--wait", 120, "--seconds", 2
    done = meem_nav("doctor", "--json", *options)

    found = {finding["check"]: finding["detail"] for finding in json.loads(done.stdout)}
    assert done.returncode == 0, done.stdout
    assert found["depth rate"].startswith("10.0 Hz, 0% lost")
    # 0.4 m forward and 0.6 m up, with its lowest ray 43.5 degrees down, less half the length.
    assert "0.54 m ahead of the bumper" in found["blind zone"]
    assert {"domain", "odometry clock", "base", "tf", "floor", "weights"} <= found.keys()
    assert found["colour image"].startswith("160 x 120")
    assert "s a frame on" in found["detector"]
    assert robot.commands == []


def test_no_robot_at_all_exits_with_1(meem_nav, tmp_path):
    config = tmp_path / "settings.yaml"
    config.write_text("{ros: {namespace: nobody}, search: {policy: frontier}}")

    done = meem_nav("doctor", "--config", config, "--wait=0", "--seconds=1", "--detector=/absent")

    assert done.returncode == 1
    assert "PROBLEM odometry: nothing publishes /nobody/platform/odom/filtered" in done.stdout
    assert "PROBLEM base: nothing takes /nobody/cmd_vel" in done.stdout
    assert "PROBLEM colour: nothing publishes /nobody/sensors/camera_0/color/image" in done.stdout
    assert "PROBLEM detector: /absent: no such folder" in done.stdout


@pytest.mark.parametrize(
    ("fault", "value", "check", "words"),
    [
        ("cut", {"camera_link"}, "tf", "does not connect"),
        ("blank", True, "floor", "sees no floor"),
        ("locked", {LOCKS[0]}, "locks", "emergency_stop"),
        ("depth_off_s", 3600.0, "depth clock", "use_sim_time"),
        ("odometry_off_s", -60.0, "odometry clock", "behind"),
        ("depth_pattern", (True, False, False), "depth rate", "raise its driver's rate"),
        ("depth_pattern", (True, True, False), "depth rate", "reliable"),
    ],
)
def test_a_fault_is_named_and_nothing_else(husky, fault, value, check, words):
    setattr(husky(), fault, value)

    found = problems()

    assert found.keys() == {check}
    assert words in found[check]


@pytest.mark.parametrize(
    ("given", "check", "words"),
    [
        ({"robot.base_height_m": 0.232}, "floor", "+10 cm"),
        ({"robot.height_m": 0.5}, "height", "0.60 m up"),
        ({"ros.cmd_vel_type": "Twist"}, "base", "takes TwistStamped"),
        ({"ros.use_sim_time": False}, "odometry clock", "use_sim_time"),
        ({"ros.depth_topic": "meem/labels"}, "depth image", "mono8"),
    ],
)
def test_a_wrong_setting_is_named(husky, given, check, words):
    husky()
    assert words in problems(given)[check]


@pytest.mark.parametrize(
    ("given", "check", "words"),
    [
        ({"ros.namespace": "other"}, "odometry", f"/{NAMESPACE}/platform/odom/filtered"),
        ({"ros.scan_topic": "platform/odom/filtered"}, "scan", "Odometry, not LaserScan"),
        ({}, "depth", "has a publisher, but is silent"),
    ],
    ids=["namespace", "type", "silent"],
)
def test_a_topic_that_gives_nothing_is_explained(husky, given, check, words):
    husky(cut={"depth"})
    assert "fix: " in eventually(check, words, given)[check]


def test_colour_that_does_not_fit_its_calibration_is_named(husky):
    husky().picture = np.zeros((90, 160, 3), np.uint8)
    found = problems({"ros.labels_topic": None, "detector.model": "/absent"})
    assert "it is 160 x 90" in found["colour image"]


def test_a_high_level_camera_is_blind_for_too_far_and_its_qos_is_reported(husky):
    husky(camera=CameraModel(height_m=1.3, tilt_deg=0), depth_qos=BEST_EFFORT)

    found = findings()

    assert "tilt the camera down" in found["blind zone"].fix
    assert found["depth"].detail.endswith("best effort")


def test_a_camera_that_is_tilted_otherwise_than_tf_says_shows_a_sloping_floor(husky):
    robot = husky(camera=CameraModel(tilt_deg=20))
    simulator = robot.simulator
    simulator.base_from_camera = Simulator(simulator.scenario, Settings()).base_from_camera

    slope_deg = float(problems()["floor"].split("sloping ")[1].split()[0])

    assert slope_deg == pytest.approx(5, abs=1)


def test_a_shell_that_differs_from_robot_yaml_is_told_of_each_difference(robot_yaml):
    middleware = {"implementation": "rmw_other_cpp", "discovery": "server"}
    robot = load_robot(None, GIVEN, robot_yaml({"domain_id": 7, "middleware": middleware}))

    wrong = {it.check: it.detail for it in check_environment(robot) if it.fix}

    assert wrong.keys() == {"domain", "middleware", "discovery", "namespace"}
    assert wrong["domain"].endswith("but 7 in robot.yaml")


def test_missing_weights_are_a_problem(tmp_path):
    search = load_robot(None, {"search.weights": tmp_path / "gone"}, None).settings.search
    finding = check_weights(search)
    assert finding.fix
    assert "no such weights file" in finding.detail


def test_the_embedded_simulator_is_not_taken_for_a_broken_robot(start_stack):
    stack = start_stack(ros={"cmd_vel_topic": "meem/sim/cmd_vel"})
    stack.truth()
    with pytest.raises(InputError, match="embedded simulator"):
        findings({"ros.namespace": stack.namespace, "ros.use_sim_time": False})
