"""Generated floor plans of homes, offices and halls."""

from typing import NamedTuple

import numpy as np

from meem_nav.sensing.geometry import Pose
from meem_nav.sim.furniture import Room, furnish
from meem_nav.sim.world import WALL_CM, Thing, World

CELL_M = 0.05
_WALL_M = 0.15
_SMALLEST_SIDE_M = 2.5


class _Door(NamedTuple):
    x: float
    y: float
    in_wall_along_x: bool
    width_m: float


def generate_home(random: np.random.Generator) -> World:
    """Return a flat of 110 to 230 square metres: a living room, a kitchen, bedrooms, bathrooms."""
    rooms = [Room(0.5, 0.5, random.uniform(13, 19), random.uniform(9.5, 13))]
    doors: list[_Door] = []
    for _ in range(random.integers(5, 9)):
        largest = max(rooms[1:] or rooms, key=lambda room: room.area_m2 * random.uniform(0.5, 1))
        halves = _split(largest, doors, random)
        if halves:
            rooms.remove(largest)
            rooms += halves
            # The first room is kept whole, as the living room, once it is small enough.
            rooms.sort(key=lambda room: not 30 < room.area_m2 < 55)
    rooms.sort(key=lambda room: -room.area_m2)
    living = rooms.pop(0)
    kitchen = min(rooms[:-1], key=lambda room: living.centre.distance_to(room.centre))
    rooms.remove(kitchen)
    uses = ["bathroom" if r is rooms[-1] or r.area_m2 < 9 else "bedroom" for r in rooms]
    if uses.count("bedroom") > 2:
        uses[random.integers(2)] = "office"
    return _build([living, kitchen, *rooms], ["living", "kitchen", *uses], doors, random)


def generate_office(random: np.random.Generator) -> World:
    """Return a floor of 200 to 400 square metres: rooms on both sides of a corridor."""
    length_m, south_m = random.uniform(19, 30), random.uniform(4.5, 6.5)
    north_m = south_m + random.uniform(1.9, 2.6)
    rooms, doors = [], []
    for wall_m, far_m in ((south_m, 0.5), (north_m, north_m + random.uniform(4, 6))):
        x = 0.5
        while x < length_m:
            end = x + random.choice([2.7, 3.6, 4.4, 6.5])
            end = length_m if length_m - end < _SMALLEST_SIDE_M else end
            rooms.append(Room(x, min(wall_m, far_m), end, max(wall_m, far_m)))
            doors.append(
                _Door(random.uniform(x + 0.9, end - 0.9), wall_m, True, _door_width_m(random))
            )
            x = end
    rooms.sort(key=lambda room: room.area_m2)
    uses = ["bathroom", *["office"] * (len(rooms) - 4), "kitchen", "meeting", "living"]
    return _build(
        [*rooms, Room(0.5, south_m, length_m, north_m)], [*uses, "corridor"], doors, random
    )


def generate_hall(random: np.random.Generator) -> World:
    """Return an unfurnished hall of 150 to 1,000 square metres, with racks, pillars and booths."""
    size_m = random.uniform(12, 32, size=2)
    walls = np.zeros(np.rint(size_m / CELL_M).astype(int), bool)
    world = World.from_walls(np.pad(walls, 10, constant_values=True), CELL_M)
    kinds_m = np.array([(0.3, 0.3), (1.2, 1.0), (6.0, 0.9), (8.0, 0.2), (5.0, 4.0)])
    shares = random.dirichlet(np.ones(len(kinds_m)))
    for x, y, _ in world.bare_poses(round(size_m.prod() / random.uniform(8, 25)), random):
        length_m, width_m = random.choice(kinds_m, p=shares) * random.uniform(0.6, 1.4, size=2)
        pose = Pose(x, y, np.pi / 2 * (random.random() < 0.3))
        world.add(Thing(None, pose, (length_m, width_m, WALL_CM / 100)))
    return world


def _door_width_m(random: np.random.Generator) -> float:
    return float(random.uniform(0.95, 1.4))


def _split(room: Room, doors: list[_Door], random: np.random.Generator) -> list[Room]:
    """Divide a room across its longer side by a wall with a door, clear of the doors it has."""
    along_x = room.y1 - room.y0 > room.x1 - room.x0
    low, high, first, last = (
        (room.y0, room.y1, room.x0, room.x1) if along_x else (room.x0, room.x1, room.y0, room.y1)
    )
    if high - low < 2 * _SMALLEST_SIDE_M:
        return []
    for at in random.uniform(low + _SMALLEST_SIDE_M, high - _SMALLEST_SIDE_M, 10):
        ends = [Pose(end, at) if along_x else Pose(at, end) for end in (first, last)]
        if all(end.distance_to(Pose(door.x, door.y)) > 1.1 for end in ends for door in doors):
            middle = random.uniform(first + 0.9, last - 0.9)
            x, y = (middle, at) if along_x else (at, middle)
            doors.append(_Door(x, y, along_x, _door_width_m(random)))
            if along_x:
                return [room._replace(y1=at), room._replace(y0=at)]
            return [room._replace(x1=at), room._replace(x0=at)]
    return []


def _build(
    rooms: list[Room], uses: list[str], doors: list[_Door], random: np.random.Generator
) -> World:
    size_m = max(room.y1 for room in rooms) + 0.5, max(room.x1 for room in rooms) + 0.5
    walls = np.ones([round(side / CELL_M) for side in size_m], bool)
    insides = [room.grown(-_WALL_M / 2) for room in rooms]
    openings, approaches = [], []
    for x, y, along_x, width_m in doors:
        dx, dy = (width_m / 2, _WALL_M) if along_x else (_WALL_M, width_m / 2)
        openings.append(Room(x - dx, y - dy, x + dx, y + dy))
        approaches.append(Thing(None, Pose(x, y, np.pi / 2 * along_x), (3.0, width_m + 0.4, 0.1)))
    for area in insides + openings:
        x0, y0, x1, y1 = (round(edge / CELL_M) for edge in area)
        walls[y0:y1, x0:x1] = False
    world = World.from_walls(walls, CELL_M)
    # Stand-ins keep the furniture away from the doors.
    for approach in approaches:
        world.add(approach)
    for room, use in zip(insides, uses, strict=True):
        furnish(world, room, use, random)
    for approach in approaches:
        world.remove(approach)
    return world
