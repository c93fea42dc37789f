"""The `detector` suite: what the real detector calls each kind of thing in a furnished scene."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from meem_nav.sensing.frames import Detection
from meem_nav.settings import Settings
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.detector_camera import DetectorCamera
from meem_nav.sim.detector_errors import CONFIDENCES, FARTHEST_M, LEAST_SHARE, box_around
from meem_nav.sim.mjcf.scene import Scene
from meem_nav.sim.mjcf.simulator import MujocoSimulator
from meem_nav.sim.scenario import main_area, scenario_in

_VIEWS_PER_LAYOUT = 100
_SAME_BOX = 0.3
_LEAST_VIEWS = 20
Said = list[tuple[str, dict[str, float]]]
"""For each thing in a view, its class and the best confidence of each goal class on it."""


def look_around(path: Path, settings: Settings, views: int, seed: int) -> Iterator[Said]:
    """Yield what is said in random views of rearrangements, most of them towards a goal object."""
    random, house = np.random.default_rng(seed), Scene.load(path)
    for first in range(0, views, _VIEWS_PER_LAYOUT):
        scene = house.rearranged(int(random.integers(2**31)))
        simulator = MujocoSimulator(scenario_in(scene, seed, None), settings)
        camera, things = DetectorCamera(simulator, settings.detector), scene.world.things
        area = main_area(scene.world.clearance_m())
        for pose in scene.world.random_poses(area, min(views - first, _VIEWS_PER_LAYOUT), random):
            near = [it for it in things if it.pose.distance_to(pose) < FARTHEST_M]
            if labels := sorted({str(it.label) for it in near}.intersection(GOAL_CLASSES)):
                label = random.choice(labels)
                x, y, _ = next(it.pose for it in near if it.label == label)
                pose = pose._replace(yaw=math.atan2(y - pose.y, x - pose.x) + random.normal(0, 0.3))
            simulator.place(pose)
            visible = simulator.visible_things()
            shares = np.bincount(visible.ravel(), minlength=len(things) + 1)[1:] / visible.size
            shown = [i for i in np.flatnonzero(shares >= LEAST_SHARE) if things[i] in near]
            calls = _match(camera().boxes, [box_around(visible == i + 1) for i in shown])
            yield [(str(things[i].label), call) for i, call in zip(shown, calls, strict=True)]


def rates_of(views: Iterable[Said]) -> list[dict[str, Any]]:
    """Return a row for each class that was in enough views, as the error model reads it."""
    calls = defaultdict(list)
    for view in views:
        for label, call in view:
            calls[label].append(call)

    def shares(said: list[dict[str, float]], label: str) -> list[float]:
        counts, _ = np.histogram([call.get(label, 0) for call in said], CONFIDENCES)
        return [round(count / len(said), 3) for count in counts.tolist()]

    return [
        {
            "class": label,
            "views": len(said),
            "called": {name: shares(said, name) for name in sorted(set().union(*said))},
        }
        for label, said in sorted(calls.items())
        if len(said) >= _LEAST_VIEWS
    ]


def _match(boxes: Iterable[Detection], truths: list[tuple[float, ...]]) -> list[dict[str, float]]:
    calls: list[dict[str, float]] = [{} for _ in truths]
    for box in sorted(boxes, key=lambda box: box.confidence):
        overlaps = [_overlap(box[2:], truth) for truth in truths]
        if box.label in GOAL_CLASSES and max(overlaps, default=0) > _SAME_BOX:
            calls[int(np.argmax(overlaps))][box.label] = box.confidence
    return calls


def _overlap(a: tuple[float, ...], b: tuple[float, ...]) -> float:
    """Return two boxes' intersection over their union."""
    common = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0).prod()
    return float(common / (sum(np.subtract(it[2:], it[:2]).prod() for it in (a, b)) - common))
