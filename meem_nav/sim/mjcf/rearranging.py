"""Moves a scene's furniture, so that what is tuned in one house is not tuned to its layout."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sim.mjcf.plan import draw_plan
from meem_nav.sim.mjcf.stage import Piece, Stage
from meem_nav.sim.scenario import START_CLEARANCE_M, main_area
from meem_nav.sim.world import TOP_CM, WALL_CM, Thing, World

_BUILT_IN_UNDER_M, _BUILT_IN_OVER_M = 0.15, 3.0
"""A curtain is thinner, and a fitted kitchen longer, than what can be moved."""
_STANDS_BELOW_M, _RESTS_WITHIN_M, _SEATED_WITHIN_M = 0.1, 0.25, 0.6
_BY_A_WALL_M, _GAP_M, _AISLE_M = 0.4, 0.06, 1.1
_APART_M, _SQUARE_OVER_M = 0.15, 1.0
_ATTEMPTS = 150


def rearrange(stage: Stage, pieces: Sequence[Piece], random: np.random.Generator) -> list[Piece]:
    """Move one set of furniture at a time. A set for which no place is found stays."""
    sets, fixed = _sets(pieces)
    floor = _Floor(draw_plan(stage, fixed, np.empty(0, int)), random)
    for pieces_of_set in sets:
        floor.occupy([piece.thing for piece in pieces_of_set], 1)
    moved = []
    for index in random.permutation(len(sets)):
        move = floor.move([piece.thing for piece in sets[index]])
        moved += [piece.moved(move) for piece in sets[index]]
    return fixed + moved


def _sets(pieces: Sequence[Piece]) -> tuple[list[list[Piece]], list[Piece]]:
    """Return each movable piece followed by what goes with it, and the pieces that stay."""
    sets: list[list[Piece]] = []
    fixed = []
    for piece in sorted(pieces, key=lambda p: (p.thing.label == "chair", p.thing.bottom_m)):
        thing, sides_m = piece.thing, piece.thing.size_m[:2]
        if leader := next((s for s in sets if _goes_with(thing, s[0].thing)), None):
            leader.append(piece)
        elif thing.bottom_m < _STANDS_BELOW_M and all(
            _BUILT_IN_UNDER_M < side_m < _BUILT_IN_OVER_M for side_m in sides_m
        ):
            sets.append([piece])
        else:
            fixed.append(piece)
    return sets, fixed


def _goes_with(thing: Thing, leader: Thing) -> bool:
    apart_m = math.hypot(*leader.offsets_m(np.array([thing.pose[:2]]))[0])
    if thing.label == "chair":
        return str(leader.label).endswith(("table", "desk")) and apart_m < _SEATED_WITHIN_M
    above_m = thing.bottom_m - leader.bottom_m - leader.size_m[2]
    return apart_m == 0 and thing.bottom_m >= _STANDS_BELOW_M and abs(above_m) < _RESTS_WITHIN_M


def _sides(thing: Thing) -> list[Pose]:
    """Return the middle of each side, facing out."""
    turns = [Pose(yaw=side * math.pi / 2) for side in range(4)]
    return [
        thing.pose.compose(turn).compose(Pose(thing.size_m[side % 2] / 2))
        for side, turn in enumerate(turns)
    ]


class _Floor:
    def __init__(self, world: World, random: np.random.Generator) -> None:
        self._world, self._random = world, random
        self._taken = (world.grid[..., TOP_CM] > 0).astype(np.int16)
        self._walls = world.grid[..., TOP_CM] == WALL_CM
        cells, self._nearest_wall = ndimage.distance_transform_edt(
            ~self._walls, return_indices=True
        )
        self._wall_m = cells * world.cell_m
        self._kept_free = np.zeros_like(self._walls)

    def occupy(self, things: Sequence[Thing], count: int) -> None:
        for thing in things:
            self._taken[self._world.cells_near(thing, self._world.cell_m / 2)] += count

    def move(self, things: Sequence[Thing]) -> Pose:
        """Find a set another place, and return the transform that takes it there."""
        cut_off = self._cut_off()
        self.occupy(things, -1)
        for move, space in self._moves(things[0]):
            placed = [replace(thing, pose=move.compose(thing.pose)) for thing in things]
            if all(map(self._fits, placed)):
                self.occupy(placed, 1)
                if self._cut_off() <= cut_off:
                    for thing in [*placed, space]:
                        self._kept_free[self._world.cells_near(thing, _APART_M)] = True
                    return move
                self.occupy(placed, -1)
        self.occupy(things, 1)
        return Pose()

    def _moves(self, leader: Thing) -> Iterator[tuple[Pose, Thing]]:
        """Yield moves and the floor that each needs. What stood by a wall keeps to one."""
        world, sides = self._world, _sides(leader)
        gaps_m = [self._wall_m[self._cell_of(side)] for side in sides]
        back = int(np.argmin(gaps_m))
        if gaps_m[back] > _BY_A_WALL_M:
            for pose in world.random_poses(self._taken == 0, _ATTEMPTS, self._random):
                if max(leader.size_m[:2]) > _SQUARE_OVER_M:
                    pose = pose._replace(
                        yaw=leader.pose.yaw + math.pi / 2 * self._random.integers(4)
                    )
                space = replace(leader, pose=pose)
                if self._is_free(space, _APART_M):
                    yield pose.compose(leader.pose.inverse()), space
            return
        depth_m, width_m = leader.size_m[back % 2], leader.size_m[1 - back % 2]
        beside_walls = (self._wall_m > 0.3) & (self._wall_m < 0.5)
        for near in world.random_poses(beside_walls, _ATTEMPTS, self._random):
            x, y = world.centres_of(self._nearest_wall[(slice(None), *world.cell_of(near))])
            wall = Pose(float(x), float(y), math.atan2(y - near.y, x - near.x))
            foot = wall.compose(Pose(-_GAP_M - world.cell_m / 2))
            behind = [wall.compose(Pose(y=share * width_m)) for share in np.linspace(-0.5, 0.5, 9)]
            aisle = Thing(None, foot.compose(Pose(-depth_m - _AISLE_M / 2)), (_AISLE_M, width_m, 0))
            if all(self._walls[self._cell_of(point)] for point in behind) and self._is_free(aisle):
                yield foot.compose(sides[back].inverse()), aisle

    def _cell_of(self, pose: Pose) -> tuple[int, ...]:
        return tuple(np.clip(self._world.cell_of(pose), 0, np.array(self._walls.shape) - 1))

    def _is_free(self, thing: Thing, within_m: float = 0.0) -> bool:
        return not self._taken[self._world.cells_near(thing, within_m)].any()

    def _fits(self, thing: Thing) -> bool:
        cells = self._world.cells_near(thing, 0.0)
        if not len(cells[0]) or self._taken[cells].any() or self._kept_free[cells].any():
            return False
        points, top_m = self._world.centres_of(np.stack(cells, 1)), thing.bottom_m + thing.size_m[2]
        hanging = (
            other for other in self._world.things if _STANDS_BELOW_M < other.bottom_m < top_m
        )
        return all(np.hypot(*other.offsets_m(points).T).min() > _BY_A_WALL_M for other in hanging)

    def _cut_off(self) -> int:
        """Count the cells with room for a robot that it cannot get to."""
        clearance_m = World.from_walls(self._taken > 0, self._world.cell_m).clearance_m()
        # A passage that only just admits a robot does not count as one.
        reachable: Array = main_area(clearance_m - 0.1)
        return int(np.count_nonzero((clearance_m >= START_CLEARANCE_M) & ~reachable))
