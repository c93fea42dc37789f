"""An unbounded grid that stores only the tiles in use."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from meem_nav.sensing.geometry import Array

TILE = 64
Slices = tuple[slice, slice]


class Box(NamedTuple):
    """Rows and columns of a grid, from the first pair up to but not including the second."""

    row: int
    column: int
    end_row: int
    end_column: int

    @classmethod
    def around(cls, x_m: float, y_m: float, radius_m: float, cell_m: float) -> "Box":
        """Return the square of cells that reaches `radius_m` from a point."""
        row, column = math.floor(y_m / cell_m), math.floor(x_m / cell_m)
        return cls(row, column, row + 1, column + 1).grown(math.ceil(radius_m / cell_m))

    @classmethod
    def of(cls, row: int, column: int, values: Array) -> "Box":
        """Return the box that an array covers from its first cell."""
        return cls(row, column, row + values.shape[0], column + values.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.end_row - self.row, self.end_column - self.column

    def grown(self, cells: int) -> "Box":
        """Return this box with a border."""
        return Box(
            self.row - cells, self.column - cells, self.end_row + cells, self.end_column + cells
        )

    def moved(self, rows: int, columns: int) -> "Box":
        """Return this box, shifted."""
        return Box(
            self.row + rows, self.column + columns, self.end_row + rows, self.end_column + columns
        )

    def coarser(self, factor: int) -> "Box":
        """Return the cells that cover this box in a grid whose cells are `factor` times larger."""
        return Box(
            self.row // factor,
            self.column // factor,
            -(-self.end_row // factor),
            -(-self.end_column // factor),
        )

    def finer(self, factor: int) -> "Box":
        """Return the same area in a grid whose cells are `factor` times smaller."""
        return Box(*(index * factor for index in self))

    def union(self, other: "Box | None") -> "Box":
        """Return the smallest box that holds both."""
        if other is None:
            return self
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def overlap(self, other: "Box") -> "Box":
        """Return what two overlapping boxes share."""
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def within(self, outer: "Box") -> Slices:
        """Return the slices that cut this box out of an array that covers `outer`."""
        return (
            slice(self.row - outer.row, self.end_row - outer.row),
            slice(self.column - outer.column, self.end_column - outer.column),
        )

    def nearest_cells_of(self, points: Array, cell_m: float) -> Array:
        """Return `cells_of`, with the nearest edge cell for a point outside."""
        return np.asarray(np.clip(self.cells_of(points, cell_m), 0, np.array(self.shape) - 1))

    def holds(self, cells: Array) -> Array:
        """Return which of N x 2 (row, column) offsets from the first cell lie inside."""
        return np.asarray(((cells >= 0) & (cells < self.shape)).all(axis=-1))

    def cells_of(self, points_m: Array, cell_m: float) -> Array:
        """Return the (row, column) offsets from the first cell of N x 2 points (x, y)."""
        cells = np.floor(np.asarray(points_m)[..., ::-1] / cell_m).astype(np.int64)
        return np.asarray(cells - self[:2])

    def centres_of(self, cells: Array, cell_m: float) -> Array:
        """Return the points (x, y) at the middle of N x 2 (row, column) offsets."""
        return np.asarray((cells + self[:2] + 0.5)[..., ::-1] * cell_m)


class Window(NamedTuple):
    """A dense piece of a grid, and the row and column of its first cell."""

    row: int
    column: int
    values: Array


class TiledGrid:
    """Bytes, optionally several to a cell, that read as `fill` wherever nothing was written."""

    def __init__(self, fill: int = 0, channels: tuple[int, ...] = ()) -> None:
        self._fill = fill
        self._channels = channels
        self._tiles: dict[tuple[int, int], Array] = {}
        self.bounds: Box | None = None
        """The box of all stored tiles."""

    def read(self, box: Box) -> Array:
        """Return a copy of the cells in `box`."""
        values = np.full(box.shape + self._channels, self._fill, np.uint8)
        for key, tile_box in _tiles_over(box):
            if (tile := self._tiles.get(key)) is not None:
                shared = box.overlap(tile_box)
                values[shared.within(box)] = tile[shared.within(tile_box)]
        return values

    def write(self, box: Box, values: Array) -> None:
        """Replace the cells in `box`."""
        for key, tile_box in _tiles_over(box):
            shared = box.overlap(tile_box)
            part = values[shared.within(box)]
            if key not in self._tiles:
                if (part == self._fill).all():
                    continue
                self._tiles[key] = np.full((TILE, TILE, *self._channels), self._fill, np.uint8)
                self.bounds = tile_box.union(self.bounds)
            self._tiles[key][shared.within(tile_box)] = part

    def blocks(self, tiles_across: int) -> list[Box]:
        """Return squares of tiles that together cover everything stored."""
        keys = {(row // tiles_across, column // tiles_across) for row, column in self._tiles}
        return [Box(r, c, r + 1, c + 1).finer(TILE * tiles_across) for r, c in sorted(keys)]


def _tiles_over(box: Box) -> Iterator[tuple[tuple[int, int], Box]]:
    tiles = box.coarser(TILE)
    for row in range(tiles.row, tiles.end_row):
        for column in range(tiles.column, tiles.end_column):
            first_row, first_column = row * TILE, column * TILE
            yield (row, column), Box(first_row, first_column, first_row + TILE, first_column + TILE)
