"""A robot's messages, made without ROS, for the map builder and for bags."""

import math
import struct

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from meem_nav.mapping.builder import MapBuilder, Sensors
from meem_nav.mapping.cells import CELL_M
from meem_nav.mapping.replica import MapReplica
from meem_nav.mapping.stored import load_stored
from meem_nav.mapping.tiles import Box
from meem_nav.sensing.geometry import Pose
from meem_nav.sensing.images import decode_depth, decode_labels
from meem_nav.sensing.reports import Box as ReportedBox
from meem_nav.sensing.reports import Header, Report, Stamp
from meem_nav.sensing.streams import CameraStream, DetectionStream, ScanStream
from meem_nav.settings import Settings, load_settings
from meem_nav.sim.camera import Camera, CameraModel
from meem_nav.sim.world import TOP_CM

STORE = get_typestore(Stores.ROS2_JAZZY)
TYPES = {name.rpartition("/")[2]: kind for name, kind in STORE.types.items()}
BASE_HEIGHT_M = 0.132
ENCODINGS = {"uint8": "mono8", "uint16": "16UC1", "int32": "32SC1", "float32": "32FC1"}


def make(kind, *fields):
    return TYPES[kind](*fields)


def header(stamp_s, frame):
    return make("Header", make("Time", *divmod(round(stamp_s * 1e9), 10**9)), frame)


def _placement(kind, point, matrix):
    turn = Rotation.from_matrix(matrix[:3, :3]).as_quat()
    return make(kind, make(point, *matrix[:3, 3]), make("Quaternion", *turn))


def tf(stamp_s, parent, child, matrix):
    place = _placement("Transform", "Vector3", matrix)
    return make("TFMessage", [make("TransformStamped", header(stamp_s, parent), child, place)])


def _uncertain(pose):
    return make("PoseWithCovariance", _placement("Pose", "Point", pose.matrix()), np.zeros(36))


def odometry(stamp_s, pose):
    still = make("Twist", *[make("Vector3", 0, 0, 0)] * 2)
    twist = make("TwistWithCovariance", still, np.zeros(36))
    return make("Odometry", header(stamp_s, "odom"), "base_link", _uncertain(pose), twist)


def initial_pose(pose, frame="map"):
    return make("PoseWithCovarianceStamped", header(0, frame), _uncertain(pose))


def image(head, pixels, padding=0, big_endian=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<")).view(np.uint8)
    rows, encoding = np.pad(rows, ((0, 0), (0, padding))), ENCODINGS[pixels.dtype.name]
    return make("Image", head, *pixels.shape, encoding, big_endian, rows.shape[1], rows.ravel())


def millimetres(depth_m):
    return np.rint(depth_m * 1000).astype(np.uint16)


def png_depth(head, depth_m):
    data = struct.pack("<iff", 0, 0, 0) + cv2.imencode(".png", millimetres(depth_m))[1].tobytes()
    return make("CompressedImage", head, "16UC1; compressedDepth png", np.frombuffer(data, "u1"))


def boxed(labels, name="chair"):
    """Return what a perfect detector would report of the chair in a label image."""
    rows, columns = np.nonzero(labels.data.reshape(labels.height, labels.width) == 1)
    boxes = ()
    if rows.size:
        edges = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
        shares = edges / np.tile([labels.width, labels.height], 2)
        boxes = (ReportedBox(name, 0.99, *shares.tolist()),)
    stamp = Stamp(labels.header.stamp.sec, labels.header.stamp.nanosec)
    return Report(Header(stamp, labels.header.frame_id), labels.height, labels.width, boxes)


def camera_info(head, intrinsics, shape):
    fx, fy, cx, cy = intrinsics
    k, region = np.array([fx, 0, cx, 0, fy, cy, 0, 0, 1.0]), make("RegionOfInterest", *[0] * 5)
    lens = "plumb_bob", np.zeros(5), k, np.eye(3).ravel(), np.zeros(12)
    return make("CameraInfo", head, *shape, *lens, 0, 0, region)


def laser_scan(stamp_s, ranges_m, first_rad=-math.pi, step_rad=math.tau / 720):
    angles = first_rad, first_rad + step_rad * (len(ranges_m) - 1), step_rad
    ranges = np.asarray(ranges_m, np.float32)
    return make("LaserScan", header(stamp_s, "laser"), *angles, 0, 0, 0.05, 20, ranges, ranges[:0])


class Robot:
    """Carries cameras through a world, and returns (role, message) pairs."""

    def __init__(self, world, start, depth=None, colour=None, colour_left_m=0.0):
        self.world, self.start, self.stamp_s = world, start, 100.0
        self.encode = lambda head, depth_m: image(head, millimetres(depth_m))
        self._colour_left = Pose(0, colour_left_m)
        self._cameras = {
            role: Camera(model or CameraModel(), np.random.default_rng(0))
            for role, model in (("depth", depth), ("labels", colour or depth))
        }

    def mounts(self):
        messages = []
        for (role, camera), shift in zip(
            self._cameras.items(), (Pose(), self._colour_left), strict=True
        ):
            mount = shift.matrix(-BASE_HEIGHT_M) @ camera.floor_from_camera
            messages.append(("tf_static", tf(0, "base_link", role, mount)))
        return messages

    def at(self, pose):
        """Return what is sensed a period later, at a pose in the world."""
        self.stamp_s += 0.1
        depth_m = self._cameras["depth"].measure(self._cameras["depth"].cast(self.world, pose)[0])
        _, kinds = self._cameras["labels"].cast(self.world, pose.compose(self._colour_left))
        indices = [Settings().mapping.classes.index(name) + 1 for name in self.world.labels]
        labels = np.array([0, *indices], np.uint8)[kinds]
        heads = {role: header(self.stamp_s, role) for role in self._cameras}
        return [
            *(
                (info, camera_info(heads[role], self._cameras[role].intrinsics, kinds.shape))
                for role, info in (("depth", "depth_info"), ("labels", "colour_info"))
            ),
            ("depth", self.encode(heads["depth"], depth_m)),
            ("odometry", odometry(self.stamp_s, self.start.inverse().compose(pose))),
            ("labels", image(heads["labels"], labels)),
        ]

    def turn(self, pose, angle_rad=math.tau, step_rad=0.2):
        yaws = np.arange(0, angle_rad, step_rad)
        return [message for yaw in yaws for message in self.at(pose.compose(Pose(yaw=yaw)))]

    def scan(self, pose, floor_from_scanner):
        """Return a level scanner's sweep of everything that stands in the world."""
        angles, reach_m = np.arange(720) * math.tau / 720 - math.pi, np.arange(0.01, 8, 0.01)
        placed = pose.matrix() @ floor_from_scanner
        rays = np.stack([np.cos(angles), np.sin(angles)], axis=1) @ placed[:2, :2].T
        cells = ((placed[:2, 3] + rays[:, None] * reach_m[:, None]) / self.world.cell_m).astype(int)
        x, y = np.clip(cells, 0, np.array(self.world.grid.shape[1::-1]) - 1).transpose(2, 0, 1)
        hit = self.world.grid[y, x, TOP_CM] > 100 * placed[2, 3]
        ranges_m = np.where(hit.any(axis=1), reach_m[hit.argmax(axis=1)], np.inf)
        mount = Pose().matrix(-BASE_HEIGHT_M) @ floor_from_scanner
        return [
            ("tf_static", tf(0, "base_link", "laser", mount)),
            ("scan", laser_scan(self.stamp_s, ranges_m)),
        ]


class Listener:
    """A map builder, given messages as the mapper node gives them."""

    def __init__(self, boxes=False, **settings):
        settings = load_settings(None, {f"maps.{name}": path for name, path in settings.items()})
        depth = CameraStream(("depth", "depth_info"), "tf", decode_depth)
        labels = CameraStream(("labels", "colour_info"), "tf", decode_labels)
        if boxes:
            labels = DetectionStream(("colour", "colour_info"), "tf")
        scan = ScanStream("scan", "tf")
        self.builder = MapBuilder(settings, Sensors(depth, labels, scan), load_stored(settings))
        self.surroundings = None
        self._handlers = {
            "tf": lambda message: self.builder.add_tf(message, static=False),
            "tf_static": lambda message: self.builder.add_tf(message, static=True),
            "odometry": self.builder.add_odometry,
            "initialpose": self.builder.add_initial_pose,
            "depth": depth.offer,
            "depth_info": depth.calibrate,
            "labels": lambda message: labels.offer(boxed(message) if boxes else message),
            "colour_info": labels.calibrate,
            "scan": scan.offer,
        }

    def hear(self, *batches):
        """Afterwards, `surroundings` are the last that these messages gave, if any."""
        self.surroundings = None
        for role, message in (pair for batch in batches for pair in batch):
            self._handlers[role](message)
            self.surroundings = self.builder.update() or self.surroundings
        return self

    def cells(self, x0, y0, x1, y1):
        replica = MapReplica()
        for patch in self.builder.mapper.snapshot():
            replica.apply(patch)
        return replica.cells.read(Box(*(round(edge / CELL_M) for edge in (y0, x0, y1, x1))))

    def points_of(self, label):
        items = (item for item in self.builder.mapper.objects if item.label == label)
        return np.reshape([point for item in items for point in item.points], (-1, 2))


def write_bag(path, messages, topics, storage="MCAP"):
    """Record the messages whose roles `topics` names."""
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage]) as writer:
        links = {}
        for order, (role, message) in enumerate(messages):
            if topic := topics.get(role):
                kind = message.__msgtype__
                if topic not in links:
                    links[topic] = writer.add_connection(topic, kind, typestore=STORE)
                writer.write(links[topic], 10**9 + order, STORE.serialize_cdr(message, kind))
    return path
