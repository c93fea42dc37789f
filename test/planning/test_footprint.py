import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.planning.footprint import FAR_M, Body, by_axis, can_stop, gap_m
from meem_nav.sensing.geometry import STILL, Pose, Velocity

BODY = Body(0.5, 0.3, acceleration_mps2=1.0, turn_acceleration_radps2=1.0, latency_s=0.15)
MARGIN_M = 0.03
places = st.floats(-2, 2)


def allowed(point, moving, command):
    return can_stop(BODY, by_axis(np.array([point])), Pose(), moving, command, MARGIN_M)


@pytest.mark.parametrize(
    ("point", "expected_m"),
    [((1.5, 0.1), 1.0), ((0.2, -0.5), 0.2), ((-0.8, 0.7), 0.5), ((0.4, 0.0), -0.1)],
)
def test_the_gap_is_to_the_nearest_side_or_corner_and_negative_inside(point, expected_m):
    assert gap_m(BODY, by_axis(np.array([point])), 0.0, 0.0, 0.0) == pytest.approx(expected_m, 1e-4)


@pytest.mark.parametrize("points", [np.empty((0, 2)), np.array([[400.0, -400.0]])])
def test_with_nothing_near_the_gap_is_far(points):
    assert gap_m(BODY, by_axis(points), 0.0, 0.0, 0.0) == pytest.approx(FAR_M)


@given(st.lists(st.tuples(places, places), min_size=1, max_size=40), places, places, places)
def test_the_gap_agrees_with_opencv_polygon_distance(points, x, y, yaw):
    corners = np.array([[0.5, 0.3], [-0.5, 0.3], [-0.5, -0.3], [0.5, -0.3]])
    outline = Pose(x, y, yaw).apply(corners).astype(np.float32)
    expected_m = min(-cv2.pointPolygonTest(outline, point, True) for point in points)
    assert gap_m(BODY, by_axis(np.array(points)), x, y, yaw) == pytest.approx(expected_m, abs=1e-3)


@pytest.mark.parametrize("way", [1, -1])
def test_stopping_takes_the_reaction_distance_and_the_braking_distance(way):
    # 0.3 s at 0.5 m/s, then 0.5² / 2 of braking: 0.275 m.
    cruise, needed_m = Velocity(0.5 * way), 0.5 + 0.275 + MARGIN_M
    assert allowed((way * (needed_m + 0.02), 0), cruise, cruise)
    assert not allowed((way * (needed_m - 0.02), 0), cruise, cruise)


def test_a_wall_alongside_allows_driving_but_not_turning():
    beside, turn = (0.45, 0.37), Velocity(0, 0.6)
    assert allowed(beside, Velocity(0.5), Velocity(0.5))
    assert not allowed(beside, turn, turn)


def test_a_turn_clears_what_lies_outside_the_corner_radius():
    turn = Velocity(0, 0.6)
    radius_m = math.hypot(0.5, 0.3) + MARGIN_M + 0.005
    assert allowed((radius_m * math.cos(0.75), radius_m * math.sin(0.75)), turn, turn)


def test_a_body_inside_the_margin_may_leave_but_not_come_nearer():
    assert allowed((0.51, 0), STILL, Velocity(-0.1))
    assert not allowed((0.51, 0), STILL, Velocity(0.1))


@pytest.mark.parametrize("close", [(0.0, 0.05), (0.0, 0.301), (-0.49, 0.0), (-0.501, 0.301)])
def test_a_point_in_or_against_the_body_excuses_no_other(close):
    def may_creep_towards(x_m):
        axes = by_axis(np.array([close, (x_m, 0.0)]))
        return can_stop(BODY, axes, Pose(), Velocity(0.1), Velocity(0.1), MARGIN_M)

    # 0.3 s at 0.1 m/s and the braking take 0.035 m, and at least 0.021 m must be left.
    assert not may_creep_towards(0.545)
    assert may_creep_towards(0.6)
