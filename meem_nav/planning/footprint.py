"""The rectangular body against points: the one collision test of planner and monitor."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from meem_nav.sensing.geometry import Array, Pose, Velocity
from meem_nav.settings import Settings
from meem_nav.settings.core import CONTROL_PERIOD_S

FAR_M = 10.0
_ROLLOUT_STEP_S = 0.05
_LEAST_SHARE = 0.7


class Body(NamedTuple):
    """The robot's size and limits, in a form that compiled code takes."""

    half_length_m: float
    half_width_m: float
    acceleration_mps2: float
    turn_acceleration_radps2: float
    latency_s: float

    @classmethod
    def of(cls, settings: Settings) -> "Body":
        """Return the configured robot's body."""
        robot = settings.robot
        return cls(
            robot.length_m / 2,
            robot.width_m / 2,
            robot.acceleration_mps2,
            robot.turn_acceleration_radps2,
            robot.latency_s,
        )


def by_axis(points: Array) -> Array:
    """Return N x 2 points as the 2 x N rows that the kernels read with vector instructions."""
    return np.ascontiguousarray(points.T, dtype=np.float32)


@njit(cache=True, fastmath=True)
def gap_m(body: Body, axes: Array, x: float, y: float, yaw: float) -> float:
    """Return the distance from the body to the nearest point; negative if one is inside it."""
    cos, sin = np.float32(math.cos(yaw)), np.float32(math.sin(yaw))
    half_length, half_width = np.float32(body.half_length_m), np.float32(body.half_width_m)
    zero, xs, ys = np.float32(0), axes[0], axes[1]
    # The minimum is taken over integers, which LLVM vectorises where it will not for floats.
    scale, limit = np.float32(1e7), np.float32(FAR_M * FAR_M)
    nearest = np.int32(limit * scale)
    for i in range(len(xs)):
        dx, dy = xs[i] - np.float32(x), ys[i] - np.float32(y)
        ahead = abs(cos * dx + sin * dy) - half_length
        beside = abs(cos * dy - sin * dx) - half_width
        inside = min(max(ahead, beside), zero)
        ahead, beside = max(ahead, zero), max(beside, zero)
        squared = min(ahead * ahead + beside * beside - inside * inside, limit)
        nearest = min(nearest, np.int32(squared * scale))
    return math.copysign(math.sqrt(abs(nearest) / scale), nearest)


@njit(cache=True)
def _approach(value: float, target: float, step: float) -> float:
    return value + min(max(target - value, -step), step)


@njit(cache=True)
def _stopping_gap_m(
    body: Body, axes: Array, pose: tuple[float, ...], now: tuple[float, ...], to: tuple[float, ...]
) -> float:
    x, y, yaw = pose
    speed, turn = now
    least, time_s = FAR_M, 0.0
    brakes_at_s = body.latency_s + 1.5 * CONTROL_PERIOD_S
    while time_s < brakes_at_s or speed != 0 or turn != 0:
        if time_s >= body.latency_s / 2:
            braking = time_s >= brakes_at_s
            speed = _approach(
                speed, 0.0 if braking else to[0], body.acceleration_mps2 * _ROLLOUT_STEP_S
            )
            turn = _approach(
                turn, 0.0 if braking else to[1], body.turn_acceleration_radps2 * _ROLLOUT_STEP_S
            )
        x += speed * _ROLLOUT_STEP_S * math.cos(yaw)
        y += speed * _ROLLOUT_STEP_S * math.sin(yaw)
        yaw += turn * _ROLLOUT_STEP_S
        time_s += _ROLLOUT_STEP_S
        least = min(least, gap_m(body, axes, x, y, yaw))
    return least


@njit(cache=True)
def _held_off(body: Body, axes: Array, x: float, y: float, yaw: float, keep_m: float) -> Array:
    cos, sin, moved = math.cos(yaw), math.sin(yaw), axes.copy()
    for i in range(axes.shape[1]):
        dx, dy = axes[0, i] - x, axes[1, i] - y
        ahead, left = cos * dx + sin * dy, cos * dy - sin * dx
        past_end, past_side = abs(ahead) - body.half_length_m, abs(left) - body.half_width_m
        if min(past_end, past_side) > 0:
            stretch = max(keep_m / math.hypot(past_end, past_side), 1.0)
            past_end, past_side = stretch * past_end, stretch * past_side
        elif past_end > past_side:
            past_end = max(past_end, keep_m)
        else:
            past_side = max(past_side, keep_m)
        ahead = math.copysign(body.half_length_m + past_end, ahead)
        left = math.copysign(body.half_width_m + past_side, left)
        moved[0, i], moved[1, i] = x + cos * ahead - sin * left, y + sin * ahead + cos * left
    return moved


def room_to_keep(body: Body, axes: Array, pose: Pose, margin_m: float) -> tuple[Array, float]:
    """Return the points, and the gap from them, that a body at `pose` must keep.

    A body that is already inside the margin may move in any way that takes it no nearer. Points
    that are very near, or inside it, are moved out, so that they lower the gap for no others.
    """
    x, y, yaw = map(float, pose)
    now_m = gap_m(body, axes, x, y, yaw)
    if now_m < _LEAST_SHARE * margin_m:
        now_m = _LEAST_SHARE * margin_m
        axes = _held_off(body, axes, x, y, yaw, now_m)
    return axes, min(margin_m, now_m - 1e-4)


def can_stop(
    body: Body, axes: Array, pose: Pose, moving: Velocity, command: Velocity, margin_m: float
) -> bool:
    """Whether the body can follow `command` for a period, then brake, and keep its margin."""
    axes, allowed_m = room_to_keep(body, axes, pose, margin_m)
    start, now, to = (tuple(map(float, values)) for values in (pose, moving, command))
    return bool(_stopping_gap_m(body, axes, start, now, to) >= allowed_m)
