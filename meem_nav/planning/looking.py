"""What to point the camera at when the way ahead is blocked, or squeezed by unseen floor."""

import math

import numpy as np

from meem_nav.messages import CameraView, Surroundings
from meem_nav.planning.footprint import Body, by_axis, gap_m
from meem_nav.planning.manoeuvre import Look, Manoeuvre
from meem_nav.sensing.geometry import Array, Pose

_SAME_SPOT_M = 0.35
_SQUEEZED_M = 0.1
_FORGET_S = 15.0
"""After this long a spot is worth another look, as a person there may have left."""
_NEAR_THE_WAY_M = 0.9
_LOOKED_AT_CELLS, _STAND_OFF_CELLS = 18, 7


class Lookout:
    """Suggests looks, and remembers the spots that have been faced in vain."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._faced: list[tuple[float, float, float]] = []
        self._now_s, self._insistent = 0.0, False
        self.hindrance: Array | None = None
        """The point that stopped the last search for a way forward."""

    def forget(self) -> None:
        """Start afresh, as for a new task."""
        self._faced, self.hindrance = [], None

    def advance(self, now_s: float, insistent: bool) -> None:
        """Take the time, and whether to look at every obstacle near a blocked way."""
        self._now_s, self._insistent = now_s, insistent
        self._faced = [spot for spot in self._faced if now_s - spot[2] < _FORGET_S]

    def faced(self, look: Look) -> None:
        """Do not suggest turning to this spot again."""
        if look.min_range_m == 0 and not math.isnan(look.x):
            self._faced.append((look.x, look.y, self._now_s))

    def before(self, manoeuvre: Manoeuvre, surroundings: Surroundings) -> Look | None:
        """Return a look at unseen floor that a manoeuvre would only just pass."""
        unseen = surroundings.points[surroundings.obstacle_count :]
        if not len(unseen):
            return None
        obstacles = by_axis(surroundings.points[: surroundings.obstacle_count])
        from_start = Pose(*manoeuvre.poses[0]).inverse()
        for pose, gap in zip(manoeuvre.poses.tolist(), manoeuvre.gaps_m, strict=True):
            if gap < _SQUEEZED_M and gap_m(self._body, obstacles, *pose) > 3 * _SQUEEZED_M:
                outside_m = np.abs(Pose(*pose).inverse().apply(unseen)) - self._body[:2]
                spot = unseen[np.hypot(*np.maximum(outside_m, 0).T).argmin()]
                if self._is_new(spot) and from_start.apply(spot)[0] > 0.3:
                    return Look(spot[0], spot[1], 0.0, 0.1, surroundings.view.forward_m)
        return None

    def when_blocked(self, way: Array, narrows: Array, surroundings: Surroundings) -> list[Look]:
        """Return what to try, cheapest first, about the first thing on the next piece of way.

        `narrows` are the indices of the way's points that the body is known not to fit.
        """
        points, count, view = surroundings.points, surroundings.obstacle_count, surroundings.view
        if not len(points):
            return [Look()]
        apart_m = np.linalg.norm(way[:, None] - points[None], axis=2)
        open_cells = max(narrows[0] - _STAND_OFF_CELLS, 0) if len(narrows) else _LOOKED_AT_CELLS
        unseen_m = apart_m[:open_cells, count:]
        on_unseen = np.flatnonzero((unseen_m < self._body.half_width_m + 0.1).any(axis=1))
        if len(narrows) and not len(on_unseen):
            self.hindrance = way[narrows[0]]
            near_m = self._body.half_width_m + 0.1
            return self._at_nearest(points[:count], apart_m[narrows, :count], near_m, view)
        apart_m = apart_m[:_LOOKED_AT_CELLS]
        if len(on_unseen):
            # A little past the first touch, where the unseen floor is most in the way.
            spot = self.hindrance = points[
                count + unseen_m[: on_unseen[0] + 4].min(axis=0).argmin()
            ]
        else:
            skipped = min(4, len(way) - 1)
            step, nearest = np.unravel_index(apart_m[skipped:].argmin(), apart_m[skipped:].shape)
            spot, self.hindrance = points[nearest], way[skipped + step]
        looks = [_facing(spot, view)] if self._is_new(spot) else []
        if len(on_unseen) or nearest >= count:
            looks.append(_seeing_floor(spot, view))
        looks.append(Look())
        if self._insistent:
            looks += self._at_nearest(points, apart_m, _NEAR_THE_WAY_M, view)
        return looks

    def _at_nearest(
        self, points: Array, apart_m: Array, within_m: float, view: CameraView
    ) -> list[Look]:
        off_m = np.where(self._is_new(points), apart_m.min(axis=0), np.inf)
        return [_facing(points[off_m.argmin()], view)] if off_m.min() < within_m else []

    def _is_new(self, points: Array) -> Array:
        faced = np.array(self._faced).reshape(-1, 3)[:, :2]
        apart_m = np.linalg.norm(points[..., None, :] - faced, axis=-1)
        return np.asarray((apart_m >= _SAME_SPOT_M).all(axis=-1))


def _facing(spot: Array, view: CameraView) -> Look:
    return Look(spot[0], spot[1], 0.0, 0.5 * view.half_angle_rad, view.forward_m)


def _seeing_floor(spot: Array, view: CameraView) -> Look:
    return Look(spot[0], spot[1], view.blind_m + 0.1, 0.8 * view.half_angle_rad, view.forward_m)
