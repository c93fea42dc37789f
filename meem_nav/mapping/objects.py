"""Groups labelled cells into objects, and forgets those that are no longer there."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from meem_nav.mapping.absence import seen_past, seen_unlabelled
from meem_nav.mapping.cloud import Cloud
from meem_nav.mapping.labels import OBJECT_CELL_M
from meem_nav.mapping.occupancy import NEAR_M
from meem_nav.mapping.sidecar import StoredObject
from meem_nav.messages import MapObject
from meem_nav.sensing.geometry import Array

_JOINS = list(itertools.product(range(-2, 3), repeat=2))
_GONE, _SEEN_PAST, _UNLABELLED = 6, 2, 1
"""The doubt at which a cell goes, and what one frame adds. Depth errs less than a detector."""
_STORED_DOUBT = _GONE - _UNLABELLED
_LOST_SHARE = 1 / 3
"""With this much of it gone, and none seen since, the parts that are out of sight go too."""
Cell = tuple[int, int]
Key = tuple[int, int, int]
Point = tuple[float, float, float]


@dataclass
class _Instance:
    id: int
    label: int
    cells: set[Cell] = field(default_factory=set)
    near_cells: set[Cell] = field(default_factory=set)
    lost: int = 0

    @property
    def shown(self) -> list[Cell]:
        # Far depth smears an object along the ray, so a close look replaces it.
        return sorted(self.near_cells or self.cells)


class ObjectMap:
    """Cells of one class that lie within 0.2 m of each other are one object.

    Each cell has a witness: a point of the object, to look at when asking if it is still there.
    """

    def __init__(self, classes: tuple[str, ...]) -> None:
        self._classes = classes
        self._owners: dict[Key, _Instance] = {}
        self._witnesses: dict[Key, Point] = {}
        self._doubts: dict[Key, int] = {}
        self._table: tuple[list[Key], Array, Array] | None = None
        self._objects: dict[int, MapObject] = {}
        self._ids = itertools.count(1)
        self.objects: tuple[MapObject, ...] = ()

    def add(self, labelled_cells: Array, points: Array, eye_x_m: float, eye_y_m: float) -> None:
        """Take one frame's (label, row, column) cells, a point in each, and the camera's place."""
        changed = {}
        for (label, row, column), point in zip(
            labelled_cells.tolist(), points.tolist(), strict=True
        ):
            if label > len(self._classes):
                continue
            key, instance = (label, row, column), self._owners.get((label, row, column))
            is_new = instance is None
            instance = instance or self._join(*key)
            instance.lost = 0
            self._doubts.pop(key, None)
            is_closer = (row, column) not in instance.near_cells and (
                math.dist(_centre((row, column)), (eye_x_m, eye_y_m)) <= NEAR_M
            )
            if is_closer:
                instance.near_cells.add((row, column))
            if is_new or is_closer:
                self._witnesses[key], changed[instance.id] = point, instance
        self._publish(changed.values())

    def check_depth(self, cloud: Cloud) -> None:
        """Doubt whatever this depth frame sees through."""
        if self._witnesses:
            keys, points, _ = self._tabled()
            self._doubt([keys[index] for index in seen_past(cloud, points)], _SEEN_PAST)

    def check_labels(self, cloud: Cloud, labels: Array, projection: Array) -> None:
        """Doubt whatever this label image shows as something else."""
        if self._witnesses:
            keys, points, classes = self._tabled()
            missed = seen_unlabelled(cloud, labels, projection, points, classes)
            self._doubt([keys[index] for index in missed], _UNLABELLED)

    def restore(self, stored: Iterable[StoredObject]) -> None:
        """Take objects from an earlier run. One look that misses them is enough to drop them."""
        changed = {}
        for item in (item for item in stored if item.label in self._classes):
            label = self._classes.index(item.label) + 1
            for x, y, z in item.points:
                key = label, math.floor(y / OBJECT_CELL_M), math.floor(x / OBJECT_CELL_M)
                instance = self._owners.get(key) or self._join(*key)
                self._witnesses[key], self._doubts[key] = (x, y, z), _STORED_DOUBT
                changed[instance.id] = instance
        self._publish(changed.values())

    def export(self) -> tuple[StoredObject, ...]:
        """Return the objects as they are saved."""
        instances = {instance.id: instance for instance in self._owners.values()}
        return tuple(
            StoredObject(
                self._classes[item.label - 1],
                tuple(_tidy(self._witnesses[(item.label, *cell)], cell) for cell in item.shown),
            )
            for _, item in sorted(instances.items())
        )

    def _tabled(self) -> tuple[list[Key], Array, Array]:
        if self._table is None:
            keys, points = list(self._witnesses), np.array(list(self._witnesses.values()))
            self._table = keys, points, np.array([key[0] for key in keys], np.uint8)
        return self._table

    def _doubt(self, keys: list[Key], amount: int) -> None:
        changed = {}
        for key in keys:
            self._doubts[key] = self._doubts.get(key, 0) + amount
            if self._doubts[key] >= _GONE:
                instance = changed[self._owners[key].id] = self._owners[key]
                instance.lost += 1
                self._remove(instance, key[1:])
        for instance in changed.values():
            if instance.lost >= _LOST_SHARE * (instance.lost + len(instance.cells)):
                for cell in list(instance.cells):
                    self._remove(instance, cell)
        self._publish(changed.values())

    def _remove(self, instance: _Instance, cell: Cell) -> None:
        key = (instance.label, *cell)
        del self._owners[key], self._witnesses[key]
        self._doubts.pop(key, None)
        instance.cells.remove(cell)
        instance.near_cells.discard(cell)

    def _publish(self, changed: Iterable[_Instance]) -> None:
        if not (instances := list(changed)):
            return
        for instance in instances:
            if instance.cells:
                name, points = self._classes[instance.label - 1], map(_centre, instance.shown)
                self._objects[instance.id] = MapObject(instance.id, name, tuple(points))
            else:
                self._objects.pop(instance.id, None)
        self.objects, self._table = tuple(self._objects.values()), None

    def _join(self, label: int, row: int, column: int) -> _Instance:
        beside = (self._owners.get((label, row + dr, column + dc)) for dr, dc in _JOINS)
        by_id = {instance.id: instance for instance in beside if instance}
        oldest = by_id.pop(min(by_id)) if by_id else _Instance(next(self._ids), label)
        joined = {(row, column)}
        for other in by_id.values():
            joined |= other.cells
            oldest.near_cells |= other.near_cells
            other.cells, other.near_cells = set(), set()
            self._objects.pop(other.id, None)
        oldest.cells |= joined
        self._owners.update({(label, *cell): oldest for cell in joined})
        return oldest


def _centre(cell: Cell) -> tuple[float, float]:
    return round((cell[1] + 0.5) * OBJECT_CELL_M, 3), round((cell[0] + 0.5) * OBJECT_CELL_M, 3)


def _tidy(point: Point, cell: Cell) -> Point:
    """Round to millimetres without leaving the cell."""
    centre, reach_m = np.array(_centre(cell)), OBJECT_CELL_M / 2 - 0.001
    x, y = np.clip(point[:2], centre - reach_m, centre + reach_m).tolist()
    return round(x, 3), round(y, 3), round(point[2], 3)
