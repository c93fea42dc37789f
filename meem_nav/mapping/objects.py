"""Groups what is seen into objects, and forgets those that are no longer there."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median

import numpy as np

from meem_nav.mapping.absence import in_plain_view, seen_past, seen_unlabelled
from meem_nav.mapping.boxes import Sighting
from meem_nav.mapping.cloud import Cloud
from meem_nav.mapping.evidence import Evidence
from meem_nav.mapping.furniture import Footprint, kin_of
from meem_nav.mapping.instance import Cell, Instance, centres_of
from meem_nav.mapping.labels import OBJECT_CELL_M
from meem_nav.mapping.rivalry import contested
from meem_nav.mapping.sidecar import StoredObject
from meem_nav.mapping.surfaces import SEEN_PAST, UNLABELLED, Eye, Key, Point, Surfaces
from meem_nav.messages import MapObject
from meem_nav.sensing.geometry import Array

_JOINS = list(itertools.product(range(-2, 3), repeat=2))
_SAME_SHARE, _SAME_SIZES = 0.35, 0.7
"""Two surfaces are one thing if this share of cells is common, or their centres are this near."""
_SMALLEST_M = 0.4
_PLAIN_SHARE = 0.4
_TOP_STRIP, _CUT_OFF = 0.15, 0.35
"""A thing whose foot is in the top of the picture is mostly cut off, and a miss counts less."""


class ObjectMap:
    """Decides which object each label or box is of, and publishes what is believed of each."""

    def __init__(self, classes: tuple[str, ...]) -> None:
        self._classes = classes
        self._surfaces = Surfaces(classes)
        self._owners, self._witnesses = self._surfaces.owners, self._surfaces.witnesses
        self._objects: dict[int, MapObject] = {}
        self._trusted: set[int] = set()
        self._ids = itertools.count(1)
        self.objects: tuple[MapObject, ...] = ()

    def add(self, labelled_cells: Array, points: Array, eye: Eye) -> None:
        """Take a label image's (label, row, column) cells, a point in each, and the camera's place.

        They are taken at their word. Cells of one class within 0.2 m of each other are one object.
        """
        changed, keys = set(), []
        for (index, *cell), point in zip(labelled_cells.tolist(), points.tolist(), strict=True):
            if index <= len(self._classes):
                keys.append(key := (self._classes[index - 1], cell[0], cell[1]))
                instance = self._owners.get(key) or self._join(key)
                if self._surfaces.mark(instance, key[1:], point, eye):
                    changed.add(instance)
        seen: dict[Instance, list[Cell]] = defaultdict(list)
        for key in keys:
            seen[self._owners[key]].append(key[1:])
        for instance, cells in seen.items():
            instance.evidence.trusted = True
            if instance.evidence.add_view(eye, centres_of(cells), 1.0):
                changed.add(instance)
        self._publish(changed)

    def add_sightings(self, sightings: Sequence[Sighting], eye: Eye, trusted: bool) -> set[int]:
        """Take what stands in one frame's boxes, and return the ids of the objects that it was."""
        said: dict[Instance, dict[str, float]] = defaultdict(dict)
        surfaces: dict[Instance, Array] = {}
        for sighting in sorted(sightings, key=lambda sighting: -sighting.confidence):
            labels = (sighting.label,) if trusted else kin_of(sighting.label)
            instance = self._match(sighting, labels) or self._create(sighting.label)
            said[instance].setdefault(sighting.label, sighting.confidence)
            instance.evidence.trusted |= trusted
            if instance in surfaces:
                continue
            surfaces[instance] = centres_of(sighting.cells)
            cells = [(row, column) for row, column in sighting.cells.tolist()]
            for cell, point in zip(cells, sighting.points.tolist(), strict=True):
                if self._surfaces.claim(instance, cell):
                    instance.boxed[cell] += 1
                    self._surfaces.mark(instance, cell, point)
        for instance, surface in surfaces.items():
            instance.evidence.add_view(eye, surface, max(said[instance].values()))
            if instance.cells:
                instance.evidence.add_frame(eye, centres_of(instance.shown).mean(0), said[instance])
        self._publish(surfaces)
        return {instance.id for instance in surfaces}

    def add_misses(
        self, cloud: Cloud, projection: Array, shape: tuple[int, int], found: set[int]
    ) -> None:
        """Count against each object that a detector had in plain view, and that is not `found`."""
        if not self._witnesses:
            return
        keys, points, _ = self._surfaces.table()
        visible: dict[Instance, list[float]] = defaultdict(list)
        indices, down = in_plain_view(cloud, projection, *shape, points)
        for index, share in zip(indices.tolist(), down.tolist(), strict=True):
            visible[self._owners[keys[index]]].append(share)
        missed = [
            instance
            for instance, shares in visible.items()
            if instance.id not in found and len(shares) >= _PLAIN_SHARE * len(instance.cells)
        ]
        for instance in missed:
            centre = centres_of(instance.shown).mean(axis=0)
            shown = 1.0 if median(visible[instance]) > _TOP_STRIP else _CUT_OFF
            instance.evidence.add_frame((cloud.origin[0], cloud.origin[1]), centre, {}, shown)
        self._publish(missed)

    def check_depth(self, cloud: Cloud) -> None:
        """Doubt whatever this depth frame sees through."""
        if self._witnesses:
            keys, points, _ = self._surfaces.table()
            passed = [keys[index] for index in seen_past(cloud, points)]
            self._publish(self._surfaces.doubt(passed, SEEN_PAST))

    def check_labels(self, cloud: Cloud, labels: Array, projection: Array) -> None:
        """Doubt whatever this label image shows as something else."""
        if self._witnesses:
            keys, points, classes = self._surfaces.table()
            missed = seen_unlabelled(cloud, labels, projection, points, classes)
            self._publish(self._surfaces.doubt([keys[index] for index in missed], UNLABELLED))

    def restore(self, stored: Iterable[StoredObject]) -> None:
        """Take objects from an earlier run. They are gone to, but believed only when seen again."""
        restored = []
        for item in (item for item in stored if item.label in self._classes):
            restored.append(instance := self._create(item.label))
            instance.evidence.remembered = True
            for x, y, z in item.points:
                cell = math.floor(y / OBJECT_CELL_M), math.floor(x / OBJECT_CELL_M)
                self._surfaces.restore(instance, cell, (x, y, z))
        self._publish(restored)

    def export(self) -> tuple[StoredObject, ...]:
        """Return the objects as they are saved: all but mere suspicions."""
        instances = {instance.id: instance for instance in self._owners.values()}
        likely = {item.id for item in self.objects if item.is_likely}
        return tuple(
            StoredObject(
                self._objects[number].label,
                tuple(_tidy(self._witnesses[(item.label, *cell)], cell) for cell in item.shown),
            )
            for number, item in sorted(instances.items())
            if number in likely
        )

    def _create(self, label: str) -> Instance:
        return Instance(next(self._ids), Evidence(label))

    def _match(self, sighting: Sighting, labels: tuple[str, ...]) -> Instance | None:
        """Return the object that a sighting is of, having joined any that it shows to be one."""
        cells, surface = [(r, c) for r, c in sighting.cells.tolist()], centres_of(sighting.cells)
        around = {(r + dr, c + dc) for r, c in cells for dr, dc in _JOINS}
        near = {it for label in labels for c in around if (it := self._owners.get((label, *c)))}
        size_m, apart = max(Footprint.of(surface).length_m, _SMALLEST_M), {}
        for instance in sorted(near, key=lambda instance: instance.id):
            known = centres_of(instance.shown)
            offset_m = math.dist(known.mean(axis=0), surface.mean(axis=0))
            sizes = offset_m / max(size_m, Footprint.of(known).length_m)
            common = len(instance.cells.intersection(cells)) / len(cells)
            if sizes <= _SAME_SIZES or common >= _SAME_SHARE:
                apart[instance] = sizes - common
        if not apart:
            return None
        best = min(apart, key=apart.__getitem__)
        # One box around two chairs does not make them one, but a bed is often met in two halves.
        if len(labels) > 1:
            best = self._merge(list(apart))
        return best

    def _join(self, key: Key) -> Instance:
        label, row, column = key
        beside = {
            it for dr, dc in _JOINS if (it := self._owners.get((label, row + dr, column + dc)))
        }
        instance = self._merge(list(beside)) if beside else self._create(label)
        self._surfaces.claim(instance, (row, column))
        return instance

    def _merge(self, parts: list[Instance]) -> Instance:
        oldest, *others = sorted(parts, key=lambda instance: instance.id)
        for other in others:
            oldest.evidence.absorb(other.evidence)
            oldest.near_cells |= other.near_cells
            oldest.boxed += other.boxed
            self._surfaces.hand_over(other, oldest)
            self._objects.pop(other.id, None)
        return oldest

    def _publish(self, changed: Iterable[Instance]) -> None:
        if not (instances := list(changed)):
            return
        for instance in instances:
            if instance.evidence.trusted or instance.evidence.remembered:
                self._trusted.add(instance.id)
            item = instance.describe() if instance.cells else None
            if item and item.evidence > 0:
                self._objects[instance.id] = item
            else:
                self._objects.pop(instance.id, None)
        self._trusted &= self._objects.keys()
        self.objects = contested([self._objects[n] for n in sorted(self._objects)], self._trusted)


def _tidy(point: Point, cell: Cell) -> Point:
    """Round to millimetres without leaving the cell."""
    centre, reach_m = centres_of([cell])[0], OBJECT_CELL_M / 2 - 0.001
    x, y = np.clip(point[:2], centre - reach_m, centre + reach_m).tolist()
    return round(x, 3), round(y, 3), round(point[2], 3)
