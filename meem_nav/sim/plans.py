"""Floor plans in the form of SemExp's ObjectNav data set, and the boxes raised from them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from meem_nav.habitat.conventions import CATEGORIES, SUCCESS_M
from meem_nav.planning.fast_marching import march
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.world import KIND, TOP_CM, Thing, World

CELL_M = 0.05
_HEIGHTS_CM = {"chair": 90, "couch": 80, "potted plant": 100, "bed": 60, "toilet": 75, "tv": 130}
_OTHER_HEIGHT_CM, _LOW_CM = 80, 40
_WALKABLE_CELLS, _FLOOR_CELLS, _FARTHEST_CELLS = 2, 3, 20
_RADIUS_M = 0.18
_LEAST_TRAVEL_M = 0.5


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """Boolean layers of CELL_M cells."""

    floor: Array
    """Where a robot's centre can be; in a scan, speckled."""
    categories: Array
    """CATEGORIES x rows x columns."""

    @classmethod
    def around(cls, solid: Array, categories: Array) -> "FloorPlan":
        """Return the plan of the largest space that Habitat's robot can reach between solids."""
        roomy = _cells_to(solid | categories.any(axis=0)) * CELL_M >= _RADIUS_M + CELL_M / 2
        pieces, _ = ndimage.label(roomy)
        return cls(roomy & (pieces == np.bincount(pieces[roomy], minlength=1).argmax()), categories)

    @cached_property
    def traversable(self) -> Array:
        """The floor, with its speckles closed."""
        return _cells_to(self.floor) <= _WALKABLE_CELLS

    @cached_property
    def walkable(self) -> Array:
        """Where the agent's centre may be."""
        return self.traversable & ~self.categories.any(axis=0)

    @cached_property
    def world(self) -> World:
        """The plan as boxes. What stands between the floor and a goal is low enough to see over."""
        from_floor = _cells_to(self.floor)
        world = World.from_walls(from_floor > _FLOOR_CELLS, CELL_M)
        world.labels += CATEGORIES
        for label, layer in zip(CATEGORIES, self.categories, strict=True):
            pieces, _ = ndimage.label(layer)
            for number, (rows, columns) in enumerate(ndimage.find_objects(pieces), start=1):
                low, high = np.array([[columns.start, rows.start], [columns.stop, rows.stop]])
                length_m, width_m = (CELL_M * (high - low)).tolist()
                size_m = length_m, width_m, _height_cm(label) / 100
                world.things.append(Thing(label, Pose(*CELL_M * (low + high) / 2), size_m))
                if label in GOAL_CLASSES:
                    gap = max(_FLOOR_CELLS, from_floor[pieces == number].min())
                    between = from_floor + _cells_to(pieces == number) <= gap + 2
                    between &= (from_floor > _FLOOR_CELLS) & (gap <= _FARTHEST_CELLS)
                    world.grid[between, TOP_CM] = _LOW_CM
        # Goals come first among the categories, and so are drawn last.
        for index in reversed(range(len(CATEGORIES))):
            world.grid[self.categories[index], TOP_CM] = _height_cm(CATEGORIES[index])
            world.grid[self.categories[index], KIND] = index + 1
        return world

    def zone(self, goal: str) -> Array:
        """Return where a search succeeds. As in SemExp, walls do not count."""
        return _cells_to(self.categories[CATEGORIES.index(goal)]) <= round(SUCCESS_M / CELL_M)

    def draw_search(self, random: np.random.Generator) -> tuple[str, Pose] | None:
        """Return a goal class and a start that leads to one, as SemExp does in training."""
        cost = np.where(self.walkable, np.float32(1), np.float32(np.inf))
        for goal in random.permutation(GOAL_CLASSES).tolist():
            travel_m = march(cost, np.argwhere(self.zone(goal))) * CELL_M
            starts = self.floor & np.isfinite(travel_m) & (travel_m >= _LEAST_TRAVEL_M)
            if starts.any():
                return goal, self.world.random_poses(starts, 1, random)[0]
        return None


def _height_cm(label: str) -> int:
    return _HEIGHTS_CM.get(label, _OTHER_HEIGHT_CM)


def _cells_to(mask: Array) -> Array:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
