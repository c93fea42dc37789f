"""The cells that objects cover: whose each is, and whether it is still there."""

import math
from collections.abc import Iterable

import numpy as np

from meem_nav.mapping.instance import Cell, Instance
from meem_nav.mapping.occupancy import NEAR_M
from meem_nav.sensing.geometry import Array

GONE, SEEN_PAST, UNLABELLED = 6, 2, 1
"""The doubt at which a cell goes, and what one frame adds. Depth errs less than a detector."""
_LOST_SHARE = 1 / 3
"""With this much of it gone, and none seen since, the parts that are out of sight go too."""
Key = tuple[str, int, int]
Point = tuple[float, float, float]
Eye = tuple[float, float]


class Surfaces:
    """Each cell has a witness: a point of the object, to look at when asking if it is there."""

    def __init__(self, classes: tuple[str, ...]) -> None:
        self._indices = {label: index + 1 for index, label in enumerate(classes[:255])}
        self.owners: dict[Key, Instance] = {}
        self.witnesses: dict[Key, Point] = {}
        self._doubts: dict[Key, int] = {}
        self._table: tuple[list[Key], Array, Array] | None = None

    def claim(self, instance: Instance, cell: Cell) -> bool:
        """Give a cell to an object, unless another of its class has it."""
        is_own = self.owners.setdefault((instance.label, *cell), instance) is instance
        if is_own:
            instance.cells.add(cell)
        return is_own

    def mark(self, instance: Instance, cell: Cell, point: Point, eye: Eye | None = None) -> bool:
        """Note that a cell was seen, and return whether that changes the object.

        With the camera's place, the first close look replaces a far one.
        """
        key, instance.lost = (instance.label, *cell), 0
        self._doubts.pop(key, None)
        is_near = eye is not None and math.dist(point[:2], eye) <= NEAR_M
        if is_closer := is_near and cell not in instance.near_cells:
            instance.near_cells.add(cell)
        if is_news := is_closer or key not in self.witnesses:
            self._witness(key, point)
        return is_news

    def restore(self, instance: Instance, cell: Cell, point: Point) -> None:
        """Take a cell from an earlier run, which one frame can disprove."""
        if self.claim(instance, cell):
            key = (instance.label, *cell)
            self._witness(key, point)
            self._doubts[key] = GONE - UNLABELLED

    def hand_over(self, giver: Instance, taker: Instance) -> None:
        """Move all of one object's cells to another."""
        for cell in list(giver.cells):
            point = self.witnesses[(giver.label, *cell)]
            self._remove(giver, cell)
            if self.claim(taker, cell):
                self._witness((taker.label, *cell), point)

    def table(self) -> tuple[list[Key], Array, Array]:
        """Return every cell, its witness, and its class's value in a label image."""
        if self._table is None:
            keys, points = list(self.witnesses), np.array(list(self.witnesses.values()))
            classes = np.array([self._indices.get(key[0], 0) for key in keys], np.uint8)
            self._table = keys, points, classes
        return self._table

    def doubt(self, keys: Iterable[Key], amount: int) -> set[Instance]:
        """Count against cells, and return the objects that lose any."""
        changed = set()
        for key in keys:
            self._doubts[key] = self._doubts.get(key, 0) + amount
            if self._doubts[key] >= GONE:
                changed.add(instance := self.owners[key])
                instance.lost += 1
                self._remove(instance, key[1:])
        for instance in changed:
            if instance.lost >= _LOST_SHARE * (instance.lost + len(instance.cells)):
                for cell in list(instance.cells):
                    self._remove(instance, cell)
        return changed

    def _witness(self, key: Key, point: Point) -> None:
        self.witnesses[key], self._table = point, None

    def _remove(self, instance: Instance, cell: Cell) -> None:
        key, self._table = (instance.label, *cell), None
        del self.owners[key], self.witnesses[key]
        self._doubts.pop(key, None)
        instance.cells.remove(cell)
        instance.near_cells.discard(cell)
