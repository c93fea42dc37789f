"""Colour and depth with their poses, subscribed to only while they are needed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from meem_nav.ros.channels import latched
from meem_nav.ros.drivers import BEST_EFFORT, UNBROKEN, MatchedSubscription
from meem_nav.ros.node import StackNode
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Pose
from meem_nav.sensing.images import decode_colour, decode_depth
from meem_nav.sensing.localiser import Localiser
from meem_nav.sensing.streams import CameraStream

_APART_S = 0.16
_ADVICE = "check the ros settings; to simulate a colour camera, use --world home3d"


class ViewFeed:
    """Follows the odometry by itself, as the mapper's poses do not come at the images' stamps."""

    def __init__(self, node: StackNode, is_wanted: Callable[[], bool]) -> None:
        ros, resolve = node.settings.ros, node.resolve_topic_name
        self._node, self._is_wanted, self._localiser = node, is_wanted, Localiser(node.settings)
        tree, subscribe = self._localiser.tree, node.create_subscription
        self._subscriptions = [
            subscribe(TFMessage, "tf", lambda tf: tree.add_message(tf, False), 100),
            subscribe(TFMessage, "tf_static", lambda tf: tree.add_message(tf, True), latched(100)),
            subscribe(Odometry, ros.odometry_topic, self._localiser.add_odometry_message, UNBROKEN),
        ]
        self._streams: dict[str, CameraStream] = {}
        self._images: list[MatchedSubscription] = []
        self._latest: dict[str, tuple[Frame, Pose]] = {}
        for images, info, decode in (
            (resolve(ros.colour_topic), resolve(ros.colour_info_topic), decode_colour),
            (resolve(ros.depth_topic), resolve(ros.depth_info_topic), decode_depth),
        ):
            self._streams[images] = stream = CameraStream((images, info), resolve("tf"), decode)
            self._subscriptions.append(subscribe(CameraInfo, info, stream.calibrate, BEST_EFFORT))
            kinds, offer = (Image, CompressedImage), partial(self._offer, stream)
            self._images.append(MatchedSubscription(node, images, kinds, offer))

    @property
    def problem(self) -> str:
        """Why there is no view, were one overdue."""
        for topic, stream in self._streams.items():
            if stream.problem or topic not in self._latest:
                return stream.problem or f"there is nothing on {topic} ({_ADVICE})"
        return f"{' and '.join(self._streams)} have no images of the same moment"

    def take(self, map_from_odom: Pose) -> tuple[Frame, Frame, Pose] | None:
        """Return colour, depth and the robot's pose in the mapper's frame, once there is a pair."""
        for subscription in self._images:
            subscription.match()
        if not self._is_wanted():
            self._latest.clear()
        self._place()
        if len(self._latest) < len(self._streams):
            return None
        (colour, pose), (depth, _) = (self._latest[topic] for topic in self._streams)
        if abs(colour.stamp_s - depth.stamp_s) > _APART_S:
            return None
        self._latest.clear()
        return (
            _moved(colour, map_from_odom),
            _moved(depth, map_from_odom),
            map_from_odom.compose(pose),
        )

    def close(self) -> None:
        """Unsubscribe from everything."""
        for images in self._images:
            images.drop()
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _offer(self, stream: CameraStream, message: Any) -> None:
        if self._is_wanted():
            stream.offer(message)

    def _place(self) -> None:
        """Keep the newest frames, in the odometry's frame."""
        undone = self._localiser.map_from_odom.inverse()
        for topic, stream in self._streams.items():
            if taken := stream.take(self._localiser):
                self._latest[topic] = _moved(taken[0], undone), undone.compose(taken[1])


def _moved(frame: Frame, move: Pose) -> Frame:
    return replace(frame, map_from_camera=move.matrix() @ frame.map_from_camera)
