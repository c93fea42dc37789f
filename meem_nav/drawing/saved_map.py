"""A saved map from above, with its objects and the robot's track."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from meem_nav.drawing.plan import OBSTACLE_INK, OTHER_OBJECT, SEEN, TRACK, UNSEEN
from meem_nav.mapping.saving import MapExport
from meem_nav.sensing.geometry import Array, Pose

_SIDE_PX, _BORDER_PX = 900, 40


def draw_map(export: MapExport, track: Sequence[Pose]) -> Image.Image:
    """Return the picture, with x to the right, y up, and a bar of one metre."""
    plan = export.occupancy()
    zoom = max(_SIDE_PX // max(plan.values.shape), 1)
    inks = np.array([UNSEEN, SEEN, OBSTACLE_INK], np.uint8)[np.sign(plan.values[::-1]) + 1]
    cells = Image.fromarray(inks.repeat(zoom, axis=0).repeat(zoom, axis=1))
    image = Image.new("RGB", (cells.width + 2 * _BORDER_PX, cells.height + 2 * _BORDER_PX), UNSEEN)
    image.paste(cells, (_BORDER_PX, _BORDER_PX))
    pen, px_per_m = ImageDraw.Draw(image), zoom / plan.cell_m

    def pixels(points: Array) -> list[tuple[float, float]]:
        offsets = ((points[:, :2] - plan.origin[:2]) * px_per_m + _BORDER_PX).tolist()
        return [(x, image.height - y) for x, y in offsets]

    pen.line(pixels(np.reshape(track, (-1, 3))), TRACK, 2)
    for x, y in pixels(np.reshape(track[-1:], (-1, 3))):
        pen.ellipse((x - 5, y - 5, x + 5, y + 5), TRACK)
    for item in export.objects:
        dots, size = pixels(np.array(item.points)), max(0.04 * px_per_m, 1)
        for x, y in dots:
            pen.ellipse((x - size, y - size, x + size, y + size), OTHER_OBJECT)
        pen.text(min(dots), item.label, OBSTACLE_INK, stroke_width=2, stroke_fill=SEEN)
    bar_y = image.height - _BORDER_PX / 2
    pen.line([(_BORDER_PX, bar_y), (_BORDER_PX + px_per_m, bar_y)], OBSTACLE_INK, 3)
    pen.text((_BORDER_PX + px_per_m + 6, bar_y - 6), "1 m", OBSTACLE_INK)
    return image
