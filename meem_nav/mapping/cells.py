"""What a map cell can hold. Cell (row, column) starts at y, x = index * CELL_M."""

from meem_nav.sensing.geometry import Array

CELL_M = 0.05

FLOOR = 1
"""The floor itself was seen here. A ray that passes overhead does not count."""
OBSTACLE = 2
"""Something within the body's height, or a drop. It overrides FLOOR."""
NEAR = 4
"""The above was seen from close by, where depth is good to a centimetre or two."""
SEARCHED = 8
"""A label image covered this cell."""
KEEP_OUT = 16
"""The user forbids it."""
STORED_FLOOR = 32
"""A stored map shows floor. Routes prefer it, but the body sweeps only FLOOR, seen in this run."""
LEAFY = 64
"""The obstacle here hangs free and is thin, so there may be more of it than depth shows."""
BLOCKED = OBSTACLE | KEEP_OUT


def to_occupancy(cells: Array) -> Array:
    """Return ROS occupancy values: 100 blocked, 0 free, -1 unknown."""
    occupancy = ((cells & (FLOOR | STORED_FLOOR)) != 0).astype("int8") - 1
    occupancy[(cells & BLOCKED) != 0] = 100
    return occupancy
