import math

import pytest
from scipy import stats

from meem_nav.evaluation.maps import find_worlds, plan_trials
from meem_nav.evaluation.shortest import DistanceToGoal
from meem_nav.evaluation.summary import paired_interval
from meem_nav.sensing.geometry import Pose, Velocity
from meem_nav.sim.base import BaseFlaws
from meem_nav.sim.episode import run_episode
from meem_nav.sim.flaws import Flaws
from meem_nav.sim.world import Thing

HALL = (0.5, 0.5, 12.5, 4.5)


def test_the_shortest_path_ends_a_metre_from_the_footprint(floor_plan):
    world = floor_plan(HALL, things=[Thing.of("chair", Pose(10, 2.5))])
    distance = DistanceToGoal(world, "chair", 0.67)
    assert distance.from_pose(Pose(2, 2.5)) == pytest.approx(8 - 0.25 - 1 - 0.335, abs=0.06)
    assert distance.from_pose(Pose(9, 2.5)) == 0


def test_the_shortest_path_goes_round_walls(floor_plan):
    world = floor_plan((0.5, 0.5, 9.5, 1.25), (8.75, 0.5, 9.5, 9.5), (0.5, 3, 2, 5))
    distance = DistanceToGoal(world, Pose(9.1, 8.9), 0.67)
    assert distance.from_pose(Pose(1.1, 0.9)) == pytest.approx(16, abs=0.4)
    assert distance.from_pose(Pose(1.2, 4)) == math.inf


def test_a_stop_that_only_the_odometry_believes_in_fails(floor_plan, robot_in):
    flaws = Flaws(BaseFlaws(distance_error=0.1))
    episode = run_episode(*robot_in(floor_plan(HALL), Pose(2, 2.5), Pose(9, 2.5), flaws=flaws))
    assert (episode.success, episode.reason) == (False, "false_stop")


def test_contact_and_running_out_of_time_fail(floor_plan, robot_in):
    places = floor_plan(HALL), Pose(2, 2.5), Pose(9, 2.5)
    assert run_episode(*robot_in(*places), limit_s=3).reason == "timeout"
    agent, simulator = robot_in(*places)
    agent.step = lambda *_: Velocity(-0.5)
    assert run_episode(agent, simulator).reason == "collision"


def test_the_paired_interval_is_students():
    ours, theirs = [0.9, 0.7, 1.0, 0.2, 0.8], [0.5, 0.8, 0.6, 0.1, 0.8]
    low, high = stats.ttest_rel(ours, theirs).confidence_interval()
    interval = paired_interval([a - b for a, b in zip(ours, theirs, strict=True)])
    assert interval == pytest.approx({"mean": 0.16, "low": low, "high": high}, abs=1e-4)


def test_a_longer_run_begins_with_a_shorter_ones_episodes():
    trials = plan_trials(["a", "b"], 8, seed=3)
    assert trials[:5] == plan_trials(["a", "b"], 5, seed=3) != plan_trials(["a", "b"], 5, seed=4)
    dealt = [(trial.split, trial.world) for trial in trials[:4]]
    assert dealt == [("object", "a"), ("pose", "a"), ("object", "b"), ("pose", "b")]


def test_the_suite_has_eleven_real_maps(data_dir):
    assert len(find_worlds(data_dir / "ros-maps")) == 11
