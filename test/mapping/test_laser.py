import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from meem_nav.mapping.cells import FLOOR, OBSTACLE
from meem_nav.sensing.geometry import Pose
from meem_nav.sim.world import Thing

from .recording import Listener, Robot, laser_scan, odometry, tf

ROOM, START = (0.5, 0.5, 7, 7), Pose(3, 3)
PERSON, PERSONS_FRONT = Thing(None, Pose(1.6, 3.8), (0.4, 0.4, 1.7)), (-1.3, 0.6, -1.15, 1.0)


def mount(x_m=0.3, height_m=0.3, roll=0, pitch=0, yaw=0):
    matrix = Pose(x_m).matrix(height_m)
    matrix[:3, :3] = Rotation.from_euler("xyz", [roll, pitch, yaw], degrees=True).as_matrix()
    return matrix


def sweep(robot, heard, times=1, scanner=None, ranges_m=None):
    for _ in range(times):
        robot.stamp_s += 0.1
        messages = robot.scan(START, mount() if scanner is None else scanner)
        if ranges_m is not None:
            messages[-1] = "scan", laser_scan(robot.stamp_s, np.broadcast_to(ranges_m, 720))
        heard.hear(messages, [("odometry", odometry(robot.stamp_s, Pose()))])
    return heard


@pytest.mark.parametrize(
    "scanner",
    [mount(), mount(roll=180), mount(-0.4, yaw=180), mount(0, 0.9, roll=180, yaw=40)],
    ids=["front", "upside down", "rear", "hung from a mast"],
)
def test_a_scanner_adds_obstacles_behind_the_robot_and_no_floor(floor_plan, scanner):
    robot = Robot(floor_plan(ROOM, things=[PERSON]), START)
    heard = sweep(robot, Listener(), scanner=scanner)
    assert (heard.cells(*PERSONS_FRONT) & OBSTACLE).any(axis=1).all()
    assert not heard.cells(-1.7, -1.2, -1.0, -0.4).any()
    assert not (heard.cells(-5, -5, 5, 5) & FLOOR).any()
    near = heard.hear(robot.mounts(), robot.at(START)).surroundings
    assert np.hypot(*(near.points[: near.obstacle_count] - (-1.2, 0.8)).T).min() < 0.05


def test_returns_from_the_robots_own_body_are_ignored(floor_plan):
    heard = sweep(Robot(floor_plan(ROOM), START), Listener(), ranges_m=0.21)
    assert not heard.cells(-1, -1, 1, 1).any()


def test_a_tilted_scanner_does_not_take_the_floor_for_an_obstacle(floor_plan):
    down = np.cos(np.arange(720) * math.tau / 720 - math.pi) * math.sin(math.radians(10))
    ranges_m = np.where(down > 0.01, 0.3 / np.maximum(down, 0.01), np.inf)
    robot = Robot(floor_plan(ROOM), START)
    assert not sweep(robot, Listener(), 1, mount(pitch=10), ranges_m).cells(-6, -6, 6, 6).any()
    halfway = sweep(robot, Listener(), 1, mount(pitch=10), ranges_m / 2)
    assert (halfway.cells(1.1, -0.2, 1.2, 0.2) & OBSTACLE).any()


@pytest.mark.parametrize(
    ("ranges_m", "stays"), [(None, False), (np.inf, False), (np.nan, True), (0, True), (20, True)]
)
def test_its_own_marks_go_only_when_it_sees_past_them(floor_plan, ranges_m, stays):
    robot = Robot(floor_plan(ROOM, things=[PERSON]), START)
    heard = sweep(robot, Listener())
    robot.world.remove(PERSON)
    sweep(robot, heard, 3, ranges_m=ranges_m)
    assert heard.cells(-1.7, 0.5, -1.1, 1.1).any() == stays


def test_a_scanner_does_not_clear_behind_its_field_of_view(floor_plan):
    robot = Robot(floor_plan(ROOM, things=[PERSON]), START)
    heard = sweep(robot, Listener())
    for step in range(1, 5):
        stamp_s = robot.stamp_s + 0.1 * step
        ahead = laser_scan(stamp_s, [np.inf] * 361, math.pi / 2, -math.tau / 720)
        heard.hear([("odometry", odometry(stamp_s, Pose())), ("scan", ahead)])
    assert heard.cells(*PERSONS_FRONT).any()
    assert not heard.cells(3.9, -1, 4.1, 1).any()


def test_what_the_camera_has_seen_is_not_the_scanners_to_clear(floor_plan):
    box = Thing(None, Pose(5, 3), (0.4, 0.4, 0.5))
    robot = Robot(floor_plan(ROOM, things=[box]), START)
    heard = sweep(robot, Listener()).hear(robot.mounts(), robot.at(START))
    sweep(robot, heard, 5, ranges_m=np.inf)
    assert (heard.cells(1.7, -0.15, 1.9, 0.15) & OBSTACLE).any(axis=1).all()


def test_a_scan_without_angles_is_named():
    messages = [
        ("tf_static", tf(0, "base_link", "laser", mount())),
        ("odometry", odometry(1, Pose())),
        ("scan", laser_scan(1, [1, 1], step_rad=0)),
    ]
    assert (
        "cannot use scan: it has no ranges, or no angles"
        in Listener().hear(messages).builder.problem
    )
