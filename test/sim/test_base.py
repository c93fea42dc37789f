import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.sensing.geometry import STILL, Pose, Velocity
from meem_nav.settings.core import RobotSettings
from meem_nav.sim.base import Base, BaseFlaws
from meem_nav.sim.world import Thing, World

START = Pose(5.0, 5.0)


def base_among(*things, **flaws):
    world = World.from_walls(np.zeros((200, 200), bool), 0.05)
    for thing in things:
        world.add(thing)
    return Base(world, START, RobotSettings(), BaseFlaws(**flaws))


def test_speeding_up_costs_the_distance_that_the_acceleration_implies():
    base = base_among()
    base.drive(Velocity(0.5), 2.0)
    assert base.pose.x - START.x == pytest.approx(0.5 * 2 - 0.5**2 / 2, abs=0.01)
    assert base.travelled_m == pytest.approx(base.odometry.x)


@given(st.lists(st.builds(Velocity, st.floats(-1, 1), st.floats(-2, 2)), min_size=1, max_size=20))
def test_no_command_beats_the_acceleration_limits_and_odometry_is_exact(commands):
    base = base_among()
    for command in commands:
        before = base.velocity
        base.drive(command, 0.1)
        assert np.abs(np.subtract(base.velocity, before)).max() <= 0.1 + 1e-9
    assert START.compose(base.odometry) == pytest.approx(base.pose)


@pytest.mark.parametrize(
    ("height_m", "bottom_m"), [(1.0, 0.0), (0.05, 0.7), (-1.0, 0.0)], ids=["box", "shelf", "pit"]
)
def test_the_bumper_stops_at_an_obstacle_and_counts_a_collision(height_m, bottom_m):
    base = base_among(Thing(None, Pose(7.0, 5.0), (1.0, 1.0, height_m), bottom_m))
    base.drive(Velocity(0.5), 5.0)
    assert base.collisions == 1
    assert 6.5 - 0.015 < base.pose.x + 0.99 / 2 <= 6.5


def test_the_body_passes_under_what_is_above_it():
    base = base_among(Thing(None, Pose(7.0, 5.0), (1.0, 1.0, 0.1), bottom_m=0.85))
    base.drive(Velocity(0.5), 7.0)
    assert (base.collisions, base.pose.x > 8) == (0, True)


@pytest.mark.parametrize(("gap_m", "collides"), [(0.55, True), (0.6, False)])
def test_a_turn_on_the_spot_sweeps_the_corners(gap_m, collides):
    base = base_among(Thing(None, Pose(5.0, 5.5 + gap_m), (3.0, 1.0, 1.0)))
    base.drive(Velocity(0, 0.6), 6.0)
    assert bool(base.collisions) == collides


def test_a_flawed_base_answers_late_and_not_to_small_commands():
    base = base_among(latency_s=0.2, dead_band=Velocity(0.05, 0.05))
    base.drive(Velocity(0.04, 0.04), 1.0)
    base.drive(Velocity(0.5), 0.2)
    assert (base.pose, base.velocity) == (START, STILL)
    base.drive(Velocity(0.5), 0.1)
    assert base.velocity.linear_mps == pytest.approx(0.1)


def test_flawed_odometry_overstates_a_turn_by_its_share():
    base = base_among(yaw_error=0.06)
    base.drive(Velocity(0, 0.5), math.pi)
    assert base.odometry.yaw == pytest.approx(1.06 * base.pose.yaw)
