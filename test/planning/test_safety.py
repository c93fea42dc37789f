import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.messages import CameraView, Progress, Proposal, RobotState, Surroundings, Task
from meem_nav.planning.safety import SafetyMonitor, Verdict
from meem_nav.reasons import Reason
from meem_nav.sensing.geometry import STILL, Pose, Velocity
from meem_nav.settings import Settings

TASK, FORWARD = Task("a/0", "chair"), Velocity(0.5, 0.0)
FRONT_M, SIDE_M = 0.495, 0.335


def judge(
    monitor=None,
    now_s=0.0,
    wanted=FORWARD,
    *,
    task=TASK,
    moving=STILL,
    points=((5, 5),),
    blind=False,
    planned_for=None,
    **stamps_s,
):
    """Return the verdict on inputs that are fresh and harmless, unless stated."""
    stamp_s = dict.fromkeys(("odometry", "depth", "plan"), now_s) | stamps_s
    points, view = np.array(points, np.float32), CameraView(0.4, 1.0, 0.7)
    planned_for = planned_for or (task or TASK).id
    return (monitor or SafetyMonitor(Settings())).update(
        now_s,
        task,
        RobotState(stamp_s["odometry"], Pose(), moving),
        Surroundings(stamp_s["depth"], points, len(points), view, blind),
        Proposal(planned_for, 1, stamp_s["plan"], wanted, Progress.DRIVING, 1.0, 0),
    )


@pytest.fixture
def monitor():
    return SafetyMonitor(Settings())


def test_a_safe_proposal_passes_unchanged():
    assert judge(wanted=Velocity(0.4, -0.2)) == Verdict("a/0", Velocity(0.4, -0.2))


def test_too_fast_a_proposal_is_slowed_along_the_same_arc():
    assert judge(wanted=Velocity(1.0, 0.4)).velocity == pytest.approx((0.5, 0.2))


@given(st.floats(), st.floats())
def test_no_proposal_gets_past_the_speed_limits(linear, angular):
    velocity = judge(wanted=Velocity(linear, angular)).velocity
    assert abs(velocity.linear_mps) <= 0.5 + 1e-9
    assert abs(velocity.angular_radps) <= 0.6 + 1e-9


@pytest.mark.parametrize(("gap_m", "velocity"), [(0.25, STILL), (0.35, FORWARD)])
def test_the_robot_brakes_at_its_stopping_distance(gap_m, velocity):
    # 0.3 s at 0.5 m/s, 0.125 m of braking and the margin come to 0.305 m.
    assert judge(moving=FORWARD, points=[(FRONT_M + gap_m, 0)]).velocity == velocity


@given(st.floats(0.1, 0.5), st.floats(0, 1), st.floats(-0.33, 0.33))
def test_nothing_within_braking_distance_is_driven_at(speed_mps, share, y_m):
    velocity, braking_m = Velocity(speed_mps, 0.0), speed_mps * 0.15 + speed_mps**2 / 2
    point = FRONT_M + share * braking_m, y_m
    assert judge(wanted=velocity, moving=velocity, points=[point]).velocity == STILL


def test_a_corner_may_not_swing_into_what_the_side_would_pass():
    beside, left = [(0.45, SIDE_M + 0.06)], Velocity(0.0, 0.6)
    assert judge(points=beside).velocity == FORWARD
    assert judge(wanted=left, moving=left, points=beside).velocity == STILL


def test_a_robot_blinded_by_a_near_wall_may_turn_away_but_not_advance(monitor):
    wall, turn = {"points": [(1.0, 0)], "blind": True}, Velocity(0.0, 0.5)
    assert judge(monitor, **wall).velocity == STILL
    assert judge(monitor, 5.0, turn, **wall).velocity == turn


@pytest.mark.parametrize("point", [(5, 5), (0.0, 0.55)])
def test_blank_depth_with_nothing_near_the_lens_halts_the_robot_and_then_ends_it(monitor, point):
    blank = {"wanted": Velocity(0.0, 0.5), "points": [point], "blind": True}
    assert judge(monitor, **blank) == Verdict("a/0", STILL, "the depth images are blank")
    assert judge(monitor, 2.9, **blank).reason is None
    assert judge(monitor, 3.1, **blank).reason is Reason.NO_DEPTH


@pytest.mark.parametrize(("period_s", "in_time_s", "late_s"), [(0.1, 0.25, 0.35), (1.5, 4.4, 4.6)])
def test_a_search_pauses_for_labels_by_the_detectors_own_pace(monitor, period_s, in_time_s, late_s):
    for count in range(1, 6):
        monitor.hear_labels(count, (count - 5) * period_s)
    monitor.hear_labels(5, in_time_s)
    assert judge(monitor, in_time_s).velocity == FORWARD
    assert judge(monitor, late_s) == Verdict("a/0", STILL, "waiting for labels")


def test_the_time_between_goals_is_not_taken_for_the_detectors_pace(monitor):
    for count in range(1, 6):
        monitor.hear_labels(count - 1, (count - 5) * 60 - 1, is_prompt=False)
        monitor.hear_labels(count, (count - 5) * 60)
    assert judge(monitor, 0.1).velocity == FORWARD
    assert judge(monitor, 0.5) == Verdict("a/0", STILL, "waiting for labels")


def test_with_no_detector_a_pose_is_driven_to_and_a_search_never_sets_off(monitor):
    monitor.hear_labels(0, 0.0)
    assert judge(monitor).velocity == STILL
    assert judge(monitor, task=Task("b/0", pose=Pose(1))).velocity == FORWARD


def test_a_joysticks_parting_zero_is_no_takeover_but_a_held_one_is(monitor):
    judge(monitor)
    monitor.hear_teleop("joy", STILL, 0.0)
    assert judge(monitor).velocity == FORWARD
    monitor.hear_teleop("joy", STILL, 0.05)
    assert judge(monitor, 0.05).reason is Reason.TAKEOVER


def test_a_plan_for_another_task_is_not_driven():
    assert judge(planned_for="old/0").velocity == STILL


@pytest.mark.parametrize("source", ["odometry", "depth", "plan"])
@pytest.mark.parametrize("stamp_s", [-0.5, 0.5, math.nan])
def test_a_stale_input_pauses_the_robot_until_it_is_fresh(monitor, source, stamp_s):
    paused = judge(monitor, **{source: stamp_s})
    assert (paused.velocity, paused.reason) == (STILL, None)
    assert source in paused.detail
    assert judge(monitor, 0.1).velocity == FORWARD


@pytest.mark.parametrize(
    ("source", "reason"), [("odometry", Reason.NO_POSE), ("depth", Reason.NO_DEPTH)]
)
def test_a_long_silence_ends_the_task_for_good(monitor, source, reason):
    judge(monitor)
    assert judge(monitor, 2.9, **{source: 0.0}).reason is None
    assert judge(monitor, 3.1, **{source: 0.0}).reason is reason
    after = judge(monitor, 3.2)
    assert (after.velocity, after.reason) == (STILL, reason)
    assert judge(monitor, 3.3, task=Task("b/0", "tv")).velocity == FORWARD


def test_a_dead_node_is_blamed_before_the_inputs_that_it_took_with_it():
    monitor = SafetyMonitor(Settings(), ["mapper"])
    monitor.hear("mapper", "first", 0.0)
    assert judge(monitor).velocity == FORWARD
    verdict = judge(monitor, 3.1, odometry=0.0, depth=0.0)
    assert verdict.reason is Reason.NODE_LOST
    assert "mapper" in verdict.detail


def test_a_restarted_node_ends_the_task_at_once():
    monitor = SafetyMonitor(Settings(), ["mapper"])
    monitor.hear("mapper", "first", 0.0)
    judge(monitor)
    monitor.hear("mapper", "second", 0.1)
    assert judge(monitor, 0.1) == Verdict("a/0", STILL, "mapper was restarted", Reason.NODE_LOST)


def test_releasing_a_lock_does_not_restart_the_robot(monitor):
    judge(monitor)
    monitor.lock(Reason.EMERGENCY_STOP, "button", True)
    monitor.lock(Reason.EMERGENCY_STOP, "button", False)
    assert judge(monitor, 0.1) == Verdict("a/0", STILL, "button", Reason.EMERGENCY_STOP)
    assert judge(monitor, 0.2, task=Task("b/0", "tv")).velocity == FORWARD


def test_no_task_starts_under_a_lock(monitor):
    monitor.lock(Reason.EMERGENCY_STOP, "button", True)
    assert judge(monitor).reason is Reason.EMERGENCY_STOP


def test_zeros_follow_a_task_and_then_the_base_is_left_to_others(monitor):
    assert judge(monitor, task=None) is None
    judge(monitor, 1.0)
    verdicts = [judge(monitor, now_s, task=None) for now_s in (2.0, 2.4, 2.6)]
    assert verdicts == [Verdict(None, STILL), Verdict(None, STILL), None]


def test_a_brief_takeover_ends_the_later_waypoints_too(monitor):
    judge(monitor, task=Task("a/0", pose=Pose(1)))
    monitor.hear_teleop("joystick", FORWARD, 0.0)
    verdict = judge(monitor, 0.05, task=Task("a/1", pose=Pose(2)))
    assert (verdict.velocity, verdict.reason) == (STILL, Reason.TAKEOVER)
    assert judge(monitor, 0.1, task=Task("b/0", pose=Pose(2))).velocity == FORWARD
