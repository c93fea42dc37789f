"""A stand-in for a detector in the fast simulator, which errs as the real one does in a house."""

import functools
import json
import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from meem_nav.sensing.frames import Detection, Detections
from meem_nav.sensing.geometry import Array
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.stepper import Stepper
from meem_nav.sim.world import Thing

FITTED = Path(__file__).parents[1] / "models" / "detector_errors.json"
CONFIDENCES = (0.3, 0.5, 0.7, 0.9, 0.97, 1.0)
"""The edges of the bins that boxes are counted in."""
LEAST_SHARE, FARTHEST_M = 0.002, 5.5
"""A thing that fills less of the picture, or is farther off, counts as not in view."""
_SECTOR_RAD, _BAND_M = math.tau / 12, 1.5
Rates = dict[str, list[float]]
"""For each class that a thing gets called, the share of its views in each bin of confidence."""


@functools.cache
def fitted_rates() -> dict[str, Rates]:
    """Return what `meem-nav eval detector` measured, by true class."""
    return {row["class"]: row["called"] for row in json.loads(FITTED.read_bytes())}


def box_around(mask: Array) -> tuple[float, float, float, float]:
    """Return the left, top, right and bottom of a mask's pixels, as shares of the image."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    rows, columns = mask.shape
    return left / columns, top / rows, (left + width) / columns, (top + height) / rows


class ErringDetector:
    """Says the same of a thing whenever it is seen from the same side and distance.

    A thing of no goal class is called what one of the house's other things is, chosen by seed.
    """

    def __init__(
        self,
        simulator: Simulator | Stepper,
        classes: Sequence[str],
        seed: int,
        cropped: bool = True,
    ) -> None:
        """If `cropped`, it looks through a D435's narrower colour lens."""
        self._simulator, self._classes, self._seed = simulator, classes, seed
        self._things = [thing for thing in simulator.scenario.world.things if thing.label]
        lens = simulator.camera.model
        fx, fy, cx, cy = lens.intrinsics
        colour = lens.colour_lens if cropped else lens
        top = round(cy + 0.5 - fy * math.tan(math.radians(colour.down_deg / 2)))
        left = round(cx + 0.5 - fx * math.tan(math.radians(colour.across_deg / 2)))
        self._crop = np.s_[top : lens.height - top, left : lens.width - left]
        self._intrinsics = lens.intrinsics._replace(cx=cx - left, cy=cy - top)

    def __call__(self) -> Detections:
        """Return boxes for the present view."""
        depth, labels = self._simulator.observe()
        kinds, (fx, _, cx, _) = labels.image[self._crop], self._intrinsics
        ahead_m = depth.image[self._crop]
        left_m = ahead_m * (cx - np.arange(kinds.shape[1])) / fx
        ahead_m = ahead_m + self._simulator.camera.model.forward_m
        owners, boxes = np.full(kinds.shape, -1), []
        for kind in np.unique(kinds[kinds > 0]):
            pixels = (kinds == kind) & (depth.image[self._crop] > 0)
            points = self._simulator.pose.apply(np.stack([ahead_m[pixels], left_m[pixels]], 1))
            same = [i for i, it in enumerate(self._things) if it.label == self._classes[kind - 1]]
            apart_m = [np.hypot(*self._things[i].offsets_m(points).T) for i in same]
            owners[pixels] = np.take(same, np.argmin(apart_m, axis=0))
        for index in np.unique(owners[owners >= 0]).tolist():
            if (mask := owners == index).mean() >= LEAST_SHARE:
                boxes += [Detection(*said, *box_around(mask)) for said in self._says(index)]
        shape = kinds.shape[0], kinds.shape[1]
        return Detections(
            labels.stamp_s, tuple(boxes), shape, self._intrinsics, labels.map_from_camera
        )

    def _says(self, index: int) -> list[tuple[str, float]]:
        thing = self._things[index]
        x, y, _ = thing.pose.inverse().compose(self._simulator.pose)
        if math.hypot(x, y) > FARTHEST_M:
            return []
        viewpoint = int(math.atan2(y, x) % math.tau / _SECTOR_RAD), int(math.hypot(x, y) / _BAND_M)
        random, said = np.random.default_rng([self._seed, index, *viewpoint]), []
        for label, shares in self._rates_of(thing, index).items():
            level = int(np.searchsorted(np.cumsum(shares), random.random()))
            if level < len(shares):
                said.append((label, random.uniform(CONFIDENCES[level], CONFIDENCES[level + 1])))
        return said

    def _rates_of(self, thing: Thing, index: int) -> Rates:
        rates = fitted_rates()
        if thing.label in GOAL_CLASSES:
            return rates[thing.label]
        others = [called for name, called in rates.items() if name not in GOAL_CLASSES]
        return others[np.random.default_rng([self._seed, index]).integers(len(others))]
