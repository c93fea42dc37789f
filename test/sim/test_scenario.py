import cv2
import numpy as np
import pytest
from scipy import ndimage

from meem_nav.errors import InputError
from meem_nav.sensing.geometry import Pose, Velocity
from meem_nav.settings import Settings
from meem_nav.sim.scenario import GENERATORS, Scenario, build_scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import TOP_CM, WALL_CM, Thing, World


def rollout(world, seed):
    simulator, record = Simulator(build_scenario(world, seed), Settings(), seed), []
    for _ in range(10):
        simulator.step(Velocity(0.1, 0.5), 0.1)
        record += [
            np.array(simulator.pose),
            *(frame.image.ravel() for frame in simulator.observe()),
        ]
    return np.concatenate(record)


def clearance_m(world):
    return (ndimage.distance_transform_edt(world.grid[..., TOP_CM] == 0) - 0.5) * world.cell_m


def saved_room(folder, side_cells):
    cv2.imwrite(str(folder / "room.png"), np.pad(np.full((side_cells,) * 2, 254, np.uint8), 2))
    (folder / "room.yaml").write_text(
        "{image: room.png, resolution: 0.1, origin: [0, 0, 0], negate: 0,"
        " occupied_thresh: 0.65, free_thresh: 0.196}"
    )
    return str(folder / "room.yaml")


@pytest.mark.parametrize("world", ["home", "office"])
def test_one_seed_gives_one_rollout(world):
    np.testing.assert_array_equal(rollout(world, 3), rollout(world, 3))
    assert not np.array_equal(rollout(world, 3), rollout(world, 4))


@pytest.mark.parametrize("world", ["home", "office"])
@pytest.mark.parametrize("seed", range(8))
def test_a_building_is_closed_connected_and_furnished(world, seed):
    built = GENERATORS[world](np.random.default_rng(seed))
    walls = built.grid[..., TOP_CM] == WALL_CM
    assert walls[[0, -1]].all() and walls[:, [0, -1]].all()
    assert ndimage.label(~walls)[1] == 1
    # Furniture may cut off a corner, but no room.
    areas, _ = ndimage.label(clearance_m(built) >= 0.4)
    assert (np.bincount(areas.ravel())[1:] * built.cell_m**2 > 1.0).sum() == 1
    assert {"toilet", "couch", "refrigerator"} <= {thing.label for thing in built.things}


@pytest.mark.parametrize("world", ["home", "office"])
@pytest.mark.parametrize("seed", range(3))
def test_a_start_and_a_pose_goal_are_roomy_apart_and_connected(world, seed):
    scenario = build_scenario(world, seed, goal=None)
    room_m = clearance_m(scenario.world)
    start, goal = map(scenario.world.cell_of, (scenario.start, scenario.goal))
    areas, _ = ndimage.label(room_m >= 0.449)
    assert min(room_m[start], room_m[goal]) >= 0.65
    assert areas[start] == areas[goal]
    assert 0.5 < scenario.start.distance_to(scenario.goal) <= 30


def test_a_map_gets_one_goal_object_to_150_square_metres(tmp_path):
    scenario = build_scenario(saved_room(tmp_path, 212), 0, "tv")
    assert [thing.label for thing in scenario.world.things] == ["tv"] * 3


def test_a_world_that_is_missing_or_too_small_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such map file, and not one of home, office"):
        build_scenario("hom", 0)
    with pytest.raises(InputError, match="no start with"):
        build_scenario(saved_room(tmp_path, 10), 0)


def test_an_object_is_reached_within_a_metre_of_the_footprint_and_not_through_a_wall():
    world = World.from_walls(np.zeros((200, 200), bool), 0.05)
    world.add(Thing.of("chair", Pose(5.0, 5.0)))
    scenario, limit_m = Scenario(world, Pose()), 5.0 - 0.25 - 1.0 - 0.495
    assert scenario.reached_object(Pose(limit_m + 0.05, 5.0), "chair")
    assert not scenario.reached_object(Pose(limit_m - 0.05, 5.0), "chair")
    assert not scenario.reached_object(Pose(4.0, 5.0), "tv")
    world.add(Thing(None, Pose(4.6, 5.0), (0.1, 4.0, WALL_CM / 100)))
    assert not scenario.reached_object(Pose(4.0, 5.0), "chair")


def test_frames_are_placed_from_the_start_and_labelled_by_the_configured_classes():
    world = World.from_walls(np.zeros((200, 200), bool), 0.05)
    world.add(Thing.of("toilet", Pose(5.0, 7.0)))
    depth, labels = Simulator(Scenario(world, Pose(5.0, 5.0, np.pi / 2)), Settings()).observe()
    assert depth.map_from_camera[:3, 3] == pytest.approx((0.4, 0.0, 0.6))
    assert set(labels.image.ravel()) == {0, Settings().mapping.classes.index("toilet") + 1}
