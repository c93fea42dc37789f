"""Whole goals, driven in the simulator."""

import math

import pytest

from meem_nav.errors import InputError
from meem_nav.sensing.geometry import STILL, Pose
from meem_nav.sim.episode import run_episode
from meem_nav.sim.scenario import build_scenario
from meem_nav.sim.world import Thing

WEST, EAST, DOOR = (0.5, 0.5, 5, 5), (5.15, 0.5, 9.5, 5), (5, 3.4, 5.15, 4.5)
START = Pose(2, 2, math.pi)


@pytest.mark.parametrize("policy", ["eem", "frontier", "nearest-frontier", "random"])
def test_every_policy_finds_a_chair_in_the_next_room(floor_plan, robot_in, policy):
    world = floor_plan(WEST, EAST, DOOR, things=[Thing.of("chair", Pose(5.8, 1.0))])
    agent, simulator = robot_in(world, START, "chair", policy)
    assert run_episode(agent, simulator).success
    # The chair is within a metre of the west room too, but behind its wall.
    assert simulator.pose.x > 5.15
    (target,) = agent.outcome.targets
    assert START.compose(target.pose).distance_to(Pose(5.8, 1.0)) < 0.35


@pytest.mark.parametrize(("world", "goal"), [("home", "toilet"), ("office", "tv"), ("home", None)])
def test_goals_are_reached_in_generated_buildings(robot_in, world, goal):
    scenario = build_scenario(world, 7, goal)
    assert run_episode(*robot_in(scenario.world, scenario.start, scenario.goal, "eem")).success


@pytest.mark.parametrize("rooms", [[(0.5, 0.5, 3.5, 3.5)], [WEST, EAST, DOOR]])
def test_an_absent_object_is_not_found_after_every_room_is_searched(floor_plan, robot_in, rooms):
    agent, simulator = robot_in(floor_plan(*rooms), START, "toilet", "eem")
    episode = run_episode(agent, simulator)
    assert (episode.reason, episode.collisions) == ("not_found", 0)
    mapped_m2 = (agent.map.occupancy(Pose(), 12).values == 0).sum() * 0.05**2
    assert mapped_m2 > 0.85 * simulator.scenario.world.floor_m2


def test_an_object_seen_before_is_driven_to_directly(floor_plan, robot_in):
    things = [Thing.of("chair", Pose(8.5, 1.2)), Thing.of("tv", Pose(0.8, 2))]
    agent, simulator = robot_in(floor_plan(WEST, EAST, DOOR, things=things), START, "chair")
    assert run_episode(agent, simulator).success
    agent.go("tv")
    agent.step(simulator.state, *simulator.observe())
    assert agent.sub_goal.purpose == "object"


@pytest.mark.parametrize(
    ("goal", "things"),
    [(Pose(7, 2), []), (Pose(3.5, 3.5), [Thing.of("couch", Pose(3.5, 3.5))])],
    ids=["walled off", "inside a couch"],
)
def test_a_pose_with_no_way_to_it_is_unreachable(floor_plan, robot_in, goal, things):
    agent, simulator = robot_in(floor_plan(WEST, EAST, things=things), START, goal)
    episode = run_episode(agent, simulator)
    assert (episode.reason, episode.collisions) == ("unreachable", 0)


def test_a_robot_parked_nose_to_a_wall_gets_away(floor_plan, robot_in):
    assert run_episode(*robot_in(floor_plan(WEST), Pose(4.25, 2, 0), Pose(2, 3, 1))).success


def test_an_agent_without_a_goal_stands_still(floor_plan, robot_in):
    agent, simulator = robot_in(floor_plan(WEST), START, None)
    assert agent.step(simulator.state, *simulator.observe()) == STILL
    with pytest.raises(InputError, match="did you mean 'chair'"):
        agent.go("chiar")
    assert agent.step(simulator.state, *simulator.observe()) == STILL


def test_commands_keep_to_the_speed_limits(floor_plan, robot_in):
    agent, simulator = robot_in(floor_plan(WEST, EAST, DOOR), START, Pose(8, 2, 2))
    speeds = []
    assert run_episode(agent, simulator, lambda *_: speeds.append(agent.proposal.velocity)).success
    assert max(abs(v.linear_mps) for v in speeds) == pytest.approx(0.5)
    assert max(abs(v.angular_radps) for v in speeds) == pytest.approx(0.6)


@pytest.mark.parametrize("far_m", [501, 1e9, 1e300])
def test_a_pose_beyond_the_largest_map_is_refused_in_one_step(floor_plan, robot_in, far_m):
    agent, simulator = robot_in(floor_plan(WEST), START, None)
    agent.go(Pose(far_m, far_m))
    assert agent.step(simulator.state, *simulator.observe()) == STILL
    assert str(agent.outcome) == "unreachable: the pose is over 500 m away"
