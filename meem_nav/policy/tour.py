"""Which of several goals comes next."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from meem_nav.mapping.replica import PLAN_CELL_M, MapReplica
from meem_nav.mapping.tiles import Box, TiledGrid
from meem_nav.messages import MapObject, Recall, Task
from meem_nav.planning.fast_marching import march
from meem_nav.planning.travel import TravelCosts
from meem_nav.policy.approach import best_stand
from meem_nav.policy.survey import Survey
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings import Settings

_OBJECTS_A_CLASS = 4
_BEAM = 3000
"""Partial tours kept at each length: all of them, for up to ten places."""
_CELLS_AT_ONCE = 500_000
_NEAR_CELLS = 2


class Stop(NamedTuple):
    """A place at which one of the options would be reached."""

    option: int
    pose: Pose | None = None
    object_id: int | None = None


def shortest_tour(from_start: Array, between: Array, groups: Sequence[int]) -> list[int]:
    """Return the places, one of each group, in the order of least travel. It does not come back."""
    bits = 1 << np.unique(groups, return_inverse=True)[1]
    tours, visited, lengths = np.arange(len(bits))[:, None], bits, from_start
    for _ in range(len(set(groups)) - 1):
        tour, place = np.nonzero((visited[:, None] & bits) == 0)
        lengths, visited = (
            lengths[tour] + between[tours[tour, -1], place],
            visited[tour] | bits[place],
        )
        # Of the tours that have seen the same groups and end at the same place, the shortest.
        order = np.argsort(lengths, kind="stable")
        firsts = np.unique((visited * len(bits) + place)[order], return_index=True)[1]
        kept = order[np.sort(firsts)[:_BEAM]]
        tours = np.column_stack([tours[tour[kept]], place[kept]])
        lengths, visited = lengths[kept], visited[kept]
    return [*map(int, tours[lengths.argmin()])]


class Chooser:
    """Measures travel a little at a time, so that a large map does not stall its node."""

    def __init__(self, settings: Settings, replica: MapReplica) -> None:
        self._robot, self._replica = settings.robot, replica
        self._costs = TravelCosts(settings, replica)

    def choose(
        self, task: Task, pose: Pose, objects: Sequence[MapObject], recall: Recall
    ) -> Iterator[Stop | None]:
        """Yield None while there is more to work out, and then the next stop."""
        options = task.options
        if task.order == "given" or len(options) == 1:
            yield Stop(0)
        # It makes places known, and ends where it began.
        yield from (Stop(index) for index, option in enumerate(options) if option.explore)
        if task.order == "auto":
            yield from self._by_travel(options, pose, objects, recall)
        # A class has no picture to be similar to, and so comes after those that have.
        priorities = [recall.rewards.get(it.image, 0.0) if it.image else -1.0 for it in options]
        yield Stop(int(np.argmax(priorities)))

    def _by_travel(
        self, options: Sequence[Task], pose: Pose, objects: Sequence[MapObject], recall: Recall
    ) -> Iterator[Stop | None]:
        box = self._replica.plan_bounds(pose)
        survey = Survey.of(self._costs, box, pose, TiledGrid(), self._robot, wary=True)
        box = survey.terrain.box
        stops = [
            stop
            for index, option in enumerate(options)
            for stop in self._stops(index, option, survey, objects, recall)
        ]
        zones = [_zone(box, stop.pose or pose) for stop in stops]
        from_start = _travel_to(survey.travel_m, zones)
        reachable = np.flatnonzero(np.isfinite(from_start)).tolist()
        stops, zones = [stops[n] for n in reachable], [zones[n] for n in reachable]
        between, cells = np.zeros((len(stops), len(stops))), survey.travel_m.size
        for index, zone in enumerate(zones[:-1]):
            if cells > _CELLS_AT_ONCE:
                cells = 0
                yield None
            cells += survey.travel_m.size
            travel_m = (
                _travel_to(march(survey.terrain.cost, zone), zones[index + 1 :]) * PLAN_CELL_M
            )
            between[index, index + 1 :] = between[index + 1 :, index] = travel_m
        if stops:
            yield stops[
                shortest_tour(from_start[reachable], between, [it.option for it in stops])[0]
            ]

    def _stops(
        self, index: int, option: Task, survey: Survey, objects: Sequence[MapObject], recall: Recall
    ) -> list[Stop]:
        if option.label is None:
            place = recall.places.get(option.image) if option.image else option.pose
            return [Stop(index, place)] if place else []
        known = (it for it in objects if it.label == option.label and it.is_likely)
        stands = sorted(filter(None, (best_stand(survey, it, self._robot, ()) for it in known)))
        return [Stop(index, it.pose, it.object_id) for it in stands[:_OBJECTS_A_CLASS]]


def _zone(box: Box, pose: Pose) -> Array:
    """Return the cells round a pose, whose own may be too near an obstacle."""
    offsets = np.argwhere(np.ones((2 * _NEAR_CELLS + 1,) * 2)) - _NEAR_CELLS
    place = np.clip(pose[:2], -1e6, 1e6)
    cells = box.cells_of(place, PLAN_CELL_M) + offsets
    return np.asarray(cells[box.holds(cells)])


def _travel_to(field: Array, zones: Sequence[Array]) -> Array:
    return np.array([field[tuple(zone.T)].min(initial=np.inf) for zone in zones], float)
