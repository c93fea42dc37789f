"""Starting and ending the stack."""

import json
import signal
from pathlib import Path

import pytest

from meem_nav.reasons import Reason

NODES = {
    "episodic_memory",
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
    assert {process["name"] for process in table} == NODES
    for process in table:
        settings = json.loads(process["environment"]["MEEM_NAV_SETTINGS"])
        assert settings["ros"]["namespace"] == "a200_0000"
        assert settings["search"]["policy"] == "frontier"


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
