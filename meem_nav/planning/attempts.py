"""The searches for a manoeuvre from one pose: the room that each asks for, and its effort."""

from dataclasses import dataclass

from meem_nav.planning.footprint import Body, gap_m, room_to_keep
from meem_nav.planning.manoeuvre import Guide, Look, Manoeuvre, Room, Target, find_manoeuvre
from meem_nav.sensing.geometry import Array, Pose

SLACK_M = 0.015
"""Plans keep this much more than the safety margin where they can, for tracking errors."""
ROOMY_M = 0.12
"""Kept wherever it can be, as the camera misses thin parts of furniture."""
HAIR_M = 0.002
"""Commands keep this much more than the monitor's margin, so that it has no cause to step in."""
_QUICK_EFFORT, _FULL_EFFORT, _FINE_EFFORT = 600, 12_000, 4_000


@dataclass(frozen=True)
class Outset:
    """Where a manoeuvre starts, what is around, and where it should lead."""

    body: Body
    axes: Array
    obstacle_count: int
    guide: Guide
    pose: Pose
    gear: int
    target: Target


class Attempts:
    """Asks for no more room than the body has now, so that it can always leave."""

    def __init__(
        self, outset: Outset, margin_m: float, careful_m: float, may_squeeze: bool
    ) -> None:
        """`margin_m` is the monitor's, and `careful_m` what to keep from obstacles alone."""
        body, pose = outset.body, outset.pose
        self._outset, self._careful_m = outset, careful_m
        self._axes, self._least_m = room_to_keep(body, outset.axes, pose, margin_m + HAIR_M)
        now_m = gap_m(body, self._axes, *map(float, pose)) - SLACK_M / 3
        self._roomy_m = max(min(ROOMY_M, now_m), self._least_m)
        self._margin_m = max(min(margin_m + SLACK_M, now_m), self._least_m)
        if not may_squeeze:
            self._margin_m = max(self._margin_m, self._roomy_m - SLACK_M)

    def onward(self) -> Manoeuvre | None:
        """Return the roomiest way on that a quick search finds."""
        found = self.quick(Look())
        for keep_m in dict.fromkeys(min(self._roomy_m, s * ROOMY_M) for s in (1, 0.75, 0.6)):
            if found and found.gaps_m.min() < keep_m:
                found = self._search(0.8, Look(), keep_m, 2 * _QUICK_EFFORT) or found
        return found

    def quick(self, look: Look) -> Manoeuvre | None:
        """Return a way on or to a look, if one is easy to find."""
        return self._search(0.5, look, self._margin_m, _QUICK_EFFORT)

    def thorough(self, look: Look) -> Manoeuvre | None:
        """The same with full effort, and then in finer steps."""
        tighter_m = max(self._least_m, self._margin_m - 0.01)
        found = self._search(0.8, look, self._margin_m, _FULL_EFFORT)
        return found or self._search(0.8, look, tighter_m, _FINE_EFFORT, scale=0.5)

    def _search(
        self, tolerance_share: float, look: Look, keep_m: float, effort: int, scale: float = 1.0
    ) -> Manoeuvre | None:
        it, room = self._outset, Room(keep_m, self._careful_m)
        start = it.body, self._axes, it.obstacle_count, it.guide, it.pose, it.gear
        return find_manoeuvre(
            *start, it.target.tightened(tolerance_share), look, room, effort, scale
        )
