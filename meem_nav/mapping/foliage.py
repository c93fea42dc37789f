"""A wider berth round thin things that hang free. Depth shows only some of a plant's leaves."""

import cv2
import numpy as np

from meem_nav.mapping.cells import CELL_M, LEAFY, OBSTACLE
from meem_nav.sensing.geometry import Array

BERTH_CELLS = 5
_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * BERTH_CELLS + 1,) * 2)


def are_leafy(cells: Array) -> Array:
    """Return which cells get the berth."""
    return np.asarray((cells & (OBSTACLE | LEAFY)) == OBSTACLE | LEAFY)


def berth_outline(cells: Array, x_m: float, y_m: float) -> Array:
    """Return N x 2 points round the leafy cells of a grid whose outer corner is at x, y."""
    leafy = are_leafy(cells).view(np.uint8)
    if not leafy.any():
        return np.empty((0, 2), np.float32)
    outlines, _ = cv2.findContours(cv2.dilate(leafy, _DISC), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return np.asarray((np.vstack(outlines)[:, 0] + 0.5) * CELL_M + (x_m, y_m), np.float32)
