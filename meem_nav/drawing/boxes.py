"""A detector's boxes on its picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from meem_nav.sensing.frames import Detection
from meem_nav.sensing.geometry import Array

_INK, _GOAL_INK, _TEXT = (0, 150, 0), (225, 40, 70), (255, 255, 255)
_FONT, _PAD_PX = (cv2.FONT_HERSHEY_SIMPLEX, 0.45), 2


def with_boxes(colour: Array, boxes: Iterable[Detection], goal: str | None = None) -> Array:
    """Return a copy of a colour image with each box, and its class and confidence.

    Where names would overlap, the goal's is written, or else the surest.
    """
    picture, (rows, columns) = colour.copy(), colour.shape[:2]
    ranked = sorted(boxes, key=lambda box: (box.label != goal, -box.confidence))
    for box in reversed(ranked):
        left, top, right, bottom = np.rint(np.multiply(box[2:], (columns, rows) * 2)).astype(int)
        ink = _GOAL_INK if box.label == goal else _INK
        cv2.rectangle(picture, (left, top), (right, bottom), ink, 2)
    written = np.zeros((rows, columns), bool)
    for box in ranked:
        text = f"{box.label} {box.confidence:.2f}"
        (width, height), descent = cv2.getTextSize(text, *_FONT, 1)
        wide, high = width + 2 * _PAD_PX, height + descent + _PAD_PX
        above = round(box.top * rows) - high
        x = max(min(round(box.left * columns), columns - wide), 0)
        y = above if above >= 0 else max(min(round(box.bottom * rows), rows - high), 0)
        area = np.s_[y : y + high, x : x + wide]
        if not written[area].any():
            written[area], picture[area] = True, _GOAL_INK if box.label == goal else _INK
            cv2.putText(picture, text, (x + _PAD_PX, y + height), *_FONT, _TEXT, 1, cv2.LINE_AA)
    return picture
