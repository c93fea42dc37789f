"""Names what the colour camera sees, while a goal runs. No other node ever waits for it."""

import signal
import sys
import time
from typing import Any

from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import CompressedImage, Image

from meem_nav.errors import InputError
from meem_nav.perception.labeller import Labeller
from meem_nav.ros import drawing, topics
from meem_nav.ros.channels import Outbox
from meem_nav.ros.drivers import MatchedSubscription
from meem_nav.ros.node import REST_PERIOD_S, StackNode, run
from meem_nav.ros.processes import DETECTOR, STOP_SIGNALS
from meem_nav.sensing.geometry import Array
from meem_nav.sensing.reports import Report
from meem_nav.settings import Settings

_SHORTEST_PERIOD_S = 0.09
"""A GPU could label every frame, but the mapper has no use for more than ten a second."""
_SILENCE_S = 3.0


class DetectorNode(StackNode):
    """Wraps `Labeller`. Its queue holds one image, so the next to be read is always the newest."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(DETECTOR, settings)
        self._statuses = Outbox(self, topics.DETECTOR_STATUS)
        self._reports = Outbox(self, topics.DETECTIONS)
        self._topic = self.resolve_topic_name(settings.ros.colour_topic)
        self._images = MatchedSubscription(self, self._topic, (Image, CompressedImage), self._label)
        self._undrawn: tuple[Array, Report] | None = None
        self._tell(f"the detector is loading {settings.detector.model}", loading=True)
        try:
            self._labeller = _load(settings)
        except InputError as error:
            # A restart would fail in the same way, and pose goals can do without.
            self._tell(str(error))
            return
        self._heard_s = time.monotonic()
        self._tell("")
        self.get_logger().info(f"ready, with {len(settings.mapping.classes)} classes")
        self.repeat(self._listen, REST_PERIOD_S, Clock(clock_type=ClockType.STEADY_TIME))
        self.show("meem/detector_view", Image, self._draw)

    def assign(self, assignment: topics.Assignment) -> None:
        """Start or stop listening at once."""
        super().assign(assignment)
        self._listen()

    def _listen(self) -> None:
        if self.assignment.task is None:
            # Even receiving images costs, and some drivers make them only for subscribers.
            self._images.drop()
            self._heard_s = time.monotonic()
            self._tell("")
            return
        self._images.match()
        if time.monotonic() - self._heard_s > _SILENCE_S:
            self._tell(f"there is nothing on {self._topic} (see ros.colour_topic)")

    def _label(self, image: Any) -> None:
        try:
            if labelled := self._labeller.label(image):
                self._reports.send(labelled[1])
                self._undrawn = labelled
                self._tell("")
        except InputError as error:
            self._tell(f"cannot use {self._topic}: {error}")
        self._heard_s = time.monotonic()

    def _tell(self, problem: str, loading: bool = False) -> None:
        status = topics.DetectorStatus(self.instance, loading, problem)
        if status != self._statuses.last:
            self._statuses.send(status)
            if problem and not loading:
                self.get_logger().warning(problem)

    def _draw(self) -> Image | None:
        labelled, self._undrawn = self._undrawn, None
        return drawing.annotated(*labelled) if labelled else None


def _load(settings: Settings) -> Labeller:
    """Load the model. That takes seconds, which a signal to stop does not wait for."""
    handlers = {number: signal.signal(number, lambda *_: sys.exit()) for number in STOP_SIGNALS}
    try:
        return Labeller(settings.detector, _SHORTEST_PERIOD_S)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


if __name__ == "__main__":
    run(DetectorNode)
