import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.sensing.geometry import Pose, Velocity
from meem_nav.sensing.localiser import Localiser
from meem_nav.sensing.transforms import Sample, TransformError
from meem_nav.settings import Settings


def at(stamp_s, *pose, height_m=0.0):
    return Sample.from_matrix(stamp_s, Pose(*pose).matrix(height_m))


def following(*samples, localiser=None):
    localiser = localiser or Localiser(Settings())
    for sample in samples:
        localiser.add_odometry("odom", "base_link", sample)
    return localiser


def test_without_a_slam_the_map_is_in_the_odometry_frame():
    localiser = following(at(1.0, 2, 3, 0.5))
    assert localiser.frames == ("odom", "odom", "base_link")
    assert localiser.state.pose == pytest.approx((2, 3, 0.5))


def test_a_slam_that_starts_late_restarts_the_map_and_its_corrections_do_not():
    localiser = following(at(1.0, 1))
    localiser.tree.add("map", "odom", at(1.0, 10, 0, math.pi / 2))
    following(at(1.1, 1), localiser=localiser)
    assert (localiser.frames.map, localiser.restarts) == ("map", 2)
    assert localiser.state.pose == pytest.approx((10, 1, math.pi / 2))

    localiser.tree.add("map", "odom", at(1.1, 15, 0, math.pi / 2))
    following(at(1.2, 1), localiser=localiser)
    assert (localiser.state.pose.x, localiser.restarts) == (pytest.approx(15), 2)
    assert localiser.state.velocity.is_still


@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(-3.2, 3.2), st.sampled_from([10, 20, 50]))
def test_the_velocity_comes_from_the_poses_at_any_heading_and_rate(speed, turn, yaw, rate_hz):
    poses = [Pose(5, 5, yaw)]
    for _ in range(10):
        poses.append(poses[-1].advanced(Velocity(speed, turn), 1 / rate_hz))
    localiser = following(*(at(step / rate_hz, *pose) for step, pose in enumerate(poses)))
    assert localiser.state.velocity == pytest.approx((speed, turn), abs=0.01)
    assert localiser.restarts == 1


@pytest.mark.parametrize("sample", [at(10.1, 0), at(10.1, 5, 0, 2), at(0.0, 5)])
def test_a_jump_of_the_odometry_or_the_clock_restarts_the_map(sample):
    localiser = following(at(10.0, 5), sample)
    assert localiser.restarts == 2
    assert localiser.state.velocity.is_still


@pytest.mark.parametrize("sample", [at(9.95, 4.9), Sample(10.1, (math.nan, 0, 0), (0, 0, 0, 1))])
def test_a_late_or_invalid_reading_is_ignored(sample):
    localiser = following(at(10.0, 5), sample)
    assert (localiser.state.pose.x, localiser.restarts) == (5, 1)


def test_a_camera_is_placed_at_its_images_stamp_and_above_the_floor():
    localiser = following(at(1.0, 0, height_m=7), at(1.2, 0.1, height_m=7))
    localiser.tree.add("base_link", "camera", at(0.0, 0.4, height_m=0.5), static=True)

    pose, map_from_camera = localiser.locate("camera", 1.1)

    assert pose == pytest.approx((0.05, 0, 0))
    assert map_from_camera[:3, 3] == pytest.approx((0.45, 0, 0.632))
    with pytest.raises(TransformError):
        localiser.locate("camera", 1.3)


def test_nothing_is_placed_before_the_first_odometry():
    with pytest.raises(TransformError, match="no odometry"):
        following().locate("camera", 1.0)


@pytest.mark.parametrize(
    "samples",
    [(at(1.0, 0.25), at(1.05, 0)), (at(1.0, 9), at(30.0, 0.4)), (at(1.0, 1, 0, 1), at(9.0, 0))],
    ids=["near home", "restarted and driven while silent", "restarted while silent"],
)
def test_a_restart_is_noticed_however_near_or_slow(samples):
    assert following(*samples).restarts == 2


def test_driving_through_the_origin_with_lost_readings_is_no_restart():
    assert following(at(1.0, -0.3), at(1.1, -0.25), at(1.6, 0), at(5, 0.5)).restarts == 1


def test_a_transform_from_before_a_clock_reset_does_not_hide_the_new_ones():
    localiser = following(at(100.0, 5), at(0.1, 0))
    localiser.tree.add("base_link", "camera", at(100.0, 0.4))
    localiser.tree.add("base_link", "camera", at(0.1, 0.4))
    assert localiser.locate("camera", 0.1)[1][0, 3] == pytest.approx(0.4)


def test_a_slam_takes_over_from_a_given_pose():
    localiser = following(at(1.0, 1))
    localiser.place(Pose(5, 5, math.pi / 2))
    following(at(1.1, 1), at(1.2, 1.1), localiser=localiser)
    assert localiser.state.pose == pytest.approx((5, 5.1, math.pi / 2))
    localiser.tree.add("map", "odom", at(1.2, 10))
    localiser.place(Pose(7))
    following(at(1.3, 1.1), localiser=localiser)
    assert (localiser.state.pose.x, localiser.restarts) == (pytest.approx(11.1), 3)
