"""The map and the keep-out mask that the settings name."""

import uuid
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from meem_nav.errors import InputError
from meem_nav.mapping.cells import CELL_M, KEEP_OUT, OBSTACLE, STORED_FLOOR
from meem_nav.mapping.map_files import OccupancyMap, read_map
from meem_nav.mapping.resampling import extent_of, resample
from meem_nav.mapping.sidecar import FARTHEST_M, Sidecar, read_sidecar
from meem_nav.mapping.tiles import Box
from meem_nav.messages import MapPatch
from meem_nav.sensing.geometry import MAX_SIDE_M, Pose
from meem_nav.settings import Settings

_NEARBY_CELLS = round(MAX_SIDE_M / 2 / CELL_M)


@dataclass(frozen=True)
class StoredMaps:
    """All in `ros.map_frame`, so they mean nothing until the robot is placed in that frame."""

    plan: OccupancyMap | None = None
    sidecar: Sidecar | None = None
    mask: OccupancyMap | None = None

    @cached_property
    def lineage(self) -> str:
        """What tells the plan's frame from others. A plan that we did not save gets a new one."""
        return self.sidecar.lineage if self.sidecar else uuid.uuid4().hex

    def layers(self) -> list[MapPatch]:
        """Return the files as cell flags."""
        kinds = (self.plan, OBSTACLE, STORED_FLOOR), (self.mask, KEEP_OUT, 0)
        return [resample(plan, occupied, free) for plan, occupied, free in kinds if plan]

    def is_near(self, pose: Pose) -> bool:
        """Whether the robot can be meant to be here: planning spans it and all the files."""
        here = Box.around(pose.x, pose.y, 0, CELL_M)
        return all(_are_near(extent_of(plan), here) for plan in (self.plan, self.mask) if plan)

    def unplaced_problem(self) -> str:
        """Say what is lost while the robot is not placed; nothing, without any file."""
        if self.mask:
            return "the robot will not drive until it knows where it is in the keep-out mask"
        if self.plan:
            return "searching afresh, as the robot does not know where it is in the stored map"
        return ""


def load_stored(settings: Settings) -> StoredMaps:
    """Read the files, or name what is wrong with one."""
    paths = settings.maps
    plan, mask = (_read(path) if path else None for path in (paths.load, paths.keep_out))
    if mask and not (mask.values > 0).any():
        raise InputError(
            f"{paths.keep_out}: no cell is occupied, so it keeps the robot out of nowhere;"
            " draw the zones in black, and check 'negate'"
        )
    if plan and mask and not _are_near(extent_of(plan), extent_of(mask)):
        raise InputError(f"{paths.keep_out}: it lies far from {paths.load}; check its 'origin'")
    return StoredMaps(plan, read_sidecar(plan.sidecar) if plan and plan.sidecar else None, mask)


def _read(path: Path) -> OccupancyMap:
    plan = read_map(path)
    if max(map(abs, plan.origin[:2])) > FARTHEST_M:
        raise InputError(f"{path}: 'origin' is over {FARTHEST_M / 1000:g} km from the frame's own")
    return plan


def _are_near(first: Box, second: Box) -> bool:
    return min(first.grown(_NEARBY_CELLS).overlap(second).shape) > 0
