"""Fills a generated dwelling with what people keep in each kind of room."""

import cv2
import numpy as np
from scipy import ndimage

from meem_nav.habitat.conventions import CATEGORIES
from meem_nav.sim.dwellings import Layout, lay_out_dwelling
from meem_nav.sim.furniture import Room
from meem_nav.sim.plans import CELL_M, FloorPlan

_SIZES_M = {
    "chair": (0.7, 0.7),
    "couch": (0.95, 2.0),
    "potted plant": (0.45, 0.45),
    "bed": (2.0, 1.5),
    "toilet": (0.65, 0.45),
    "tv": (0.3, 1.0),
    "oven": (0.65, 0.75),
    "sink": (0.5, 0.6),
    "refrigerator": (0.7, 0.85),
    "cupboard": (0.5, 1.4),
    "stairs": (1.2, 2.4),
    "tub": (0.7, 1.4),
}
"""From the wall, and along it. Anything else is small."""
_SMALL_M = (0.25, 0.25)
_KEPT = {
    "living": {
        "stairs": 0.25,
        "couch": 1.3,
        "tv": 0.4,
        "chair": 1.0,
        "potted plant": 1.3,
        "cupboard": 1.5,
        "vase": 0.8,
        "book": 0.7,
        "clock": 0.2,
    },
    "kitchen": {
        "refrigerator": 0.95,
        "oven": 1.2,
        "sink": 1,
        "cupboard": 3,
        "potted plant": 0.5,
        "bottle": 0.6,
        "cup": 0.3,
        "vase": 0.3,
    },
    "dining": {"stairs": 0.15, "cupboard": 1, "potted plant": 0.8, "vase": 0.7, "clock": 0.1},
    "entry": {"stairs": 0.7, "cupboard": 1.5, "potted plant": 0.6, "chair": 0.2, "vase": 0.4},
    "study": {
        "cupboard": 2.5,
        "chair": 1,
        "book": 1,
        "couch": 0.2,
        "tv": 0.15,
        "potted plant": 0.2,
    },
    "bedroom": {
        "bed": 0.9,
        "cupboard": 1.7,
        "chair": 0.25,
        "tv": 0.12,
        "potted plant": 0.2,
        "book": 0.3,
        "vase": 0.2,
    },
    "bathroom": {"toilet": 1, "sink": 1.1, "tub": 0.6, "bottle": 0.2, "potted plant": 0.08},
    "hall": {"potted plant": 0.05},
    "store": {"cupboard": 1.5, "sink": 0.2},
}
"""How many of each thing a room has on average. Those outside CATEGORIES have no label."""
_MIDDLES = {"dining": (1.0, 2, 6), "kitchen": (0.6, 0, 3), "living": (0.6, 0, 0)}
"""The chance of a table or an island, and the fewest and the most chairs round it."""
_UNLABELLED_SHARE = 0.08


def generate_dwelling(random: np.random.Generator) -> FloorPlan:
    """Return one furnished floor."""
    home = _Home(lay_out_dwelling(random), random)
    return FloorPlan.around(home.solid, home.categories)


class _Home:
    def __init__(self, layout: Layout, random: np.random.Generator) -> None:
        self._random = random
        *_, x_m, y_m = np.max([space.room for space in layout.spaces], axis=0) + 1
        self.solid = np.ones((round(y_m / CELL_M), round(x_m / CELL_M)), bool)
        self.categories = np.zeros((len(CATEGORIES), *self.solid.shape), bool)
        half_wall_m = random.uniform(0.06, 0.18)
        # Later rooms are carved out of earlier ones.
        for room, _ in layout.spaces:
            self.solid[_cells(room.grown(half_wall_m))] = True
            self.solid[_cells(room.grown(-half_wall_m))] = False
        self._ways = np.zeros_like(self.solid)
        for opening in layout.openings:
            self.solid[_cells(opening)] = False
            x, y, _ = opening.centre
            self._ways[_cells(Room(x, y, x, y).grown(0.62))] = True
        for room, use in reversed(layout.spaces):
            self._furnish(room.grown(-half_wall_m), use)
        # Things too many and too small to list make the edge of a real floor ragged.
        lumps = cv2.resize(random.random(np.array(self.solid.shape) // 10), self.solid.shape[::-1])
        apart_m = ndimage.distance_transform_edt(~self.solid) * CELL_M
        self.solid |= (apart_m < random.uniform(0.2, 1.1) * (lumps - 0.5)) & ~self._ways

    def _furnish(self, room: Room, use: str) -> None:
        random, (chance, fewest, most) = self._random, _MIDDLES.get(use, (0, 0, 0))
        if random.random() < chance:
            self._lay_table(room, int(random.integers(fewest, most + 1)))
        for label, mean in _KEPT[use].items():
            is_ornament = label == "potted plant" or label not in _SIZES_M
            for _ in range(random.poisson(mean) if is_ornament else int(mean + random.random())):
                size_m = np.array(_SIZES_M.get(label, _SMALL_M)) * random.uniform(0.8, 1.35, 2)
                any(self._put(label, self._at_a_wall(room, *size_m)) for _ in range(12))

    def _lay_table(self, room: Room, chairs: int) -> None:
        random = self._random
        half_m = random.uniform(0.3, 0.5), random.uniform(0.4, 0.8)
        dx, dy = half_m if room.y1 - room.y0 > room.x1 - room.x0 else half_m[::-1]
        x, y = np.array(room.centre[:2]) + random.uniform(-0.3, 0.3, 2)
        # Some detectors and data sets name no tables.
        if self._put(
            str(random.choice(["dining table", ""])), Room(x - dx, y - dy, x + dx, y + dy)
        ):
            seats = [(a * (dx + 0.1), b * dy) for a in (-1, 1) for b in (-0.5, 0.5)]
            for aside, along in random.permutation([*seats, (0, dy + 0.1), (0, -dy - 0.1)])[
                :chairs
            ]:
                seat = Room(x + aside, y + along, x + aside, y + along).grown(0.26)
                self.categories[(CATEGORIES.index("chair"), *_cells(seat))] = True

    def _at_a_wall(self, room: Room, depth_m: float, width_m: float) -> Room:
        side, share = self._random.integers(4), np.clip(self._random.uniform(-0.2, 1.2), 0, 1)
        dx, dy = (depth_m, width_m) if side < 2 else (width_m, depth_m)
        across, up = (side, share) if side < 2 else (share, side - 2)
        x, y = room.x0 + across * (room.x1 - room.x0 - dx), room.y0 + up * (room.y1 - room.y0 - dy)
        return Room(x, y, x + dx, y + dy)

    def _put(self, label: str, place: Room) -> bool:
        inner = _cells(place.grown(-0.05))
        if self.solid[inner].any() or self._ways[inner].any():
            return False
        self.solid[_cells(place)] = True
        if label in CATEGORIES and self._random.random() > _UNLABELLED_SHARE:
            self.categories[(CATEGORIES.index(label), *_cells(place))] = True
        return True


def _cells(room: Room) -> tuple[slice, slice]:
    x0, y0, x1, y1 = (max(round(edge / CELL_M), 0) for edge in room)
    return slice(y0, y1), slice(x0, x1)
