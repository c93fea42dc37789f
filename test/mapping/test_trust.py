"""The morning after: the odometry starts at zero, and the robot has been moved."""

import math
from dataclasses import replace

import numpy as np
import pytest

from meem_nav import Agent
from meem_nav.mapping.cells import FLOOR, KEEP_OUT, OBSTACLE, SEARCHED, STORED_FLOOR
from meem_nav.mapping.saving import save_map
from meem_nav.mapping.tiles import Box
from meem_nav.sensing.geometry import STILL, Pose
from meem_nav.settings import load_settings
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import TOP_CM, Thing

from .recording import Listener, Robot, initial_pose, tf

WEST, EAST, DOOR = (0.5, 0.5, 5, 5), (5.15, 0.5, 9.5, 5), (5, 3.2, 5.15, 4.6)
CHAIR = Thing.of("chair", Pose(8.5, 1.2))
EVENING, MORNING = Pose(7, 2.5), Pose(2, 2, 2.5)
ZONE = (3.0, 0.5, 3.6, 3.0)
EAST_WALL, EAST_FLOOR = (9.4, 2.2, 9.6, 3), (7.8, 2.5, 8.5, 3)


@pytest.fixture
def world(floor_plan):
    return floor_plan(WEST, EAST, DOOR, things=[CHAIR])


@pytest.fixture(scope="module")
def files(floor_plan, write_map, tmp_path_factory):
    """All in the world's frame, which the evening's odometry had too."""
    folder, world = tmp_path_factory.mktemp("maps"), floor_plan(WEST, EAST, DOOR, things=[CHAIR])
    robot = Robot(world, Pose())
    heard = Listener().hear(robot.mounts(), robot.turn(EVENING), robot.at(EVENING))
    save_map(folder / "saved.yaml", heard.builder.export())

    def drawn(name, is_black, cell_m, origin):
        pixels = np.indices((round(16 / cell_m),) * 2)[::-1].reshape(2, -1).T
        black = is_black(*origin.apply((pixels + 0.5) * cell_m).T).reshape(round(16 / cell_m), -1)
        return write_map(folder / name, np.where(black, 100, 0), cell_m, origin)

    def is_wall(x, y):
        rows, columns = (np.clip(v / 0.05, 0, n).astype(int) for v, n in ((y, 109), (x, 199)))
        return world.grid[rows, columns, TOP_CM] > 0

    def is_zone(x, y):
        return (x > ZONE[0]) & (y > ZONE[1]) & (x < ZONE[2]) & (y < ZONE[3])

    return {
        "saved": {"load": folder / "saved.yaml"},
        "own": {"load": drawn("own.yaml", is_wall, 0.03, Pose(1, -6, 0.4))},
        "mask": {"keep_out": drawn("mask.yaml", is_zone, 0.1, Pose(-3, -3))},
    }


def holds_files(heard, kind):
    if kind == "mask":
        return (heard.cells(*ZONE) & KEEP_OUT).all()
    walled = (heard.cells(*EAST_WALL) & OBSTACLE).any(axis=1).mean() > 0.9
    return walled and (heard.cells(*EAST_FLOOR) == STORED_FLOOR).all()


def is_afresh(heard):
    unused = not (heard.cells(-12, -12, 12, 12) & (KEEP_OUT | STORED_FLOOR)).any()
    return (
        unused and not heard.builder.mapper.objects and "map" not in heard.builder.localiser.frames
    )


@pytest.mark.parametrize("kind", ["saved", "own", "mask"])
@pytest.mark.parametrize("placing", ["initialpose", "tf"])
def test_files_count_only_while_the_robot_is_placed(world, files, kind, placing):
    robot = Robot(world, MORNING)
    heard = Listener(**files[kind]).hear(robot.mounts(), robot.at(MORNING))
    assert is_afresh(heard)
    assert "initialpose" in heard.builder.problem
    assert (heard.surroundings is None) == (kind == "mask")

    # It is driven a little first, so that its pose and the odometry's origin differ.
    moved = MORNING.compose(Pose(0.3, 0, 0.2))
    heard.hear(robot.at(moved))
    given = {"initialpose": initial_pose(moved), "tf": tf(100, "map", "odom", MORNING.matrix())}
    heard.hear([(placing, given[placing])], robot.at(moved), robot.at(moved))
    assert holds_files(heard, kind)
    assert heard.builder.localiser.state.pose == pytest.approx(moved)
    assert (heard.builder.localiser.frames.map, heard.builder.problem) == ("map", "")
    assert heard.surroundings
    assert len(heard.builder.mapper.objects) == (kind == "saved")

    robot.start = moved
    heard.hear(robot.at(moved), robot.at(moved))
    assert is_afresh(heard)
    assert (heard.surroundings is None) == (kind == "mask")


def test_the_same_runs_odometry_places_a_saved_map(world, files):
    robot = Robot(world, Pose())
    robot.stamp_s = 500
    heard = Listener(**files["saved"]).hear(robot.mounts(), robot.at(EVENING))
    assert heard.builder.localiser.frames.map == "map"
    assert (heard.cells(5.8, 2, 6.2, 3) == STORED_FLOOR).any()


@pytest.mark.parametrize(
    ("clock_s", "pose"), [(50, EVENING), (500, Pose(7.1, 2.5))], ids=["earlier clock", "moved"]
)
def test_odometry_that_may_be_another_runs_does_not(world, files, clock_s, pose):
    robot = Robot(world, Pose())
    robot.stamp_s = clock_s
    heard = Listener(**files["saved"]).hear(robot.mounts(), robot.at(pose))
    assert heard.builder.localiser.frames.map == "odom"


def test_a_map_saved_at_the_odometrys_origin_looks_like_any_restart(world, tmp_path):
    robot = Robot(world, MORNING)
    heard = Listener().hear(robot.mounts(), robot.at(MORNING))
    save_map(tmp_path / "map.yaml", heard.builder.export())
    assert is_afresh(Listener(load=tmp_path / "map.yaml").hear(robot.at(MORNING)))


@pytest.mark.parametrize(
    "message", [initial_pose(MORNING, "odom"), initial_pose(Pose(5000)), initial_pose(Pose(np.nan))]
)
def test_a_useless_initial_pose_is_ignored_with_the_cause(world, files, message):
    robot = Robot(world, MORNING)
    heard = Listener(**files["saved"]).hear([("initialpose", message)], robot.at(MORNING))
    assert is_afresh(heard)
    assert "initialpose was ignored" in heard.builder.problem


def test_a_repeated_initial_pose_keeps_the_map(world, files):
    robot, given = Robot(world, MORNING), [("initialpose", initial_pose(MORNING))]
    heard = Listener(**files["saved"]).hear(given, robot.at(MORNING))
    epoch = heard.builder.epoch
    assert heard.hear(given, robot.at(MORNING)).builder.epoch == epoch


def test_a_stored_obstacle_goes_once_the_camera_sees_the_floor_there(world, files):
    world.remove(CHAIR)
    robot, place = Robot(world, Pose()), (8.2, 0.9, 8.8, 1.5)
    heard = Listener(**files["own"]).hear(robot.mounts(), [("initialpose", initial_pose(EVENING))])
    assert (heard.hear(robot.at(EVENING)).cells(*place) & OBSTACLE).mean() > 0.5
    heard.hear(robot.turn(EVENING))
    assert not (heard.cells(*place) & OBSTACLE).any()
    assert (heard.cells(*EAST_WALL) & OBSTACLE).any(axis=1).all()
    assert not (heard.cells(1, 1, 4, 2) & (FLOOR | SEARCHED)).any()


def test_a_slams_jump_leaves_the_files_where_they_are(world, files):
    robot, near_wall = Robot(world, Pose()), Pose(8, 3, math.pi)
    heard = Listener(**files["own"]).hear(robot.mounts())
    behind = []
    for correction in (Pose(), Pose(-0.4)):
        heard.hear([("tf", tf(robot.stamp_s, "map", "odom", correction.matrix()))])
        behind.append(heard.hear(robot.at(near_wall)).cells(9, 2, 9.8, 4))
    assert (behind[0] & OBSTACLE).any()
    np.testing.assert_array_equal(*behind)


def morning(world, maps, placed, start=MORNING):
    given = {"search.policy": "frontier"} | {f"maps.{name}": path for name, path in maps.items()}
    settings = load_settings(None, given)
    simulator = Simulator(Scenario(world, start), settings)
    simulator.map_from_odom = start if placed else Pose()
    return Agent(settings, placed), simulator


def drive(agent, simulator, goal):
    agent.go(goal)
    track, purposes = [simulator.pose], []
    while agent.outcome is None and simulator.time_s < 400:
        simulator.step(agent.step(simulator.state, *simulator.observe()), 0.1)
        track.append(simulator.pose)
        purposes.append(agent.sub_goal.purpose.value)
    assert simulator.collisions == 0
    return track, purposes


@pytest.mark.parametrize("kind", ["saved", "own"])
@pytest.mark.parametrize("placed", [True, False])
def test_the_chair_is_reached_and_only_a_placed_save_skips_the_search(world, files, kind, placed):
    agent, simulator = morning(world, files[kind], placed)
    _, purposes = drive(agent, simulator, "chair")
    assert agent.outcome.succeeded
    assert simulator.scenario.reached_object(simulator.pose, "chair")
    assert (purposes[0] == "check") == (placed and kind == "saved")
    assert ("afresh" in agent.problem) != placed


@pytest.mark.parametrize("start", [MORNING, Pose(7.25, 1.2)], ids=["far off", "facing its place"])
@pytest.mark.parametrize("replacement", [[], [Thing(None, CHAIR.pose, (0.5, 0.5, 0.9))]])
def test_a_stored_chair_that_has_gone_is_not_found(floor_plan, files, start, replacement):
    world = floor_plan(WEST, EAST, DOOR, things=replacement)
    agent, simulator = morning(world, files["saved"], True, start)
    drive(agent, simulator, "chair")
    assert (agent.outcome.reason.value, agent.mapper.objects) == ("not_found", ())


def test_a_chair_seen_earlier_is_found_where_it_has_been_moved_to(world):
    agent, simulator = morning(world, {}, False, Pose(6, 2.5, -0.5))
    drive(agent, simulator, Pose(0, 0, 3))
    assert len(agent.mapper.objects) == 1
    world.remove(CHAIR)
    world.add(Thing.of("chair", Pose(1.2, 1.2)))
    drive(agent, simulator, "chair")
    assert agent.outcome.succeeded
    assert simulator.scenario.reached_object(simulator.pose, "chair")
    assert simulator.pose.x < 5


def test_an_agent_carries_what_is_behind_it_through_a_slams_jump(world):
    agent, simulator = morning(world, {}, False, Pose(3.5, 2))
    drive(agent, simulator, Pose(0, 0, 3))
    for correction in (Pose(), Pose(-0.5)):
        simulator.map_from_odom = correction
        agent.step(replace(simulator.state, map_from_odom=correction), *simulator.observe())
        row = agent.map.cells.read(Box(0, 0, 1, 40))[0]
        assert (row & OBSTACLE).argmax() * 0.05 == pytest.approx(1.5 + correction.x, abs=0.06)


def test_the_body_goes_round_a_keep_out_zone(world, files):
    agent, simulator = morning(world, files["mask"], True, Pose(1.7, 1.5))
    track, _ = drive(agent, simulator, Pose(4.3, 1.5, -1.57))
    assert agent.outcome.succeeded
    x0, y0, x1, y1 = ZONE
    zone = np.mgrid[x0:x1:13j, y0:y1:51j].reshape(2, -1).T
    for pose in track:
        assert np.hypot(*Thing(None, pose, (0.99, 0.67, 1)).offsets_m(zone).T).min() > 0


def test_a_goal_inside_a_zone_is_unreachable(world, files):
    agent, simulator = morning(world, files["mask"], True)
    drive(agent, simulator, Pose(3.3, 1.5))
    assert agent.outcome.reason.value == "unreachable"


def test_a_robot_that_starts_inside_a_zone_stays_still(world, write_map, tmp_path):
    mask = write_map(tmp_path / "mask.yaml", np.full((10, 10), 100), 0.5, Pose())
    agent, simulator = morning(world, {"keep_out": mask}, True)
    track, _ = drive(agent, simulator, Pose(7, 3))
    assert not agent.outcome.succeeded
    assert set(track) == {MORNING}


def test_an_agent_that_cannot_place_its_mask_does_not_drive(world, files):
    agent, simulator = morning(world, files["mask"], False)
    agent.go("chair")
    assert agent.step(simulator.state, *simulator.observe()) == STILL
    assert "keep-out mask" in agent.outcome.detail
