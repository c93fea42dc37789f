"""Finds the object in a detector's box by its depth, so that the wall behind it stays a wall."""

from typing import NamedTuple

import cv2
import numpy as np

from meem_nav.mapping.cloud import Cloud
from meem_nav.mapping.furniture import EDGE, confidence_of
from meem_nav.mapping.labels import MIN_HEIGHT_M, OBJECT_CELL_M, WITNESS_HEIGHT_M
from meem_nav.sensing.frames import Detection, Detections
from meem_nav.sensing.geometry import Array

_MIN_POINTS = 8
_BESIDE_SHARE = 0.25
"""What carries on for this share of the box's width beside it is something larger."""
_BACKGROUND_SHARE = 0.3
_MIN_FIT = 0.3
"""A box that what stands in it fills less than this is of the floor, or of something too far."""
_MIN_DEPTH_M = 0.35


class Sighting(NamedTuple):
    """What stands in one box."""

    label: str
    confidence: float
    cells: Array
    """N x (row, column), of OBJECT_CELL_M."""
    points: Array
    """N x 3: a point of its surface in each cell."""


class BoxView:
    """The depth points above the floor, at their places in the colour image."""

    def __init__(self, cloud: Cloud, detections: Detections, projection: Array) -> None:
        points = cloud.points[(cloud.depth_m > 0) & (cloud.points[..., 2] >= MIN_HEIGHT_M)]
        u, v, range_m = projection[:, :3] @ points.T + projection[:, 3:]
        ahead, (rows, columns) = range_m > 0.05, detections.shape
        self._points, self._range_m = points[ahead], range_m[ahead]
        self._across = (u[ahead] / self._range_m + 0.5) / columns
        self._down = (v[ahead] / self._range_m + 0.5) / rows
        self._cells = np.floor(self._points[:, 1::-1] / OBJECT_CELL_M).astype(np.int64)
        self._eye_m = float(cloud.origin[2])
        self._focal = detections.intrinsics.fx / columns

    def sighting(self, box: Detection) -> Sighting | None:
        """Return what stands in a box, unless depth shows nothing there that fills it."""
        chosen = self._best_cluster(box)
        if len(chosen) < _MIN_POINTS or self._fit(chosen, box) < _MIN_FIT:
            return None
        # Whatever touches it may lead far back, but few things are much deeper than wide.
        range_m = self._range_m[chosen]
        middle_m = float(np.median(range_m))
        width_m = (box.right - box.left) * middle_m / self._focal
        chosen = chosen[np.abs(range_m - middle_m) <= max(_MIN_DEPTH_M, 0.7 * width_m)]
        if not len(chosen):
            return None
        heights_m = self._points[chosen, 2]
        chosen = chosen[np.argsort(np.abs(heights_m - WITNESS_HEIGHT_M))]
        cells, first = np.unique(self._cells[chosen], axis=0, return_index=True)
        confidence = confidence_of(box, heights_m, self._eye_m)
        return Sighting(box.label, confidence, cells, self._points[chosen[first]])

    def _best_cluster(self, box: Detection) -> Array:
        """Return the points of the box that belong to the likeliest connected patch of floor."""
        beside = _BESIDE_SHARE * (box.right - box.left)
        near = np.flatnonzero(
            (self._across > box.left - beside)
            & (self._across < box.right + beside)
            & (self._down < min(box.bottom, 1))
        )
        if len(near) < _MIN_POINTS:
            return near
        cells = self._cells[near] - self._cells[near].min(axis=0)
        shape, index = tuple(cells.max(axis=0) + 1), tuple(cells.T)
        across, down = self._across[near], self._down[near]
        level = down >= box.top
        within = level & (across >= box.left) & (across <= box.right)
        # What rises above the box is not its object, unless the object hangs on it.
        rises = np.zeros(shape, bool)
        if box.top > EDGE:
            rises[tuple(cells[down < box.top - 0.03 - 0.1 * (box.bottom - box.top)].T)] = True
        taken = np.zeros(shape, bool)
        taken[tuple(cells[level].T)] = True
        best, best_score = near[:0], 0.0
        for layer, share in ((taken & ~rises, 1.0), (taken & rises, _BACKGROUND_SHARE)):
            clusters = cv2.connectedComponents(layer.view(np.uint8))[1][index] * level
            sizes = np.bincount(clusters[within], minlength=1)
            for cluster in np.flatnonzero(sizes[1:] >= max(_MIN_POINTS, 0.05 * within.sum())) + 1:
                members = near[within & (clusters == cluster)]
                contained = len(members) / np.count_nonzero(clusters == cluster)
                score = share * len(members) ** 0.5 * self._fit(members, box) * contained**2
                if score > best_score:
                    best, best_score = members, score
        return best

    def _fit(self, members: Array, box: Detection) -> float:
        """Return the share of the box that the points' own box covers."""
        area = (box.right - box.left) * (box.bottom - box.top)
        return float(np.ptp(self._across[members]) * np.ptp(self._down[members]) / max(area, 1e-9))
