"""Obstacles that only a stored map shows. They stay where it put them until the camera looks."""

import numpy as np

from meem_nav.mapping.cells import CELL_M, NEAR, OBSTACLE
from meem_nav.mapping.occupancy import EVIDENCE, FOOT_CM, WITNESS_CM, WITNESS_X, WITNESS_Y, Patch
from meem_nav.sensing.geometry import Array

# Their height is unknown, so like a drop they have none, and go only when the floor is seen there.
# No sensor puts a foot above its witness, which tells the two apart until the camera sees one.
_WITNESS = {WITNESS_X: 128, WITNESS_Y: 128, WITNESS_CM: 0, FOOT_CM: 1, EVIDENCE: 3}


def give_witnesses(cells: Array, witnesses: Array) -> None:
    """Give a witness to each obstacle that has none, as those of a stored map do at first."""
    rows, columns = np.nonzero(((cells & OBSTACLE) != 0) & (witnesses[..., EVIDENCE] == 0))
    for channel, value in _WITNESS.items():
        witnesses[rows, columns, channel] = value


def are_stored(cells: Array, witnesses: Array) -> Array:
    """Return which cells hold an obstacle that no sensor has confirmed."""
    unseen = (witnesses[..., WITNESS_CM] == 0) & (witnesses[..., FOOT_CM] == _WITNESS[FOOT_CM])
    return ((cells & OBSTACLE) != 0) & (unseen | (witnesses[..., EVIDENCE] == 0))


def clear_around(patch: Patch, x_m: float, y_m: float, radius_m: float) -> None:
    """Drop the stored obstacles in a disc."""
    rows, columns = np.nonzero(are_stored(patch.cells, patch.witnesses))
    east_m, north_m = (columns + 0.5) * CELL_M + patch.x_m, (rows + 0.5) * CELL_M + patch.y_m
    inside = np.hypot(east_m - x_m, north_m - y_m) <= radius_m
    patch.cells[rows[inside], columns[inside]] &= 0xFF ^ (OBSTACLE | NEAR)
    patch.witnesses[rows[inside], columns[inside]] = 0
