"""What the EEM is fitted to, and the files that keep it between starts of a run."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from meem_nav.policy.layers import Layers
from meem_nav.sensing.geometry import Array


class Sample(NamedTuple):
    """One choice. It serves for every goal that had not yet been seen."""

    maps: Array
    objects: Array
    cells: Array
    expected: Array
    """What geometry alone makes of each cell on offer."""
    goals: Array
    shares: Array
    """Goals x cells: how the true worth is spread over the offer."""

    @classmethod
    def of(cls, layers: Layers, expected: Array, worth: dict[int, Array]) -> list["Sample"]:
        """Return a sample, unless there is nothing to choose between."""
        shares = {goal: values / values.sum() for goal, values in worth.items() if values.any()}
        if not shares or len(expected) < 2:
            return []
        state = layers.maps.astype(np.float16), layers.objects, layers.cells.astype(np.int16)
        targets = np.array([*shares]), np.array([*shares.values()], np.float32)
        return [cls(*state, expected.astype(np.float32), *targets)]

    @property
    def layers(self) -> Layers:
        """The state."""
        return Layers(self.maps, self.objects, self.cells)


def save_samples(path: Path, samples: Sequence[Sample]) -> None:
    """Write them atomically."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        np.savez_compressed(file, *(array for sample in samples for array in sample))
    partial.replace(path)


def load_samples(path: Path) -> list[Sample]:
    """Read what `save_samples` wrote."""
    with np.load(path, allow_pickle=False) as file:
        arrays, size = list(file.values()), len(Sample._fields)
    return [Sample(*arrays[first : first + size]) for first in range(0, len(arrays), size)]
