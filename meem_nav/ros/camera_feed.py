"""The subscriptions that fill the sensor streams."""

from collections.abc import Callable, Sequence
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan
from std_msgs.msg import String

from meem_nav.mapping.builder import Sensors
from meem_nav.ros import topics
from meem_nav.ros.backlog import Backlog
from meem_nav.ros.channels import Inbox
from meem_nav.ros.drivers import BEST_EFFORT, NEWEST, MatchedSubscription
from meem_nav.ros.node import StackNode
from meem_nav.sensing.geometry import Array
from meem_nav.sensing.images import decode_labels
from meem_nav.sensing.segmentation import Segmentation
from meem_nav.sensing.streams import CameraStream, DepthStream, DetectionStream, ScanStream, Stream

_IMAGES = Image, CompressedImage


def subscribe_sensors(
    node: StackNode, readings: Backlog, on_message: Callable[[], None]
) -> Sensors:
    """Return the streams that the settings name, which call back when they hold something new."""
    ros, resolve = node.settings.ros, node.resolve_topic_name
    tf = resolve("tf")

    def feed(stream: Stream[Any]) -> Callable[[Any], None]:
        def offer(message: Any) -> None:
            # Labels are timed to set a search's pace, which those read at rest would mislead.
            if not (node.is_resting and stream is labels) and stream.offer(message):
                on_message()

        return offer

    def subscribe(topic: str, kinds: Sequence[type], stream: Stream[Any]) -> None:
        subscription = MatchedSubscription(node, resolve(topic), kinds, feed(stream), 1, readings)
        node.chores.append(subscription.match)

    depth = DepthStream((resolve(ros.depth_topic), resolve(ros.depth_info_topic)), tf)
    subscribe(ros.depth_topic, _IMAGES, depth)
    labels: CameraStream | DetectionStream
    sources = resolve(ros.labels_topic or ros.colour_topic), resolve(ros.colour_info_topic)
    if ros.labels_topic:
        labels = CameraStream(sources, tf, _label_decoder(node))
        subscribe(ros.labels_topic, _IMAGES, labels)
    else:
        labels = DetectionStream(sources, tf)
        Inbox(node, topics.DETECTIONS, feed(labels))
    for topic, camera in ((ros.depth_info_topic, depth), (ros.colour_info_topic, labels)):
        node.create_subscription(
            CameraInfo, topic, camera.calibrate, NEWEST, callback_group=node.backlog
        )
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
