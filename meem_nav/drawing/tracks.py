"""A track on a plain plan, for the suites that have no body."""

import numpy as np
from PIL import Image, ImageDraw

from meem_nav.sensing.geometry import Array

_SIDE_PX = 800
_COLOURS = np.array([(50, 54, 62), (235, 235, 230), (40, 110, 60), (150, 220, 160)], np.uint8)


def draw_track(free: Array, goal: Array, track: Array) -> Image.Image:
    """Draw N x (column, row) points over two masks, with row 0 at the bottom."""
    zoom = max(_SIDE_PX // max(free.shape), 1)
    picture = Image.fromarray(_COLOURS[free + 2 * goal].repeat(zoom, 0).repeat(zoom, 1))
    pen = ImageDraw.Draw(picture)
    pen.line((zoom * track).ravel().tolist(), "crimson", 2)
    for point, colour in ((track[0], "royalblue"), (track[-1], "crimson")):
        pen.ellipse([*(zoom * point - 5), *(zoom * point + 5)], colour)
    return picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
