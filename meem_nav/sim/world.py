"""A building as a grid of upright boxes. The world's frame has its origin at the grid's corner."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from meem_nav.errors import InputError
from meem_nav.mapping.map_files import read_map
from meem_nav.sensing.geometry import Array, Pose

BOTTOM_CM, TOP_CM, KIND = range(3)
WALL_CM = 250
PIT_CM = 255
"""As a cell's top: the floor is missing."""
SIZES_M = {
    "chair": (0.5, 0.5, 0.9),
    "couch": (0.9, 2.0, 0.8),
    "potted plant": (0.45, 0.45, 1.0),
    "bed": (2.0, 1.5, 0.6),
    "toilet": (0.7, 0.45, 0.75),
    "tv": (0.4, 1.2, 1.3),
    "table": (0.8, 1.4, 0.74),
    "sink": (0.55, 0.7, 0.85),
    "refrigerator": (0.7, 0.7, 1.8),
    "shelf": (0.4, 1.2, 1.9),
}
"""Front to back, side to side, and height."""
_OTHER_SIZE_M = (0.5, 0.5, 0.8)


@dataclass(frozen=True)
class Thing:
    """A box in the world; with a label, an object that the label camera names."""

    label: str | None
    pose: Pose
    size_m: tuple[float, float, float]
    bottom_m: float = 0.0

    @classmethod
    def of(cls, label: str, pose: Pose) -> "Thing":
        """Return an object of its class's usual size."""
        return cls(label, pose, SIZES_M.get(label, _OTHER_SIZE_M))

    def offsets_m(self, points: Array) -> Array:
        """Return the vector from the box's nearest point to each of N x 2 points."""
        local = self.pose.inverse().apply(points)
        half = np.array(self.size_m[:2]) / 2
        return Pose(yaw=self.pose.yaw).apply(local - np.clip(local, -half, half))


@dataclass
class World:
    """Rows x columns x (bottom, top, kind). A top of 0 is bare floor; kinds index `labels` + 1."""

    grid: Array
    cell_m: float
    origin: Pose = field(default_factory=Pose)
    """Where the world's frame lies in the frame of the map file that it came from."""
    things: list[Thing] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)

    @classmethod
    def from_walls(cls, walls: Array, cell_m: float) -> "World":
        """Raise a boolean floor plan."""
        grid = np.zeros((*walls.shape, 3), np.uint8)
        grid[..., TOP_CM] = walls * np.uint8(WALL_CM)
        return cls(grid, cell_m)

    @classmethod
    def from_map(cls, path: Path) -> "World":
        """Raise a map_server map. Its unknown cells are walls."""
        plan = read_map(path)
        if not (plan.values == 0).any():
            raise InputError(f"{path}: the map has no free cell")
        return replace(cls.from_walls(plan.values != 0, plan.cell_m), origin=plan.origin)

    @property
    def floor_m2(self) -> float:
        """The area of bare floor."""
        return int(np.count_nonzero(self.grid[..., TOP_CM] == 0)) * self.cell_m**2

    def bare_poses(self, count: int, random: np.random.Generator) -> list[Pose]:
        """Return random poses on bare floor."""
        return self.random_poses(self.grid[..., TOP_CM] == 0, count, random)

    def random_poses(self, where: Array, count: int, random: np.random.Generator) -> list[Pose]:
        """Return random poses at the centres of the cells that a mask allows."""
        cells = np.unravel_index(random.choice(np.flatnonzero(where), count), where.shape)
        points = self.centres_of(np.stack(cells, axis=1)).tolist()
        yaws = random.uniform(-math.pi, math.pi, count).tolist()
        return [Pose(x, y, yaw) for (x, y), yaw in zip(points, yaws, strict=True)]

    def copy(self) -> "World":
        """Return a world that can be changed without changing this one."""
        return replace(self, grid=self.grid.copy(), things=[*self.things], labels=[*self.labels])

    def cells_near(self, thing: Thing, within_m: float) -> tuple[Array, Array]:
        """Return the rows and columns of cells whose centres are this near a thing."""
        reach_m = math.hypot(*thing.size_m[:2]) / 2 + within_m
        spans = [
            np.arange(
                max(int((at - reach_m) / self.cell_m), 0),
                min(int((at + reach_m) / self.cell_m) + 1, size),
            )
            for at, size in zip((thing.pose.y, thing.pose.x), self.grid.shape[:2], strict=True)
        ]
        cells = np.stack(np.meshgrid(*spans, indexing="ij"), axis=-1).reshape(-1, 2)
        near = np.hypot(*thing.offsets_m(self.centres_of(cells)).T) <= within_m + 1e-9
        return cells[near, 0], cells[near, 1]

    def is_clear(self, thing: Thing, within_m: float = 0.0) -> bool:
        """Whether there is only bare floor under and around a thing."""
        cells = self.cells_near(thing, within_m)
        return len(cells[0]) > 0 and not self.grid[cells][:, TOP_CM].any()

    def add(self, thing: Thing) -> None:
        """Put a thing on the bare floor under it; a height below zero digs a pit."""
        if thing.label and thing.label not in self.labels:
            self.labels.append(thing.label)
        kind = self.labels.index(thing.label) + 1 if thing.label else 0
        top_cm = PIT_CM if thing.size_m[2] < 0 else round(100 * (thing.bottom_m + thing.size_m[2]))
        rows, columns = self.cells_near(thing, 0.0)
        bare = self.grid[rows, columns, TOP_CM] == 0
        self.grid[rows[bare], columns[bare]] = round(100 * thing.bottom_m), top_cm, kind
        self.things.append(thing)

    def remove(self, thing: Thing) -> None:
        """Take away a thing that overlaps nothing but walls."""
        rows, columns = self.cells_near(thing, 0.0)
        movable = self.grid[rows, columns, TOP_CM] != WALL_CM
        self.grid[rows[movable], columns[movable]] = 0
        self.things.remove(thing)

    def centres_of(self, cells: Array) -> Array:
        """Return the points (x, y) at the middle of N x 2 (row, column) cells."""
        return np.asarray((cells[..., ::-1] + 0.5) * self.cell_m)

    def cell_of(self, pose: Pose) -> tuple[int, int]:
        """Return the row and column under a pose."""
        return int(pose.y / self.cell_m), int(pose.x / self.cell_m)

    def clearance_m(self) -> Array:
        """Return the distance from each cell's centre to anything that is not bare floor."""
        bare = np.pad(self.grid[..., TOP_CM] == 0, 1).view(np.uint8)
        centres = cv2.distanceTransform(bare, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
        return np.asarray((centres - 0.5) * self.cell_m)

    def has_no_wall_between(self, starts: Array, ends: Array) -> Array:
        """Return which of N straight lines cross no wall."""
        longest_m = np.hypot(*(ends - starts).T).max(initial=0)
        shares = np.linspace(0, 1, int(3 * longest_m / self.cell_m) + 2)[:-1, None]
        samples = starts[:, None] + shares * (ends - starts)[:, None]
        cells = np.clip(
            (samples / self.cell_m).astype(int), 0, np.array(self.grid.shape[1::-1]) - 1
        )
        return np.asarray((self.grid[cells[..., 1], cells[..., 0], TOP_CM] != WALL_CM).all(axis=1))
