"""From a camera's topics to frames that are placed in the map."""

import math
from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from meem_nav.errors import InputError
from meem_nav.ros.conversions import seconds
from meem_nav.ros.drivers import BEST_EFFORT, MatchedSubscription
from meem_nav.ros.node import StackNode
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sensing.images import intrinsics_of
from meem_nav.sensing.localiser import Localiser
from meem_nav.sensing.transforms import TransformError

_SHORTEST_PERIOD_S = 0.075
"""Takes every frame of a jittery 10 Hz camera, and every third at 30 Hz."""
_POSE_WAIT_S = 0.25
_MATCH_PERIOD_S = 0.5


class CameraFeed:
    """Holds an image until odometry has caught up with its stamp, and decodes only those used."""

    def __init__(
        self,
        node: StackNode,
        topics: tuple[str, str],
        decode: Callable[[Any], Array],
        on_image: Callable[[], None],
    ) -> None:
        """`topics` are those of the images and of their camera_info."""
        self._topic, self._info_topic = map(node.resolve_topic_name, topics)
        self._tf_topic = node.resolve_topic_name("tf")
        self._decode, self._on_image = decode, on_image
        self._info: CameraInfo | None = None
        self._waiting: Any = None
        self._kept_s = -math.inf
        self._trouble = ""
        self.problem = ""
        """Why the last image could not be used."""
        subscription = MatchedSubscription(node, self._topic, (Image, CompressedImage), self._keep)
        node.create_timer(_MATCH_PERIOD_S, subscription.match)
        # Not matched by stamp: some drivers stamp camera_info on another clock.
        node.create_subscription(CameraInfo, self._info_topic, self._keep_info, BEST_EFFORT)

    def take(self, localiser: Localiser) -> tuple[Frame, Pose] | None:
        """Return the waiting frame and the robot's pose at its stamp, once both are known."""
        image = self._waiting
        if image is None:
            return None
        if self._info is None:
            self._trouble = f"there is nothing on {self._info_topic}"
            return None
        try:
            pose, map_from_camera = localiser.locate(image.header.frame_id, self._kept_s)
            pixels = self._decode(image)
            intrinsics = intrinsics_of(self._info, pixels)
        except TransformError as error:
            self._trouble = f"{error} (check {self._tf_topic}, the clocks and ros.use_sim_time)"
            return None
        except InputError as error:
            self._waiting, self.problem = None, f"cannot use {self._topic}: {error}"
            return None
        self._waiting, self.problem = None, ""
        return Frame(self._kept_s, pixels, intrinsics, map_from_camera), pose

    def _keep(self, image: Any) -> None:
        stamp_s = seconds(image.header.stamp)
        wait_s = _SHORTEST_PERIOD_S if self._waiting is None else _POSE_WAIT_S
        if 0 <= stamp_s - self._kept_s < wait_s:
            return
        if self._waiting is not None:
            self.problem = f"cannot use {self._topic}: {self._trouble}"
        self._waiting, self._kept_s = image, stamp_s
        self._on_image()

    def _keep_info(self, info: CameraInfo) -> None:
        self._info = info
