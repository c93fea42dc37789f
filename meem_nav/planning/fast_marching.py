"""First-order fast marching, with a bucket queue and an early stop."""

import math
from typing import Any

import numpy as np
from numba import njit

from meem_nav.sensing.geometry import Array

_BUCKETS_PER_CELL = 4
_NO_NAN = {"nnan", "nsz"}
"""Lets `min` be one instruction. Walls are infinite, so that much of fastmath must stay off."""


def march(
    cost: Array, sources: Array, stop_at: tuple[int, int] | None = None, overshoot: float = 0.0
) -> Array:
    """Return the cheapest travel from any source to each cell, in cells; infinite if there is none.

    `cost` is per cell crossed: at least 1, and infinite where nothing may pass. `sources` are
    N x 2 (row, column); those on infinite cost or off the grid are ignored. With `stop_at`, it ends
    `overshoot` past that cell's value, and dearer cells hold an upper bound or infinity.
    """
    columns = cost.shape[1] + 2
    sources = np.asarray(sources, np.int64).reshape(-1, 2)
    sources = sources[((sources >= 0) & (sources < cost.shape)).all(axis=1)]
    # A blocked border spares the inner loop its bounds checks.
    padded = np.full((cost.shape[0] + 2, columns), np.inf, np.float32)
    padded[1:-1, 1:-1] = cost
    field = np.full(padded.shape, np.inf, np.float32)
    stop = np.ravel_multi_index(np.add(stop_at, 1), padded.shape) if stop_at else -1
    starts = (sources[:, 0] + 1) * columns + sources[:, 1] + 1
    _march(padded.ravel(), field.ravel(), columns, starts, int(stop), float(overshoot))
    return field[1:-1, 1:-1]


@njit(cache=True, fastmath=_NO_NAN)
def _march(
    cost: Array, field: Array, columns: int, starts: Array, stop: int, overshoot: float
) -> None:
    # A bucket's cells are settled together, in short loops that neither branch nor wait for their
    # last result: a list is written to first, and its length then goes up only if that was wanted.
    # A settled cell's cost is made infinite, so one test skips it and walls alike.
    index, one, width = np.uint64, np.uint64(1), np.uint64(columns)
    lists = np.empty((6, len(starts) + 4 * len(cost)), np.uint32)
    following, queued, spare, cells, near = lists[0], lists[1], lists[2], lists[3], lists[4]
    values, per_cell = lists[5].view(np.float32), np.float32(_BUCKETS_PER_CELL)
    # A ring of linked lists, which entry 0 ends. Used entries are recycled, to stay in cache.
    heads = np.zeros(_ring_size(cost), np.uint32)
    last, fresh, spares, count = index(len(heads) - 1), one, index(0), index(0)
    for start in starts:
        if cost[start] < np.inf:
            field[start], cells[count], count = 0, start, count + one

    bucket, limit = index(0), np.inf
    while True:
        while spares < count:
            spare[spares], spares, fresh = fresh, spares + one, fresh + one
        for i in range(count):
            slot = max(index(np.int64(field[cells[i]] * per_cell)), bucket) & last
            spares -= one
            entry = spare[spares]
            queued[entry], following[entry], heads[slot] = cells[i], heads[slot], entry
        if spares + one == fresh:
            return
        while not heads[bucket & last]:
            bucket += one
        if bucket > limit:
            return

        entry, count, heads[bucket & last] = heads[bucket & last], index(0), 0
        while entry:
            cell = index(queued[entry])
            spare[spares], spares, entry = entry, spares + one, following[entry]
            if cost[cell] < np.inf:
                # Once more, as a neighbour in the same bucket may have come nearer.
                field[cell] = min(field[cell], _arrival(field, cell, width, cost[cell]))
                cost[cell], cells[count], count = np.inf, cell, count + one
        if stop >= 0 and cost[stop] == np.inf:
            limit = (field[stop] + overshoot) * _BUCKETS_PER_CELL

        beside = index(0)
        for i in range(count):
            cell = index(cells[i])
            for other in (cell - one, cell + one, cell - width, cell + width):
                near[beside] = other
                beside += index(cost[other] < np.inf)
        for i in range(beside):
            values[i] = _arrival(field, index(near[i]), width, cost[near[i]])
        count = index(0)
        for i in range(beside):
            before = field[near[i]]
            field[near[i]], cells[count] = min(values[i], before), near[i]
            count += index(before * per_cell >= np.floor(values[i] * per_cell) + np.float32(1))


@njit(cache=True, inline="always")
def _arrival(field: Array, cell: Any, width: Any, step: Any) -> Any:
    """Solve the eikonal equation at a cell, from its four neighbours."""
    across = min(field[cell - np.uint64(1)], field[cell + np.uint64(1)])
    along = min(field[cell - width], field[cell + width])
    first = min(across, along, np.float32(1e30))
    apart = min(max(across, along) - first, step)
    return first + np.float32(0.5) * (apart + np.sqrt(np.float32(2) * step * step - apart * apart))


@njit(cache=True)
def _ring_size(cost: Array) -> int:
    """Return a power of two of buckets that spans the dearest single step."""
    # Positive floats order as their bits do, and LLVM vectorises a maximum only of integers.
    bits, infinite, dearest = cost.view(np.int32), np.float32(np.inf).view(np.int32), np.int32(0)
    for i in range(len(bits)):
        dearest = max(dearest, bits[i] if bits[i] < infinite else np.int32(0))
    span = (np.int32(dearest).view(np.float32) + 2) * _BUCKETS_PER_CELL
    return 1 << math.ceil(math.log2(span))


@njit(cache=True)
def descend(field: Array, row: int, column: int, most: int) -> Array:
    """Return up to `most` cells (row, column) of the steepest way down from a cell."""
    path, count = np.empty((most, 2), np.int64), 0
    while count < most:
        path[count, 0], path[count, 1] = row, column
        count += 1
        steepest, next_row, next_column = 0.0, row, column
        for r in range(max(row - 1, 0), min(row + 2, field.shape[0])):
            for c in range(max(column - 1, 0), min(column + 2, field.shape[1])):
                drop = field[row, column] - field[r, c]
                slope = drop / math.sqrt(2) if r != row and c != column else drop
                if slope > steepest:
                    steepest, next_row, next_column = slope, r, c
        if steepest == 0:
            break
        row, column = next_row, next_column
    return path[:count]
