"""Generated floors of lived-in homes, too cramped for a Husky, in which to learn context.

Day rooms open into each other; bedrooms and bathrooms lie off a hallway, behind narrow doors.
"""

import itertools
from typing import NamedTuple

import numpy as np

from meem_nav.sim.furniture import Room

_SMALLEST_M = 2.7


class Space(NamedTuple):
    """A room, and what it is for."""

    room: Room
    use: str


class Layout(NamedTuple):
    """Rooms, and the rectangles that are cut through the walls between them."""

    spaces: list[Space]
    openings: list[Room]


def lay_out_dwelling(random: np.random.Generator) -> Layout:
    """Return a flat, or one floor of a house, of 50 to 220 square metres."""
    layout, depth_m = Layout([], []), random.uniform(6.5, 12.5)
    kind = random.choice(["whole", "ground", "upper"], p=[0.55, 0.3, 0.15])
    day_m = {"whole": (4.5, 10), "ground": (9, 17), "upper": (3, 5)}[kind]
    day = Room(1, 1, 1 + random.uniform(*day_m), 1 + depth_m)
    _add_day_rooms(layout, day, kind, random)
    if kind != "ground":
        end_m = day.x1 + random.uniform(4.5, 10 if kind == "upper" else 8.5)
        _add_night_rooms(layout, day._replace(x0=day.x1, x1=end_m), random)
    return layout


def _add_day_rooms(layout: Layout, area: Room, kind: str, random: np.random.Generator) -> None:
    rooms = [area]
    for _ in range(round(area.area_m2 / random.uniform(14, 22)) - 1):
        largest = max(rooms, key=lambda room: room.area_m2 * random.uniform(0.6, 1))
        if max(largest.x1 - largest.x0, largest.y1 - largest.y0) > 2 * _SMALLEST_M:
            rooms.remove(largest)
            rooms += _halves(largest, random)
    living, *others = sorted(rooms, key=lambda room: -room.area_m2 * random.uniform(0.7, 1))
    spaces = [Space(living, "living")]
    if others and kind != "upper":
        kitchen = others[random.integers(len(others))]
        others.sort(key=lambda room: room.centre.distance_to(kitchen.centre))
        spaces += map(Space, others, ("kitchen", "dining"))
        others = others[2:]
    spare = ["living", "entry", "entry", "study", "bedroom", "shut", "shut"]
    spaces += [Space(room, str(random.choice(spare))) for room in others]
    spaces = [space for space in spaces if space.use != "shut"]
    for a, b in itertools.combinations(spaces, 2):
        if {a.use, b.use} & {"study", "bedroom"}:
            _connect(layout, a.room, b.room, _door_m(random) * (random.random() < 0.7), random)
        elif random.random() < 0.9:
            _connect(layout, a.room, b.room, random.choice([1.0, 1.5, 2.4, 9, 9]), random)
    layout.spaces.extend(spaces)
    if kind == "ground" or random.random() < 0.25:
        # A cloakroom is seldom off the living room.
        host = max(spaces, key=lambda s: random.random() + (s.use == "entry") - (s.use == "living"))
        _carve_bathroom(layout, host.room, random)


def _add_night_rooms(layout: Layout, area: Room, random: np.random.Generator) -> None:
    middle_m, half_m = area.centre.y + random.uniform(-0.6, 0.6), random.uniform(0.55, 0.75)
    has_end_room = area.x1 - area.x0 > 6.5 and random.random() < 0.5
    end_m = area.x1 - has_end_room * random.uniform(3.3, 4.2)
    hall = Room(area.x0, middle_m - half_m, end_m, middle_m + half_m)
    for space in layout.spaces:
        _connect(layout, hall, space.room, 9, random)
    spaces: list[Space] = []
    for y0, y1 in ((area.y0, hall.y0), (hall.y1, area.y1)):
        x = area.x0
        while end_m - x > 1.5:
            has_bath = any(space.use == "bathroom" for space in spaces)
            shares = [0.55, 0.1, 0.2, 0.15] if has_bath else [0.3, 0.55, 0.1, 0.05]
            use = str(random.choice(["bedroom", "bathroom", "shut", "study"], p=shares))
            small = use in ("bathroom", "shut")
            width_m = min(random.uniform(1.7, 2.5) if small else random.uniform(3, 4.6), end_m - x)
            use = str(random.choice(["bathroom", "store"])) if width_m < 2.7 and not small else use
            depth_m = min(y1 - y0, random.uniform(2.2, 3.6) if width_m < 2.7 else 5.0)
            low, high = (y1 - depth_m, y1) if y1 == hall.y0 else (y0, y0 + depth_m)
            spaces += [Space(Room(x, low, x + width_m, high), use)] * (use != "shut")
            x += width_m
    if has_end_room:
        low, high = max(area.y0, hall.y0 - 3), min(area.y1, hall.y1 + 2)
        spaces.append(Space(Room(end_m, low, area.x1, high), "bedroom"))
    layout.spaces.extend([Space(hall, "hall"), *spaces])
    for space in spaces:
        _connect(layout, hall, space.room, _door_m(random), random)
        if space.use == "bedroom" and space.room.area_m2 > 17 and random.random() < 0.6:
            _carve_bathroom(layout, space.room, random)


def _carve_bathroom(layout: Layout, host: Room, random: np.random.Generator) -> None:
    for _ in range(8):
        width_m, depth_m = random.permutation([random.uniform(1.3, 1.8), random.uniform(1.8, 2.6)])
        west, south = random.random(2) < 0.5
        x, y = host.x0 if west else host.x1 - width_m, host.y0 if south else host.y1 - depth_m
        room = Room(x, y, x + width_m, y + depth_m)
        if all(room.shared(opening.grown(0.2)) is None for opening in layout.openings):
            layout.spaces.append(Space(room, "bathroom"))
            door_x = room.x1 if west else x - 1
            beside = room._replace(x0=door_x, x1=door_x + 1)
            _connect(layout, room, beside, _door_m(random), random)
            return


def _halves(room: Room, random: np.random.Generator) -> list[Room]:
    if room.x1 - room.x0 > room.y1 - room.y0:
        at = random.uniform(room.x0 + _SMALLEST_M, room.x1 - _SMALLEST_M)
        return [room._replace(x1=at), room._replace(x0=at)]
    at = random.uniform(room.y0 + _SMALLEST_M, room.y1 - _SMALLEST_M)
    return [room._replace(y1=at), room._replace(y0=at)]


def _door_m(random: np.random.Generator) -> float:
    return float(random.uniform(0.65, 0.9))


def _connect(layout: Layout, a: Room, b: Room, width_m: float, random: np.random.Generator) -> None:
    """Open the wall that two rooms share, if they share enough of one."""
    if not (wall := a.grown(0.01).shared(b.grown(0.01))):
        return
    along_x = wall.x1 - wall.x0 > wall.y1 - wall.y0
    low, high = (wall.x0 + 0.15, wall.x1 - 0.15) if along_x else (wall.y0 + 0.15, wall.y1 - 0.15)
    if (width_m := min(width_m, high - low)) > 0.6:
        start = low + random.random() * (high - low - width_m)
        ends = ("x0", "x1") if along_x else ("y0", "y1")
        layout.openings.append(
            wall.grown(0.2)._replace(**{ends[0]: start, ends[1]: start + width_m})
        )
