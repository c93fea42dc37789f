"""Colour images of a scene, by MuJoCo's renderer with no screen."""

import functools
import importlib
import math
import os
from typing import Any

import mujoco
import numpy as np

from meem_nav.errors import InputError
from meem_nav.sensing.geometry import Array
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.mjcf import GL_ADVICE
from meem_nav.sim.mjcf.raster import in_view
from meem_nav.sim.mjcf.scene import Scene
from meem_nav.sim.mjcf.stage import Stage

_NEAR_M, FAR_M = 0.05, 100.0
_HIDDEN_GROUP = 5


class Painter:
    """Scenes of one stage share its meshes and textures, which are slow to hand to OpenGL."""

    def __init__(self, scene: Scene) -> None:
        self._stage = stage = scene.stage
        self._data = data = mujoco.MjData(stage.model)
        for name in ("geom_xpos", "geom_xmat", "light_xpos", "light_xdir"):
            getattr(data, name)[:] = getattr(stage.data, name)
        turns = data.geom_xmat.reshape(-1, 3, 3)
        for piece in scene.pieces:
            data.geom_xpos[piece.geoms, :2] = piece.move.apply(data.geom_xpos[piece.geoms, :2])
            turns[piece.geoms] = piece.move.matrix()[:3, :3] @ turns[piece.geoms]
        self._geoms = np.concatenate([stage.building_geoms, *(p.geoms for p in scene.pieces)])
        radii_m = stage.model.geom_rbound[self._geoms]
        self._radii_m = np.where(radii_m > 0, radii_m, np.inf)
        self._view = mujoco.MjvScene(stage.model, stage.model.ngeom + 1)
        self._view.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        self._options, self._camera = mujoco.MjvOption(), mujoco.MjvCamera()
        for name in ("sitegroup", "tendongroup", "flexgroup", "skingroup"):
            getattr(self._options, name)[:] = 0
        self._camera.type = mujoco.mjtCamera.mjCAMERA_USER

    def paint(self, lens: CameraModel, world_from_camera: Array) -> Array:
        """Return rows x columns x (red, green, blue)."""
        model, view = self._stage.model, self._view
        _open_gl().make_current()
        context = _upload(self._stage, lens.width, lens.height)
        # Each time, as the last picture may have had another size, and so another buffer.
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        centres = self._data.geom_xpos[self._geoms]
        seen = in_view(centres, self._radii_m, lens, world_from_camera, FAR_M)
        model.geom_group[:] = _HIDDEN_GROUP
        model.geom_group[self._geoms[seen]] = 0
        for eye in view.camera:
            _, down, eye.forward, eye.pos = world_from_camera[:3].T
            eye.up, eye.frustum_near, eye.frustum_far = -down, _NEAR_M, FAR_M
            eye.frustum_width = _NEAR_M * math.tan(math.radians(lens.across_deg) / 2)
            eye.frustum_top = _NEAR_M * math.tan(math.radians(lens.down_deg) / 2)
            eye.frustum_bottom = -eye.frustum_top
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, self._data, self._options, None, self._camera, everything, view
        )
        window = mujoco.MjrRect(0, 0, lens.width, lens.height)
        mujoco.mjr_render(window, view, context)
        pixels = np.empty((lens.height, lens.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, window, context)
        return pixels[::-1].copy()


@functools.cache
def _open_gl() -> Any:
    # torchvision loads triton, which crashes if Mesa's LLVM was loaded before it.
    importlib.import_module("torchvision")
    try:
        backend = mujoco if os.environ.get("MUJOCO_GL") else importlib.import_module("mujoco.egl")
        return backend.GLContext(1, 1)
    except Exception as error:  # PyOpenGL fails in a different way for each missing library.
        raise InputError(f"colour images need OpenGL with no screen: {GL_ADVICE}") from error


@functools.lru_cache(maxsize=4)
def _upload(stage: Stage, width: int, height: int) -> mujoco.MjrContext:
    visual = stage.model.vis
    visual.global_.offwidth, visual.global_.offheight = width, height
    # Shadows and multisampling would cost six times the rest.
    visual.quality.offsamples = visual.quality.shadowsize = 0
    return mujoco.MjrContext(stage.model, mujoco.mjtFontScale.mjFONTSCALE_50)
