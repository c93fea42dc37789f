"""The lower layer: the next step down a fast-marching field."""

from collections import deque

import numpy as np

from meem_nav.habitat.conventions import HEADINGS, STEP_M, TURN_RAD
from meem_nav.habitat.ground import Ground
from meem_nav.mapping.cells import CELL_M
from meem_nav.planning.fast_marching import march
from meem_nav.sensing.geometry import Array, Pose

_TURNS = np.arange(HEADINGS) - HEADINGS // 2
_ALONG_M = np.linspace(0, STEP_M, 11)[1:]
_BUMP_CELLS, _TURN_CELLS = 1.5, 0.15
"""What a step into an obstacle and a turn cost, in cells of travel."""
_SHORT_M, _SAME_PLACE_M, _FELT_M = 0.2, 0.08, 0.06
_TRAIL, _NOWHERE_M = 8, 0.45


class Legs:
    """Learns from bumps, as depth shows nothing within half a metre."""

    def __init__(self) -> None:
        self.trodden: list[tuple[float, float]] = [(0.0, 0.0)]
        self.bumps: list[tuple[float, float]] = []
        self._cut_short: list[Pose] = []
        self._trail: deque[Pose] = deque(maxlen=_TRAIL)

    def stepped(self, before: Pose, after: Pose) -> None:
        """Take note of a forward step."""
        self._trail.append(after)
        self.trodden.append(after[:2])
        if before.inverse().compose(after).x < _SHORT_M:
            self._cut_short.append(before)
            middle = before.compose(Pose(before.distance_to(after) / 2))
            self.bumps += [pose.compose(Pose(_FELT_M))[:2] for pose in (middle, after)]

    def forget_bumps(self) -> None:
        """Try again where steps were cut short."""
        self.bumps, self._cut_short = [], []

    def is_going_nowhere(self) -> bool:
        """Whether the last steps have all ended at one place. Each step counts once."""
        stuck = len(self._trail) == _TRAIL and np.ptp(self._trail, axis=0)[:2].max() < _NOWHERE_M
        if stuck:
            self._trail.clear()
        return bool(stuck)

    def turns_towards(self, ground: Ground, cells: Array) -> int | None:
        """Return the turns to the left before the next step to any of N x 2 cells, if one helps."""
        pose = ground.pose
        field = march(ground.cost, cells, ground.agent, overshoot=20)
        if not 0 < field[ground.agent] < np.inf:
            return None
        yaws = pose.yaw + TURN_RAD * _TURNS
        ways = np.stack([np.cos(yaws), np.sin(yaws)], axis=1)
        along = ground.box.nearest_cells_of(pose[:2] + ways[:, None] * _ALONG_M[:, None], CELL_M)
        index = along[..., 0], along[..., 1]
        passed = np.isfinite(ground.cost[index]).cumprod(axis=1).sum(axis=1)
        left = field[index][np.arange(HEADINGS), passed - 1]
        cost = np.where(passed > 1, left, np.inf) + _TURN_CELLS * np.abs(_TURNS)
        cost += _BUMP_CELLS * (passed < len(_ALONG_M))
        for earlier in self._cut_short:
            if earlier.distance_to(pose) < _SAME_PLACE_M:
                cost[np.cos(yaws - earlier.yaw).argmax()] += 10
        return int(_TURNS[cost.argmin()]) if np.isfinite(cost.min()) else None
