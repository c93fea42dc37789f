"""Models of the generated buildings' furniture, each on the floor of its class's `SIZES_M`."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from meem_nav.sim.mjcf.parts import Parts

_SIDES = (-1, 1)


def _legs(parts: Parts, x: float, y: float, height_m: float, thickness_m: float) -> None:
    for end, side in itertools.product(_SIDES, repeat=2):
        parts.box("wood", (end * x, side * y, height_m / 2), (thickness_m, thickness_m, height_m))


def _chair(parts: Parts) -> None:
    _legs(parts, 0.19, 0.19, 0.44, 0.04)
    parts.box("wood", (0, 0, 0.42), (0.43, 0.43, 0.05))
    parts.cushion("fabric", (0.01, 0, 0.46), (0.43, 0.42, 0.06))
    for side in _SIDES:
        parts.box("wood", (-0.21, side * 0.19, 0.67), (0.035, 0.04, 0.46), lean_deg=5)
        parts.box("wood", (0, side * 0.19, 0.18), (0.38, 0.02, 0.025))
    for y in (-0.1, 0, 0.1):
        parts.box("wood", (-0.215, y, 0.7), (0.015, 0.04, 0.3), lean_deg=5)
    parts.box("wood", (-0.228, 0, 0.86), (0.03, 0.42, 0.08))
    parts.box("wood", (-0.2, 0, 0.55), (0.025, 0.38, 0.035))


def _couch(parts: Parts) -> None:
    _legs(parts, 0.35, 0.88, 0.1, 0.06)
    parts.box("fabric", (0, 0, 0.18), (0.8, 1.8, 0.18))
    parts.cushion("fabric", (-0.34, 0, 0.42), (0.22, 1.95, 0.66))
    for y in (-0.53, 0, 0.53):
        parts.cushion("fabric", (0.1, y, 0.35), (0.7, 0.55, 0.18))
        parts.cushion("fabric", (-0.2, y, 0.62), (0.22, 0.55, 0.44), lean_deg=12)
    for side in _SIDES:
        parts.cushion("fabric", (0.02, side * 0.88, 0.33), (0.86, 0.2, 0.5))
        parts.rod("fabric", (-0.38, side * 0.88, 0.52), (0.43, side * 0.88, 0.52), 0.24)
        parts.cushion("quilt", (0, side * 0.58, 0.58), (0.13, 0.38, 0.36), lean_deg=25)


def _plant(parts: Parts) -> None:
    parts.vessel("clay", (0, 0, 0.2, 0.2), (0, 0.27, 0.3, 0.3))
    parts.rod("clay", (0, 0, 0.25), (0, 0, 0.3), 0.33)
    parts.rod("black", (0, 0, 0.25), (0, 0, 0.302), 0.28)
    for index in range(48):
        turn, rise = 2.4 * index, parts.random.uniform(0.2, 1.1)
        out = np.array([math.cos(turn), math.sin(turn), 0])
        foot = out * parts.random.uniform(0.02, 0.09) + [0, 0, 0.38 + 0.01 * index]
        along = out * math.cos(rise) + [0, 0, math.sin(rise)]
        leaf = "leaf" if index % 3 else "young leaf"
        parts.oval(leaf, foot + 0.07 * along, (0.07, 0.015, 0.17), along)
        if index % 4 == 0:
            parts.rod("leaf", (0, 0, 0.3), foot, 0.01)


def _bed(parts: Parts) -> None:
    # Low and with no legs: otherwise, from a robot's height, it is taken for a couch.
    parts.box("wood", (-0.97, 0, 0.3), (0.05, 1.5, 0.6))
    parts.box("quilt", (0.02, 0, 0.14), (1.86, 1.38, 0.26))
    parts.cushion("white", (0, 0, 0.19), (1.94, 1.44, 0.26))
    parts.cushion("quilt", (0.25, 0, 0.195), (1.5, 1.5, 0.33))
    for side in _SIDES:
        parts.cushion("white", (-0.7, side * 0.35, 0.41), (0.14, 0.62, 0.44), lean_deg=65)


def _toilet(parts: Parts) -> None:
    parts.vessel("porcelain", (-0.02, 0, 0.48, 0.25), (-0.02, 0.25, 0.38, 0.18))
    parts.vessel(
        "porcelain", (0.02, 0.16, 0.26, 0.16), (0.08, 0.28, 0.44, 0.32), (0.1, 0.39, 0.48, 0.37)
    )
    parts.vessel("white", (0.1, 0.397, 0.49, 0.39), (0.1, 0.42, 0.48, 0.38))
    parts.vessel("water", (0.11, 0.4, 0.34, 0.24), (0.11, 0.423, 0.34, 0.24))
    parts.box("porcelain", (-0.2, 0, 0.34), (0.26, 0.24, 0.1))
    parts.cushion("porcelain", (-0.25, 0, 0.56), (0.19, 0.42, 0.4))
    parts.cushion("white", (-0.245, 0, 0.745), (0.21, 0.45, 0.045))
    parts.oval("white", (-0.14, 0, 0.62), (0.04, 0.36, 0.43))
    parts.rod("steel", (-0.15, -0.19, 0.69), (-0.14, -0.12, 0.68), 0.02)


def _tv(parts: Parts) -> None:
    _legs(parts, 0.16, 0.55, 0.1, 0.04)
    parts.box("wood", (0, 0, 0.22), (0.38, 1.2, 0.26))
    parts.box("black", (0, 0, 0.36), (0.2, 0.36, 0.02))
    parts.box("black", (-0.02, 0, 0.4), (0.03, 0.08, 0.1))
    parts.box("black", (0, 0, 0.69), (0.05, 0.9, 0.54))
    parts.box("screen", (0.003, 0, 0.695), (0.05, 0.84, 0.47))


def _table(parts: Parts) -> None:
    _legs(parts, 0.34, 0.64, 0.7, 0.06)
    parts.box("wood", (0, 0, 0.66), (0.7, 1.3, 0.08))
    parts.box("wood", (0, 0, 0.72), (0.8, 1.4, 0.04))


def _sink(parts: Parts) -> None:
    parts.box("wood", (0, 0, 0.36), (0.48, 0.66, 0.72))
    parts.cushion("porcelain", (0, 0, 0.77), (0.55, 0.7, 0.14))
    parts.rod("steel", (-0.2, 0, 0.8), (-0.2, 0, 0.98), 0.03)
    parts.rod("steel", (-0.2, 0, 0.97), (-0.05, 0, 0.95), 0.025)
    for side in _SIDES:
        parts.rod("steel", (0.25, side * 0.04, 0.5), (0.25, side * 0.04, 0.62), 0.015)


def _refrigerator(parts: Parts) -> None:
    parts.box("steel", (-0.05, 0, 0.9), (0.6, 0.69, 1.8))
    for low_m, high_m in ((0.08, 0.68), (0.7, 1.8)):
        parts.box("white", (0.28, 0, (low_m + high_m) / 2), (0.06, 0.7, high_m - low_m))
        parts.rod("steel", (0.33, 0.28, low_m + 0.1), (0.33, 0.28, low_m + 0.5), 0.03)


def _shelf(parts: Parts) -> None:
    parts.box("wood", (-0.19, 0, 0.95), (0.02, 1.2, 1.9))
    for side in _SIDES:
        parts.box("wood", (0, side * 0.585, 0.95), (0.4, 0.03, 1.9))
    for z in np.linspace(0.06, 1.88, 6):
        parts.box("wood", (0, 0, z), (0.4, 1.2, 0.03))
    for z, y in itertools.product((0.075, 0.44, 0.8), np.linspace(-0.54, 0.2, 12)):
        cover = parts.random.choice(["clay", "white", "leaf", "screen", "water"])
        height_m = parts.random.uniform(0.18, 0.28)
        parts.box(str(cover), (0.05, y, z + height_m / 2), (0.2, 0.055, height_m))


MODELS: dict[str, Callable[[Parts], None]] = {
    "chair": _chair,
    "couch": _couch,
    "potted plant": _plant,
    "bed": _bed,
    "toilet": _toilet,
    "tv": _tv,
    "table": _table,
    "sink": _sink,
    "refrigerator": _refrigerator,
    "shelf": _shelf,
}
