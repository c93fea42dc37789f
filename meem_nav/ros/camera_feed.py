"""The subscriptions that fill the sensor streams."""

from collections.abc import Callable, Sequence
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan
from std_msgs.msg import String

from meem_nav.mapping.builder import Sensors
from meem_nav.ros.drivers import BEST_EFFORT, MatchedSubscription
from meem_nav.ros.node import StackNode
from meem_nav.sensing.geometry import Array
from meem_nav.sensing.images import decode_depth, decode_labels
from meem_nav.sensing.segmentation import Segmentation
from meem_nav.sensing.streams import CameraStream, ScanStream
from meem_nav.settings.ros import LABELS_TOPIC

_MATCH_PERIOD_S = 0.5


class CameraFeed(CameraStream):
    """A camera's stream, subscribed to its topics."""

    def __init__(
        self,
        node: StackNode,
        topics: tuple[str, str],
        decode: Callable[[Any], Array],
        on_image: Callable[[], None],
    ) -> None:
        """`topics` are those of the images and of their camera_info."""
        images, infos = map(node.resolve_topic_name, topics)
        super().__init__((images, infos), node.resolve_topic_name("tf"), decode)
        _subscribe(node, images, (Image, CompressedImage), self.offer, on_image)
        node.create_subscription(CameraInfo, infos, self.calibrate, BEST_EFFORT)


def subscribe_sensors(node: StackNode, on_message: Callable[[], None]) -> Sensors:
    """Return the streams that the settings name, which call back when they hold something new."""
    ros, resolve, decode = node.settings.ros, node.resolve_topic_name, decode_labels
    if ros.label_names_topic:
        names = resolve(ros.label_names_topic)
        ids = Segmentation(node.settings.mapping.classes, names)

        def add_names(message: String) -> None:
            ids.add_names(message.data)

        node.create_subscription(String, names, add_names, BEST_EFFORT)
        decode = ids.decode
    scan = ScanStream(resolve(ros.scan_topic) if ros.scan_topic else "", resolve("tf"))
    if ros.scan_topic:
        _subscribe(node, resolve(ros.scan_topic), [LaserScan], scan.offer, on_message)
    return Sensors(
        CameraFeed(node, (ros.depth_topic, ros.depth_info_topic), decode_depth, on_message),
        CameraFeed(
            node, (ros.labels_topic or LABELS_TOPIC, ros.colour_info_topic), decode, on_message
        ),
        scan,
    )


def _subscribe(
    node: StackNode,
    topic: str,
    kinds: Sequence[type],
    offer: Callable[[Any], bool],
    on_kept: Callable[[], None],
) -> None:
    def receive(message: Any) -> None:
        if offer(message):
            on_kept()

    node.create_timer(_MATCH_PERIOD_S, MatchedSubscription(node, topic, kinds, receive).match)
