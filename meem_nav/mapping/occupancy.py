"""Compiled updates of floor and obstacles in a dense window of the map.

Each obstacle cell keeps a witness: the point, to a fraction of a cell, where something was seen.
Driving checks the body against witnesses, so a door is not narrowed to whole cells. An obstacle
goes only when the camera looks at its witness and sees past it, or past the lowest point under it.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from meem_nav.mapping.cells import BLOCKED, CELL_M, FLOOR, LEAFY, NEAR, OBSTACLE, SEARCHED
from meem_nav.mapping.cloud import Cloud, project
from meem_nav.sensing.geometry import Array

WITNESS_X, WITNESS_Y, WITNESS_CM, FOOT_CM, EVIDENCE = range(5)
WITNESS_CHANNELS = 5
NEAR_M = 2.5
FLOOR_RANGE_M = 4.0
"""Farther off, a low obstacle cannot be told from the floor."""
_FORGET_RANGE_M = 3.5
_LONGEST_MIN_RANGE_M = 0.8
"""Nearer than this, a missing reading may be a surface too close to measure."""
_MAX_EVIDENCE = 3
_HITS, _SUM_X, _SUM_Y, _HEIGHT, _FOOT, _FLOOR_SEEN = range(6)
_TALLY_CHANNELS = 6
_SEEN, _SHADED = 1, 2
_OVERHANG_M = 0.2
_HANGING_CM, _THIN_M = 45, 0.2
_RIM_M = 0.25
_SHADOW_M = 0.1
"""A step down that hides more floor than this may be a hole, whose far side shows as floor."""


class Patch(NamedTuple):
    """The window of the map that frames are fused into."""

    x_m: float
    y_m: float
    cells: Array
    witnesses: Array
    tally: Array
    """Scratch space for one frame; all zeros in between."""

    @classmethod
    def at(cls, row: int, column: int, cells: Array, witnesses: Array) -> "Patch":
        """Wrap layers whose first cell is (row, column)."""
        tally = np.zeros((*cells.shape, _TALLY_CHANNELS), np.float32)
        return cls(column * CELL_M, row * CELL_M, cells, witnesses, tally)


@njit(cache=True)
def fuse(patch: Patch, cloud: Cloud, step_m: float, height_m: float) -> None:
    """Update floor and obstacles from one cloud."""
    first_row, first_column, last_row, last_column = _tally(patch, cloud, step_m, height_m)
    cells, witnesses, tally = patch.cells, patch.witnesses, patch.tally
    for row in range(first_row, last_row + 1):
        for column in range(first_column, last_column + 1):
            if tally[row, column, _HITS] > 0:
                if tally[row, column, _FOOT] > _OVERHANG_M < _foot_m(tally, row, column):
                    _shade(patch, cloud, row, column, tally[row, column, _HEIGHT], height_m)
            elif (
                cells[row, column] & OBSTACLE
                and witnesses[row, column, FOOT_CM] > 100 * _OVERHANG_M
            ):
                _shade(
                    patch, cloud, row, column, witnesses[row, column, WITNESS_CM] / 100, height_m
                )
    for row in range(first_row, last_row + 1):
        for column in range(first_column, last_column + 1):
            hits, floor_seen = tally[row, column, _HITS], tally[row, column, _FLOOR_SEEN] > 0
            flags = np.int64(cells[row, column])
            if hits == 0 and not floor_seen and not flags & OBSTACLE:
                continue
            x, y = patch.x_m + column * CELL_M, patch.y_m + row * CELL_M
            range_m = math.sqrt((x - cloud.origin[0]) ** 2 + (y - cloud.origin[1]) ** 2)
            near = range_m <= NEAR_M
            evidence: Any = np.int64(witnesses[row, column, EVIDENCE])
            # Noisy far readings never overrule close ones.
            if hits >= 2 and (near or not flags & NEAR):
                flags |= OBSTACLE | (NEAR if near else 0)
                witnesses[row, column, WITNESS_X] = int(255 * tally[row, column, _SUM_X] / hits)
                witnesses[row, column, WITNESS_Y] = int(255 * tally[row, column, _SUM_Y] / hits)
                witnesses[row, column, WITNESS_CM] = int(100 * tally[row, column, _HEIGHT])
                witnesses[row, column, FOOT_CM] = math.ceil(100 * _foot_m(tally, row, column))
                evidence = min(evidence + 2, _MAX_EVIDENCE)
                if witnesses[row, column, FOOT_CM] <= _HANGING_CM:
                    flags &= ~LEAFY
                elif near and _is_thin(
                    cloud, x + CELL_M / 2, y + CELL_M / 2, tally[row, column, _HEIGHT]
                ):
                    flags |= LEAFY
            elif hits == 0:
                if flags & OBSTACLE and (range_m <= _FORGET_RANGE_M or not flags & NEAR):
                    x += witnesses[row, column, WITNESS_X] * (CELL_M / 255)
                    y += witnesses[row, column, WITNESS_Y] * (CELL_M / 255)
                    z = witnesses[row, column, WITNESS_CM] / 100
                    if _is_gone(cloud, x, y, z, witnesses[row, column, FOOT_CM] / 100, floor_seen):
                        evidence = max(evidence - 1, 0)
                        if evidence == 0:
                            flags &= ~(OBSTACLE | NEAR | LEAFY)
                open_above = tally[row, column, _FLOOR_SEEN] == _SEEN
                if open_above and not flags & FLOOR:
                    # A tilted camera's lowest rays fan out wider than those at the body's height.
                    side = project(cloud.projection, x, y, min(cloud.origin[2], height_m))[1]
                    open_above = 0 <= side < cloud.depth_m.shape[1]
                if open_above and not flags & OBSTACLE:
                    flags |= FLOOR | (NEAR if near else 0)
            cells[row, column] = flags
            witnesses[row, column, EVIDENCE] = evidence
    for row in range(first_row, last_row + 1):
        tally[row, first_column : last_column + 1] = 0


@njit(cache=True)
def _shade(patch: Patch, cloud: Cloud, row: int, column: int, z: float, height_m: float) -> None:
    """Withhold the floor that shows under an overhang, as far as that hides the space above it."""
    u = column + 0.5 - (cloud.origin[0] - patch.x_m) / CELL_M
    v = row + 0.5 - (cloud.origin[1] - patch.y_m) / CELL_M
    cells_off, eye_m = max(math.hypot(u, v), 1.0), cloud.origin[2]
    for step in range(1, int(FLOOR_RANGE_M / CELL_M - cells_off)):
        share = step / cells_off
        r, c = int(row + 0.5 + share * v), int(column + 0.5 + share * u)
        inside = 0 <= r < patch.tally.shape[0] and 0 <= c < patch.tally.shape[1]
        if not (inside and _OVERHANG_M < z + share * (z - eye_m) < height_m):
            return
        if patch.tally[r, c, _FLOOR_SEEN] == _SEEN:
            patch.tally[r, c, _FLOOR_SEEN] = _SHADED


@njit(cache=True)
def _foot_m(tally: Array, row: int, column: int) -> float:
    """The lowest hit in or beside a cell, as one on an outline catches only some of the height."""
    lowest_m = tally[row, column, _FOOT]
    for r in range(max(row - 1, 0), min(row + 2, tally.shape[0])):
        for c in range(max(column - 1, 0), min(column + 2, tally.shape[1])):
            if tally[r, c, _HITS] > 0:
                lowest_m = min(lowest_m, tally[r, c, _FOOT])
    return lowest_m


@njit(cache=True)
def _is_thin(cloud: Cloud, x: float, y: float, z: float) -> bool:
    """Whether the camera sees well past a point close by on its left and on its right."""
    row, column, expected_m = project(cloud.projection, x, y, z)
    dx, dy = x - cloud.origin[0], y - cloud.origin[1]
    aside = _THIN_M / max(math.hypot(dx, dy), _THIN_M)
    reach = abs(project(cloud.projection, x - aside * dy, y + aside * dx, z)[1] - column)
    if not 0 <= row < cloud.depth_m.shape[0] or column < 0:
        return False
    beyond = cloud.depth_m[row] > expected_m + 0.3
    return bool(beyond[max(column - reach, 0) : column].any() and beyond[column:][:reach].any())


@njit(cache=True)
def _is_gone(cloud: Cloud, x: float, y: float, z: float, foot_m: float, floor_seen: bool) -> bool:
    if z == 0:  # A drop, which only floor disproves.
        return floor_seen
    depth_m = cloud.depth_m
    for height_m in (z, foot_m):
        row, column, expected_m = project(cloud.projection, x, y, height_m)
        if not (0 < row < depth_m.shape[0] - 1 and 0 < column < depth_m.shape[1] - 1):
            return False
        may_be_too_near = expected_m < _LONGEST_MIN_RANGE_M
        # In a hall nothing behind the witness is in range, but the floor behind its foot is.
        if depth_m[row, column] > 0 or may_be_too_near:
            break
    if depth_m[row, column] <= expected_m:
        return False
    beyond_m = 0.0 if floor_seen else expected_m + 0.04 + 0.004 * expected_m**2
    for r in range(row - 1, row + 2):
        for c in range(column - 1, column + 2):
            if 0 < depth_m[r, c] < beyond_m or (may_be_too_near and depth_m[r, c] == 0):
                return False
    return True


@njit(cache=True, inline="always")
def _hit(tally: Array, u: float, v: float, z: float, best_m: float) -> None:
    r, c = int(v), int(u)
    if tally[r, c, _HITS] == 0 or abs(z - best_m) < abs(tally[r, c, _HEIGHT] - best_m):
        tally[r, c, _HEIGHT] = z
    if tally[r, c, _HITS] == 0 or z < tally[r, c, _FOOT]:
        tally[r, c, _FOOT] = z
    tally[r, c, _HITS] += 1
    tally[r, c, _SUM_X] += u - c
    tally[r, c, _SUM_Y] += v - r


@njit(cache=True)
def _tally(patch: Patch, cloud: Cloud, step_m: float, height_m: float) -> tuple[int, int, int, int]:
    tally, points, depth_m = patch.tally, cloud.points, cloud.depth_m
    size = tally.shape[0]
    eye_u, eye_v = (cloud.origin[0] - patch.x_m) / CELL_M, (cloud.origin[1] - patch.y_m) / CELL_M
    eye_m = cloud.origin[2]
    low_u, high_u, low_v, high_v = eye_u, eye_u, eye_v, eye_v
    floor_u, floor_v = np.full(depth_m.shape[1], -1.0), np.zeros(depth_m.shape[1])
    floor_z = np.zeros(depth_m.shape[1])
    # A witness a little below the lens stays in view the longest on approach.
    best_m = 0.75 * min(eye_m, height_m)
    for row in range(depth_m.shape[0]):
        for column in range(depth_m.shape[1]):
            last_u, floor_u[column] = floor_u[column], -1.0
            if depth_m[row, column] == 0:
                continue
            u = (points[row, column, 0] - patch.x_m) * (1 / CELL_M)
            v = (points[row, column, 1] - patch.y_m) * (1 / CELL_M)
            z = float(points[row, column, 2])
            if not (0 <= u < size and 0 <= v < size):
                continue
            low_u, high_u = min(low_u, u), max(high_u, u)
            low_v, high_v = min(low_v, v), max(high_v, v)
            if z > height_m:
                continue
            range_m = CELL_M * math.sqrt((u - eye_u) ** 2 + (v - eye_v) ** 2)
            tolerance_m = step_m + 0.01 * range_m
            if z <= tolerance_m:
                if range_m > FLOOR_RANGE_M:
                    continue
                if z >= -1.5 * tolerance_m:
                    tally[int(v), int(u), _FLOOR_SEEN] = _SEEN
                    # Far rows land cells apart; the floor runs on between two that both see it.
                    du, dv = last_u - u, floor_v[column] - v
                    is_level = (z - floor_z[column]) * range_m <= _SHADOW_M * eye_m
                    steps = int(1.5 * max(abs(du), abs(dv))) if last_u >= 0 and is_level else 0
                    for step in range(1, steps + 1 if steps < 15 else 0):
                        share = step / (steps + 1)
                        tally[int(v + share * dv), int(u + share * du), _FLOOR_SEEN] = _SEEN
                    floor_u[column], floor_v[column], floor_z[column] = u, v, z
                    continue
                # Just under the floor is the far rim, before which a strip would stay unmarked.
                if z > -_RIM_M:
                    _hit(tally, u, v, 0.0, best_m)
                # The ray went through where the floor should be: the drop is there.
                share = eye_m / (eye_m - z)
                u, v, z = eye_u + share * (u - eye_u), eye_v + share * (v - eye_v), 0.0
                if not (0 <= u < size and 0 <= v < size):
                    continue
            _hit(tally, u, v, z, best_m)
    return (
        max(int(low_v), 0),
        max(int(low_u), 0),
        min(int(high_v), size - 1),
        min(int(high_u), size - 1),
    )


@njit(cache=True)
def clear_blind_disc(patch: Patch, cloud: Cloud, x: float, y: float, radius_m: float) -> None:
    """Take the disc's floor as clear wherever the lowest rays pass over it unstopped."""
    rows, columns = cloud.depth_m.shape
    for column in range(columns):
        for row in range(rows - 1, rows - 5, -1):
            if cloud.depth_m[row, column] == 0:
                continue
            dx = cloud.points[row, column, 0] - cloud.origin[0]
            dy = cloud.points[row, column, 1] - cloud.origin[1]
            steps = int(2 * math.hypot(dx, dy) / CELL_M)
            for step in range(steps):
                at_x, at_y = (
                    cloud.origin[0] + dx * step / steps,
                    cloud.origin[1] + dy * step / steps,
                )
                r, c = int((at_y - patch.y_m) / CELL_M), int((at_x - patch.x_m) / CELL_M)
                if math.hypot(at_x - x, at_y - y) <= radius_m and not patch.cells[r, c] & OBSTACLE:
                    patch.cells[r, c] |= FLOOR
            break


@njit(cache=True)
def stand_on(
    patch: Patch, x: float, y: float, yaw: float, length_m: float, width_m: float, grown_m: float
) -> None:
    """Mark as floor a rectangle that the robot covers, grown by a distance."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    reach = int((math.hypot(length_m, width_m) / 2 + grown_m) / CELL_M) + 1
    middle_row, middle_column = int((y - patch.y_m) / CELL_M), int((x - patch.x_m) / CELL_M)
    for row in range(middle_row - reach, middle_row + reach + 1):
        for column in range(middle_column - reach, middle_column + reach + 1):
            dx = patch.x_m + (column + 0.5) * CELL_M - x
            dy = patch.y_m + (row + 0.5) * CELL_M - y
            ahead = abs(cos * dx + sin * dy) - length_m / 2
            beside = abs(cos * dy - sin * dx) - width_m / 2
            if max(ahead, 0.0) ** 2 + max(beside, 0.0) ** 2 <= grown_m**2:
                patch.cells[row, column] |= FLOOR | SEARCHED
            # Only well inside: a pose error must not rub out a wall that the body is next to.
            if max(ahead, beside) < -2 * CELL_M:
                patch.cells[row, column] &= 0xFF ^ OBSTACLE
                patch.witnesses[row, column, EVIDENCE] = 0


@njit(cache=True)
def points_near(patch: Patch, x: float, y: float, radius_m: float) -> tuple[Array, int]:
    """Return obstacle points, then points on the edge of the seen floor, and the former's count."""
    cells, reach = patch.cells, int(radius_m / CELL_M)
    middle_row, middle_column = int((y - patch.y_m) / CELL_M), int((x - patch.x_m) / CELL_M)
    points = np.empty(((2 * reach + 1) ** 2, 2), np.float32)
    obstacles, edges = 0, 0
    for row in range(middle_row - reach, middle_row + reach + 1):
        across = int(math.sqrt(reach**2 - (row - middle_row) ** 2))
        for column in range(middle_column - across, middle_column + across + 1):
            flags = cells[row, column]
            if flags & (FLOOR | BLOCKED) == FLOOR:
                continue
            west = int(cells[row, column - 1] & (FLOOR | BLOCKED) == FLOOR)
            east = int(cells[row, column + 1] & (FLOOR | BLOCKED) == FLOOR)
            south = int(cells[row - 1, column] & (FLOOR | BLOCKED) == FLOOR)
            north = int(cells[row + 1, column] & (FLOOR | BLOCKED) == FLOOR)
            if flags & OBSTACLE:
                index, obstacles = obstacles, obstacles + 1
                u = patch.witnesses[row, column, WITNESS_X] / 255
                v = patch.witnesses[row, column, WITNESS_Y] / 255
            elif west + east + south + north:
                edges += 1
                index = len(points) - edges
                u, v = 0.5 + 0.5 * (east - west), 0.5 + 0.5 * (north - south)
            else:
                continue
            points[index, 0] = patch.x_m + (column + u) * CELL_M
            points[index, 1] = patch.y_m + (row + v) * CELL_M
    for edge in range(edges):
        for axis in range(2):
            points[obstacles + edge, axis] = points[len(points) - edges + edge, axis]
    return points[: obstacles + edges].copy(), obstacles
