"""The wiring of stored maps and the scanner. What the map then holds is tested without ROS."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image as Picture

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import CameraInfo, Image, LaserScan
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from meem_nav.mapping.map_files import read_map
from meem_nav.messages import RobotState
from meem_nav.ros import topics
from meem_nav.ros.channels import latched
from meem_nav.ros.conversions import to_pose
from meem_nav.ros.sensor_messages import to_camera_info, to_image, to_odometry, to_transform
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import World

START = Pose(3, 2.5, math.pi / 2)


def park_robot(node, room):
    """Publish what a robot without a SLAM senses at START, with a post one metre behind it."""
    ros = Settings().ros
    simulator = Simulator(Scenario(World.from_map(room), START), Settings())
    depth, _ = simulator.observe()
    mounts = {"camera": simulator.base_from_camera, "laser": Pose(yaw=math.pi).matrix(0.2)}
    transforms = [to_transform(Header(frame_id="base_link"), *mount) for mount in mounts.items()]
    tf_static = node.create_publisher(TFMessage, "tf_static", latched())
    tf_static.publish(TFMessage(transforms=transforms))
    odometry = node.create_publisher(Odometry, ros.odometry_topic, 1)
    infos = node.create_publisher(CameraInfo, ros.depth_info_topic, 1)
    images = node.create_publisher(Image, ros.depth_topic, 1)
    scans = node.create_publisher(LaserScan, "scan", 1)

    def sense():
        stamp = node.get_clock().now().to_msg()
        odom, camera, laser = (Header(stamp=stamp, frame_id=f) for f in ("odom", *mounts))
        odometry.publish(to_odometry(odom, "base_link", RobotState(0, Pose())))
        infos.publish(to_camera_info(camera, depth.intrinsics, depth.image))
        images.publish(to_image(camera, depth.image))
        scans.publish(
            LaserScan(header=laser, angle_increment=0.01, range_max=9.0, ranges=[1.0] * 2)
        )

    node.create_timer(0.1, sense)


def test_a_stack_with_a_map_and_a_mask_waits_for_its_pose_and_then_saves(
    start_stack, room, tmp_path
):
    mask, zone = tmp_path / "mask.yaml", np.full((20, 20), 0, np.uint8)
    Picture.fromarray(zone).save(tmp_path / "room.png")
    mask.write_text(room.read_text())
    maps = {"load": str(room), "keep_out": str(mask)}
    stack = start_stack(world=None, ros={"scan_topic": "scan"}, maps=maps)
    statuses, places = stack.record(topics.STATUS), stack.record(topics.LOCALISATION)
    surroundings, shown = stack.record(topics.SURROUNDINGS), []
    stack.node.create_subscription(OccupancyGrid, "meem/stored_map", shown.append, latched())
    park_robot(stack.node, room)

    stack.until(lambda: places and shown and statuses and "keep-out" in statuses[-1].waiting_for)
    assert not surroundings
    assert "map" not in places[-1].frames
    assert (shown[0].header.frame_id, shown[0].info.width) == ("map", 124)

    poses = stack.node.create_publisher(PoseWithCovarianceStamped, "initialpose", 1)
    given = PoseWithCovarianceStamped(header=Header(frame_id="map"))
    given.pose.pose = to_pose(START)
    stack.node.create_timer(0.5, lambda: poses.publish(given))
    stack.until(lambda: surroundings and places[-1].map_frame == "map")
    assert places[-1].state.pose == pytest.approx(START)
    stack.until(lambda: np.hypot(*(surroundings[-1].points - (3, 1.5)).T).min() < 0.02)

    command = [sys.executable, "-m", "meem_nav", "save", "home", "--json", "--wait=120"]
    report = subprocess.check_output([*command, f"--config={stack.config}"], cwd=tmp_path)
    assert json.loads(report)["floor_m2"] == pytest.approx(30, abs=1)
    saved = read_map(tmp_path / "home.yaml")
    assert saved.origin == pytest.approx((0, 0, 0), abs=0.11)
    assert saved.values[12, 12] == 0


def test_saving_without_a_stack_says_so_and_writes_nothing(meem_nav, tmp_path):
    result = meem_nav("save", tmp_path / "home", "--namespace=nobody", "--wait=1")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "no mapper in the namespace /nobody" in result.stderr
    assert not list(tmp_path.iterdir())
