"""A detector's boxes on its picture."""

from collections.abc import Iterable

import cv2

from meem_nav.sensing.frames import Detection
from meem_nav.sensing.geometry import Array

_INK = (0, 200, 0)


def with_boxes(colour: Array, boxes: Iterable[Detection]) -> Array:
    """Return a copy of a colour image with each box, its class and its confidence."""
    picture, (rows, columns) = colour.copy(), colour.shape[:2]
    for box in boxes:
        left, right = round(box.left * columns), round(box.right * columns)
        top, bottom = round(box.top * rows), round(box.bottom * rows)
        cv2.rectangle(picture, (left, top), (right, bottom), _INK, 2)
        text = f"{box.label} {box.confidence:.2f}"
        cv2.putText(picture, text, (left + 4, top + 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, _INK)
    return picture
