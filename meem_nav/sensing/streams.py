"""From a sensor's messages, live or recorded, to readings that are placed in the map."""

import math
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from meem_nav.errors import InputError
from meem_nav.sensing.frames import Detections, Frame
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sensing.images import decode_depth, intrinsics_of
from meem_nav.sensing.intruders import has_intruder
from meem_nav.sensing.localiser import Localiser
from meem_nav.sensing.reports import Report
from meem_nav.sensing.scans import Scan, decode_scan
from meem_nav.sensing.transforms import TransformError, stamp_of

Reading = TypeVar("Reading")
_SHORTEST_PERIOD_S = 0.075
"""Takes every frame of a jittery 10 Hz camera, and every third at 30 Hz."""
_POSE_WAIT_S = 0.25


class Stream(Generic[Reading]):
    """Holds a message until odometry has caught up with its stamp, and decodes only those used."""

    def __init__(self, topic: str, tf_topic: str) -> None:
        """The topics are only named in `problem`."""
        self._topic, self._tf_topic = topic, tf_topic
        self._waiting: Any = None
        self._kept_s = -math.inf
        self._trouble = ""
        self.problem = ""
        """Why the last message could not be used."""
        self.taken = 0

    @property
    def is_waiting(self) -> bool:
        """Whether there is a message for `take` to try."""
        return self._waiting is not None

    def offer(self, message: Any) -> bool:
        """Keep a message unless it follows the last too closely, and return whether it was kept."""
        stamp_s = stamp_of(message.header)
        wait_s = _SHORTEST_PERIOD_S if self._waiting is None else _POSE_WAIT_S
        if 0 <= stamp_s - self._kept_s < wait_s and (
            self._waiting is not None or not self._is_urgent(message)
        ):
            return False
        if self._waiting is not None:
            self.problem = f"cannot use {self._topic}: {self._trouble}"
        self._waiting, self._kept_s = message, stamp_s
        return True

    def take(self, localiser: Localiser) -> tuple[Reading, Pose] | None:
        """Return the waiting reading and the robot's pose at its stamp, once both are known."""
        message = self._waiting
        if message is None:
            return None
        if missing := self._missing():
            self._trouble = f"there is nothing on {missing}"
            return None
        try:
            pose, map_from_sensor = localiser.locate(message.header.frame_id, self._kept_s)
            reading = self._read(message, self._kept_s, map_from_sensor)
        except TransformError as error:
            self._trouble = f"{error} (check {self._tf_topic}, the clocks and ros.use_sim_time)"
            return None
        except InputError as error:
            self._waiting, self.problem = None, f"cannot use {self._topic}: {error}"
            return None
        self._waiting, self.problem = None, ""
        self.taken += 1
        return reading, pose

    def _is_urgent(self, message: Any) -> bool:
        return False

    def _missing(self) -> str:
        return ""

    def _read(self, message: Any, stamp_s: float, map_from_sensor: Array) -> Reading:
        raise NotImplementedError


class CalibratedStream(Stream[Reading]):
    """What comes from a camera, and that camera's calibration."""

    def __init__(self, topics: tuple[str, str], tf_topic: str) -> None:
        """`topics` are those of the messages and of their camera_info."""
        super().__init__(topics[0], tf_topic)
        self._info_topic = topics[1]
        self._info: Any = None

    def calibrate(self, info: Any) -> None:
        """Take a CameraInfo. It is not matched by stamp: some drivers use another clock for it."""
        self._info = info

    def _missing(self) -> str:
        return self._info_topic if self._info is None else ""


class CameraStream(CalibratedStream[Frame]):
    """Images."""

    def __init__(
        self, topics: tuple[str, str], tf_topic: str, decode: Callable[[Any], Array]
    ) -> None:
        super().__init__(topics, tf_topic)
        self._decode = decode

    def _read(self, message: Any, stamp_s: float, map_from_sensor: Array) -> Frame:
        pixels = self._decode(message)
        return Frame(stamp_s, pixels, intrinsics_of(self._info, pixels.shape), map_from_sensor)


class DepthStream(CameraStream):
    """Depth images. One that would be skipped is taken if something has leapt into it."""

    def __init__(self, topics: tuple[str, str], tf_topic: str) -> None:
        super().__init__(topics, tf_topic, decode_depth)
        self._last = np.empty((0, 0), np.float32)

    def _is_urgent(self, message: Any) -> bool:
        try:
            return has_intruder(self._last, self._decode(message))
        except InputError:
            return True  # So that reading it reports the cause.

    def _read(self, message: Any, stamp_s: float, map_from_sensor: Array) -> Frame:
        frame = super()._read(message, stamp_s, map_from_sensor)
        self._last = frame.image
        return frame


class DetectionStream(CalibratedStream[Detections]):
    """The detector's reports."""

    def _read(self, message: Report, stamp_s: float, map_from_sensor: Array) -> Detections:
        boxes = message.detections
        shape = message.height, message.width
        return Detections(stamp_s, boxes, shape, intrinsics_of(self._info, shape), map_from_sensor)


class ScanStream(Stream[Scan]):
    """Laser scans."""

    def _read(self, message: Any, stamp_s: float, map_from_sensor: Array) -> Scan:
        return decode_scan(message, stamp_s, map_from_sensor)
