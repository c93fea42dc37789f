"""A reader's copy of the map, kept up to date by patches."""

import cv2
import numpy as np

from meem_nav.mapping.cells import BLOCKED, CELL_M, KEEP_OUT, NEAR, OBSTACLE, to_occupancy
from meem_nav.mapping.foliage import BERTH_CELLS, are_leafy
from meem_nav.mapping.tiles import Box, TiledGrid, Window
from meem_nav.messages import MapPatch
from meem_nav.sensing.geometry import Array, Pose

PLAN_CELL_M = 2 * CELL_M
MAX_CLEARANCE_CM = 120
_FAR_SMEAR_M = 0.15
"""How far into a doorway the depth noise of a distant look can spread its frame."""


def pool_flags(cells: Array) -> Array:
    """Return a grid of half the size, each cell with every flag of the four that it covers."""
    rows = cells[::2] | cells[1::2]
    return np.asarray(rows[:, ::2] | rows[:, 1::2])


class MapReplica:
    """The map's cells, and layers of PLAN_CELL_M cells that are refreshed only where it changed."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forget the map."""
        self.cells = TiledGrid()
        self._flags = TiledGrid()
        self._clearance_cm = TiledGrid(fill=MAX_CLEARANCE_CM)
        self._stale: Box | None = None

    def apply(self, patch: MapPatch) -> None:
        """Take changed tiles from the mapper."""
        box = Box.of(patch.row, patch.column, patch.cells)
        self.cells.write(box, patch.cells)
        self._stale = box.coarser(2).union(self._stale)

    def occupancy(self, centre: Pose, radius_m: float) -> Window:
        """Return ROS occupancy values around a pose."""
        box = Box.around(centre.x, centre.y, radius_m, CELL_M)
        return Window(box.row, box.column, to_occupancy(self.cells.read(box)))

    def plan_bounds(self, pose: Pose) -> Box:
        """Return the planning cells that hold the map and `pose`, with room to pass round them."""
        mapped = self.cells.bounds and self.cells.bounds.coarser(2)
        return Box.around(pose.x, pose.y, 1.0, PLAN_CELL_M).union(mapped).grown(16)

    def plan_layers(self, box: Box) -> tuple[Array, Array]:
        """Return flags, and the centimetres to the nearest obstacle, for planning cells."""
        if self._stale:
            self._refresh(self._stale)
            self._stale = None
        return self._flags.read(box), self._clearance_cm.read(box)

    def _refresh(self, changed: Box) -> None:
        reach = round(MAX_CLEARANCE_CM / 100 / PLAN_CELL_M)
        affected = changed.grown(reach + (BERTH_CELLS + 1) // 2)
        source = affected.grown(reach + (BERTH_CELLS + 1) // 2)
        cells = self.cells.read(source.finer(2))
        certain = ((cells & (OBSTACLE | NEAR)) == OBSTACLE | NEAR) | ((cells & KEEP_OUT) != 0)
        any_cells = _distance_cells((cells & BLOCKED) != 0)
        # Far obstacles are given the benefit of the doubt, but stay obstacles.
        doubted = np.where(any_cells > 0, any_cells + np.float32(_FAR_SMEAR_M / CELL_M), 0)
        distance = np.minimum(_distance_cells(certain), doubted)
        if (leafy := are_leafy(cells)).any():
            distance = np.minimum(distance, np.maximum(_distance_cells(leafy) - BERTH_CELLS, 0))
        # The best of each four cells, so that the coarser grid closes no door.
        rows = np.maximum(distance[::2], distance[1::2])
        best = np.minimum(np.maximum(rows[:, ::2], rows[:, 1::2]), reach * 2)
        clearance_cm = (best * round(100 * CELL_M)).astype(np.uint8)
        self._clearance_cm.write(affected, clearance_cm[affected.within(source)])
        self._flags.write(changed, pool_flags(cells)[changed.within(source)])


def _distance_cells(blocked: Array) -> Array:
    return cv2.distanceTransform((~blocked).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
