"""Whole searches on a detector's boxes, which come late and may be wrong."""

import math
from dataclasses import replace

import numpy as np
import pytest

from meem_nav import Agent
from meem_nav.sensing.geometry import Pose, wrap
from meem_nav.settings import load_settings
from meem_nav.sim import eyes
from meem_nav.sim.detector_errors import ErringDetector
from meem_nav.sim.episode import run_episode
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import Thing

WEST, EAST, DOOR = (0.5, 0.5, 7, 6), (7.15, 0.5, 12, 6), (7, 4.2, 7.15, 5.5)
START = Pose(2, 3)
SURE = {"chair": ("chair", 0.98), "tv": ("tv", 0.98)}
CRATE = Thing("crate", Pose(5, 3), (0.5, 0.5, 0.9))


@pytest.fixture
def search(floor_plan, boxes_in):
    """Return an agent, its simulator and its eyes. `calls` takes the robot's true pose."""

    def begin(rooms, things, calls, start=START, belief="evidence"):
        settings = load_settings(None, {"search.policy": "frontier", "search.belief": belief})
        simulator = Simulator(Scenario(floor_plan(*rooms, things=things), start, "chair"), settings)
        labels = simulator.scenario.world.labels

        def detect():
            return boxes_in(
                simulator, {k: v for k, v in calls(simulator.pose).items() if k in labels}
            )

        return Agent(settings), simulator, eyes.SlowEyes(simulator, detect)

    return begin


def drive(agent, simulator, observe):
    """Return the episode, and the purposes of its sub-goals."""
    purposes = []
    episode = run_episode(
        agent, simulator, lambda *_: purposes.append(agent.sub_goal.purpose), 300, observe
    )
    return episode, purposes


def askew_rad(pose, thing):
    return abs(wrap(math.atan2(thing.pose.y - pose.y, thing.pose.x - pose.x) - pose.yaw))


def fooled_from_the_west(pose):
    fooled = abs(pose.y - CRATE.pose.y) < 0.2 * (CRATE.pose.x - pose.x)
    return SURE | ({"crate": ("chair", 0.97)} if fooled else {})


def test_a_chair_is_checked_from_another_side_and_then_faced(search):
    chair = Thing.of("chair", CRATE.pose)
    agent, simulator, observe = search([WEST], [chair], lambda _: SURE)
    episode, purposes = drive(agent, simulator, observe)
    assert episode.success and "check" in purposes
    assert askew_rad(simulator.pose, chair) < math.radians(30)


def test_a_look_alike_is_checked_and_left_for_the_real_chair(search):
    things = [CRATE, Thing.of("chair", Pose(11, 1.5))]
    episode, purposes = drive(*search([WEST, EAST, DOOR], things, fooled_from_the_west))
    assert episode.success and "search" in purposes[purposes.index("check") :]


@pytest.mark.parametrize(
    ("belief", "reason"), [("evidence", "not_found"), ("first-detection", "false_stop")]
)
def test_a_look_alike_alone_stops_only_the_papers_rule(search, belief, reason):
    episode, _ = drive(*search([WEST], [CRATE], fooled_from_the_west, belief=belief))
    assert episode.reason == reason


def test_a_couch_that_is_also_called_a_chair_is_not_stopped_at(search, boxes_in):
    couch = Thing.of("couch", Pose(5.5, 3, math.pi / 2))
    agent, simulator, _ = search([WEST], [couch], None)

    def detect():
        found = boxes_in(simulator, {"couch": ("couch", 0.99)})
        chairs = (box._replace(label="chair", confidence=0.95) for box in found.boxes)
        return replace(found, boxes=(*found.boxes, *chairs))

    assert drive(agent, simulator, eyes.SlowEyes(simulator, detect))[0].reason == "not_found"


def test_a_chair_seen_through_a_door_is_not_reached_through_the_wall(search):
    chair = Thing.of("chair", Pose(7.45, 3.3))
    agent, simulator, observe = search(
        [WEST, EAST, DOOR], [chair], lambda _: SURE, Pose(10, 3.3, 3)
    )
    # The robot sees it from the east, and is then sent to within a metre of it in the west room.
    agent.go(simulator.scenario.start.inverse().compose(Pose(6, 3.3)))
    while not agent.outcome and simulator.time_s < 120:
        simulator.step(agent.step(simulator.state, *observe()), 0.1)
    assert agent.outcome.succeeded and agent.mapper.objects
    assert drive(agent, simulator, observe)[0].success
    assert simulator.pose.x > 7.15 and askew_rad(simulator.pose, chair) < math.radians(30)


def test_something_seen_on_the_way_is_gone_to_without_a_search(search):
    things = [Thing.of("chair", Pose(11, 1.5)), Thing.of("tv", Pose(5, 1.8))]
    agent, simulator, observe = search([WEST, EAST, DOOR], things, lambda _: SURE)
    assert drive(agent, simulator, observe)[0].success
    simulator.scenario = Scenario(simulator.scenario.world, START, "tv")
    episode, purposes = drive(agent, simulator, observe)
    assert episode.success and "search" not in purposes


def test_a_chair_that_goes_during_the_approach_is_not_stopped_at(search):
    chair = Thing.of("chair", Pose(5.5, 3))
    agent, simulator, observe = search([WEST], [chair], lambda _: SURE)
    world = simulator.scenario.world

    def take_away(*_):
        if world.things and agent.sub_goal.purpose == "object":
            world.remove(chair)

    assert run_episode(agent, simulator, take_away, 300, observe).reason == "not_found"
    assert not world.things


def test_a_slow_detector_slows_a_search_so_that_its_pictures_overlap(search, monkeypatch):
    monkeypatch.setattr(eyes, "PERIOD_S", 4.0)
    poses = []
    episode, _ = drive(*search([WEST, EAST, DOOR], [], lambda pose: poses.append(pose) or {}))
    assert episode.reason == "not_found"
    # It takes two pictures to learn the rate. Unhindered, 4 s are 2 m or 137 degrees.
    steps = np.diff(poses[2:], axis=0)
    assert 0.5 < np.hypot(*steps[:, :2].T).max() < 1.5
    assert 20 < max(math.degrees(abs(wrap(turn))) for turn in steps[:, 2]) < 69


def test_a_slow_detector_does_not_slow_a_drive_to_a_pose(search, monkeypatch):
    episodes = []
    for period_s in (0.1, 4.0):
        monkeypatch.setattr(eyes, "PERIOD_S", period_s)
        agent, simulator, observe = search([WEST, EAST, DOOR], [], lambda _: {})
        simulator.scenario = Scenario(simulator.scenario.world, START, Pose(10, 3))
        episodes.append(drive(agent, simulator, observe)[0])
    assert episodes[0].success and episodes[0] == episodes[1]


@pytest.mark.parametrize("goal", ["chair", "potted plant", "toilet"])
def test_goals_are_reached_with_the_real_detectors_errors(floor_plan, goal):
    things = [Thing.of(goal, Pose(10.5, 2)), Thing.of("table", Pose(5, 1.5))]
    settings = load_settings(None, {"search.policy": "frontier"})
    world = floor_plan(WEST, EAST, DOOR, things=things)
    simulator = Simulator(Scenario(world, START, goal), settings)
    observe = eyes.SlowEyes(simulator, ErringDetector(simulator, settings.mapping.classes, seed=4))
    assert drive(Agent(settings), simulator, observe)[0].success
