"""A quick look at a depth image, for anything near that the one before did not show."""

import cv2
import numpy as np

from meem_nav.sensing.geometry import Array

_COLUMNS = 80
_NEAR_M, _LEAP_M = 3.0, 0.2
"""The first is a stopping distance at the highest speed that can be set."""
_AROUND, _PATCH = np.ones((7, 7), np.uint8), np.ones((2, 2), np.uint8)
"""A turn shifts outlines by a few samples, and a stray pixel is less than a patch."""


def has_intruder(before: Array, now: Array) -> bool:
    """Return whether a patch of `now` is much nearer than all that was around it `before`."""
    if before.shape != now.shape:
        return False
    step = max(now.shape[1] // _COLUMNS, 1)
    before, now = (np.where(it > 0, it, 99) for it in (before[::step, ::step], now[::step, ::step]))
    leapt = now < np.minimum(cv2.erode(before, _AROUND) - _LEAP_M, _NEAR_M)
    return bool(cv2.erode(leapt.view(np.uint8), _PATCH)[1:, 1:].any())
