"""One thing in the object map: where it is, and what is known of it."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from meem_nav.mapping.evidence import Evidence
from meem_nav.mapping.labels import OBJECT_CELL_M
from meem_nav.messages import MapObject
from meem_nav.sensing.geometry import Array

Cell = tuple[int, int]
_ENOUGH_BOXES = 4
"""After this many, a cell that only one box has covered was something beside the object."""


@dataclass(eq=False)
class Instance:
    """Its cells are of OBJECT_CELL_M."""

    id: int
    evidence: Evidence
    cells: set[Cell] = field(default_factory=set)
    near_cells: set[Cell] = field(default_factory=set)
    boxed: Counter[Cell] = field(default_factory=Counter)
    """How many boxes have covered each cell."""
    lost: int = 0
    """How many cells have gone since it was last seen."""

    @property
    def label(self) -> str:
        """The class that it was first given."""
        return self.evidence.label

    @property
    def shown(self) -> list[Cell]:
        """The cells that are surely its own."""
        if max(self.boxed.values(), default=0) >= _ENOUGH_BOXES:
            return sorted({cell for cell in self.cells if self.boxed[cell] > 1} or self.cells)
        # Far depth smears an object along the ray, so a close look replaces it.
        return sorted(self.near_cells or self.cells)

    def describe(self) -> MapObject:
        """Return it as others see it."""
        surface = centres_of(self.shown)
        belief, points = self.evidence.belief(surface), tuple(map(tuple, surface.tolist()))
        return MapObject(self.id, belief.label, points, self.evidence.views, *belief[1:])


def centres_of(cells: Array | list[Cell]) -> Array:
    """Return the points (x, y) at the middle of (row, column) cells."""
    return np.round((np.asarray(cells)[..., ::-1] + 0.5) * OBJECT_CELL_M, 3)
