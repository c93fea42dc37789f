"""A tree of coordinate frames over time, as TF describes it. Transforms are 4 x 4 matrices."""

import math
from bisect import bisect_left, insort
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cv2
import numpy as np

from meem_nav.sensing.geometry import Array

HISTORY_S = 10.0
_RESTART_S = 2.0
"""A sample this much older than its link's newest comes from a restarted clock."""


def stamp_of(header: Any) -> float:
    """Return a message header's time in seconds."""
    return float(header.stamp.sec + header.stamp.nanosec / 1e9)


class TransformError(LookupError):
    """Two frames cannot be related at the time asked for."""


class Sample(NamedTuple):
    """A child frame's place in its parent at one time."""

    stamp_s: float
    translation_m: Sequence[float]
    quaternion_xyzw: Sequence[float]

    @property
    def is_valid(self) -> bool:
        """Whether it is finite, and its quaternion is a rotation."""
        finite = all(map(math.isfinite, (*self.translation_m, *self.quaternion_xyzw)))
        return finite and sum(part * part for part in self.quaternion_xyzw) > 1e-6

    def matrix(self) -> Array:
        """Return parent_from_child."""
        matrix = np.eye(4)
        matrix[:3, :3] = cv2.Rodrigues(_rotation_vector(self.quaternion_xyzw))[0]
        matrix[:3, 3] = self.translation_m
        return matrix

    @classmethod
    def of(cls, header: Any, place: Any, turn: Any) -> "Sample":
        """Return the sample in a message's header, point and quaternion."""
        return cls(stamp_of(header), (place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w))

    @classmethod
    def from_matrix(cls, stamp_s: float, matrix: Array) -> "Sample":
        """Return the sample of parent_from_child."""
        vector = cv2.Rodrigues(np.array(matrix[:3, :3], float))[0].ravel()
        half_rad = math.hypot(*vector) / 2
        axis = vector / 2 * np.sinc(half_rad / math.pi)
        return cls(stamp_s, matrix[:3, 3].tolist(), [*axis.tolist(), math.cos(half_rad)])


def _rotation_vector(quaternion_xyzw: Sequence[float]) -> Array:
    """For OpenCV, which makes one matrix several times as fast as SciPy."""
    *axis, cosine = quaternion_xyzw
    sine = math.hypot(*axis)
    return np.multiply(axis, 2 * math.atan2(sine, cosine) / sine if sine else 0.0)


def _stamp_s(sample: Sample) -> float:
    return sample.stamp_s


@dataclass
class Link:
    """The recent history of one frame in its parent."""

    parent: str
    static: bool = False
    samples: list[Sample] = field(default_factory=list)

    def add(self, sample: Sample) -> None:
        """Insert a sample, which may be a little late, and forget the old ones."""
        if self.static or (self.samples and sample.stamp_s < self.samples[-1].stamp_s - _RESTART_S):
            self.samples.clear()
        insort(self.samples, sample, key=_stamp_s)
        oldest_s = self.samples[-1].stamp_s - HISTORY_S
        del self.samples[: bisect_left(self.samples, oldest_s, key=_stamp_s)]

    def at(self, stamp_s: float | None) -> Array:
        """Return parent_from_child at a time between two samples, or for None the latest."""
        if stamp_s is None or self.static:
            return self.samples[-1].matrix()
        first_s, last_s = self.samples[0].stamp_s, self.samples[-1].stamp_s
        if not first_s <= stamp_s <= last_s:
            raise TransformError(
                f"the pose in '{self.parent}' is known from {first_s:.2f} to {last_s:.2f} s,"
                f" not at {stamp_s:.2f} s"
            )
        index = bisect_left(self.samples, stamp_s, key=_stamp_s)
        after = self.samples[index]
        if after.stamp_s == stamp_s:
            return after.matrix()
        before = self.samples[index - 1]
        share = (stamp_s - before.stamp_s) / (after.stamp_s - before.stamp_s)
        start, end = before.matrix(), after.matrix()
        turn = cv2.Rodrigues(start[:3, :3].T @ end[:3, :3])[0]
        between = start + share * (end - start)
        between[:3, :3] = start[:3, :3] @ cv2.Rodrigues(share * turn)[0]
        return np.asarray(between)


class TransformTree:
    """Relates any two connected frames. It interpolates, and never extrapolates."""

    def __init__(self) -> None:
        self._links: dict[str, Link] = {}

    def add(self, parent: str, child: str, sample: Sample, static: bool = False) -> None:
        """Record where `child` is in `parent`. An invalid sample is dropped."""
        if not sample.is_valid:
            return
        parent, child = parent.lstrip("/"), child.lstrip("/")
        link = self._links.get(child)
        if link is None or (link.parent, link.static) != (parent, static):
            link = self._links[child] = Link(parent, static)
        link.add(sample)

    def add_message(self, message: Any, static: bool) -> None:
        """Record each entry of a TFMessage."""
        for entry in message.transforms:
            sample = Sample.of(entry.header, entry.transform.translation, entry.transform.rotation)
            self.add(entry.header.frame_id, entry.child_frame_id, sample, static)

    def forget_motion(self) -> None:
        """Drop all but the static transforms, which are sent only once."""
        self._links = {child: link for child, link in self._links.items() if link.static}

    def newest_s(self, child: str) -> float | None:
        """Return the stamp of a frame's latest place in its parent, unless that is static."""
        link = self._links.get(child)
        return None if link is None or link.static else link.samples[-1].stamp_s

    def lookup(self, target: str, source: str, stamp_s: float | None = None) -> Array:
        """Return target_from_source at `stamp_s`, or for None from the latest samples."""
        up, down = self._ancestry(source.lstrip("/")), self._ancestry(target.lstrip("/"))
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            raise TransformError(f"TF does not connect '{source}' to '{target}'")
        common_from_source = self._chain(up[: up.index(common)], stamp_s)
        if down[0] == common:
            return common_from_source
        common_from_target = self._chain(down[: down.index(common)], stamp_s)
        return np.linalg.solve(common_from_target, common_from_source)

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames

    def _chain(self, frames: list[str], stamp_s: float | None) -> Array:
        matrix = np.eye(4)
        for frame in frames:
            matrix = self._links[frame].at(stamp_s) @ matrix
        return matrix
