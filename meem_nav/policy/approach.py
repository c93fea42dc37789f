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

_NEAREST_GAP_M, _BEST_GAP_M, _FARTHEST_GAP_M = 0.25, 0.55, 0.82
"""From the bumper. The farthest leaves room, within a metre, for errors in map and stop."""
_SURFACE_M, _SPARE_CM, _LEAST_SPARE_CM = 0.2, 25, 10
_FAILED_RADIUS_M = 0.5
_SAMPLES = 48
_SEEN_BESIDE_M = 0.08
_UNSURE_COST_M = 2.0


class Stand(NamedTuple):
    """A pose that faces an object."""

    cost_m: float
    pose: Pose
    object_id: int
    sure: bool
    """The object is near, and has been seen from this side: a thin wall cannot be between."""


def best_stand(
    survey: Survey, item: MapObject, robot: RobotSettings, failed: Sequence[Pose]
) -> Stand | None:
    """Return the cheapest reachable pose with a clear line to the object, if there is one."""
    terrain, surface = survey.terrain, np.array(item.points)
    cells, points = cells_around(survey, surface, robot.length_m / 2 + _FARTHEST_GAP_M)
    faced, gap_m = _nearest(points, surface, robot)
    usable = (gap_m >= _NEAREST_GAP_M) & (gap_m <= _FARTHEST_GAP_M - 0.05)
    usable &= terrain.clearance_cm[tuple(cells.T)] >= 50 * robot.width_m + 8
    for pose in failed:
        usable &= np.hypot(*(points - pose[:2]).T) > _FAILED_RADIUS_M
    cells, points, faced, gap_m = (a[usable] for a in (cells, points, faced, gap_m))
    clear, sure = _lines_to(item, terrain.box, terrain.flags, points, faced)
    yaws = np.arctan2(*(faced - points).T[::-1])
    # Something low may stand before the object, and the bumper must stay short of that too.
    spare_cm = _bumper_clearance_cm(survey, points, yaws, robot)
    clear &= spare_cm >= _LEAST_SPARE_CM
    if not clear.any():
        return None
    narrow = terrain.clearance_cm[tuple(cells.T)] < survey.turning_cm
    turn = angles_between(yaws, survey.arrival_yaws(cells))
    cost_m = survey.travel_m[tuple(cells.T)] + 6 * np.maximum(gap_m - _BEST_GAP_M, 0)
    cost_m += turn * np.where(narrow, 4, 0.3) + narrow + 0.2 * np.maximum(_SPARE_CM - spare_cm, 0)
    cost_m += ~sure * _UNSURE_COST_M * (1 + 10 * len(failed))
    best = np.where(clear, cost_m, np.inf).argmin()
    pose = Pose(*np.append(points[best], yaws[best]).tolist())
    return Stand(float(cost_m[best]), pose, item.id, bool(sure[best]))


def review_stand(
    replica: MapReplica, pose: Pose, item: MapObject, robot: RobotSettings
) -> tuple[bool, bool]:
    """Return whether a pose chosen earlier still suits the object, and whether it is sure."""
    point = np.array([pose[:2]])
    faced, gap_m = _nearest(point, np.array(item.points), robot)
    if not _NEAREST_GAP_M - 0.1 <= gap_m[0] <= _FARTHEST_GAP_M:
        return False, False
    box = Box.around(pose.x, pose.y, robot.length_m / 2 + _FARTHEST_GAP_M, PLAN_CELL_M)
    flags, clearance_cm = replica.plan_layers(box)
    askew = angles_between(np.arctan2(*(faced - point).T[::-1]), pose.yaw)[0]
    roomy = clearance_cm[tuple(box.cells_of(point[0], PLAN_CELL_M))] >= 50 * robot.width_m + 5
    clear, sure = _lines_to(item, box, flags, point, faced)
    return bool(roomy and askew < math.pi / 6 and clear[0]), bool(sure[0])


def cells_around(
    survey: Survey, surface: Array, reach_m: float, every: int = 1
) -> tuple[Array, Array]:
    """Return the reachable planning cells in a box around N x 2 points, and their centres."""
    box = survey.terrain.box
    low, high = (
        Box.around(x, y, reach_m, PLAN_CELL_M) for x, y in (surface.min(0), surface.max(0))
    )
    area = low.union(high).overlap(box)
    if min(area.shape) <= 0:
        return np.empty((0, 2), int), np.empty((0, 2))
    cells = every * np.argwhere(np.isfinite(survey.travel_m[area.within(box)][::every, ::every]))
    return cells + area[:2] - box[:2], area.centres_of(cells, PLAN_CELL_M)


def blocked_samples(
    box: Box, flags: Array, points: Array, faced: Array, short_m: float
) -> tuple[Array, Array]:
    """Return samples along N lines that end short of `faced`, and which are on obstacles."""
    lines = faced - points
    lengths_m = np.linalg.norm(lines, axis=1, keepdims=True)
    steps = np.linspace(0, 1, _SAMPLES)
    samples = points[:, None] + steps[:, None] * (lines * (1 - short_m / lengths_m))[:, None]
    cells = box.nearest_cells_of(samples, PLAN_CELL_M)
    return samples, (flags[cells[..., 0], cells[..., 1]] & OBSTACLE) != 0


def _bumper_clearance_cm(survey: Survey, points: Array, yaws: Array, robot: RobotSettings) -> Array:
    """Return the room at the tightest of the bumper's corners and middle, for N poses."""
    terrain, ahead = survey.terrain, np.stack([np.cos(yaws), np.sin(yaws)], axis=1)
    across = np.array([-0.5, 0, 0.5])[:, None, None] * robot.width_m * ahead[:, ::-1] * (-1, 1)
    cells = terrain.box.nearest_cells_of(points + robot.length_m / 2 * ahead + across, PLAN_CELL_M)
    return np.asarray(terrain.clearance_cm[cells[..., 0], cells[..., 1]].min(axis=0), float)


def _nearest(points: Array, surface: Array, robot: RobotSettings) -> tuple[Array, Array]:
    apart_m = np.linalg.norm(points[:, None] - surface[None], axis=2)
    return surface[apart_m.argmin(axis=1)], apart_m.min(axis=1) - robot.length_m / 2


def _lines_to(
    item: MapObject, box: Box, flags: Array, points: Array, faced: Array
) -> tuple[Array, Array]:
    """Return which lines cross only what the camera has seen over, and which end on a seen side."""
    samples, blocked = blocked_samples(box, flags, points, faced, _SURFACE_M)
    blocked[blocked] = ~_were_seen_through(item, samples[blocked])
    return np.asarray(~blocked.any(axis=1)), _were_seen_through(item, samples[:, -1])


def _were_seen_through(item: MapObject, points: Array) -> Array:
    """Return which of N x 2 points lay between the object and a camera that recognised it."""
    inside = np.zeros(len(points), bool)
    for view in item.views:
        left, right = np.array(view.left), np.array(view.right)
        along = (left + right) / 2 - view.eye
        beside = _SEEN_BESIDE_M * np.array([-along[1], along[0]]) / max(np.hypot(*along), 1e-6)
        corners = np.stack([left + beside - view.eye, right - beside - view.eye], axis=1)
        shares = (points - view.eye) @ np.linalg.pinv(corners).T
        inside |= (shares >= 0).all(axis=1) & (shares.sum(axis=1) <= 1)
    return inside
