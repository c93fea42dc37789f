"""From a colour camera's messages to the detector's reports: what its node and replay share."""

import math
from typing import Any

from meem_nav.sensing.geometry import Array
from meem_nav.sensing.images import decode_colour
from meem_nav.sensing.reports import Box, Header, Report, Stamp
from meem_nav.sensing.transforms import stamp_of
from meem_nav.settings.detector import DetectorSettings


class Labeller:
    """Runs the detector on at most one image a period, and decodes no other."""

    def __init__(self, settings: DetectorSettings, period_s: float) -> None:
        # Not at the top: torch takes seconds to import, and a node first says that it is loading.
        from meem_nav.perception.detector import Detector

        self._detector, self._period_s = Detector(settings), period_s
        self._labelled_s = -math.inf

    def label(self, image: Any) -> tuple[Array, Report] | None:
        """Return an Image's or a CompressedImage's pixels and what is in them, if one is due."""
        stamp, stamp_s = image.header.stamp, stamp_of(image.header)
        if 0 <= stamp_s - self._labelled_s < self._period_s:
            return None
        self._labelled_s, colour = stamp_s, decode_colour(image)
        header = Header(Stamp(stamp.sec, stamp.nanosec), image.header.frame_id)
        boxes = tuple(Box(*found) for found in self._detector.detect(colour))
        return colour, Report(header, colour.shape[0], colour.shape[1], boxes)
