"""An MJCF scene with its ground truth."""

import functools
from collections.abc import Sequence
from pathlib import Path

import mujoco
import numpy as np

from meem_nav.errors import InputError
from meem_nav.sim.mjcf.plan import draw_plan
from meem_nav.sim.mjcf.raster import Raster
from meem_nav.sim.mjcf.rearranging import rearrange
from meem_nav.sim.mjcf.stage import Piece, Stage


class Scene:
    """Never changes, so episodes share it. `pieces` are in the order of `world.things`."""

    def __init__(self, stage: Stage, pieces: Sequence[Piece] | None = None) -> None:
        self.stage, self.name = stage, stage.name
        self.pieces = stage.pieces if pieces is None else tuple(pieces)
        # Collision geoms need not say which object they stand for, so none outlasts a change.
        self.solids = stage.solid if pieces is None else np.empty(0, int)
        self.world = draw_plan(stage, self.pieces, self.solids)

    @classmethod
    def load(cls, path: Path | str) -> "Scene":
        """Return the scene in an MJCF file, which a process reads only once."""
        path = Path(path).expanduser()
        if not path.is_file():
            raise InputError(f"{path}: no such scene file")
        return _read(path.resolve(), path.stat().st_mtime_ns)

    def without(self, label: str) -> "Scene":
        """Return the scene with no object of a class."""
        return Scene(self.stage, [piece for piece in self.pieces if piece.thing.label != label])

    def rearranged(self, seed: int) -> "Scene":
        """Return the scene with its free-standing furniture elsewhere."""
        return Scene(self.stage, rearrange(self.stage, self.pieces, np.random.default_rng(seed)))

    @functools.cached_property
    def raster(self) -> Raster:
        """Draws the building as surface 0, and each thing as its index plus one."""
        return Raster([self.stage.building, *(piece.triangles for piece in self.pieces)])


@functools.lru_cache(maxsize=2)
def _read(path: Path, _modified_ns: int) -> Scene:
    listing = path.with_name("objects.json")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        return Scene(Stage(str(path), spec, listing if listing.exists() else None))
    except InputError:
        raise
    except (ValueError, mujoco.FatalError) as error:
        raise InputError(f"{path}: not valid MJCF: {' '.join(str(error).split()):.300}") from error
