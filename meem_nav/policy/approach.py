"""Where to stand to have reached an object."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from meem_nav.mapping.cells import OBSTACLE
from meem_nav.mapping.replica import PLAN_CELL_M, MapReplica
from meem_nav.mapping.tiles import Box
from meem_nav.messages import MapObject
from meem_nav.policy.survey import Survey, angles_between
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings.core import RobotSettings

_NEAREST_GAP_M, _BEST_GAP_M, _FARTHEST_GAP_M = 0.25, 0.55, 0.75
"""From the bumper. The farthest leaves room, within a metre, for errors in map and stop."""
_SURFACE_M = 0.2
_FAILED_RADIUS_M = 0.5


class Stand(NamedTuple):
    """A pose that faces an object."""

    cost_m: float
    pose: Pose
    object_id: int


def best_stand(
    survey: Survey, item: MapObject, robot: RobotSettings, failed: Sequence[Pose]
) -> Stand | None:
    """Return the cheapest reachable pose with a clear line to the object, if there is one."""
    terrain, surface = survey.terrain, np.array(item.points)
    reach_m = robot.length_m / 2 + _FARTHEST_GAP_M
    low, high = (
        Box.around(x, y, reach_m, PLAN_CELL_M) for x, y in (surface.min(0), surface.max(0))
    )
    area = low.union(high).overlap(terrain.box)
    if min(area.shape) <= 0:
        return None
    cells = np.argwhere(np.isfinite(survey.travel_m[area.within(terrain.box)]))
    points = area.centres_of(cells, PLAN_CELL_M)
    cells = cells + area[:2] - terrain.box[:2]
    faced, gap_m = _nearest(points, surface, robot)
    usable = (gap_m >= _NEAREST_GAP_M) & (gap_m <= _FARTHEST_GAP_M - 0.05)
    usable &= terrain.clearance_cm[tuple(cells.T)] >= 50 * robot.width_m + 8
    for pose in failed:
        usable &= np.hypot(*(points - pose[:2]).T) > _FAILED_RADIUS_M
    usable[usable] = _in_sight(terrain.box, terrain.flags, points[usable], faced[usable])
    if not usable.any():
        return None
    cells, points, faced, gap_m = cells[usable], points[usable], faced[usable], gap_m[usable]
    yaws = np.arctan2(*(faced - points).T[::-1])
    narrow = terrain.clearance_cm[tuple(cells.T)] < survey.turning_cm
    turn = angles_between(yaws, survey.arrival_yaws(cells))
    cost_m = survey.travel_m[tuple(cells.T)] + 6 * np.maximum(gap_m - _BEST_GAP_M, 0)
    cost_m += turn * np.where(narrow, 4, 0.3) + narrow
    best = cost_m.argmin()
    return Stand(float(cost_m[best]), Pose(*np.append(points[best], yaws[best]).tolist()), item.id)


def still_stands(replica: MapReplica, pose: Pose, item: MapObject, robot: RobotSettings) -> bool:
    """Whether a pose chosen earlier suits what is now known of the object and the map."""
    point = np.array([pose[:2]])
    faced, gap_m = _nearest(point, np.array(item.points), robot)
    if not _NEAREST_GAP_M - 0.1 <= gap_m[0] <= _FARTHEST_GAP_M:
        return False
    box = Box.around(pose.x, pose.y, robot.length_m / 2 + _FARTHEST_GAP_M, PLAN_CELL_M)
    flags, clearance_cm = replica.plan_layers(box)
    askew = angles_between(np.arctan2(*(faced - point).T[::-1]), pose.yaw)[0]
    roomy = clearance_cm[tuple(box.cells_of(point[0], PLAN_CELL_M))] >= 50 * robot.width_m + 5
    return bool(roomy and askew < math.pi / 6 and _in_sight(box, flags, point, faced)[0])


def _nearest(points: Array, surface: Array, robot: RobotSettings) -> tuple[Array, Array]:
    apart_m = np.linalg.norm(points[:, None] - surface[None], axis=2)
    return surface[apart_m.argmin(axis=1)], apart_m.min(axis=1) - robot.length_m / 2


def _in_sight(box: Box, flags: Array, points: Array, faced: Array) -> Array:
    lines = faced - points
    lines *= 1 - _SURFACE_M / np.linalg.norm(lines, axis=1, keepdims=True)
    samples = points[:, None] + np.linspace(0, 1, 24)[:, None] * lines[:, None]
    cells = np.clip(box.cells_of(samples, PLAN_CELL_M), 0, np.array(box.shape) - 1)
    return np.asarray(~(flags[cells[..., 0], cells[..., 1]] & OBSTACLE).any(axis=1))
