"""Where to look at a candidate from, to learn most about it."""

import math
from collections.abc import Sequence

import numpy as np

from meem_nav.mapping.cells import FLOOR
from meem_nav.mapping.furniture import Footprint
from meem_nav.messages import MapObject
from meem_nav.policy.approach import Stand, blocked_samples, cells_around
from meem_nav.policy.survey import Survey, angles_between
from meem_nav.sensing.geometry import Array, Pose

_NEAREST_M, _FARTHEST_M = 1.3, 3.8
"""From the robot's centre to the surface."""
_LOW_THINGS_M = 0.75
"""What stands this near an object, such as a cabinet or a table, seldom hides it."""
_NEW_RAD, _BEST_RAD = 0.3, 0.7
_SAME_PLACE_M, _HERE_M = 0.7, 0.2
_SPARE_CM = 25
_FLAT_M = 0.35
_TURN_M_PER_RAD = 0.8


def best_check(survey: Survey, item: MapObject, tried: Sequence[Pose]) -> Stand | None:
    """Return the cheapest pose that shows the whole thing from a new side, if there is one."""
    terrain, surface = survey.terrain, np.array(item.points)
    cells, points = cells_around(survey, surface, _FARTHEST_M, every=2)
    apart_m = np.linalg.norm(points[:, None] - surface[None], axis=2)
    range_m, faced = apart_m.min(axis=1), surface[apart_m.argmin(axis=1)]
    usable = (range_m >= _NEAREST_M) & (range_m <= _FARTHEST_M)
    usable &= terrain.clearance_cm[tuple(cells.T)] >= survey.turning_cm
    for pose in tried:
        usable &= np.hypot(*(points - pose[:2]).T) > _SAME_PLACE_M
    cells, points, range_m, faced = (a[usable] for a in (cells, points, range_m, faced))
    centre = surface.mean(axis=0)
    yaws = np.arctan2(*(centre - points).T[::-1])
    eyes = [*(view.eye for view in item.views), *(pose[:2] for pose in tried)]
    earlier = np.array([math.atan2(centre[1] - y, centre[0] - x) for x, y in eyes])
    turns_rad = angles_between(yaws[:, None], earlier)
    new_rad = turns_rad.min(axis=1, initial=math.pi)
    _, blocked = blocked_samples(terrain.box, terrain.flags, points, faced, _LOW_THINGS_M)
    best_m = np.clip(1.6 + 2 * Footprint.of(surface).length_m, 1.9, 3.1)
    if item.views:
        # What is high up shows only from afar.
        best_m = max(best_m, min(math.dist(item.views[0].eye, centre), _FARTHEST_M))
    cost_m = survey.travel_m[tuple(cells.T)] + 2 * np.abs(range_m - best_m)
    cost_m += 5 * np.maximum(_BEST_RAD - new_rad, 0) + 3 * (new_rad < _NEW_RAD)
    cost_m += 8 * _are_behind(points, item)
    cost_m += 1.5 * ((terrain.flags[tuple(cells.T)] & FLOOR) == 0)
    cost_m += 3.0 * (terrain.clearance_cm[tuple(cells.T)] < survey.turning_cm + _SPARE_CM)
    away = points - survey.pose[:2]
    setting_off = np.arctan2(away[:, 1], away[:, 0])
    driven = angles_between(setting_off, survey.pose.yaw) + angles_between(
        yaws, survey.arrival_yaws(cells)
    )
    here = np.hypot(*away.T) < _HERE_M
    cost_m += _TURN_M_PER_RAD * np.where(here, angles_between(yaws, survey.pose.yaw), driven)
    cost_m[blocked.any(axis=1)] = np.inf
    if not np.isfinite(cost_m).any():
        return None
    best = cost_m.argmin()
    pose = Pose(*np.append(points[best], yaws[best]).tolist())
    return Stand(float(cost_m[best]), pose, item.id, sure=False)


def _are_behind(points: Array, item: MapObject) -> Array:
    """Return which points are on the unseen side of a flat thing, which may hang on a wall."""
    surface = np.array(item.points)
    centre = surface.mean(axis=0)
    if not item.views or Footprint.of(surface).width_m > _FLAT_M:
        return np.zeros(len(points), bool)
    normal = np.linalg.svd(surface - centre)[2][-1]
    return np.asarray(((points - centre) @ normal) * ((item.views[0].eye - centre) @ normal) < 0)
