"""Whatever fails, a base that holds its last command gets a zero, and the client a reason."""

import signal
from contextlib import closing, contextmanager

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from fake_husky import LOCKS, FakeHusky, Rig

from meem_nav.messages import CameraView, Surroundings
from meem_nav.reasons import Reason
from meem_nav.ros import topics
from meem_nav.ros.channels import Outbox
from meem_nav.ros.processes import NODES
from meem_nav.sensing.geometry import STILL, Velocity
from meem_nav.settings.core import SafetySettings

WITHIN_S = 0.5


@pytest.fixture(scope="module")
def _rig(start_shared_stack):
    safety = SafetySettings().model_dump()
    stack = start_shared_stack(None, ros={"use_sim_time": True}, safety=safety)
    with closing(FakeHusky(stack.namespace)) as robot:
        yield Rig(stack, robot)


@pytest.fixture
def rig(_rig):
    _rig.wait_until_ready()
    yield _rig
    _rig.robot.mend()
    print(_rig.stack.log)


@contextmanager
def stopping(rig):
    """Require a zero before the robot's clock is WITHIN_S past the fault that the block causes."""
    robot = rig.robot
    robot.hold_at_s = robot.now_s
    yield
    # So that a message from before the fault is not heard after it, on a busy computer.
    rig.stack.client.spin_until(lambda: False, 0.25)
    robot.hold_at_s = robot.now_s + WITHIN_S
    rig.until(lambda: robot.now_s > robot.hold_at_s - 0.01 and robot.command == STILL)
    robot.hold_at_s = np.inf


@contextmanager
def no_restarts(rig):
    rig.stack.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        rig.stack.process.send_signal(signal.SIGCONT)


def assert_stays_still(rig):
    rig.until(lambda: rig.robot.command == STILL)
    count = len(rig.robot.commands)
    rig.robot.mend()
    rig.wait(1.0)
    assert {command.velocity for command in rig.robot.commands[count:]} <= {STILL}


def test_cmd_vel_is_left_alone_at_the_start_and_by_a_monitor_restarted_while_idle(rig):
    rig.stack.kill("safety_monitor")
    first = rig.statuses[-1].instance
    rig.until(lambda: rig.statuses[-1].instance != first)
    rig.wait_until_ready()

    assert rig.robot.commands == []


def test_a_cancel_is_followed_by_zeros_and_then_by_silence(rig):
    rig.set_off()
    with stopping(rig):
        assert rig.stack.client.cancel().reason is Reason.CANCELED

    rig.until(lambda: rig.robot.now_s - rig.robot.commands[-1].heard_s > 1.0)
    assert rig.robot.command == STILL


@pytest.mark.parametrize("node", [name for name in NODES if name != "safety_monitor"])
def test_a_killed_node_stops_the_robot_and_ends_the_goal(rig, node):
    goal_id = rig.set_off()
    with no_restarts(rig), stopping(rig):
        rig.stack.kill(node)

    outcome = rig.stack.outcome(goal_id)
    assert outcome.reason in (Reason.NODE_LOST, Reason.MAP_RESET)
    assert node.removeprefix("semantic_") in outcome.detail
    assert_stays_still(rig)


def test_a_killed_monitor_leaves_a_zero_and_its_successor_sends_zero_first(rig):
    goal_id, robot, first = rig.set_off(), rig.robot, rig.statuses[-1].instance
    with no_restarts(rig):
        rig.until(lambda: robot.command != STILL)
        rig.stack.kill("safety_monitor")
        rig.until(lambda: robot.command == STILL)  # From its standby, as nothing restarts it.
        # The hardest case: no running goal is left to tell the new monitor of the old command.
        outcome, count = rig.stack.outcome(goal_id), len(robot.commands)

    rig.until(lambda: rig.statuses[-1].instance != first and robot.commands[count:])
    assert (outcome.reason, robot.commands[count].velocity) == (Reason.NODE_LOST, STILL)
    assert "safety_monitor" in outcome.detail
    assert_stays_still(rig)


@pytest.mark.parametrize(
    ("source", "reason", "detail"),
    [
        ("depth", Reason.NO_DEPTH, "depth"),
        ("odometry", Reason.NO_POSE, "odometry"),
        ("camera_link", Reason.NO_DEPTH, "base_link"),
        ("blank", Reason.NO_DEPTH, "blank"),
    ],
)
def test_a_cut_input_stops_the_robot_and_ends_the_goal(rig, source, reason, detail):
    goal_id = rig.set_off()
    with stopping(rig):
        rig.robot.cut, rig.robot.blank = {source}, source == "blank"

    outcome = rig.stack.outcome(goal_id)
    assert outcome.reason is reason
    assert detail in outcome.detail
    assert_stays_still(rig)


@pytest.mark.parametrize("lock", LOCKS)
def test_a_best_effort_lock_ends_the_goal_and_its_release_moves_nothing(rig, lock):
    goal_id = rig.set_off()
    rig.robot.locked = {lock}

    outcome = rig.stack.outcome(goal_id)
    assert str(outcome) == f"emergency_stop: /{rig.stack.namespace}/{lock} is engaged"
    assert_stays_still(rig)


@pytest.mark.parametrize("stick", [Velocity(0.2, 0.0), STILL])
def test_a_held_joystick_ends_the_goal_and_its_release_moves_nothing(rig, stick):
    goal_id = rig.set_off()
    rig.robot.joystick = stick

    assert rig.stack.outcome(goal_id).reason is Reason.TAKEOVER
    assert_stays_still(rig)


def test_cut_motors_that_no_topic_reports_end_the_goal(rig):
    goal_id = rig.set_off()
    rig.robot.frozen = True

    outcome = rig.stack.outcome(goal_id)
    assert outcome.reason is Reason.NO_PROGRESS
    assert "motors" in outcome.detail
    assert_stays_still(rig)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_ctrl_c_or_a_hang_up_of_go_stops_the_robot(rig, number):
    command = rig.stack.start_go("--pose", 4, 0, 0, "--frame", "base_link")
    rig.until(lambda: rig.robot.command != STILL)

    with stopping(rig):
        command.send_signal(number)
        rig.until(lambda: command.poll() is not None)

    assert command.stdout.read().startswith("canceled")


def test_diagnostics_name_what_is_wrong(rig):
    parts, robot = {}, rig.robot
    rig.stack.node.create_subscription(
        DiagnosticArray, "diagnostics", lambda m: parts.update({s.name: s for s in m.status}), 1
    )

    def unwell():
        return {name: it.level for name, it in parts.items() if it.level != DiagnosticStatus.OK}

    rig.until(lambda: parts and not unwell())
    robot.cut, robot.locked = {"depth"}, {LOCKS[0]}
    expected = {"meem_nav: depth": DiagnosticStatus.ERROR, "meem_nav: locks": DiagnosticStatus.WARN}
    rig.until(lambda: unwell() == expected)

    assert "camera_0/depth/image" in parts["meem_nav: depth"].message
    assert "emergency_stop is engaged" in parts["meem_nav: locks"].message


def test_an_idle_stack_rests_and_sends_few_poses(rig):
    poses = rig.stack.record(topics.LOCALISATION)

    def last_gaps_s():
        return np.diff([pose.state.stamp_s for pose in poses[-3:]])

    rig.until(lambda: len(poses) > 2 and (last_gaps_s() > 0.3).all())
    assert not rig.statuses[-1].waiting_for


def test_a_search_stops_when_the_labels_do(rig):
    goal_id, robot = rig.set_off(search=True), rig.robot
    # Slowly, as a busy computer drops labels, which would pass for a slower detector.
    paced_s = robot.now_s + 1.0
    while robot.now_s < paced_s or robot.command == STILL:
        assert not rig.stack.ended(goal_id)
        robot.hold_at_s = robot.now_s + 0.06
        rig.stack.client.spin_until(lambda: False, 0.2)
    with stopping(rig):
        robot.cut = {"labels"}

    assert rig.stack.outcome(goal_id).reason is Reason.NO_LABELS
    assert_stays_still(rig)


def test_a_slow_detector_holds_up_neither_the_commands_nor_their_stamps(rig):
    robot = rig.robot
    robot.labels_take_s = 1.5
    rig.wait(1.5)
    rig.set_off(search=True)

    # The clock stops at each step until a command with that very time has come.
    for _ in range(20):
        robot.hold_at_s = robot.now_s + 0.1
        rig.until(lambda: robot.commands[-1].stamp_s > robot.hold_at_s - 0.06)
    robot.hold_at_s = np.inf

    assert rig.stack.client.cancel().reason is Reason.CANCELED


def test_an_exception_in_the_monitor_leaves_a_zero(rig):
    planned, proposals = rig.stack.record(topics.PROPOSAL), Outbox(rig.stack.node, topics.PROPOSAL)
    goal_id, robot = rig.set_off(), rig.robot
    rig.until(lambda: planned)
    damaged, nonsense = Outbox(rig.stack.node, topics.SURROUNDINGS), np.zeros(3, np.float32)

    def crashed():
        damaged.send(Surroundings(robot.now_s, nonsense, 3, CameraView(0.4, 1.0, 0.7), True))
        proposals.send(planned[-1])
        return "planning/safety.py" in rig.stack.log

    with no_restarts(rig):
        # With the clock held, nothing can go stale and so cause the zero instead.
        robot.hold_at_s = robot.now_s
        rig.until(crashed)
        rig.until(lambda: robot.command == STILL)
    robot.hold_at_s = np.inf

    assert rig.stack.outcome(goal_id).reason is Reason.NODE_LOST


def test_a_shutdown_leaves_a_zero(rig):
    goal_id = rig.set_off()
    with stopping(rig):
        rig.stack.process.terminate()
        rig.until(lambda: rig.stack.process.poll() is not None)

    assert rig.stack.outcome(goal_id).reason is Reason.SHUTDOWN
