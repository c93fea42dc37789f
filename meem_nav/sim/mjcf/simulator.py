"""A Husky with a depth and a colour camera in an MJCF scene."""

import functools

import numpy as np

from meem_nav.errors import InputError
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.mjcf.husky import Husky
from meem_nav.sim.mjcf.painter import FAR_M, Painter
from meem_nav.sim.mjcf.scene import Scene
from meem_nav.sim.simulator import Simulator


class MujocoSimulator(Simulator):
    """Draws an image only when asked for it. Only `colour` needs OpenGL."""

    base: Husky

    @property
    def scene(self) -> Scene:
        """What is simulated."""
        if self.scenario.scene is None:
            raise ValueError("the scenario has no scene")
        return self.scenario.scene

    @property
    def base_from_colour_camera(self) -> Array:
        """From the colour image's optical frame to the robot's."""
        return self._base_from(self.camera.model.colour_lens)

    def colour(self, lens: CameraModel | None = None) -> Frame:
        """Return a colour frame, by default through the lens beside the depth camera's."""
        lens = lens or self.camera.model.colour_lens
        return self._frame(self._painter.paint(lens, self._world_from(lens)), lens)

    def visible_things(self) -> Array:
        """Return, for each pixel of the colour image, its index into `world.things` plus one."""
        lens = self.camera.model.colour_lens
        return self.scene.raster.draw(lens, self._world_from(lens), FAR_M)[1]

    def place(self, pose: Pose) -> None:
        """Stand the robot at a pose in the world."""
        self.base.place(pose)

    def _build_base(self) -> Husky:
        if self.flaws.people or self.flaws.hazards:
            raise InputError(f"{self.scene.name}: a MuJoCo world has no people or added hazards")
        return Husky(self.scene, self.scenario.start, self.robot, self.flaws.base)

    def _cast(self) -> tuple[Array, Array]:
        lens = self.camera.model
        # Noise brings some of what is beyond the range into it.
        reach_m = 1.1 * lens.max_range_m
        true_m, things = self.scene.raster.draw(lens, self._world_from(lens), reach_m)
        return true_m, self._kind_of_thing.take(things)

    def _world_from(self, lens: CameraModel) -> Array:
        return self.pose.matrix() @ lens.floor_from_camera

    @functools.cached_property
    def _kind_of_thing(self) -> Array:
        world = self.scene.world
        return np.array([0, *(world.labels.index(str(thing.label)) + 1 for thing in world.things)])

    @functools.cached_property
    def _painter(self) -> Painter:
        return Painter(self.scene)
