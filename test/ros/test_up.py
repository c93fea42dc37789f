"""Starting and ending the stack."""

import json
import signal
from contextlib import closing
from pathlib import Path

import pytest

from meem_nav.reasons import Reason
from meem_nav.ros.processes import Process
from meem_nav.ros.supervisor import Supervisor

NODES = {
    "episodic_memory",
    "goal_memory",
    "local_planner",
    "navigator",
    "safety_monitor",
    "semantic_mapper",
    "subgoal_selector",
}


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--config", None, "No such file"),
        ("--config", "robot: [", "not valid YAML"),
        ("--config", "robot: {max_speed: 1}", "did you mean 'max_speed_mps'"),
        ("--world", None, "no such map file"),
        ("--world", "image: room.png", "'resolution' is missing"),
        ("--detector", None, "no such folder"),
        ("--weights", None, "no such weights file"),
        ("--weights", "not tensors", "not a readable safetensors file"),
    ],
)
def test_a_bad_file_gets_one_line_and_no_node_starts(meem_nav, tmp_path, option, content, message):
    path = tmp_path / "given"
    if content is not None:
        path.write_text(content)

    done = meem_nav("up", option, path)

    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert line.startswith(f"meem-nav: {path}")
    assert message in line


def test_the_launch_files_get_every_node_with_the_checked_settings(meem_nav, tmp_path):
    config = tmp_path / "settings.yaml"
    config.write_text("search: {policy: frontier}")

    done = meem_nav("up", "--list", "--config", config, "--namespace", "/a200_0000")

    table = json.loads(done.stdout)
    assert {process["name"] for process in table} == NODES | {"detector"}
    for process in table:
        settings = json.loads(process["environment"]["MEEM_NAV_SETTINGS"])
        assert settings["ros"]["namespace"] == "a200_0000"
        assert settings["search"]["policy"] == "frontier"
        assert "teddy bear" in settings["mapping"]["classes"]


def listed(meem_nav, *options):
    """Return the environment that `up` would give the safety monitor, and the settings in it."""
    environment = json.loads(meem_nav("up", "--list", *options).stdout)[0]["environment"]
    return environment, json.loads(environment["MEEM_NAV_SETTINGS"])


@pytest.fixture
def baseline(tmp_path):
    """The option for a config that needs no torch."""
    (tmp_path / "baseline.yaml").write_text("search: {policy: frontier}")
    return f"--config={tmp_path / 'baseline.yaml'}"


@pytest.mark.parametrize(
    ("options", "labels_topic"),
    [
        (["--isaac"], "semantic_segmentation"),
        (["--isaac", "--detector=facebook/detr-resnet-50"], None),
        (["--sim"], "meem/labels"),
        (["--world=home3d", "--goal=sofa"], None),
    ],
)
def test_the_detector_runs_where_nothing_else_gives_labels(
    meem_nav, baseline, options, labels_topic
):
    table = json.loads(meem_nav("up", "--list", baseline, "--namespace=unused", *options).stdout)
    settings = json.loads(table[0]["environment"]["MEEM_NAV_SETTINGS"])
    assert settings["ros"]["labels_topic"] == labels_topic
    assert ("detector" in {process["name"] for process in table}) == (labels_topic is None)


def test_a_husky_is_set_up_from_its_robot_yaml_and_stays_on_the_network(
    meem_nav, baseline, tmp_path
):
    described = tmp_path / "robot.yaml"
    described.write_text("serial_number: a300-00001")
    refused = meem_nav("up", "--robot-yaml", described)
    assert refused.returncode == 2
    assert "no depth camera: under sensors.camera add" in refused.stderr
    lost = meem_nav("go", "chair", "--robot-yaml", described, "--wait", 0)
    assert "namespace /cpr_a300_00001" in lost.stderr

    described.write_text("{serial_number: a300-00001, sensors: {camera: [model: stereolabs_zed]}}")
    environment, settings = listed(meem_nav, baseline, "--robot-yaml", described)

    assert (settings["ros"]["namespace"], settings["robot"]["width_m"]) == ("cpr_a300_00001", 0.7)
    assert not {"ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY"} & environment.keys()


def test_the_simulator_keeps_to_this_computer_and_off_cmd_vel(meem_nav, baseline, room):
    environment, settings = listed(meem_nav, baseline, "--world", room, "--namespace=unused")

    reach = environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") or environment["ROS_LOCALHOST_ONLY"]
    assert reach in ("LOCALHOST", "1")
    assert environment["ROS_DISCOVERY_SERVER"] == ""
    assert settings["ros"]["cmd_vel_topic"] == "meem/sim/cmd_vel"


def test_the_simulator_does_not_start_in_the_namespace_of_a_live_robot(meem_nav, baseline, room):
    from fake_husky import FakeHusky

    command = "up", "--list", baseline, "--world", room, "--namespace=live"
    with closing(FakeHusky("live", simulated=False)):
        # Each time, although about one in three misses the robot's first greeting.
        runs = [meem_nav(*command) for _ in range(2)]

    for done in runs:
        assert done.returncode == 2
        assert "already publishes /live/platform/odom/filtered" in done.stderr


@pytest.mark.parametrize(("name", "goes_on"), [("navigator", False), ("detector", True)])
def test_a_node_that_keeps_dying_stops_the_stack_unless_it_is_the_detector(name, goes_on, capsys):
    with Supervisor([Process(name, ["false"], {}, respawn=True)]) as supervisor:
        for _ in range(7):
            supervisor.running[name].wait()
            verdict = supervisor.tend()
    assert verdict == goes_on
    assert capsys.readouterr().err.count("restarting it") == 4


def test_go_says_when_no_stack_is_running(meem_nav):
    done = meem_nav("go", "chair", "--namespace", "nobody", "--wait", 0)

    assert done.returncode == 2
    [line] = done.stderr.strip().splitlines()
    assert "no stack is running in the namespace /nobody" in line


def test_a_killed_node_ends_the_goal_and_is_restarted_and_ctrl_c_ends_them_all(start_stack):
    stack = start_stack()
    goal_id = stack.set_off()

    stack.kill("episodic_memory")
    lost = stack.outcome(goal_id)
    assert (lost.reason, lost.detail) == (Reason.NODE_LOST, "episodic_memory was restarted")

    goal_id, pids = stack.set_off(), stack.pids()
    stack.process.send_signal(signal.SIGINT)
    stack.until(lambda: stack.process.poll() is not None)

    assert stack.process.returncode == 0
    assert set(pids) == NODES | {"simulator"}
    assert not any(Path(f"/proc/{pid}").exists() for pid in pids.values())
    assert "Traceback" not in stack.log
    assert stack.outcome(goal_id).reason is Reason.SHUTDOWN
