"""MuJoCo's geoms as triangles: N x 3 corners x (x, y, z), anticlockwise seen from outside."""

import itertools

import mujoco
import numpy as np

from meem_nav.sensing.geometry import Array

GEOM = mujoco.mjtGeom
_ENDLESS_M = 500.0
_SEGMENTS = 16


def triangles_of(model: mujoco.MjModel, geom: int) -> Array:
    """Return a geom's surface in its own frame."""
    kind, size, data = int(model.geom_type[geom]), model.geom_size[geom], model.geom_dataid[geom]
    if kind == GEOM.mjGEOM_PLANE:
        return _sheet(np.zeros((2, 2)), np.where(size[:2] > 0, size[:2], _ENDLESS_M))
    if kind == GEOM.mjGEOM_HFIELD:
        return _sheet(model.hfield(data).data * model.hfield_size[data, 2], model.hfield_size[data])
    if kind == GEOM.mjGEOM_BOX:
        top = _sheet(np.ones((2, 2)), np.ones(2))
        sides = itertools.product((top, -top[:, ::-1]), range(3))
        return np.concatenate([np.roll(side, axis, axis=2) for side, axis in sides]) * size
    if kind == GEOM.mjGEOM_CYLINDER:
        return _lathe(size[0] * np.array([0, 1, 1, 0]), size[1] * np.array([-1, -1, 1, 1]))
    if kind in (GEOM.mjGEOM_MESH, GEOM.mjGEOM_SDF):
        faces = model.mesh_face[model.mesh_faceadr[data] :][: model.mesh_facenum[data]]
        return np.asarray(model.mesh_vert[model.mesh_vertadr[data] :][faces])
    latitudes = np.concatenate([np.linspace(-np.pi / 2, 0, 5), np.linspace(0, np.pi / 2, 5)])
    if kind == GEOM.mjGEOM_ELLIPSOID:
        return np.asarray(_lathe(np.cos(latitudes), np.sin(latitudes)) * size)
    shaft = np.repeat([-size[1], size[1]], 5) * (kind == GEOM.mjGEOM_CAPSULE)
    return _lathe(size[0] * np.cos(latitudes), size[0] * np.sin(latitudes) + shaft)


def _sheet(heights: Array, half_m: Array) -> Array:
    rows, columns = heights.shape
    x, y = np.meshgrid(np.linspace(-1, 1, columns), np.linspace(-1, 1, rows))
    return _net(np.stack([x * half_m[0], y * half_m[1], heights], axis=-1))


def _lathe(radii: Array, heights: Array) -> Array:
    angles = np.linspace(0, 2 * np.pi, _SEGMENTS + 1)
    x, y = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    return _net(np.stack([x, y, np.broadcast_to(heights[:, None], x.shape)], axis=-1))


def _net(points: Array) -> Array:
    a, b, c, d = points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)
