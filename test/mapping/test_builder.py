"""From messages to a map: encodings, mounts, late labels, and a SLAM's frame."""

import math

import numpy as np
import pytest

from meem_nav.mapping.cells import FLOOR, OBSTACLE
from meem_nav.sensing.geometry import Pose
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.world import Thing

from .recording import Listener, Robot, image, millimetres, png_depth, tf

ROOM, START = (0.5, 0.5, 7, 7), Pose(3, 3)
BOX = Thing(None, Pose(5.2, 3), (0.4, 0.4, 0.2))
ENCODERS = {
    "padded big-endian 16UC1": lambda head, z: image(head, millimetres(z), 6, big_endian=True),
    "padded big-endian 32FC1": lambda head, z: image(head, z, 3, big_endian=True),
    "32FC1 with infinities": lambda head, z: image(head, np.where(z > 0, z, np.float32("inf"))),
    "png": png_depth,
}


@pytest.mark.parametrize("encoding", ENCODERS)
@pytest.mark.parametrize("mount", [(0.4, 0.6, 15), (0.45, 0.3, 0), (-0.2, 1.4, 35)])
def test_any_encoding_and_mount_maps_a_low_box_on_a_clear_floor(floor_plan, encoding, mount):
    robot = Robot(floor_plan(ROOM, things=[BOX]), START, CameraModel.mounted(*mount))
    robot.encode = ENCODERS[encoding]
    heard = Listener().hear(robot.mounts(), robot.at(START), robot.at(START))
    assert (heard.cells(1.9, -0.15, 2.1, 0.15) & OBSTACLE).any(axis=1).all()
    assert (heard.cells(1.3, -0.3, 1.85, 0.3) & (FLOOR | OBSTACLE) == FLOOR).all()


def offsets_from(heard, chair):
    points = START.apply(heard.points_of("chair"))
    assert len(points) >= 4
    return np.hypot(*chair.offsets_m(points).T)


@pytest.mark.parametrize("boxes", [False, True])
def test_labels_that_lag_during_a_turn_stay_on_the_chair(floor_plan, boxes):
    chair = Thing.of("chair", Pose(4.6, 4.6))
    robot, heard, late = Robot(floor_plan(ROOM, things=[chair]), START), Listener(boxes), []
    heard.hear(robot.mounts())
    # At 0.8 rad/s. Colour is exposed between depth frames, and arrives 150 ms later.
    for tick in range(50):
        robot.stamp_s = 100 + 0.05 * tick
        messages = robot.at(START.compose(Pose(yaw=0.04 * tick)))
        late.append([pair for pair in messages if pair[0] == "labels" and tick % 2])
        skipped = ("labels", "depth") if tick % 2 else ("labels",)
        heard.hear([pair for pair in messages if pair[0] not in skipped], *late[-4:-3])
        if len(points := heard.points_of("chair")):
            assert np.hypot(*chair.offsets_m(START.apply(points)).T).max() < 0.12
    assert offsets_from(heard, chair).max() < 0.12


@pytest.mark.parametrize("boxes", [False, True])
def test_colour_of_the_same_size_but_a_narrower_lens_is_registered_with_depth(floor_plan, boxes):
    chair = Thing.of("chair", Pose(5.4, 4.0))
    colour = CameraModel(across_deg=69, down_deg=42)
    robot = Robot(floor_plan(ROOM, things=[chair]), START, colour=colour, colour_left_m=0.05)
    heard = Listener(boxes).hear(robot.mounts(), robot.at(START))
    assert offsets_from(heard, chair).max() < 0.12


def test_boxes_that_come_five_seconds_late_are_placed_by_their_stamp(floor_plan):
    chair = Thing.of("chair", Pose(5, 3.5))
    robot = Robot(floor_plan(ROOM, things=[chair]), START)
    *seen, late = robot.at(START)
    since = [pair for pair in robot.turn(START, 2.5, 0.05) if pair[0] != "labels"]
    heard = Listener(boxes=True).hear(robot.mounts(), seen, since, [late])
    assert offsets_from(heard, chair).max() < 0.12


def slam(robot, correction):
    return [("tf", tf(robot.stamp_s, "map", "odom", correction.matrix()))]


def test_a_slam_that_comes_late_jumps_and_goes_stale_is_followed(floor_plan):
    robot = Robot(floor_plan(ROOM, things=[BOX]), START)
    heard = Listener().hear(robot.mounts(), robot.at(START))
    builder = heard.builder
    assert builder.localiser.frames.map == "odom"

    heard.hear(slam(robot, START), robot.turn(START, math.pi))
    epoch, away = builder.epoch, START.compose(Pose(yaw=3))
    assert builder.localiser.frames.map == "map"
    assert (heard.cells(4.9, 2.8, 5.1, 3.2) & OBSTACLE).any()

    # The box is behind the robot, so only the jump can move it.
    heard.hear(slam(robot, Pose(3, 3.6)), robot.at(away))
    assert (heard.cells(4.9, 3.4, 5.1, 3.8) & OBSTACLE).any()
    assert not (heard.cells(4.9, 2.8, 5.1, 3.2) & OBSTACLE).any()
    assert not builder.problem

    robot.stamp_s += 6
    heard.hear(robot.at(away))
    assert "stale" in builder.problem
    assert builder.localiser.state.pose == pytest.approx((3, 3.6, 3))
    assert heard.surroundings
    assert builder.epoch == epoch


@pytest.mark.parametrize("clock_s", [0.0, 101.0], ids=["clock to zero", "clock rising"])
def test_after_a_simulators_reset_mapping_starts_afresh_at_once(floor_plan, clock_s):
    robot = Robot(floor_plan(ROOM, things=[BOX]), Pose(2, 5, math.pi))
    heard = Listener().hear(robot.mounts(), robot.at(START))
    epoch, box = heard.builder.epoch, (-3.1, 1.8, -2.9, 2.2)
    assert (heard.cells(*box) & OBSTACLE).any()
    robot.stamp_s = clock_s
    heard.hear(robot.at(robot.start))
    assert heard.builder.epoch != epoch
    assert heard.surroundings.stamp_s == pytest.approx(clock_s + 0.1)
    assert not heard.cells(*box).any()


@pytest.mark.parametrize(
    ("withheld", "named"), [("depth_info", "nothing on depth_info"), ("tf_static", "TF does not")]
)
def test_a_missing_input_is_named(floor_plan, withheld, named):
    robot = Robot(floor_plan(ROOM), START)
    messages = [*robot.mounts(), *robot.turn(START, 1)]
    heard = Listener().hear([pair for pair in messages if pair[0] != withheld])
    assert named in heard.builder.problem
    assert heard.surroundings is None
