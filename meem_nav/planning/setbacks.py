"""What the planner remembers of not getting on: for how long, and where."""

import math

from meem_nav.sensing.geometry import Array, Pose

_STANDING_S = 1.5
_DITHERING_S = 20.0
_SAME_M, _ELSEWHERE_M = 0.15, 0.8
_RULED_OUT_S = 45.0


class Headway:
    """Notices standing with no way forward, and moving without getting anywhere."""

    def __init__(self, now_s: float, pose: Pose) -> None:
        self._now_s = self._moved_s = self._got_on_s = now_s
        self._anchor = pose
        self._retreated_from: Pose | None = None

    def add(self, now_s: float, pose: Pose, moving: bool) -> None:
        """Take one control period."""
        self._now_s = now_s
        if moving:
            self._moved_s = now_s
        if pose.distance_to(self._anchor) >= _ELSEWHERE_M:
            self._anchor, self._got_on_s = pose, now_s

    @property
    def is_standing(self) -> bool:
        """Whether the robot has had no way forward for a while."""
        return self._now_s - self._moved_s >= _STANDING_S

    @property
    def is_stalled(self) -> bool:
        """Whether it is standing, or has long been moving in one place."""
        return self.is_standing or self._now_s - self._got_on_s >= _DITHERING_S

    def allow_retreat(self, pose: Pose) -> bool:
        """Return whether to back off from here, which is tried once at each place."""
        if self._retreated_from and pose.distance_to(self._retreated_from) < _ELSEWHERE_M:
            return False
        self._retreated_from = pose
        return True


class RuledOut:
    """Places where the body found no way. A person may have been the cause, so each expires."""

    def __init__(self) -> None:
        self._entries: list[tuple[Array, float]] = []

    def add(self, point: Array, now_s: float) -> None:
        """Rule a place out, four times longer each time, so that the robot cannot shuttle."""
        strikes = sum(math.dist(point, other) < _ELSEWHERE_M for other, _ in self._entries)
        self._entries.append((point, now_s + _RULED_OUT_S * 4 ** min(strikes, 8)))

    def has(self, point: Array, now_s: float) -> bool:
        """Whether this very place is ruled out now."""
        return any(math.dist(point, other) < _SAME_M for other in self.at(now_s))

    def at(self, now_s: float) -> list[Array]:
        """Return the places to keep clear of now."""
        return [point for point, until_s in self._entries if now_s < until_s]
