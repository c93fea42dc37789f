"""What depth can say about a class: the usual sizes of furniture, and which pieces look alike."""

import math
from typing import NamedTuple

import numpy as np

from meem_nav.sensing.frames import Detection
from meem_nav.sensing.geometry import Array

_KIN = (("bed", "couch"), ("bed", "sofa"))
"""From a robot's height, only their depth tells these apart."""
_BULKY, _NEVER_ON_THEM = ("bed", "couch", "sofa"), ("chair", "potted plant", "toilet")
_HANGING = ("tv", "clock")
_SEAT = (1.1, 3.6), (0.0, 1.25)
_SIZES_M = {
    "chair": ((0.3, 1.1), (0.15, 1.0)),
    "couch": _SEAT,
    "sofa": _SEAT,
    "bed": ((1.4, 3.2), (0.8, 3.0)),
    "toilet": ((0.25, 1.5), (0.0, 1.2)),
    "potted plant": ((0.0, 1.5), (0.0, 1.5)),
    "tv": ((0.45, 2.4), (0.0, 0.8)),
}
"""The least and the most of a footprint's length, and of its width. Other classes have no limit."""
_MISFIT = 0.25
"""What is left of a vote for a class of another size. Not nothing: corner sofas exist."""
_HIGH_M, _LOW_M, _HEIGHT_ODDS = 0.5, 0.25, 4.0
_SEAT_AND_APRONS_M, _SEAT_SHARE = ((0.3, 0.5), (0.5, 0.7), (0.6, 0.8)), 0.6
_SEES_UNDER_M = 0.9
"""From higher up, a table hides the seat of a chair that is pushed under it."""
_SEATLESS, _IN_PART = 0.45, 0.65
_CLOSE_BOTTOM = 0.55
"""A box from the picture's top to below this is of something too near to be seen whole."""
EDGE = 0.015
"""A box this near the picture's edge is cut off by it."""
_ANGLES = np.arange(12) * math.pi / 12
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_STRAY_PERCENT = 3


class Footprint(NamedTuple):
    """A thing's longest and shortest way across."""

    length_m: float
    width_m: float

    @classmethod
    def of(cls, surface: Array) -> "Footprint":
        """Measure N x 2 points, less a few strays."""
        ends = np.percentile(surface @ _DIRECTIONS, [_STRAY_PERCENT, 100 - _STRAY_PERCENT], axis=0)
        across_m = ends[1] - ends[0]
        return cls(float(across_m.max()), float(across_m.min()))


def kin_of(label: str) -> tuple[str, ...]:
    """Return a class, and those that a detector often gives instead."""
    return tuple(dict.fromkeys([label, *(k for pair in _KIN if label in pair for k in pair)]))


def confidence_of(box: Detection, heights_m: Array, eye_m: float) -> float:
    """Return a box's confidence, given the heights of its thing's points and what cuts it off."""
    label, confidence, cut_off = box.label, box.confidence, box.top <= EDGE
    foot_m = float(np.percentile(heights_m, 5))
    if label == "chair" and eye_m < _SEES_UNDER_M:
        # The end of a table is often called a chair, and so is a piece of anything larger.
        seat, *aprons = (np.histogram(heights_m, band)[0][0] for band in _SEAT_AND_APRONS_M)
        if foot_m < _HIGH_M and seat < _SEAT_SHARE * max(aprons):
            return min(confidence, _SEATLESS)
        fills = cut_off and box.bottom > _CLOSE_BOTTOM
        in_part = fills or min(box.left, 1 - box.right) <= EDGE
        return min(confidence, _IN_PART) if in_part else confidence
    # A low camera shows only the foot of what hangs on a wall, and a detector is then never sure.
    if cut_off and foot_m >= _HIGH_M and label in _HANGING:
        factor = _HEIGHT_ODDS
    else:
        factor = 1 / _HEIGHT_ODDS if foot_m <= _LOW_M and label in _HANGING else 1.0
    return factor * confidence / (1 + (factor - 1) * confidence)


def rules_out(label: str, other: str) -> bool:
    """Whether a thing of the first class leaves no room for the second in the same place."""
    return label in _BULKY and other in _NEVER_ON_THEM


def fit_of(label: str, footprint: Footprint, whole: bool) -> float:
    """Return the weight of a vote for a class. A thing seen in part may seem small."""
    limits = zip(footprint, _SIZES_M.get(label, ()), (1, 1) if whole else (0.5, 0), strict=False)
    fits = all(share * least <= size_m <= most for size_m, (least, most), share in limits)
    return 1.0 if fits else _MISFIT
