"""The subscriptions that fill the sensor streams."""

from collections.abc import Callable, Sequence
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan
from std_msgs.msg import String

from meem_nav.mapping.builder import Sensors
from meem_nav.ros import topics
from meem_nav.ros.channels import Inbox
from meem_nav.ros.drivers import BEST_EFFORT, MatchedSubscription
from meem_nav.ros.node import StackNode
from meem_nav.sensing.geometry import Array
from meem_nav.sensing.images import decode_depth, decode_labels
from meem_nav.sensing.segmentation import Segmentation
from meem_nav.sensing.streams import CameraStream, DetectionStream, ScanStream, Stream

_MATCH_PERIOD_S = 0.5


def subscribe_sensors(node: StackNode, on_message: Callable[[], None]) -> Sensors:
    """Return the streams that the settings name, which call back when they hold something new."""
    ros, resolve = node.settings.ros, node.resolve_topic_name
    tf = resolve("tf")

    def feed(stream: Stream[Any]) -> Callable[[Any], None]:
        return lambda message: on_message() if stream.offer(message) else None

    def subscribe(topic: str, kinds: Sequence[type], stream: Stream[Any]) -> None:
        subscription = MatchedSubscription(node, resolve(topic), kinds, feed(stream))
        node.create_timer(_MATCH_PERIOD_S, subscription.match)

    def camera(images: str, info: str, decode: Callable[[Any], Array]) -> CameraStream:
        stream = CameraStream((resolve(images), resolve(info)), tf, decode)
        subscribe(images, (Image, CompressedImage), stream)
        return stream

    depth = camera(ros.depth_topic, ros.depth_info_topic, decode_depth)
    labels: CameraStream | DetectionStream
    if ros.labels_topic:
        labels = camera(ros.labels_topic, ros.colour_info_topic, _label_decoder(node))
    else:
        labels = DetectionStream((resolve(ros.colour_topic), resolve(ros.colour_info_topic)), tf)
        Inbox(node, topics.DETECTIONS, feed(labels))
    node.create_subscription(CameraInfo, ros.depth_info_topic, depth.calibrate, BEST_EFFORT)
    node.create_subscription(CameraInfo, ros.colour_info_topic, labels.calibrate, BEST_EFFORT)
    scan = ScanStream(resolve(ros.scan_topic) if ros.scan_topic else "", tf)
    if ros.scan_topic:
        subscribe(ros.scan_topic, [LaserScan], scan)
    return Sensors(depth, labels, scan)


def _label_decoder(node: StackNode) -> Callable[[Any], Array]:
    names = node.settings.ros.label_names_topic
    if not names:
        return decode_labels
    ids = Segmentation(node.settings.mapping.classes, node.resolve_topic_name(names))

    def add_names(message: String) -> None:
        ids.add_names(message.data)

    node.create_subscription(String, names, add_names, BEST_EFFORT)
    return ids.decode
