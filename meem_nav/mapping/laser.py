"""Obstacles from a laser scan, which sees one thin slice and so says nothing of the floor."""

import math

import numpy as np

from meem_nav.mapping.cells import CELL_M, NEAR, OBSTACLE
from meem_nav.mapping.occupancy import EVIDENCE, FOOT_CM, WITNESS_CM, WITNESS_X, WITNESS_Y, Patch
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sensing.scans import Scan
from meem_nav.settings import Settings

_MARKED, _MISSED, _CAMERAS = 24, 8, 3
"""Evidence above the camera's most shows whose an obstacle is: a camera hit takes it over."""
_PAST_M = 0.1
_SLICE_M = 0.05


def fuse_scan(patch: Patch, scan: Scan, robot: Pose, settings: Settings) -> None:
    """Mark a scan's returns, and clear earlier returns that it has seen past three times."""
    _clear(patch, scan)
    _mark(patch, _obstacle_points(scan, robot, settings))


def _obstacle_points(scan: Scan, robot: Pose, settings: Settings) -> Array:
    body, mapping, margin_m = settings.robot, settings.mapping, settings.safety.margin_m
    (beams,) = np.nonzero(scan.ranges_m <= mapping.max_range_m)
    ranges_m, angles = scan.ranges_m[beams], scan.first_rad + beams * scan.step_rad
    flat = np.stack([np.cos(angles), np.sin(angles)], axis=1) * ranges_m[:, None]
    points = flat @ scan.map_from_scanner[:3, :2].T + scan.map_from_scanner[:3, 3]
    from_centre_m = np.abs(robot.inverse().apply(points[:, :2]))
    on_body = (from_centre_m <= np.array([body.length_m, body.width_m]) / 2 + margin_m).all(axis=1)
    # The scanner is part of the robot, even where robot.height_m leaves it out.
    top_m = max(body.passage_height_m, scan.map_from_scanner[2, 3] + _SLICE_M)
    above_floor = points[:, 2] > mapping.step_height_m + 0.01 * ranges_m
    return points[~on_body & above_floor & (points[:, 2] <= top_m)]


def _mark(patch: Patch, points: Array) -> None:
    places = (points[:, :2] - (patch.x_m, patch.y_m)) / CELL_M
    inside = ((places >= 0) & (places < len(patch.cells))).all(axis=1)
    places, heights_cm = places[inside], np.minimum(100 * points[inside, 2], 255)
    columns, rows = places.astype(int).T
    ours = (patch.cells[rows, columns] & OBSTACLE) == 0
    ours |= patch.witnesses[rows, columns, EVIDENCE] > _CAMERAS
    rows, columns, shares = rows[ours], columns[ours], places[ours] % 1
    patch.cells[rows, columns] |= OBSTACLE | NEAR
    for channel, values in (
        (WITNESS_X, 255 * shares[:, 0]),
        (WITNESS_Y, 255 * shares[:, 1]),
        (WITNESS_CM, heights_cm[ours]),
        (FOOT_CM, 0),
        (EVIDENCE, _MARKED),
    ):
        patch.witnesses[rows, columns, channel] = values


def _clear(patch: Patch, scan: Scan) -> None:
    rows, columns = np.nonzero(patch.witnesses[..., EVIDENCE] > _CAMERAS)
    witnesses = patch.witnesses[rows, columns].astype(np.float64)
    x_m = patch.x_m + (columns + witnesses[:, WITNESS_X] / 255) * CELL_M
    y_m = patch.y_m + (rows + witnesses[:, WITNESS_Y] / 255) * CELL_M
    points = np.stack([x_m, y_m, witnesses[:, WITNESS_CM] / 100], axis=1)
    x, y, z = ((points - scan.map_from_scanner[:3, 3]) @ scan.map_from_scanner[:3, :3]).T
    ranges_m, count = np.hypot(x, y), len(scan.ranges_m)
    turn = math.tau / abs(scan.step_rad)
    before = ((np.arctan2(y, x) - scan.first_rad) / scan.step_rad % turn).astype(int)
    # The beams on both sides must pass, as a leg may stand between two. NaN passes nothing.
    closed = count >= turn - 0.5
    reach_m = np.minimum(scan.ranges_m, scan.max_range_m)
    passed_m = np.minimum(reach_m[before % count], reach_m[(before + 1) % count])
    missed = (closed | (before + 1 < count)) & (passed_m > ranges_m + _PAST_M)
    missed &= np.abs(z) <= _SLICE_M
    rows, columns = rows[missed], columns[missed]
    evidence = witnesses[missed, EVIDENCE] - _MISSED
    gone = evidence <= _CAMERAS
    patch.witnesses[rows, columns, EVIDENCE] = np.where(gone, 0, evidence)
    patch.cells[rows[gone], columns[gone]] &= 0xFF ^ (OBSTACLE | NEAR)
