"""Notices the goal beyond the range of depth, where the map cannot place it."""

import numpy as np

from meem_nav.habitat.conventions import FARTHEST_M
from meem_nav.sensing.frames import Frame, Labels
from meem_nav.sensing.geometry import Array, Pose

_LEAST_PIXELS, _LEAST_CONFIDENCE = 3, 0.9
_NEAR_ENOUGH_M, _SAME_M = 3.0, 1.5


class Glimpses:
    """Holds one place to go towards. Each is tried once, as a detector may be wrong."""

    def __init__(self, goal: str, classes: tuple[str, ...]) -> None:
        self._goal, self._value = goal, classes.index(goal) + 1
        self._spent: list[Pose] = []
        self.place: Pose | None = None

    def look(self, pose: Pose, labels: Labels, too_far: Array) -> None:
        """Take a view's labels, and which of its pixels are beyond the range."""
        if self.place and self.place.distance_to(pose) < _NEAR_ENOUGH_M:
            self.give_up()
        columns = np.nonzero(self._pixels(labels) & too_far)[1]
        if self.place is None and len(columns) >= _LEAST_PIXELS:
            left = (
                labels.intrinsics.cx - np.sort(columns)[len(columns) // 2]
            ) / labels.intrinsics.fx
            place = pose.compose(Pose(FARTHEST_M, FARTHEST_M * left))
            if all(place.distance_to(other) > _SAME_M for other in self._spent):
                self.place = place

    def give_up(self) -> None:
        """Stop going towards the place."""
        if self.place:
            self._spent.append(self.place)
        self.place = None

    def _pixels(self, labels: Labels) -> Array:
        if isinstance(labels, Frame):
            return np.asarray(labels.image == self._value)
        pixels = np.zeros(labels.shape, bool)
        for box in labels.boxes:
            if box.label == self._goal and box.confidence >= _LEAST_CONFIDENCE:
                # Only the middle, as the rest of a near thing's box may show what is far behind.
                row = int(len(pixels) * (box.top + box.bottom) / 2)
                column = int(pixels.shape[1] * (box.left + box.right) / 2)
                pixels[row : row + 2, column : column + 2] = True
        return pixels
