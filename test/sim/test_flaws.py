import math

import numpy as np
import pytest

from meem_nav.sensing.geometry import STILL, Pose, Velocity
from meem_nav.settings import Settings
from meem_nav.sim.flaws import REALISTIC
from meem_nav.sim.scenario import Scenario, build_scenario
from meem_nav.sim.simulator import Simulator

START = Pose(6, 6)


@pytest.fixture
def simulator(floor_plan):
    return Simulator(Scenario(floor_plan((0.5, 0.5, 12, 12)), START), Settings(), flaws=REALISTIC)


def test_the_base_is_late_deaf_to_small_commands_and_skids(simulator):
    simulator.step(Velocity(0.03, 0.07), 1.0)
    simulator.step(Velocity(0, 0.5), 0.15)
    assert simulator.pose == START
    simulator.step(Velocity(0, 0.5), 3.0)
    assert simulator.base.velocity.angular_radps == pytest.approx(0.45)
    chord_m = 2 * 0.03 * math.sin(simulator.pose.yaw / 2)
    assert simulator.pose.distance_to(START) == pytest.approx(chord_m, rel=0.01)
    assert simulator.base.odometry == pytest.approx((0, 0, 1.01 * simulator.pose.yaw))


def test_the_map_frame_takes_out_the_drift_once_a_second(simulator):
    errors_m = []
    for _ in range(20):
        simulator.step(Velocity(0.5), 0.1)
        errors_m.append(simulator.state.pose.x - (simulator.pose.x - START.x))
    assert errors_m[9:] == pytest.approx([*np.arange(10) * 0.02 * 0.05, 0], abs=1e-9)


def test_people_walk_about_and_keep_off_a_standing_robot(simulator):
    tracks = []
    for _ in range(1200):
        simulator.step(STILL, 0.1)
        tracks.append(np.array(simulator.crowd.poses)[:, :2])
    assert np.linalg.norm(np.array(tracks) - START[:2], axis=2).min() > 0.6 + 0.22
    assert (np.linalg.norm(np.diff(tracks, axis=0), axis=2).sum(axis=0) > 40).all()


@pytest.mark.parametrize("seed", range(3))
def test_hazards_of_each_kind_lie_outside_the_starts_blind_disc(seed):
    scenario = build_scenario("hall", seed, "chair", hazards=True)
    hazards = [t for t in scenario.world.things if t.label is None and t.size_m[2] < 1]
    assert {(thing.size_m[2] < 0, thing.bottom_m > 0) for thing in hazards} == {
        (False, False),
        (True, False),
        (False, True),
    }
    assert min(np.hypot(*t.offsets_m(np.array(scenario.start[:2]))) for t in hazards) > 1.1
