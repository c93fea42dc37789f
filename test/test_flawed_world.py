"""Driving with a real base's flaws, among people and things that a laser would miss."""

import math
from dataclasses import replace

import pytest

from meem_nav.evaluation import doors
from meem_nav.evaluation.trials import Contender
from meem_nav.sensing.geometry import Pose, Velocity
from meem_nav.settings import load_settings
from meem_nav.sim.base import BaseFlaws
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.episode import run_episode
from meem_nav.sim.flaws import REALISTIC, Flaws
from meem_nav.sim.world import Thing

ALONE = replace(REALISTIC, people=False)
WEST, EAST, DOOR = (0.5, 0.5, 5, 5), (5.15, 0.5, 9.5, 5), (5, 2.2, 5.15, 3.3)
HALL = (0.5, 0.5, 10.5, 5.5)
PERSON = Thing(None, Pose(5.07, 2.75), (0.3, 0.5, 1.7))


@pytest.mark.parametrize("trial", doors.plan_trials(4, seed=1), ids=lambda trial: trial.split)
def test_a_door_is_passed_and_a_gap_is_not_tried(trial):
    settings = load_settings(None, {"search.policy": "frontier", "search.patience_s": 4})
    result = doors.run_trial(trial, Contender("", settings, ALONE, CameraModel()), None)
    assert result.success
    assert result.reason == {"door-0.9": "reached", "gap-0.7": "unreachable"}[trial.split]


@pytest.mark.parametrize(
    ("height_m", "bottom_m"),
    [(0.1, 0), (-1, 0), (0.06, 0.35), (0.25, 0.5), (0.06, 0.7)],
    ids=["kerb", "drop", "low shelf", "shelf at the lens's height", "table top"],
)
def test_what_lies_across_the_way_is_driven_round(floor_plan, robot_in, height_m, bottom_m):
    world = floor_plan(HALL, things=[Thing(None, Pose(5.5, 2.2), (1.4, 3.3, height_m), bottom_m)])
    assert run_episode(*robot_in(world, Pose(2, 2), Pose(7.2, 2, -1.5), flaws=ALONE)).success


@pytest.mark.parametrize(
    "mount", [(0.45, 0.3, 0), (0.3, 0.7, 0), (0, 1.2, 30), (-0.3, 1.5, 35)], ids=str
)
def test_other_camera_mounts_find_a_chair_through_a_door(floor_plan, robot_in, mount):
    world = floor_plan(WEST, EAST, DOOR, things=[Thing.of("chair", Pose(8.5, 1))])
    camera = CameraModel.mounted(*mount)
    robot = robot_in(world, Pose(2.5, 2, 2), "chair", camera=camera, flaws=ALONE)
    assert run_episode(*robot).success


@pytest.mark.parametrize("goal", ["chair", Pose(8, 3, 1)], ids=["chair", "pose"])
def test_a_person_who_blocks_the_only_door_for_15_s_is_waited_for(floor_plan, robot_in, goal):
    world = floor_plan(WEST, EAST, DOOR, things=[Thing.of("chair", Pose(6, 1)), PERSON])
    agent, simulator = robot_in(world, Pose(2.5, 2.75), goal, flaws=ALONE)
    waited_s = []

    def leave_after_a_wait(*_):
        if agent.proposal and agent.proposal.progress == "waiting":
            waited_s.append(simulator.time_s)
        if waited_s and simulator.time_s > waited_s[0] + 15 and PERSON in world.things:
            world.remove(PERSON)

    assert run_episode(agent, simulator, leave_after_a_wait).success
    assert waited_s


def test_a_door_that_was_blocked_in_passing_is_tried_again(floor_plan, robot_in):
    world = floor_plan(WEST, EAST, DOOR, things=[Thing.of("chair", Pose(6, 1)), PERSON])
    agent, simulator = robot_in(world, Pose(2.5, 2.75), "chair", flaws=ALONE)

    def leave_unseen(*_):
        if math.cos(simulator.pose.yaw) < -0.5 and PERSON in world.things:
            world.remove(PERSON)

    assert run_episode(agent, simulator, leave_unseen).success


@pytest.mark.parametrize("corrected", [False, True])
def test_walls_doubled_by_a_yaw_error_do_not_close_a_door(floor_plan, robot_in, corrected):
    world = floor_plan(WEST, EAST, (5, 2, 5.15, 3.4), things=[Thing.of("chair", Pose(6, 1))])
    flaws = Flaws(BaseFlaws(yaw_error=0.06), corrected=corrected)
    agent, simulator = robot_in(world, Pose(3, 2.7), "chair", flaws=flaws)
    while simulator.time_s < math.tau / 0.6:
        agent.step(simulator.state, *simulator.observe())
        simulator.step(Velocity(0, 0.6), 0.1)
    believed = simulator.scenario.start.compose(simulator.state.pose)
    assert abs(believed.yaw - simulator.pose.yaw) == pytest.approx(0.36 * (not corrected), abs=0.04)
    assert run_episode(agent, simulator).success


def test_a_corridor_with_a_table_leg_stays_passable_in_noisy_depth(floor_plan, robot_in):
    leg = Thing(None, Pose(5.025, 0.825), (0.05, 0.05, 0.7))
    world = floor_plan((0.5, 0.5, 10.5, 2), things=[leg])
    assert run_episode(*robot_in(world, Pose(1.5, 1.25), Pose(9.5, 1.25), flaws=ALONE)).success


def test_holes_in_depth_are_not_searched_as_frontiers(floor_plan, robot_in):
    times_s = []
    for flaws in (Flaws(), Flaws(holes=0.1, strays=0.01)):
        episode = run_episode(*robot_in(floor_plan(WEST), Pose(2, 2), "bed", flaws=flaws))
        assert episode.reason == "not_found"
        times_s.append(episode.time_s)
    assert times_s[1] < 1.5 * times_s[0]


def test_the_robot_backs_out_of_a_dead_end_that_it_cannot_turn_in(floor_plan, robot_in):
    world = floor_plan(WEST, (5, 2.2, 9, 3.2))
    agent, simulator = robot_in(world, Pose(2.5, 2.7), Pose(7.8, 2.7), flaws=ALONE)
    assert run_episode(agent, simulator).success
    simulator.scenario = replace(simulator.scenario, goal=Pose(2, 2, math.pi))
    assert run_episode(agent, simulator).success
