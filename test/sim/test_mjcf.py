import math
import subprocess
import sys

import numpy as np
import pytest

from meem_nav import Agent
from meem_nav.errors import InputError
from meem_nav.sensing.geometry import STILL, Pose, Velocity
from meem_nav.settings import Settings, load_settings
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.episode import run_episode
from meem_nav.sim.flaws import REALISTIC
from meem_nav.sim.scenario import (
    Scenario,
    build_scenario,
    goal_cells,
    has_pictures,
    main_area,
    scenario_in,
)
from meem_nav.sim.simulator import make_simulator
from meem_nav.sim.world import TOP_CM, WALL_CM

mujoco = pytest.importorskip("mujoco")

from meem_nav.sim.mjcf.scene import Scene  # noqa: E402

# An 8 x 6 m room. A television hangs on the west side of a thin partition.
ROOM = """
<mujoco>
  <default><geom type="box" contype="{solid}" conaffinity="{solid}"/></default>
  <asset><mesh name="wedge" vertex="0 0 0 .5 0 0 0 .5 0 0 0 .6"/></asset>
  <worldbody>
    <geom pos="4.1 0 1" size=".1 3.2 1"/><geom pos="-4.1 0 1" size=".1 3.2 1"/>
    <geom pos="0 3.1 1" size="4 .1 1"/><geom pos="0 -3.1 1" size="4 .1 1"/>
    <body name="wall_1"><geom pos="1.01 2 1" size=".03 1 1"/></body>
    <body name="tv_1" pos=".97 2 1"><geom size=".01 .4 .3"/></body>
    <body name="chair_1" pos="3 -1 0"><geom pos="0 0 .4" size=".25 .25 .4" rgba="1 0 0 1"/></body>
    <body name="potted_plant_2" pos="-3 -2 0">
      <geom type="cylinder" pos="0 0 .15" size=".2 .15"/>
      <body name="leaves_1"><geom type="sphere" pos="0 0 .5" size=".25"/></body>
    </body>
    <geom type="mesh" mesh="wedge" pos="-3 2 0"/>
  </worldbody>
</mujoco>
"""


def write(folder, text):
    (folder / "scene.xml").write_text(text)
    return folder / "scene.xml"


@pytest.fixture(scope="module", params=[0, 1], ids=["visual", "solid"])
def scene(request, tmp_path_factory):
    return Scene.load(write(tmp_path_factory.mktemp("scene"), ROOM.format(solid=request.param)))


@pytest.fixture(scope="module")
def house(data_dir):
    return Scene.load(data_dir / "small-house" / "house_physics.xml")


def at(scene, *pose):
    """Return the world pose of one in the file's frame."""
    return scene.world.origin.inverse().compose(Pose(*pose))


def standing(scene, *pose):
    return make_simulator(Scenario(scene.world, at(scene, *pose), scene=scene), Settings())


def test_numbered_bodies_are_objects_and_the_rest_is_the_building(scene):
    world = scene.world
    assert [thing.label for thing in world.things] == ["tv", "chair", "potted plant"]
    chair = world.things[1]
    assert chair.pose == pytest.approx(at(scene, 3, -1), abs=1e-4)
    assert chair.size_m == pytest.approx((0.5, 0.5, 0.8), abs=1e-4)
    tops = [
        world.grid[world.cell_of(at(scene, *xy))][TOP_CM] for xy in [(3, -1), (1.01, 2), (6, 0)]
    ]
    assert list(map(int, tops)) == pytest.approx([80, WALL_CM, WALL_CM], abs=1)
    assert world.floor_m2 == pytest.approx(48 - 0.25 - 0.2 - 0.2 - 0.125, abs=0.25)


def test_a_thin_object_is_not_reached_from_behind_its_wall(scene):
    scenario = scenario_in(scene, 0, "tv")
    assert scenario.reached_object(at(scene, -0.4, 2), "tv")
    assert not scenario.reached_object(at(scene, -0.7, 2), "tv")
    assert not scenario.reached_object(at(scene, 1.7, 2), "tv")


def test_depth_follows_the_pinhole_model(scene):
    simulator = standing(scene, 0.6, -2.2)
    frames = [simulator.depth() for _ in range(50)]
    fx, fy, cx, cy = frames[0].intrinsics
    assert (80 / fx, 60 / fy) == pytest.approx(np.tan(np.radians([43.5, 29])))
    down, tilt = (np.arange(120) - cy) / fy, math.radians(15)
    wall_m = 3 / (math.cos(tilt) - down * math.sin(tilt))
    floor_m = 0.6 / np.maximum(math.sin(tilt) + down * math.cos(tilt), 1e-9)
    images = np.array([frame.image for frame in frames])
    assert images.mean(axis=0)[:, 80] == pytest.approx(np.minimum(wall_m, floor_m), abs=0.025)
    assert images.mean(axis=0)[10, 159] == pytest.approx(0.8 * fx / (159 - cx), abs=0.005)
    assert images[:, 20, 70:90].std() == pytest.approx(0.004 * wall_m[20] ** 2, rel=0.2)


def test_colour_and_labels_show_the_object_where_it_is(scene):
    simulator = standing(scene, 0, 0)
    simulator.place(at(scene, 0, -1.8, 0))
    colour, labels = simulator.colour(), simulator.labels()
    assert (colour.image.shape, colour.image.dtype) == ((360, 640, 3), np.uint8)
    red, chair = colour.image[..., 0] // 2 > colour.image[..., 1], simulator.visible_things() == 2
    assert (red ^ chair).sum() < 0.01 * chair.sum()
    corner = np.array([*at(scene, 2.75, -0.75)[:2], 0, 1])
    corner = np.linalg.inv(simulator.scenario.start.matrix() @ colour.map_from_camera) @ corner
    fx, fy, cx, cy = colour.intrinsics
    row, column = round(fy * corner[1] / corner[2] + cy), fx * corner[0] / corner[2] + cx
    assert np.flatnonzero(red[row - 1])[0] == pytest.approx(column, abs=1.5)
    assert 1 in labels.image


def test_it_skids_round_and_its_odometry_keeps_up(scene):
    simulator = standing(scene, -1, -1.5)
    simulator.step(Velocity(0.3, 0.5), 120)
    assert 0.4 < simulator.state.velocity.angular_radps < 0.5
    simulator.step(STILL, 1)
    assert simulator.state.velocity.is_still
    assert simulator.collisions == 0
    assert simulator.base.travelled_m == pytest.approx(36, rel=0.1)
    believed = simulator.scenario.start.compose(simulator.state.pose)
    assert believed == pytest.approx(simulator.pose, abs=0.05)


def test_an_object_stops_the_robot_until_it_is_taken_out(scene):
    blocked, free = standing(scene, 1.2, -1), standing(scene.without("chair"), 1.2, -1)
    for simulator in (blocked, free):
        simulator.step(Velocity(0.5, 0), 4.2)
    assert (blocked.collisions, free.collisions) == (1, 0)
    assert blocked.pose.x == pytest.approx(at(scene, 2.75 - 0.495, 0).x, abs=0.02)
    free.place(at(scene, 0, -1))
    assert not free.labels().image.any()
    assert np.ptp(free.colour().image, axis=2).max() < 10


def test_a_search_for_an_absent_class_starts_somewhere_roomy(scene):
    scenario = scenario_in(scene, 3, "bed")
    assert scenario.world.clearance_m()[scenario.world.cell_of(scenario.start)] >= 0.65


def test_the_agent_finds_the_chair(scene):
    settings = load_settings(None, {"search.policy": "frontier"})
    simulator = make_simulator(build_scenario(scene.name, 1, "chair"), settings)
    assert run_episode(Agent(settings), simulator, limit_s=120).reason == "reached"


def test_flaws_that_it_cannot_simulate_are_refused(scene):
    with pytest.raises(InputError, match="people"):
        make_simulator(scenario_in(scene, 0), Settings(), flaws=REALISTIC)


@pytest.mark.parametrize(
    ("text", "listing", "message"),
    [
        (None, None, "no such scene"),
        ("", None, "not valid MJCF"),
        ("<mujoco><worldbody>", None, "not valid MJCF"),
        ('<mujoco><asset><mesh file="gone.obj"/></asset></mujoco>', None, "gone.obj"),
        ("<mujoco/>", None, "empty"),
        ('<mujoco><worldbody><geom size="900"/></worldbody></mujoco>', None, "metres"),
        (ROOM.format(solid=0), "{", "JSON list"),
        (ROOM.format(solid=0), '[{"body": "sofa", "class": "couch"}]', "no body named 'sofa'"),
    ],
    ids=range(8),
)
def test_a_bad_scene_gets_one_line(tmp_path, text, listing, message):
    if text is not None:
        write(tmp_path, text)
    if listing:
        (tmp_path / "objects.json").write_text(listing)
    with pytest.raises(InputError, match=message) as caught:
        build_scenario(str(tmp_path / "scene.xml"), 0)
    assert "\n" not in str(caught.value)


def test_without_mujoco_the_error_says_what_to_install():
    code = "import sys; sys.modules['mujoco'] = None; import meem_nav.sim.mjcf"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "InputError: this world needs MuJoCo: pip install" in result.stderr


def test_without_opengl_only_colour_fails_and_says_what_to_install(tmp_path):
    path = write(tmp_path, ROOM.format(solid=0))
    code = f"""
import sys
sys.modules["OpenGL"], sys.modules["torchvision"] = None, sys
from meem_nav.settings import Settings
from meem_nav.sim.scenario import build_scenario
from meem_nav.sim.simulator import make_simulator
simulator = make_simulator(build_scenario({str(path)!r}, 0), Settings())
simulator.depth()
simulator.colour()
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "InputError" in result.stderr
    assert "apt-get install libegl1" in result.stderr


@pytest.mark.parametrize("name", ["home3d", "office3d"])
def test_a_generated_building_has_its_goal_and_pictures(name):
    assert has_pictures(name)
    assert not has_pictures(name.removesuffix("3d"))
    scenario = build_scenario(name, 2, "toilet")
    assert scenario.start == build_scenario(name, 2, "toilet").start
    assert "toilet" in scenario.world.labels
    assert make_simulator(scenario, Settings()).colour().image.std() > 5


def test_the_house_matches_its_published_plan(house):
    labels = [thing.label for thing in house.world.things]
    assert [labels.count(name) for name in GOAL_CLASSES] == [8, 1, 2, 1, 1, 2]
    assert house.world.floor_m2 == pytest.approx(151, abs=2)


def test_the_houses_televisions_count_only_from_the_front(house):
    scenario = scenario_in(house, 0, "tv")
    assert scenario.reached_object(at(house, 0.8, -4.2, -math.pi / 2), "tv")
    assert scenario.reached_object(at(house, -6.2, -0.3), "tv")
    for x in np.arange(-7.2, -5.2, 0.1):
        assert not scenario.reached_object(at(house, x, -1.95), "tv")


def test_the_houses_depth_is_what_mujocos_rays_meet(house):
    simulator = standing(house, 4, 0.5, 0.2)
    lens, stage = simulator.camera.model, house.stage
    eye = simulator.pose.matrix() @ lens.floor_from_camera
    depth = house.raster.draw(lens, eye, 100)[0]
    model = mujoco.MjModel.from_xml_path(stage.name)
    data, drawn = mujoco.MjData(model), np.array([1, 1, 1, 0, 0, 0], np.uint8)
    mujoco.mj_forward(model, data)
    eye, (fx, fy, cx, cy), errors_m = stage.origin.matrix() @ eye, lens.intrinsics, []
    for row, column in np.random.default_rng(0).integers((120, 160), size=(300, 2)):
        ray = eye[:3, :3] @ [(column - cx) / fx, (row - cy) / fy, 1]
        met = mujoco.mj_ray(
            model, data, eye[:3, 3].copy(), ray, drawn, 1, -1, np.zeros(1, np.int32)
        )
        errors_m.append(abs(met - depth[row, column]) if met > 0 else 0)
    assert np.quantile(errors_m, 0.99) < 1e-3


def test_a_rearranged_house_has_every_goal_within_reach(house):
    world = house.rearranged(1).world
    assert sorted(thing.label for thing in world.things) == sorted(
        thing.label for thing in house.world.things
    )
    assert sum(thing not in house.world.things for thing in world.things) > 20
    assert world.floor_m2 == pytest.approx(house.world.floor_m2, abs=3)
    reachable = main_area(world.clearance_m())
    for label in GOAL_CLASSES:
        assert reachable[tuple(goal_cells(world, label).T)].any()
