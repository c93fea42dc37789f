import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.sensing.geometry import Pose
from meem_nav.sim import camera as camera_module
from meem_nav.sim.camera import Camera, CameraModel
from meem_nav.sim.world import Thing, World

ROBOT = Pose(4.6, 10.0)
# A focal length of 50.5 pixels, a middle pixel at (50, 50), and the lens at (5, 10).
LEVEL = CameraModel(101, 101, across_deg=90, down_deg=90, tilt_deg=0)
WALL = Thing(None, Pose(7.5, 10.0), (1.0, 12.0, 2.5))


def capture(model, *things, robot=ROBOT, **noise):
    world = World.from_walls(np.zeros((400, 400), bool), 0.05)
    for thing in things:
        world.add(thing)
    camera = Camera(model, np.random.default_rng(0))
    true_m, kinds = camera.cast(world, robot)
    return camera.measure(true_m, **noise), kinds


def exact(*arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(camera_module, "NOISE_PER_M2", 0.0)
        return capture(*arguments, **options)


def test_depth_is_along_the_axis_so_a_wall_ahead_is_flat():
    np.testing.assert_allclose(exact(LEVEL, WALL)[0][10:65], 2.0, atol=0.01)


@given(st.floats(0.2, 1.5), st.floats(0, 40), st.floats(-math.pi, math.pi))
def test_floor_depth_follows_from_the_height_and_tilt(height_m, tilt_deg, yaw):
    model = CameraModel(21, 21, 90, 90, height_m=height_m, tilt_deg=tilt_deg, min_range_m=0)
    depth, _ = exact(model, robot=Pose(10, 10, yaw))
    tilt, down = math.radians(tilt_deg), np.arange(4, 11)[:, None] / 10.5
    expected = height_m / (math.sin(tilt) + down * math.cos(tilt))
    np.testing.assert_allclose(depth[14:], np.tile(expected, 21), rtol=1e-4)


def test_an_object_on_the_left_fills_the_pixels_that_its_corners_project_to():
    # Its front is 2 m off, 0.5 to 1 m left, and from 0.6 m below the lens to 0.3 m above.
    _, kinds = exact(LEVEL, Thing("chair", Pose(7.25, 10.75), (0.5, 0.5, 0.9)))
    rows, columns = np.nonzero(kinds)
    assert (rows.min(), rows.max()) == (43, 65)
    assert (columns.min(), columns.max()) == (25, 39)


def test_rays_pass_under_an_overhang_and_into_a_pit():
    shelf = Thing(None, Pose(6.25, 10.0), (0.5, 2.0, 0.2), bottom_m=0.5)
    depth, _ = exact(LEVEL, shelf, WALL)
    assert (depth[50, 50], depth[60, 50]) == pytest.approx((1.0, 2.0), abs=0.01)
    depth, _ = exact(LEVEL, Thing(None, Pose(7.0, 10.0), (3.0, 2.0, -1.0)))
    assert depth[75, 50] == pytest.approx((0.6 + 0.4) * 50.5 / 25, abs=0.01)


def test_what_is_too_near_or_too_far_gives_no_reading():
    assert exact(LEVEL)[0][50, 50] == 0
    assert not exact(LEVEL, WALL, robot=Pose(6.35, 10.0))[0].any()


def test_noise_holes_and_strays_come_at_their_stated_rates():
    wall = capture(LEVEL, WALL, holes=0.1, strays=0.02)[0][10:65]
    errors = wall[wall > 0] - 2.0
    assert (wall == 0).mean() == pytest.approx(0.1, abs=0.015)
    assert (np.abs(errors) > 0.1).mean() == pytest.approx(0.02, abs=0.007)
    assert errors[np.abs(errors) < 0.1].std() == pytest.approx(0.016, rel=0.1)
