"""What can be checked of the Isaac Sim script without Isaac Sim."""

import math
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meem_nav.settings import ISAAC, load_settings, read_settings

FOLDER = Path(__file__).parents[2] / "isaac"
SPEC = SimpleNamespace(**runpy.run_path(str(FOLDER / "bridge_graph.py")))
CommandTimeout = runpy.run_path(str(FOLDER / "command_timeout.py"))["CommandTimeout"]
GRAPH = SPEC.husky_graph("/husky/base_link", "/husky/base_link/camera", "robot", str)
VALUES = dict(GRAPH.values)
SETTINGS = load_settings(platform=read_settings(ISAAC))
FORWARD, STILL = (0.4, 0.1), (0.0, 0.0)


def test_the_graph_has_the_topics_that_the_launch_file_expects():
    ros = SETTINGS.ros
    expected = {
        "Odometry.inputs:topicName": ros.odometry_topic,
        "Depth.inputs:topicName": ros.depth_topic,
        "Info.inputs:topicName": ros.depth_info_topic,
        "Labels.inputs:topicName": ros.labels_topic,
        "Labels.inputs:semanticLabelsTopicName": ros.label_names_topic,
        "Twist.inputs:topicName": ros.cmd_vel_topic,
    }
    assert {name: VALUES[name] for name in expected} == expected
    assert ros.colour_info_topic == ros.depth_info_topic
    assert (ros.use_sim_time, ros.cmd_vel_type) == (True, "Twist")


def test_the_robot_and_camera_are_what_the_settings_assume():
    assert SETTINGS.robot.base_height_m == SPEC.BASE_HEIGHT_M
    assert VALUES["Drive.inputs:maxDeceleration"] >= SETTINGS.robot.acceleration_mps2
    period_s = (VALUES["Depth.inputs:frameSkipCount"] + 1) * SPEC.FRAME_S
    assert period_s < SETTINGS.safety.stale_s / 2


def test_every_topic_but_the_clock_is_in_the_namespace():
    with_topics = {name.split(".")[0] for name in VALUES if name.endswith(":topicName")}
    outside = {
        node for node in with_topics if VALUES.get(f"{node}.inputs:nodeNamespace") != "robot"
    }
    assert outside == {"Clock"}


def test_every_node_is_run_and_every_connection_has_both_its_ends():
    names = {name for name, _ in GRAPH.nodes}
    assert {end.split(".")[0] for ends in GRAPH.connections for end in ends} == names
    fired = {to.split(".")[0] for _, to in GRAPH.connections if to.endswith(":execIn")}
    assert names - fired == {"Tick", "Context", "Time"}


def test_the_frames_form_one_chain_from_odometry_to_the_images():
    assert VALUES["Odometry.inputs:chassisFrameId"] == VALUES["CameraFrame.inputs:parentFrameId"]
    frames = {value for name, value in VALUES.items() if name.endswith(":frameId")}
    assert frames == {VALUES["CameraFrame.inputs:childFrameId"]}


def test_the_usd_camera_and_its_optical_frame_look_the_same_way():
    optical = Rotation.from_quat(VALUES["CameraFrame.inputs:rotation"])
    usd = Rotation.from_quat(np.roll(SPEC.CAMERA_WXYZ, -1))
    ahead, right = [math.cos(math.radians(15)), 0, -math.sin(math.radians(15))], [0, -1, 0]
    assert optical.apply([[0, 0, 1], [1, 0, 0]]) == pytest.approx(np.array([ahead, right]))
    assert usd.apply([[0, 0, -1], [1, 0, 0]]) == pytest.approx(np.array([ahead, right]))


def test_a_held_command_lasts_half_a_second_and_a_repeated_one_goes_on():
    timeout = CommandTimeout()
    assert timeout.filter(0, FORWARD, 0.2) == STILL
    assert [timeout.filter(1, FORWARD, 0.2) for _ in range(4)] == [FORWARD] * 3 + [STILL]
    assert [timeout.filter(count, FORWARD, 0.2) for count in range(2, 9)] == [FORWARD] * 7


def test_no_command_survives_a_stop_or_is_not_a_number():
    timeout = CommandTimeout()
    timeout.filter(5, FORWARD, 0.1)
    timeout.forget()
    assert [timeout.filter(count, FORWARD, 0.1) for count in (5, 0, 1)] == [STILL, STILL, FORWARD]
    assert timeout.filter(2, (math.nan, 0.0), 0.1) == STILL


def test_links_without_mass_are_imported_light(monkeypatch):
    isaac, config = MagicMock(), SimpleNamespace()
    isaac.kit.commands.execute.side_effect = [(True, config), (False, "")]
    for module in ("omni", "omni.kit.commands", "pxr"):
        monkeypatch.setitem(sys.modules, module, isaac)
    for module in ("prims", "utils.stage"):
        monkeypatch.setitem(sys.modules, f"isaacsim.core.{module}", isaac)
    monkeypatch.syspath_prepend(FOLDER)
    script = runpy.run_path(str(FOLDER / "husky.py"))

    with pytest.raises(script["SceneError"], match="could not import"):
        script["import_husky"](Path("husky.urdf"), (0.0, 0.0, 0.0))

    assert isaac.kit.commands.execute.call_args.kwargs["import_config"].density == 10.0


def test_a_missing_file_is_refused_before_isaac_sim_starts(tmp_path):
    command = [
        sys.executable,
        FOLDER / "husky.py",
        f"--urdf={tmp_path}/no.urdf",
        "--scene=/Isaac/a",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.endswith(f"error: there is no file {tmp_path}/no.urdf\n")
