"""Furnishes rooms by their use, so that what stands near what can be learned."""

import math
from typing import NamedTuple

import numpy as np

from meem_nav.sensing.geometry import Pose
from meem_nav.sim.world import SIZES_M, Thing, World

_FURNITURE = {
    "living": {"couch": 1, "tv": 0.9, "potted plant": 0.9, "shelf": 0.6, "table": 0.3},
    "kitchen": {"table": 0.9, "refrigerator": 1, "sink": 1, "potted plant": 0.2},
    "bedroom": {"bed": 1, "shelf": 0.7, "tv": 0.15},
    "bathroom": {"toilet": 1, "sink": 0.9},
    "office": {"table": 1, "shelf": 0.7, "potted plant": 0.15},
    "meeting": {"table": 1, "tv": 0.8},
    "corridor": {"potted plant": 0.5},
}
"""The chance of each piece in each kind of room."""
_AISLE_M = 1.1


class Room(NamedTuple):
    """A rectangle of floor, in metres."""

    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def area_m2(self) -> float:
        """Its floor area."""
        return (self.x1 - self.x0) * (self.y1 - self.y0)

    @property
    def centre(self) -> Pose:
        """Its middle."""
        return Pose((self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2)

    def shared(self, other: "Room") -> "Room | None":
        """Return the rectangle that both cover, if there is one."""
        both = Room(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))
        return both if both.x0 < both.x1 and both.y0 < both.y1 else None

    def grown(self, by_m: float) -> "Room":
        """Return the room with each wall moved outwards."""
        return Room(self.x0 - by_m, self.y0 - by_m, self.x1 + by_m, self.y1 + by_m)


def furnish(world: World, room: Room, use: str, random: np.random.Generator) -> None:
    """Stand a room's furniture against its walls, with chairs at each table."""
    for label, chance in _FURNITURE[use].items():
        if random.random() >= chance:
            continue
        for _ in range(20):
            thing = Thing.of(label, _against_a_wall(room, SIZES_M[label], random))
            chairs = _chairs_at(thing, 1 if use == "office" else 2) if label == "table" else []
            if all(
                world.is_clear(piece) and _leaves_an_aisle(world, piece)
                for piece in [thing, *chairs]
            ):
                for piece in [thing, *chairs]:
                    world.add(piece)
                break


def _against_a_wall(room: Room, size_m: tuple[float, ...], random: np.random.Generator) -> Pose:
    side, share = random.integers(4), random.random()
    x, y = room.x0 + share * (room.x1 - room.x0), room.y0 + share * (room.y1 - room.y0)
    foot = [(room.x0, y), (x, room.y0), (room.x1, y), (x, room.y1)][side]
    return Pose(*foot, float(side * math.pi / 2)).compose(Pose(size_m[0] / 2 + 0.06))


def _chairs_at(table: Thing, count: int) -> list[Thing]:
    places = [0.0] if count == 1 else [-0.4, 0.4]
    return [Thing.of("chair", table.pose.compose(Pose(0.72, aside, math.pi))) for aside in places]


def _leaves_an_aisle(world: World, piece: Thing) -> bool:
    if piece.label == "table":
        return True
    way = -1 if piece.label == "chair" else 1
    ahead = piece.pose.compose(Pose(way * (piece.size_m[0] + _AISLE_M) / 2))
    return world.is_clear(Thing(None, ahead, (_AISLE_M, piece.size_m[1], 0.1)))
