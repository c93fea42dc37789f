"""Searches short sequences of arcs, turns and reverses that the real footprint fits.

The fast-marching field knows which way leads to the goal, but takes the robot for a disc. This
is hybrid A* (Dolgov et al., 2008) over the next metre or two, with that field as its heuristic.
"""

import heapq
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from meem_nav.mapping.mapper import MANOEUVRE_RADIUS_M
from meem_nav.mapping.replica import PLAN_CELL_M
from meem_nav.mapping.tiles import Box
from meem_nav.planning.fast_marching import descend
from meem_nav.planning.footprint import Body, gap_m
from meem_nav.planning.route import Route
from meem_nav.sensing.geometry import Array, Pose

MOVES = np.array(
    [(0.1, turn) for turn in (0, 0.035, -0.035, 0.1, -0.1)]
    + [(distance, turn) for distance in (0.05, 0) for turn in (0.1, -0.1)]
    + [(-0.075, turn) for turn in (0, 0.05, -0.05)]
)
"""Metres forward and radians turned."""
HORIZON_M = 1.5
_MIN_PROGRESS_M = 1.0
_TURN_M_PER_RAD = 0.7
_GEAR_CHANGE_M = 0.3
_REVERSE_FACTOR = 4.0
_COMFORT_M = 0.2
_GREED = 1.4
_BIN_M, _HEADINGS = 0.05, 64


class Target(NamedTuple):
    """A pose to end at, and how near counts."""

    x: float
    y: float
    yaw: float
    within_m: float
    within_rad: float
    directness: float = 0.0
    """What a metre costs during a turn. It takes no more time, and so is usually free."""

    def tightened(self, share: float) -> "Target":
        """Return the target with a share of its tolerances, leaving room for tracking errors."""
        within_rad = self.within_rad if self.within_rad >= math.pi else share * self.within_rad
        # A direct approach is straight, and so is tracked closely.
        within_m = max(share, 0.8 * bool(self.directness)) * self.within_m
        return self._replace(within_m=within_m, within_rad=within_rad)


class Look(NamedTuple):
    """A point to bring into the camera's view, which also ends a search."""

    x: float = math.nan
    y: float = math.nan
    min_range_m: float = 0.0
    half_angle_rad: float = 0.0
    camera_forward_m: float = 0.0


class Room(NamedTuple):
    """The least gaps to keep."""

    any_m: float
    """From obstacles and from unseen floor."""
    obstacle_m: float = 0.0


class Guide(NamedTuple):
    """The route's field around the robot, in metres, continued a little into forbidden cells."""

    x_m: float
    y_m: float
    to_go_m: Array
    cost: Array

    @classmethod
    def of(cls, route: Route, pose: Pose) -> "Guide":
        """Cut the guide out of a route."""
        whole = route.terrain.box
        box = Box.around(pose.x, pose.y, MANOEUVRE_RADIUS_M + 0.8, PLAN_CELL_M).overlap(whole)
        to_go_m = np.minimum(route.field[box.within(whole)] * np.float32(PLAN_CELL_M), 1e6)
        for _ in range(3):
            continued = cv2.erode(to_go_m, np.ones((3, 3), np.uint8)) + np.float32(0.4)
            to_go_m = np.where(to_go_m < 1e6, to_go_m, continued)
        cost = np.minimum(route.terrain.cost[box.within(whole)], 4)
        return cls(box.column * PLAN_CELL_M, box.row * PLAN_CELL_M, to_go_m, cost)


@dataclass(frozen=True)
class Manoeuvre:
    """N + 1 poses, the N moves between them, and the body's gap at each pose."""

    poses: Array
    moves: Array
    gaps_m: Array
    is_look: bool

    @classmethod
    def through(cls, poses: Sequence[Pose], body: Body, axes: Array) -> "Manoeuvre":
        """Return the moves that join poses, such as those just driven."""
        steps = [a.inverse().compose(b) for a, b in itertools.pairwise(poses)]
        moves = np.array([(step.x if abs(step.x) > 0.02 else 0, step.yaw) for step in steps])
        unwrapped = np.array(poses)
        unwrapped[:, 2] = np.unwrap(unwrapped[:, 2])
        gaps_m = np.array([gap_m(body, axes, *pose) for pose in unwrapped.tolist()])
        return cls(unwrapped, moves, gaps_m, is_look=False)


def find_manoeuvre(
    body: Body,
    axes: Array,
    obstacle_count: int,
    guide: Guide,
    start: Pose,
    gear: int,
    target: Target,
    look: Look,
    room: Room,
    effort: int,
    scale: float = 1.0,
) -> Manoeuvre | None:
    """Return a way to the target, well along the route, or to a view; None within `effort` steps.

    `gear` is how the robot moves now, as `gear_of` gives it: changing it has a cost. A `scale`
    below 1 shortens the moves, to wriggle out of a tight spot.
    """
    x, y, yaw = map(float, start)
    target, look = Target(*map(float, target)), Look(*map(float, look))
    room = Room(*map(float, room))
    nodes, end, is_look = _search(
        body, axes, obstacle_count, guide, (x, y, yaw), gear, target, look, room, effort, scale
    )
    if end < 0:
        return None
    chain = [end]
    while chain[-1] > 0:
        chain.append(int(nodes[chain[-1], _PARENT]))
    path = nodes[chain[::-1]]
    return Manoeuvre(
        path[:, :3], scale * MOVES[path[1:, _MOVE].astype(int)], path[:, _GAP], is_look
    )


@njit(cache=True)
def gear_of(distance: float, turn: float) -> int:
    """Return 1 forward, -1 in reverse, 2 or -2 turning left or right on the spot, 0 standing."""
    if distance != 0:
        return 1 if distance > 0 else -1
    return 0 if turn == 0 else (2 if turn > 0 else -2)


_SPENT, _TO_GO, _GAP, _PARENT, _MOVE = range(3, 8)


@njit(cache=True)
def _search(
    body: Body,
    axes: Array,
    obstacle_count: int,
    guide: Guide,
    start: tuple[float, float, float],
    gear: int,
    target: Target,
    look: Look,
    room: Room,
    effort: int,
    scale: float,
) -> tuple[Array, int, bool]:
    bins = 2 * int(MANOEUVRE_RADIUS_M / (_BIN_M * scale)) + 3
    closed = np.zeros(bins * bins * round(_HEADINGS / scale), np.bool_)
    headings = np.full(guide.cost.shape, np.nan)
    nodes, count = np.empty((effort * len(MOVES) + 1, 8)), 1
    x, y, yaw = start
    first_to_go, first_gap = _to_go_m(guide, x, y), gap_m(body, axes, x, y, yaw)
    for field, value in enumerate((x, y, yaw, 0.0, first_to_go, first_gap, -1.0, 0.0)):
        nodes[0, field] = value
    queue, obstacles = [(0.0, 0)], np.ascontiguousarray(axes[:, :obstacle_count])
    while queue and effort > 0:
        _, node = heapq.heappop(queue)
        x, y, yaw = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        if _arrives(target, x, y, yaw):
            return nodes, node, False
        state = _bin(x - start[0], y - start[1], yaw - start[2], bins, scale)
        if closed[state]:
            continue
        closed[state], effort = True, effort - 1
        far_enough = math.hypot(x - start[0], y - start[1]) >= HORIZON_M
        if far_enough and nodes[node, _TO_GO] < first_to_go - _MIN_PROGRESS_M:
            return nodes, node, False
        if _sees(look, axes, obstacle_count, x, y, yaw):
            return nodes, node, True
        last = int(nodes[node, _MOVE])
        last_gear = gear_of(MOVES[last, 0], MOVES[last, 1]) if node else gear
        for move in range(len(MOVES)):
            distance, turn = scale * MOVES[move, 0], scale * MOVES[move, 1]
            dx, dy = distance * math.cos(yaw + turn / 2), distance * math.sin(yaw + turn / 2)
            to_x, to_y, to_yaw = x + dx, y + dy, yaw + turn
            if math.hypot(to_x - start[0], to_y - start[1]) >= MANOEUVRE_RADIUS_M:
                continue
            if closed[_bin(to_x - start[0], to_y - start[1], to_yaw - start[2], bins, scale)]:
                continue
            to_go = _to_go_m(guide, to_x, to_y)
            if to_go > 1e5:
                continue
            gap = gap_m(body, axes, to_x, to_y, to_yaw)
            if gap < room.any_m + 0.06:  # A corner can clip something between two poses.
                gap = min(gap, gap_m(body, axes, x + dx / 2, y + dy / 2, yaw + turn / 2))
            if gap < room.any_m:
                continue
            if gap < room.obstacle_m > gap_m(body, obstacles, to_x, to_y, to_yaw):
                continue
            row, column = (
                int((to_y - guide.y_m) / PLAN_CELL_M),
                int((to_x - guide.x_m) / PLAN_CELL_M),
            )
            travel = abs(distance) * (guide.cost[row, column] + (distance < 0) * _REVERSE_FACTOR)
            turning = _TURN_M_PER_RAD * abs(turn)
            spent = nodes[node, _SPENT] + max(travel, turning) + 0.1 * abs(turn)
            spent += target.directness * min(travel, turning)
            spent += 0.25 * scale * max(1 - gap / _COMFORT_M, 0.0) ** 2
            if last_gear != 0 and gear_of(distance, turn) != last_gear:
                spent += _GEAR_CHANGE_M
            if math.isnan(headings[row, column]):
                ahead = descend(guide.to_go_m, row, column, 7)[-1]
                headings[row, column] = math.atan2(ahead[0] - row, ahead[1] - column)
            left = to_go + _turning_m(target, to_x, to_y, to_yaw, headings[row, column], to_go)
            for field, value in enumerate(
                (to_x, to_y, to_yaw, spent, to_go, gap, float(node), float(move))
            ):
                nodes[count, field] = value
            heapq.heappush(queue, (spent + _GREED * left, count))
            count += 1
    return nodes, -1, False


@njit(cache=True)
def _angle(a: float, b: float) -> float:
    return abs((a - b + math.pi) % math.tau - math.pi)


@njit(cache=True)
def _bin(dx: float, dy: float, turned: float, bins: int, scale: float) -> int:
    size_m, headings = _BIN_M * scale, round(_HEADINGS / scale)
    row, column = round(dy / size_m) + bins // 2, round(dx / size_m) + bins // 2
    return int((row * bins + column) * headings + round(turned / math.tau * headings) % headings)


@njit(cache=True)
def _to_go_m(guide: Guide, x: float, y: float) -> float:
    field = guide.to_go_m
    u, v = (x - guide.x_m) / PLAN_CELL_M - 0.5, (y - guide.y_m) / PLAN_CELL_M - 0.5
    if not (0 <= u < field.shape[1] - 1 and 0 <= v < field.shape[0] - 1):
        return 1e6
    row, column = int(v), int(u)
    u, v = u - column, v - row
    low = field[row, column] * (1 - u) + field[row, column + 1] * u
    high = field[row + 1, column] * (1 - u) + field[row + 1, column + 1] * u
    return float(low * (1 - v) + high * v)


@njit(cache=True)
def _arrives(target: Target, x: float, y: float, yaw: float) -> bool:
    near = math.hypot(x - target.x, y - target.y) <= target.within_m
    return near and _angle(yaw, target.yaw) <= target.within_rad


@njit(cache=True)
def _turning_m(
    target: Target, x: float, y: float, yaw: float, heading: float, to_go_m: float
) -> float:
    """Estimate the turning that is left: onto the route, then into the target's heading."""
    apart_m = math.hypot(x - target.x, y - target.y)
    if to_go_m < 0.6:
        heading = yaw if apart_m <= target.within_m else math.atan2(target.y - y, target.x - x)
    last_turn = max(_angle(heading, target.yaw) - target.within_rad, 0.0)
    nearness = min(max(2 - apart_m / HORIZON_M, 0.0), 1.0)
    return _TURN_M_PER_RAD * (_angle(yaw, heading) + nearness * last_turn)


@njit(cache=True)
def _sees(look: Look, axes: Array, obstacle_count: int, x: float, y: float, yaw: float) -> bool:
    cos, sin = math.cos(yaw), math.sin(yaw)
    if not cos * (look.x - x) + sin * (look.y - y) >= look.min_range_m:
        return False
    x, y = x + look.camera_forward_m * cos, y + look.camera_forward_m * sin
    dx, dy = look.x - x, look.y - y
    if _angle(math.atan2(dy, dx), yaw) > look.half_angle_rad:
        return False
    range_m = math.hypot(dx, dy)
    for i in range(obstacle_count):
        along = ((axes[0, i] - x) * dx + (axes[1, i] - y) * dy) / range_m
        aside = ((axes[1, i] - y) * dx - (axes[0, i] - x) * dy) / range_m
        if 0 < along < range_m - 0.1 and abs(aside) < 0.04:
            return False
    return True
