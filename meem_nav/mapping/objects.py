"""Groups labelled cells into objects."""

import itertools
import math
from dataclasses import dataclass, field

from meem_nav.mapping.labels import OBJECT_CELL_M
from meem_nav.mapping.occupancy import NEAR_M
from meem_nav.messages import MapObject
from meem_nav.sensing.geometry import Array

_JOINS = list(itertools.product(range(-2, 3), repeat=2))
Cell = tuple[int, int]


@dataclass
class _Instance:
    id: int
    label: int
    cells: set[Cell] = field(default_factory=set)
    near_cells: set[Cell] = field(default_factory=set)


class ObjectMap:
    """Cells of one class that lie within 0.2 m of each other are one object."""

    def __init__(self, classes: tuple[str, ...]) -> None:
        self._classes = classes
        self._owners: dict[tuple[int, int, int], _Instance] = {}
        self._objects: dict[int, MapObject] = {}
        self._ids = itertools.count(1)
        self.objects: tuple[MapObject, ...] = ()

    def add(self, labelled_cells: Array, eye_x_m: float, eye_y_m: float) -> None:
        """Take one frame's (label, row, column) cells, and where they were seen from."""
        changed = {}
        for label, row, column in labelled_cells.tolist():
            if label > len(self._classes):
                continue
            instance = self._owners.get((label, row, column))
            if instance is None:
                instance = self._join(label, row, column)
                changed[instance.id] = instance
            if (row, column) not in instance.near_cells:
                x_m, y_m = _centre((row, column))
                if math.hypot(x_m - eye_x_m, y_m - eye_y_m) <= NEAR_M:
                    instance.near_cells.add((row, column))
                    changed[instance.id] = instance
        if not changed:
            return
        for instance in changed.values():
            # Far depth smears an object along the ray, so a close look replaces it.
            if cells := instance.near_cells or instance.cells:
                points = tuple(map(_centre, sorted(cells)))
                name = self._classes[instance.label - 1]
                self._objects[instance.id] = MapObject(instance.id, name, points)
        self.objects = tuple(self._objects.values())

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
