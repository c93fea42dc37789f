"""Sixty hand-held Kinect frames of a kitchen, whose layout was read from the raw point cloud."""

import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from meem_nav.mapping.cells import CELL_M, to_occupancy
from meem_nav.mapping.mapper import SemanticMapper
from meem_nav.mapping.replica import MapReplica
from meem_nav.mapping.tiles import Box
from meem_nav.perception.detector import Detector
from meem_nav.perception.features import shared_resnet
from meem_nav.perception.locator import PhotoLocator
from meem_nav.perception.photos import read_photo
from meem_nav.perception.relief import register_depth, relief_of
from meem_nav.policy.viewing import ENOUGH
from meem_nav.sensing.frames import Detections, Frame, Intrinsics
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import load_settings

TABLE = (1.2, -1.1, 1.95, 0.8)
AISLE = (1.0, 1.45, 2.6, 1.75)
UNDER_THE_SHELF = (2.8, -1.3, 3.2, -0.6)
BEHIND_THE_TABLE = (2.35, -1.0, 2.6, 0.3)
CHAIR_BACKS = (2.18, 0.43), (2.19, -0.6), (1.69, -1.34), (0.93, 0.3), (1.78, 1.22)
# The camera was carried over the table, so the body is parked out of the picture.
PARKED = Pose(-3)


def depth_frames(data_dir):
    """Yield each frame, and the path of its colour image."""
    folder = data_dir / "rgbd-7scenes"
    floor_from_world = np.array(json.loads((folder / "floor.json").read_text())["floor_from_world"])
    paths = sorted(folder.glob("*.depth.png"))
    assert len(paths) == 60
    for number, path in enumerate(map(str, paths)):
        depth_m = cv2.imread(path, cv2.IMREAD_UNCHANGED) / np.float32(1000)
        pose = floor_from_world @ np.loadtxt(path.replace("depth.png", "pose.txt"))
        depth = Frame(number / 2, depth_m, Intrinsics(585, 585, 320, 240), pose)
        yield depth, path.replace("depth.png", "color.jpg")


def map_kitchen(data_dir, robot_height_m):
    mapper = SemanticMapper(load_settings(None, {"robot.height_m": robot_height_m}))
    for depth, _ in depth_frames(data_dir):
        mapper.add_depth(depth, PARKED)
    replica = MapReplica()
    replica.apply(mapper.take_patch())

    def occupancy(x0, y0, x1, y1):
        box = Box(*(round(edge / CELL_M) for edge in (y0, x0, y1, x1)))
        return to_occupancy(replica.cells.read(box))

    return occupancy


@pytest.fixture(scope="module")
def kitchen(data_dir):
    return map_kitchen(data_dir, robot_height_m=0.8)


def test_the_table_is_an_obstacle_and_never_floor(kitchen):
    assert (kitchen(*TABLE) == 100).mean() > 0.98
    assert not (kitchen(*TABLE) == 0).any()


def test_the_floor_beside_the_table_is_clear(kitchen):
    assert (kitchen(*AISLE) == 0).mean() > 0.85
    assert not (kitchen(*AISLE) == 100).any()


def test_the_floor_under_the_shelf_is_clear_only_for_a_lower_robot(kitchen, data_dir):
    assert (kitchen(*UNDER_THE_SHELF) == 100).any()
    lower = map_kitchen(data_dir, robot_height_m=0.6)(*UNDER_THE_SHELF)
    assert (lower == 0).mean() > 0.9
    assert not (lower == 100).any()


def test_floor_that_the_table_hides_stays_unknown(kitchen):
    assert (kitchen(*BEHIND_THE_TABLE) == -1).all()


def test_both_counters_are_unbroken_walls(kitchen):
    assert (kitchen(1.2, 1.75, 2.7, 2.05) == 100).any(axis=0).all()
    assert (kitchen(2.65, 0.0, 2.95, 1.9) == 100).any(axis=1).all()


def test_the_table_top_is_no_obstacle_to_a_lower_robot(data_dir):
    assert (map_kitchen(data_dir, robot_height_m=0.2)(1.3, -0.9, 1.9, -0.2) == 100).mean() < 0.05


def test_the_real_detector_makes_each_chair_an_object_of_its_own(data_dir):
    settings = load_settings(None)
    mapper, detector = SemanticMapper(settings), Detector(settings.detector)
    for depth, colour_path in depth_frames(data_dir):
        boxes = detector.detect(cv2.imread(colour_path)[..., ::-1])
        mapper.add_depth(depth, PARKED)
        mapper.add_labels(
            Detections(depth.stamp_s, boxes, (480, 640), depth.intrinsics, depth.map_from_camera)
        )
    chairs = [item for item in mapper.objects if item.label == "chair"]
    centres = np.array([np.mean(item.points, axis=0) for item in chairs])
    found = [chairs[np.hypot(*(centres - back).T).argmin()] for back in CHAIR_BACKS]
    for chair, back in zip(found, CHAIR_BACKS, strict=True):
        apart_m = np.hypot(*np.subtract(chair.points, back).T)
        assert apart_m.min() < 0.1 and apart_m.max() < 0.8
    assert len({chair.id for chair in found}) == 5
    assert sum(chair.settled for chair in found) >= 3
    assert all(chair in found for chair in chairs if chair.is_likely)


def test_a_real_photo_is_placed_by_other_frames_and_its_mirror_image_is_not(data_dir):
    frames, patches = [*depth_frames(data_dir)], shared_resnet().patches
    reliefs = []
    for depth, path in frames[2::12]:
        colour = replace(depth, image=read_photo(Path(path)))
        reliefs.append(relief_of(colour, register_depth(depth, colour), patches))
    truth, path = frames[20]
    leads = []
    for photo in (read_photo(Path(path)), read_photo(Path(path))[:, ::-1].copy()):
        locator = PhotoLocator(photo, patches)
        for relief in reliefs:
            locator.add(relief)
        leads.append(locator.leads()[0])
    (pose, evidence), (_, mirrored) = leads
    assert pose.distance_to(Pose(*truth.map_from_camera[:2, 3])) < 0.5
    assert mirrored < ENOUGH < evidence
