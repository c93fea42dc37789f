"""First-order fast marching, with a bucket queue and an early stop."""

import math

import numpy as np
from numba import njit

from meem_nav.sensing.geometry import Array

_BUCKETS_PER_CELL = 4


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
    stop = (stop_at[0] + 1) * columns + stop_at[1] + 1 if stop_at else -1
    # A blocked border spares the inner loop its bounds checks.
    padded = np.full((cost.shape[0] + 2, columns), np.inf, np.float32)
    padded[1:-1, 1:-1] = cost
    field = np.full(padded.shape, np.inf, np.float32)
    starts = (sources[:, 0] + 1) * columns + sources[:, 1] + 1
    _march(padded.ravel(), field.ravel(), columns, starts, int(stop), float(overshoot))
    return field[1:-1, 1:-1]


@njit(cache=True)
def _march(
    cost: Array, field: Array, columns: int, starts: Array, stop: int, overshoot: float
) -> None:
    # Each bucket is a first-in-first-out list. The ring need only span the dearest single step.
    # A settled cell's cost is made infinite, so one test skips it and walls alike.
    dearest = np.float32(1)
    for value in cost:
        if dearest < value < np.inf:
            dearest = value
    ring = 8
    while ring < (dearest + 2) * _BUCKETS_PER_CELL:
        ring *= 2
    # Entries 0 to ring - 1 are the lists' heads. Used entries are recycled, to stay in cache.
    capacity = ring + len(starts) + 4 * len(cost)
    following, queued = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    following[:ring] = -1
    tails = np.arange(ring)
    fresh, spare, waiting = ring, -1, 0
    for cell in starts:
        if cost[cell] < np.inf:
            field[cell] = 0
            queued[fresh], following[fresh], following[tails[0]] = cell, -1, fresh
            tails[0], fresh, waiting = fresh, fresh + 1, waiting + 1

    width, one = np.uint64(columns), np.uint64(1)
    bucket, limit = 0, np.inf
    while waiting and bucket <= limit:
        slot = bucket & (ring - 1)
        entry = following[slot]
        if entry < 0:
            bucket += 1
            continue
        following[slot] = following[entry]
        if tails[slot] == entry:
            tails[slot] = slot
        following[entry], spare, waiting = spare, entry, waiting - 1
        settled = np.uint64(queued[entry])
        if cost[settled] == np.inf:
            continue
        cost[settled] = np.inf
        if queued[entry] == stop:
            limit = (field[settled] + overshoot) * _BUCKETS_PER_CELL
        for cell in (settled - one, settled + one, settled - width, settled + width):
            step = cost[cell]
            if step == np.inf:
                continue
            across = min(field[cell - one], field[cell + one])
            along = min(field[cell - width], field[cell + width])
            apart = min(abs(across - along), step)
            value = min(across, along) + np.float32(0.5) * (
                apart + np.sqrt(np.float32(2) * step * step - apart * apart)
            )
            before = field[cell]
            if value >= before:
                continue
            field[cell] = value
            target = max(int(value * _BUCKETS_PER_CELL), bucket)
            if before * _BUCKETS_PER_CELL < target + 1:
                continue
            if spare >= 0:
                entry, spare = spare, following[spare]
            else:
                entry, fresh = fresh, fresh + 1
            slot = target & (ring - 1)
            queued[entry], following[entry], following[tails[slot]] = cell, -1, entry
            tails[slot], waiting = entry, waiting + 1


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
