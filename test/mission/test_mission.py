from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.errors import InputError
from meem_nav.messages import MapObject, Progress, Proposal, Purpose, SubGoal
from meem_nav.mission.goals import pose_goal, waypoint_goal
from meem_nav.mission.mission import Mission
from meem_nav.mission.outcome import Reason, Target
from meem_nav.mission.requests import read_request
from meem_nav.planning.safety import Verdict
from meem_nav.sensing.geometry import STILL, Pose, Velocity
from meem_nav.settings import Settings

CHAIR, THERE = read_request("a", "chair", Settings()), pose_goal("a", [Pose(3, 0, 0)])
FORWARD = Velocity(0.3, 0.0)


def started(goal):
    mission = Mission(Settings())
    mission.start(goal)
    return mission


def arrival(sub_goal):
    return Proposal(sub_goal.task_id, sub_goal.sequence, 0.0, STILL, Progress.ARRIVED, 0.0, 0)


def seconds_until_it_ends(mission, velocity=STILL, speed_mps=0.0, labels=False, detail=""):
    for second in range(100):
        if labels:
            mission.hear_labels()
        mission.watch(500.0 + second, Pose(speed_mps * second), Verdict("a/0", velocity, detail))
        if mission.outcome:
            return second
    return None


def test_arriving_at_an_object_reports_its_centre():
    mission, sub_goal = started(CHAIR), SubGoal("a/0", 2, Purpose.OBJECT, Pose(1, 1), object_id=5)
    objects = [MapObject(4, "chair", ((9, 9),)), MapObject(5, "chair", ((2, 1), (3, 2)))]

    mission.follow(objects, sub_goal, arrival(sub_goal))

    assert mission.task is None
    assert mission.outcome.succeeded
    assert mission.outcome.targets == (Target("chair", Pose(2.5, 1.5)),)


def test_arriving_at_a_view_does_not_end_a_search():
    mission, sub_goal = started(CHAIR), SubGoal("a/0", 1, Purpose.SEARCH, Pose(1, 1))
    mission.follow([], sub_goal, arrival(sub_goal))
    assert mission.outcome is None


@pytest.mark.parametrize(
    "change", [{"sequence": 1}, {"task_id": "old/0"}, {"progress": Progress.DRIVING}]
)
def test_only_an_arrival_at_the_current_sub_goal_counts(change):
    mission, sub_goal = started(THERE), SubGoal("a/0", 2, Purpose.POSE, Pose(3))
    mission.follow([], sub_goal, replace(arrival(sub_goal), **change))
    assert mission.outcome is None


@pytest.mark.parametrize(
    ("purpose", "reason"),
    [(Purpose.EXHAUSTED, Reason.NOT_FOUND), (Purpose.UNREACHABLE, Reason.UNREACHABLE)],
)
def test_the_selector_giving_up_ends_the_goal(purpose, reason):
    mission = started(CHAIR)
    mission.follow([], SubGoal("a/0", 1, purpose, None), None)
    assert mission.outcome.reason is reason
    assert "chair" in mission.outcome.detail


def test_poses_are_visited_in_order():
    mission, visited = started(pose_goal("a", [Pose(1), Pose(2)])), []
    for purpose in (Purpose.PASS, Purpose.POSE):
        sub_goal = SubGoal(mission.task.id, 1, purpose, mission.task.pose)
        visited.append(sub_goal.pose)
        mission.follow([], sub_goal, arrival(sub_goal))
    assert visited == [target.pose for target in mission.outcome.targets] == [Pose(1), Pose(2)]


@given(st.sampled_from(Purpose), st.sampled_from(Reason))
def test_nothing_from_an_earlier_goal_ends_this_one(purpose, reason):
    mission, old = started(CHAIR), SubGoal("old/0", 1, purpose, Pose())
    mission.watch(0.0, Pose(), Verdict("old/0", reason=reason))
    mission.follow([], old, arrival(old))
    assert (mission.task.id, mission.outcome) == ("a/0", None)


def test_the_monitors_reason_ends_the_goal_and_the_first_reason_stands():
    mission = started(CHAIR)
    mission.watch(0.0, Pose(), Verdict("a/0", STILL, "no camera", Reason.NO_DEPTH))
    mission.end(Reason.CANCELED, "too late")
    assert str(mission.outcome) == "no_depth: no camera"


def test_a_search_without_labels_ends_after_ten_seconds():
    mission = started(CHAIR)
    assert seconds_until_it_ends(mission, FORWARD, 0.3) == 11
    assert mission.outcome.reason is Reason.NO_LABELS


def test_a_search_waits_for_a_detector_that_is_loading_but_not_for_ever():
    mission = started(CHAIR)
    mission.hear_detector(loading=True, problem="it is loading")
    assert seconds_until_it_ends(mission) is None

    mission.watch(635.0, Pose(), None)
    assert mission.outcome.reason is Reason.NO_LABELS
    assert mission.outcome.detail.endswith(": it is loading")


def test_a_broken_detector_ends_a_search_with_its_problem_and_leaves_a_pose_goal_alone():
    search, drive = started(CHAIR), started(THERE)
    for mission in (search, drive):
        mission.hear_detector(loading=False, problem="no colour")
    assert seconds_until_it_ends(search) == 11
    assert search.outcome.detail.endswith(": no colour")
    assert seconds_until_it_ends(drive, FORWARD, 0.3) is None


@pytest.mark.parametrize(("goal", "labels"), [(CHAIR, True), (THERE, False)])
def test_a_goal_that_is_getting_on_has_no_time_limit(goal, labels):
    mission = started(goal)
    assert seconds_until_it_ends(mission, FORWARD, 0.3, labels) is None
    assert mission.elapsed_s == 99


def test_a_base_that_ignores_commands_ends_the_goal():
    mission = started(THERE)
    assert seconds_until_it_ends(mission, FORWARD) == 11
    assert mission.outcome.reason is Reason.NO_PROGRESS
    assert "ignored" in mission.outcome.detail


def test_standing_for_a_minute_ends_the_goal_with_the_monitors_explanation():
    mission = started(THERE)
    assert seconds_until_it_ends(mission, detail="a box is in the way") == 61
    assert str(mission.outcome) == "no_progress: stood for 60 s: a box is in the way"


def test_a_new_goal_starts_with_fresh_clocks():
    mission = started(THERE)
    seconds_until_it_ends(mission, FORWARD)
    mission.start(THERE)
    assert seconds_until_it_ends(mission, FORWARD) == 11


def finish_task(mission, purpose=Purpose.POSE):
    task = mission.task
    sub_goal = SubGoal(task.id, 1, purpose, task.pose)
    mission.follow([], sub_goal, replace(arrival(sub_goal), recoveries=1))
    return task


def test_every_round_of_waypoints_has_tasks_of_its_own():
    mission = started(waypoint_goal("a", [Pose(1), Pose(2)], first=1, loops=2))
    tasks = [finish_task(mission) for _ in range(5)]
    assert [task.pose.x for task in tasks] == [2, 1, 2, 1, 2]
    assert len({task.id for task in tasks}) == mission.recoveries == 5
    assert mission.outcome.succeeded


def test_a_first_waypoint_past_the_last_is_refused():
    with pytest.raises(InputError, match="goal_index is 1, but the last waypoint is 0"):
        waypoint_goal("a", [Pose(1)], first=1)


def test_a_waypoint_that_stays_blocked_is_skipped_but_a_dead_base_ends_the_goal():
    mission = started(waypoint_goal("a", [Pose(1), Pose(2)]))
    assert seconds_until_it_ends(mission) is None
    finish_task(mission)
    assert str(mission.outcome) == "missed_waypoints: skipped waypoints [0]"
    assert [miss.reason for miss in mission.outcome.missed] == [Reason.NO_PROGRESS]

    mission.start(mission.goal)
    assert seconds_until_it_ends(mission, FORWARD) == 11
    assert (mission.outcome.reason, mission.outcome.missed) == (Reason.NO_PROGRESS, ())


def test_what_remains_is_the_plan_and_then_straight_lines():
    mission = started(pose_goal("a", [Pose(1), Pose(4, 4)]))
    planned = Proposal("a/0", 1, 0.0, FORWARD, Progress.DRIVING, 2.5, 0)
    assert mission.remaining_m(Pose(), planned) == 7.5
    assert mission.remaining_m(Pose(), replace(planned, task_id="old/0")) == 6


def test_a_clock_that_goes_back_is_not_blamed_on_a_node():
    mission, stale = started(THERE), Verdict("a/0", reason=Reason.NODE_LOST)
    mission.watch(100.0, Pose(), None)
    mission.watch(0.1, Pose(), stale)
    assert mission.outcome is None
    mission.watch(1.0, Pose(), stale)
    assert mission.outcome.reason is Reason.MAP_RESET
