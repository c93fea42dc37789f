"""How well a photo agrees with all that has been seen, from a vantage, and the search for the best.

Every patch in the map is projected into the photo, and asked how alike the photo is there. So a
look-alike of one object fails by what stands around it.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from meem_nav.perception.resection import NEAREST_M, USUAL, USUAL_SPREAD, project
from meem_nav.sensing.geometry import Array

_CELLS = 40
"""The photo's cells along its longer side. Each counts once, however many views overlap in it."""
_CHANCE = 0.9
"""What a cell scores at a wrong vantage."""
_WIDEST_COSINE = 0.3
_USUAL_WEIGHT = 35.0
"""Neighbouring cells repeat each other's evidence, and would drown a prior of weight 1. A low
camera with a long lens also puts more patches into the picture than the true one does."""
_STRIDES = np.array([0.015, 0.012, 0.15, 0.1, 0.05, 0.025, 0.15])
_LEAPS = np.array([0.03, 0.01, 0.3, 0.1, 0.1, 0.0, 0.3])


class Evidence(NamedTuple):
    """N patches in the map, and how alike each is to each node of a grid on the photo."""

    points: Array
    directions: Array
    """That each was seen in."""
    rows: Array
    """Each patch's index into `likeness` and `patch_levels`."""
    likeness: Array
    """... x rows x columns, as logarithms."""
    patch_levels: Array
    node_levels: Array
    """What is usual for a patch and for a node. Only a likeness above both tells anything."""
    grid: Array
    """The first node's x and y, the spacing in each, and half of the photo's width and height."""

    def before(self, vantage: Array) -> "Evidence":
        """Return the part that matters near a vantage."""
        seen = project(vantage, self.points)
        onward = self.directions[:, :2] @ (math.cos(vantage[2]), math.sin(vantage[2])) > -0.2
        kept = (seen[:, 2] > 0) & (np.abs(seen[:, 0]) < 1) & onward
        return Evidence(self.points[kept], self.directions[kept], self.rows[kept], *self[3:])


def improve(
    vantage: Array,
    pivot: Array,
    evidence: Evidence,
    steps: int,
    random: np.random.Generator,
    leap: bool = False,
) -> Array:
    """Return a better vantage, by annealing. It swings about `pivot`, a point that it shows.

    With `leap` it starts well away, as a row of like doors has several peaks.
    """
    moves = _STRIDES * random.standard_normal((steps, 7)) * (random.random((steps, 7)) < 0.45)
    moves[0] = leap * _LEAPS * random.standard_normal(7)
    return _anneal(vantage, pivot, evidence.before(vantage), moves, random.random((steps, 2)))


@njit(cache=True, fastmath=True)
def agreement(vantage: Array, evidence: Evidence) -> float:
    """Return the evidence for a vantage."""
    points, likeness = evidence.points, evidence.likeness
    left, top, across, down, half_width, half_height = evidence.grid
    seen, cells = project(vantage, points), np.full(len(points), -1)
    nearest_m, best = np.full(_CELLS**2, 1e9), np.full(_CELLS**2, -1e9)
    for i in range(len(points)):
        if (
            seen[i, 2] > NEAREST_M
            and abs(seen[i, 0]) < half_width
            and abs(seen[i, 1]) < half_height
        ):
            row, column = int((seen[i, 1] + 0.5) * _CELLS), int((seen[i, 0] + 0.5) * _CELLS)
            cells[i] = min(row, _CELLS - 1) * _CELLS + min(column, _CELLS - 1)
            nearest_m[cells[i]] = min(nearest_m[cells[i]], seen[i, 2])
    for i in range(len(points)):
        if cells[i] < 0 or seen[i, 2] > 1.3 * nearest_m[cells[i]] + 0.7:
            continue
        dx, dy, dz = points[i, 0] - vantage[0], points[i, 1] - vantage[1], points[i, 2] - vantage[3]
        way = evidence.directions
        along = dx * way[i, 0] + dy * way[i, 1] + dz * way[i, 2]
        if along < _WIDEST_COSINE * math.sqrt(dx * dx + dy * dy + dz * dz):
            continue
        x = min(max((seen[i, 0] - left) / across, 0), likeness.shape[2] - 1.001)
        y = min(max((seen[i, 1] - top) / down, 0), likeness.shape[1] - 1.001)
        patch, alike = evidence.rows[i], 0.0
        for row in range(int(y), int(y) + 2):
            for column in range(int(x), int(x) + 2):
                level = max(evidence.patch_levels[patch], evidence.node_levels[row, column])
                share = (1 - abs(row - y)) * (1 - abs(column - x))
                alike += share * (likeness[patch, row, column] - level)
        best[cells[i]] = max(best[cells[i]], alike)
    total = 0.0
    for alike in best:
        if alike > -1e8:
            # Half of the cells may show something else, such as what has been moved since.
            total += math.log(0.5 + 0.5 * math.exp(alike)) - _CHANCE
    unusual = (((vantage[3:] - USUAL) / USUAL_SPREAD) ** 2).sum() / 2
    return total - _USUAL_WEIGHT * unusual


@njit(cache=True)
def _anneal(vantage: Array, pivot: Array, evidence: Evidence, moves: Array, luck: Array) -> Array:
    # Moves that keep the pivot's place and size in the picture follow the score's narrow ridges.
    right, down, ahead_m = project(vantage, pivot.reshape(1, 3))[0]
    size = vantage[6] - math.log(max(ahead_m, NEAREST_M))
    now = np.array([right, down, vantage[2], size, vantage[4], vantage[5], vantage[6]])
    now += moves[0]
    score = agreement(_about(pivot, now), evidence)
    for step in range(1, len(moves)):
        heat = 1 - step / len(moves)
        tried = now + moves[step] * (0.2 + 1.5 * heat * luck[step, 0])
        new_score = agreement(_about(pivot, tried), evidence)
        if new_score - score > math.log(luck[step, 1] + 1e-12) * heat * (1 + 0.02 * abs(score)):
            now, score = tried, new_score
    return _about(pivot, now)


@njit(cache=True)
def _about(pivot: Array, swing: Array) -> Array:
    right, down, yaw, size, tilt, roll, log_focal = swing
    ahead_m, metres = math.exp(log_focal - size), math.exp(-size)
    right_m = (math.cos(roll) * right - math.sin(roll) * down) * metres
    down_m = (math.sin(roll) * right + math.cos(roll) * down) * metres
    level_m = math.cos(tilt) * ahead_m - math.sin(tilt) * down_m
    height_m = pivot[2] + math.sin(tilt) * ahead_m + math.cos(tilt) * down_m
    x = pivot[0] - math.cos(yaw) * level_m - math.sin(yaw) * right_m
    y = pivot[1] - math.sin(yaw) * level_m + math.cos(yaw) * right_m
    return np.array([x, y, yaw, height_m, tilt, roll, log_focal])
