"""How fast the robot may move for its labels to keep up."""

import math
import statistics
from collections import deque

from meem_nav.messages import Pace

_OVERLAP = 0.4
"""Successive label images share this much of their view in a turn."""
_STRIDE_M = 1.2
"""A thing is recognisable over about 3 m of approach, and should get two looks in that."""
_LONGEST_PERIOD_S = 5.0


class Pacer:
    """Times the label images."""

    def __init__(self) -> None:
        self._periods_s: deque[float] = deque(maxlen=3)
        self.pace = Pace(labelled_s=-math.inf)

    def add(self, stamp_s: float, view_rad: float) -> None:
        """Take a mapped label image's stamp, and its horizontal field of view."""
        # A longer gap was a pause, and says nothing of the rate.
        if 0 < stamp_s - self.pace.labelled_s <= _LONGEST_PERIOD_S:
            self._periods_s.append(stamp_s - self.pace.labelled_s)
        period_s = statistics.median_high(self._periods_s or [1.0])
        self.pace = Pace(stamp_s, _STRIDE_M / period_s, (1 - _OVERLAP) * view_rad / period_s)
