"""What to point the camera at when the way ahead is blocked, or squeezed by unseen floor."""

import math

import numpy as np

from meem_nav.messages import Surroundings
from meem_nav.planning.footprint import Body, by_axis, gap_m
from meem_nav.planning.manoeuvre import Look, Manoeuvre
from meem_nav.sensing.geometry import Array, Pose

_SAME_SPOT_M = 0.35
_SQUEEZED_M = 0.1
_FORGET_S = 15.0
"""After this long a spot is worth another look, as a person there may have left."""
_NEAR_THE_WAY_M = 0.9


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
        obstacles = by_axis(surroundings.points[: surroundings.obstacle_count])
        from_start = Pose(*manoeuvre.poses[0]).inverse()
        for pose, gap in zip(manoeuvre.poses.tolist(), manoeuvre.gaps_m, strict=True):
            if gap < _SQUEEZED_M and gap_m(self._body, obstacles, *pose) > 3 * _SQUEEZED_M:
                outside_m = np.abs(Pose(*pose).inverse().apply(unseen)) - self._body[:2]
                spot = unseen[np.hypot(*np.maximum(outside_m, 0).T).argmin()]
                if self._is_new(spot) and from_start.apply(spot)[0] > 0.3:
                    return Look(spot[0], spot[1], 0.0, 0.1, surroundings.view.forward_m)
        return None

    def when_blocked(self, way: Array, surroundings: Surroundings) -> list[Look]:
        """Return what to try, cheapest first, about the first thing on the next piece of way."""
        points, view = surroundings.points, surroundings.view
        if not len(points):
            return [Look()]
        apart_m = np.linalg.norm(way[:, None] - points[None], axis=2)
        unseen_m = apart_m[:, surroundings.obstacle_count :]
        on_unseen = np.flatnonzero((unseen_m < self._body.half_width_m + 0.1).any(axis=1))
        if len(on_unseen):
            # A little past the first touch, where the unseen floor is most in the way.
            stretch_m = unseen_m[: on_unseen[0] + 4].min(axis=0)
            spot = self.hindrance = points[surroundings.obstacle_count + stretch_m.argmin()]
        else:
            skipped = min(4, len(way) - 1)
            step, nearest = np.unravel_index(apart_m[skipped:].argmin(), apart_m[skipped:].shape)
            spot, self.hindrance = points[nearest], way[skipped + step]
        face = Look(spot[0], spot[1], 0.0, 0.5 * view.half_angle_rad, view.forward_m)
        looks = [face] if self._is_new(spot) else []
        if len(on_unseen):
            wide_rad = 0.8 * view.half_angle_rad
            looks.append(face._replace(min_range_m=view.blind_m + 0.1, half_angle_rad=wide_rad))
        looks.append(Look())
        if self._insistent:
            off_m = np.where(self._is_new(points), apart_m.min(axis=0), np.inf)
            if off_m.min() < _NEAR_THE_WAY_M:
                x, y = points[off_m.argmin()].tolist()
                looks.append(face._replace(x=x, y=y, min_range_m=0.0))
        return looks

    def _is_new(self, points: Array) -> Array:
        faced = np.array(self._faced).reshape(-1, 3)[:, :2]
        apart_m = np.linalg.norm(points[..., None, :] - faced, axis=-1)
        return np.asarray((apart_m >= _SAME_SPOT_M).all(axis=-1))
