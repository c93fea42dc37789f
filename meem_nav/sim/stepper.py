"""Habitat's robot on a raised floor plan: its sensors, its four actions, and sliding."""

import math
from typing import Any

import numpy as np

from meem_nav.habitat import conventions as habitat
from meem_nav.habitat.conventions import Action
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Array, Pose, wrap
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.camera import Camera, CameraModel
from meem_nav.sim.plans import FloorPlan
from meem_nav.sim.scenario import Scenario

_LENS = CameraModel(
    across_deg=habitat.ACROSS_DEG,
    down_deg=habitat.down_deg(160, 120),
    forward_m=0.0,
    height_m=habitat.CAMERA_HEIGHT_M,
    tilt_deg=0.0,
    min_range_m=habitat.NEAREST_M,
    max_range_m=habitat.FARTHEST_M,
)
_CAMERA = Camera(_LENS, np.random.default_rng(0))
_SLIDES_RAD = np.radians([0, 15, -15, 30, -30, 45, -45, 60, -60, 75, -75]).tolist()
_SUBSTEPS = 10


class Stepper:
    """One episode. As in Habitat, depth and pose have no noise."""

    def __init__(self, plan: FloorPlan, goal: str, start: Pose) -> None:
        self.plan, self.goal, self.camera = plan, goal, _CAMERA
        self.scenario = Scenario(plan.world, start, goal)
        self.track = [start]
        self.stopped = False
        self._view: tuple[Array, Array] | None = None

    @property
    def pose(self) -> Pose:
        """The true pose."""
        return self.track[-1]

    @property
    def steps(self) -> int:
        """How many actions have been taken."""
        return len(self.track) - 1

    @property
    def is_over(self) -> bool:
        """Whether the agent has stopped, or has used up its steps."""
        return self.stopped or self.steps >= habitat.MAX_STEPS

    @property
    def is_there(self) -> bool:
        """Whether to end here would be a success."""
        return bool(self.plan.zone(self.goal)[self.plan.world.cell_of(self.pose)])

    def observations(self) -> dict[str, Any]:
        """Return what Habitat's sensors would, but for colour."""
        (depth_m, kinds), (x, y, yaw) = self._cast(), self._from_start()
        share = (depth_m - habitat.NEAREST_M) / (habitat.FARTHEST_M - habitat.NEAREST_M)
        return {
            "depth": share.clip(0, 1)[..., None],
            "semantic": kinds[..., None],
            "gps": np.array([x, -y], np.float32),
            "compass": np.array([yaw], np.float32),
            "objectgoal": np.array([GOAL_CLASSES.index(self.goal)]),
        }

    def observe(self) -> tuple[Frame, Frame]:
        """Return the true depth and labels, for a model of a detector."""
        placement = _CAMERA.intrinsics, self._from_start().matrix() @ _LENS.floor_from_camera
        depth_m, kinds = self._cast()
        return Frame(self.steps, depth_m, *placement), Frame(self.steps, kinds, *placement)

    def step(self, action: int) -> None:
        """Take one action."""
        pose, self._view, self.stopped = self.pose, None, action == Action.STOP
        if action == Action.FORWARD:
            for _ in range(_SUBSTEPS):
                pose = self._slid(pose)
        elif action != Action.STOP:
            turn = habitat.TURN_RAD * (1 if action == Action.LEFT else -1)
            pose = pose._replace(yaw=wrap(pose.yaw + turn))
        self.track.append(pose)

    def _from_start(self) -> Pose:
        return self.scenario.start.inverse().compose(self.pose)

    def _cast(self) -> tuple[Array, Array]:
        if self._view is None:
            depth_m, kinds = _CAMERA.cast(self.plan.world, self.pose)
            self._view = depth_m.astype(np.float32), kinds
        return self._view

    def _slid(self, pose: Pose) -> Pose:
        """Move a little, along what is in the way if need be."""
        walkable = self.plan.walkable
        for aside in _SLIDES_RAD:
            reach_m = habitat.STEP_M / _SUBSTEPS * math.cos(aside)
            moved = pose.compose(Pose(reach_m * math.cos(aside), reach_m * math.sin(aside)))
            row, column = self.plan.world.cell_of(moved)
            inside = 0 <= row < walkable.shape[0] and 0 <= column < walkable.shape[1]
            if inside and walkable[row, column]:
                return moved
        return pose
