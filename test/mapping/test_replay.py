import json
import subprocess
import sys
from dataclasses import asdict

import cv2
import numpy as np
import pytest
from PIL import Image

from meem_nav.drawing.plan import OBSTACLE_INK, OTHER_OBJECT, SEEN
from meem_nav.errors import InputError
from meem_nav.mapping.map_files import read_map
from meem_nav.mapping.replay import replay_bag
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.sim.world import Thing

from .recording import (
    BASE_HEIGHT_M,
    Robot,
    boxed,
    camera_info,
    header,
    image,
    make,
    odometry,
    png_depth,
    tf,
    write_bag,
)

START, CHAIR = Pose(3, 3), Thing.of("chair", Pose(4.8, 4.2))
HUSKY = {
    role: f"/a200_0001/{topic}"
    for role, topic in {
        "odometry": "platform/odom/filtered",
        "wheels": "platform/odom",
        "tf": "tf",
        "tf_static": "tf_static",
        "depth": "sensors/camera_0/depth/image",
        "depth_info": "sensors/camera_0/depth/camera_info",
        "labels": "meem/labels",
        "colour_info": "sensors/camera_0/color/camera_info",
        "scan": "sensors/lidar2d_0/scan",
    }.items()
}
ISAAC = {
    "odometry": "/odom",
    "tf_static": "/tf_static",
    "depth": "/depth",
    "depth_info": "/camera_info",
    "labels": "/semantic_segmentation",
    "names": "/semantic_labels",
}


@pytest.fixture
def robot(floor_plan):
    return Robot(floor_plan((0.5, 0.5, 6, 5), things=[CHAIR]), START)


def value_at(plan, x0, y0, x1, y1):
    left, low, right, high = np.rint(
        (np.array([x0, y0, x1, y1]) - np.tile(plan.origin[:2], 2)) / plan.cell_m
    ).astype(int)
    return plan.values[low:high, left:right]


def assert_is_the_room(plan, objects):
    assert (value_at(plan, -2, -2, 1, 1.5) == 0).mean() > 0.9
    assert (value_at(plan, 2.9, -1, 3.1, 0.5) == 100).any(axis=1).all()
    (chair,) = objects
    points = START.apply(np.array(chair.points)[:, :2])
    assert chair.label == "chair"
    assert np.hypot(*CHAIR.offsets_m(points).T).max() < 0.1


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("as_file", [False, True])
def test_a_namespaced_huskys_bag_is_mapped_unaided(robot, tmp_path, storage, as_file):
    robot.encode = png_depth
    topics = HUSKY | {"depth": "/a200_0001/sensors/camera_0/depth/compressedDepth"}
    messages = [("wheels", odometry(100, Pose(9))), *robot.turn(START), *robot.mounts()]
    bag = write_bag(tmp_path / "bag", messages, topics, storage)
    result = replay_bag(next(bag.glob("bag*")) if as_file else bag, Settings())
    assert (result.frames, result.problems) == (32, [])
    assert_is_the_room(result.export.occupancy(), result.export.objects)


def test_an_isaac_bag_is_mapped_with_its_segmentation(robot, tmp_path):
    robot.encode = image
    names = {"0": {"class": "BACKGROUND"}, "7": {"class": "Chair"}, "time_stamp": {"sec": 1}}
    messages = [*robot.mounts(), ("names", make("String", json.dumps(names)))]
    for role, message in robot.turn(START):
        if role == "labels":
            message = image(message.header, message.data.reshape(120, 160) * np.int32(7))
        messages.append((role, message))
    result = replay_bag(write_bag(tmp_path / "bag", messages, ISAAC), Settings())
    assert_is_the_room(result.export.occupancy(), result.export.objects)


def test_recorded_detections_are_mapped_without_their_model(robot, tmp_path):
    messages = [
        (role, make("String", json.dumps(asdict(boxed(it, "stool")))) if role == "labels" else it)
        for role, it in [*robot.mounts(), *robot.turn(START)]
    ]
    bag = write_bag(tmp_path / "bag", messages, HUSKY | {"labels": "/a200_0001/meem/detections"})
    result = replay_bag(bag, Settings(detector={"model": "/absent"}))
    assert ([item.label for item in result.export.objects], result.problems) == (["stool"], [])


def test_a_bag_without_labels_is_shown_to_the_detector_if_there_is_one(data_dir, robot, tmp_path):
    photo = next((data_dir / "rgbd-7scenes").glob("*000.color.*"))
    pixels, messages = np.fromfile(photo, np.uint8), robot.mounts()
    for role, it in robot.turn(START, 0.15, 0.01):
        shown = make("CompressedImage", it.header, "jpeg", pixels)
        messages.append(("colour", shown) if role == "labels" else (role, it))
    topics = HUSKY | {"colour": "/a200_0001/sensors/camera_0/color/compressed"}
    bag = write_bag(tmp_path / "bag", messages, topics)

    result = replay_bag(bag, Settings())
    assert (result.topics.colour, result.problems) == (topics["colour"], [])
    assert result.export.objects

    without = Settings(detector={"model": "/absent"})
    assert replay_bag(bag, without).problems == ["no objects were mapped: /absent: no such folder"]
    with pytest.raises(InputError, match="no such folder"):
        replay_bag(bag, without, redetect=True)


def test_the_command_saves_and_draws_without_ros_and_can_be_repeated(robot, tmp_path):
    messages = [*robot.mounts(), *robot.turn(START), *robot.at(START)]
    messages += robot.scan(START, Pose().matrix(0.3))
    bag, out = write_bag(tmp_path / "bag", messages, HUSKY), tmp_path / "out"
    program = "import sys; sys.modules['rclpy'] = None; from meem_nav.cli import main; main()"
    command = [sys.executable, "-c", program, "replay", bag, "--out", out]
    assert "mapped 33 depth frames" in subprocess.check_output(command, text=True)
    report = json.loads(subprocess.check_output([*command, "--json"]))
    assert (report["objects"], report["topics"]["scan"]) == (["chair"], HUSKY["scan"])
    assert (read_map(out / "map.yaml").values == 0).sum() * 0.05**2 > 18
    colours = {colour for _, colour in Image.open(report["picture"]).getcolors(10**6)}
    assert colours >= {SEEN, OBSTACLE_INK, OTHER_OBJECT}


def test_the_longest_part_between_resets_is_kept_and_that_is_said(robot, tmp_path):
    messages = [*robot.mounts(), *robot.turn(START)]
    robot.stamp_s = 0
    bag = write_bag(tmp_path / "bag", messages + robot.turn(START, 1), HUSKY)
    result = replay_bag(bag, Settings())
    assert (result.frames, len(result.problems)) == (32, 1)
    assert "split the bag in 2" in result.problems[0]
    assert_is_the_room(result.export.occupancy(), result.export.objects)


@pytest.mark.parametrize(
    ("role", "problem"),
    [
        ("odometry", "no Odometry topic for odometry: record one"),
        ("depth", "no Image or CompressedImage topic for depth"),
        ("depth_info", "no CameraInfo topic for depth info"),
        ("colour_info", "no CameraInfo topic for colour info"),
        ("tf_static", "no tf or tf_static"),
    ],
)
def test_a_missing_topic_is_named(robot, tmp_path, role, problem):
    bag = write_bag(tmp_path / "bag", [*robot.mounts(), *robot.at(START)], HUSKY | {role: None})
    with pytest.raises(InputError, match=problem):
        replay_bag(bag, Settings())


def test_two_robots_in_one_bag_need_a_namespace(robot, tmp_path):
    other = {f"other {role}": topic.replace("0001", "0002") for role, topic in HUSKY.items()}
    messages = [*robot.mounts(), *robot.at(START)]
    messages += [(f"other {role}", message) for role, message in messages]
    bag = write_bag(tmp_path / "bag", messages, HUSKY | other)
    with pytest.raises(InputError, match=r"could be /a200_0001/.* or /a200_0002/.*ros\.namespace"):
        replay_bag(bag, Settings())
    topics = replay_bag(bag, Settings(ros={"namespace": "a200_0002"})).topics
    assert all(topic.startswith("/a200_0002/") for topic in topics if topic)
    with pytest.raises(InputError, match=r"no Odometry topic /odometry \(ros.odometry_topic\)"):
        replay_bag(bag, Settings(ros={"odometry_topic": "/odometry"}))


def test_images_on_another_clock_are_named(robot, tmp_path):
    messages = [*robot.mounts(), *robot.turn(START, 1)]
    for role, message in messages:
        if role == "depth":
            message.header.stamp.sec += 1000
    with pytest.raises(InputError, match="the clocks"):
        replay_bag(write_bag(tmp_path / "bag", messages, HUSKY), Settings())


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_what_is_not_a_whole_bag_gets_one_line(robot, tmp_path, storage):
    bag = write_bag(tmp_path / "bag", [*robot.mounts(), *robot.at(START)], HUSKY, storage)
    file = next(bag.glob("bag*"))
    file.write_bytes(file.read_bytes()[:3000])
    for path in (bag, file, tmp_path, tmp_path / "absent"):
        with pytest.raises(InputError, match=r"^[^\n]*(not a readable|no such file)[^\n]*$"):
            replay_bag(path, Settings())


def test_a_bag_of_real_kinect_frames_shows_the_kitchen(data_dir, tmp_path):
    folder, messages = data_dir / "rgbd-7scenes", []
    floor_from_world = np.array(json.loads((folder / "floor.json").read_text())["floor_from_world"])
    for number, path in enumerate(sorted(folder.glob("*.depth.png"))):
        head, depth_mm = header(1 + number / 2, "kinect"), cv2.imread(str(path), -1)
        camera = floor_from_world @ np.loadtxt(str(path).replace("depth.png", "pose.txt"))
        # The camera was carried over the table, so it hangs from a base that stands aside.
        mount = Pose(3).matrix(-BASE_HEIGHT_M) @ camera
        messages += [
            ("depth_info", camera_info(head, (585, 585, 320, 240), depth_mm.shape)),
            ("depth", image(head, depth_mm)),
            ("tf", tf(1 + number / 2, "base_link", "kinect", mount)),
            ("odometry", odometry(1 + number / 2, Pose(-3))),
        ]
    result = replay_bag(write_bag(tmp_path / "bag", messages, HUSKY), Settings())
    plan = result.export.occupancy()
    assert result.frames == 60
    assert (value_at(plan, 1.2, -1.1, 1.95, 0.8) == 100).mean() > 0.98
    assert not (value_at(plan, 1.2, -1.1, 1.95, 0.8) == 0).any()
    assert (value_at(plan, 1.0, 1.45, 2.6, 1.75) == 0).mean() > 0.85
