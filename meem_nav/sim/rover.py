"""A disc that drives through the world in long steps and sees small pictures, for learning."""

import math
from dataclasses import replace

import numpy as np

from meem_nav.sensing.geometry import Array, Pose, Velocity
from meem_nav.sim.camera import Camera, CameraModel
from meem_nav.sim.world import World

RADIUS_M, STEP_M, TURN_RAD = 0.35, 0.5, 0.8
_STRIDES = 2
"""A step is checked this often, so that none crosses a wall."""
_PALETTE = np.vstack([[0.8, 0.8, 0.75], np.random.default_rng(0).uniform(0.1, 1, (255, 3))])
"""The colour of each kind; the first is the building's."""


class Rover:
    """It slides along what it meets."""

    def __init__(self, world: World, rows: int, columns: int) -> None:
        self.world, self.pose = world, Pose()
        self.is_free = world.clearance_m() >= RADIUS_M
        self._camera = self.camera(rows, columns)

    @staticmethod
    def camera(rows: int, columns: int) -> Camera:
        """Return a Husky's colour camera, at the disc's centre."""
        lens = replace(CameraModel().colour_lens, width=columns, height=rows)
        return Camera(replace(lens, forward_m=0.0, left_m=0.0), np.random.default_rng(0))

    def drive(self, speed: float, turn: float) -> float:
        """Take shares of the longest step and turn, from -1 to 1, and return the metres driven."""
        start = self.pose
        for _ in range(_STRIDES):
            here = self.pose
            x, y, yaw = here.advanced(Velocity(STEP_M * speed, TURN_RAD * turn), 1 / _STRIDES)
            tries = Pose(x, y, yaw), Pose(x, here.y, yaw), Pose(here.x, y, yaw)
            free = (pose for pose in tries if self.is_free[self.world.cell_of(pose)])
            self.pose = next(free, Pose(here.x, here.y, yaw))
        return math.dist(start[:2], self.pose[:2])

    def look(self, camera: Camera | None = None, pose: Pose | None = None) -> tuple[Array, Array]:
        """Return rows x columns x RGB from 0 to 1, darker with range, and depth in metres."""
        depth_m, kinds = (camera or self._camera).cast(self.world, pose or self.pose)
        return _PALETTE[kinds] / (1 + 0.15 * depth_m[..., None]), depth_m
