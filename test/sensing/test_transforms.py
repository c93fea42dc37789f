import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.sensing.geometry import Pose
from meem_nav.sensing.transforms import Sample, TransformError, TransformTree

VECTORS = st.tuples(*[st.floats(-5, 5)] * 3)
SAMPLES = st.builds(Sample, st.just(0.0), VECTORS, VECTORS.map(lambda axis: (*axis, 1.0)))


def at(stamp_s, *pose):
    return Sample.from_matrix(stamp_s, Pose(*pose).matrix())


def planar(tree, *question):
    return Pose.from_matrix(tree.lookup(*question))


@pytest.fixture
def tree():
    tree = TransformTree()
    tree.add("odom", "base", at(2.0, 2, 0, math.pi / 2))
    tree.add("odom", "base", at(1.0, 0, 0, 0))
    tree.add("/base", "/camera", at(0.0, 0.5, 0, 0), static=True)
    return tree


def test_a_chain_is_composed_from_the_latest_samples(tree):
    assert planar(tree, "odom", "camera") == pytest.approx((2, 0.5, math.pi / 2))


def test_a_time_between_samples_is_interpolated(tree):
    assert planar(tree, "odom", "base", 1.25) == pytest.approx((0.5, 0, math.pi / 8))


def test_a_turn_is_interpolated_the_short_way_round(tree):
    tree.add("odom", "base", at(3.0, 0, 0, 3.0))
    tree.add("odom", "base", at(4.0, 0, 0, -3.0))
    assert abs(planar(tree, "odom", "base", 3.5).yaw) == pytest.approx(math.pi)


@pytest.mark.parametrize("stamp_s", [0.99, 2.01])
def test_nothing_is_extrapolated(tree, stamp_s):
    with pytest.raises(TransformError, match=r"known from 1\.00 to 2\.00 s"):
        tree.lookup("odom", "camera", stamp_s)


def test_a_moving_link_above_both_frames_is_not_needed(tree):
    assert planar(tree, "base", "camera", 99.0) == pytest.approx((0.5, 0, 0))


def test_old_samples_are_forgotten(tree):
    tree.add("odom", "base", at(11.5))
    with pytest.raises(TransformError, match=r"known from 2\.00"):
        tree.lookup("odom", "base", 1.5)


def test_forgetting_motion_keeps_the_mounts(tree):
    tree.forget_motion()
    assert planar(tree, "base", "camera").x == 0.5
    with pytest.raises(TransformError, match="does not connect 'base' to 'odom'"):
        tree.lookup("odom", "base")


@pytest.mark.parametrize(
    "sample", [Sample(3.0, (math.nan, 0, 0), (0, 0, 0, 1)), Sample(3.0, (0, 0, 0), (0, 0, 0, 0))]
)
def test_an_invalid_sample_is_dropped(tree, sample):
    tree.add("odom", "base", sample)
    assert planar(tree, "odom", "base").x == 2


def test_a_loop_of_frames_does_not_hang_a_lookup(tree):
    tree.add("camera", "odom", at(1.0))
    with pytest.raises(TransformError):
        tree.lookup("map", "base")


@given(SAMPLES, SAMPLES, SAMPLES)
def test_branches_are_related_through_their_common_frame(mast, camera, laser):
    tree = TransformTree()
    for link in (("base", "mast", mast), ("mast", "camera", camera), ("base", "laser", laser)):
        tree.add(*link, static=True)
    np.testing.assert_allclose(
        laser.matrix() @ tree.lookup("laser", "camera"), mast.matrix() @ camera.matrix(), atol=1e-9
    )
