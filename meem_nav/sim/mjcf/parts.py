"""The shapes that generated furniture is made of."""

import itertools
from collections.abc import Sequence

import mujoco
import numpy as np

from meem_nav.sim.mjcf.shapes import GEOM

Triple = Sequence[float]


class Parts:
    """Adds shapes to a body whose x is forward. Each has a centre and a full size, in metres."""

    def __init__(
        self, spec: mujoco.MjSpec, body: mujoco.MjsBody, random: np.random.Generator
    ) -> None:
        self._spec, self._body, self.random = spec, body, random

    def box(self, material: str, at: Triple, size: Triple, lean_deg: float = 0.0) -> None:
        """Add a box, which may lean back."""
        self._add(
            GEOM.mjGEOM_BOX, material, pos=at, size=np.divide(size, 2), euler=[0, -lean_deg, 0]
        )

    def oval(self, material: str, at: Triple, size: Triple, along: Triple = (0, 0, 1)) -> None:
        """Add an ellipsoid whose third axis points along a direction."""
        self._add(GEOM.mjGEOM_ELLIPSOID, material, pos=at, size=np.divide(size, 2), zaxis=along)

    def rod(self, material: str, start: Triple, end: Triple, thickness_m: float) -> None:
        """Add a cylinder."""
        self._add(
            GEOM.mjGEOM_CYLINDER, material, fromto=[*start, *end], size=[thickness_m / 2, 0, 0]
        )

    def cushion(self, material: str, at: Triple, size: Triple, lean_deg: float = 0.0) -> None:
        """Add a box with rounded edges."""
        points = np.array(list(itertools.product((-1, -0.75, -0.3, 0.3, 0.75, 1), repeat=3)))
        points = points[np.abs(points).max(axis=1) == 1]
        points *= np.divide(size, 2) / np.linalg.norm(points, ord=6, axis=1, keepdims=True)
        self._hull(material, points.ravel().tolist(), pos=at, euler=[0, -lean_deg, 0])

    def vessel(self, material: str, *rings: tuple[float, float, float, float]) -> None:
        """Add the hull of level ellipses, each given as (x, height, length, width)."""
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        points = [
            (x + length * np.cos(angle) / 2, width * np.sin(angle) / 2, z)
            for (x, z, length, width), angle in itertools.product(rings, angles)
        ]
        self._hull(material, np.ravel(points).tolist())

    def _hull(self, material: str, points: list[float], **placement: Triple) -> None:
        name = f"hull{len(self._spec.meshes)}"
        self._spec.add_mesh(name=name, uservert=points)
        self._add(GEOM.mjGEOM_MESH, material, meshname=name, **placement)

    def _add(self, kind: mujoco.mjtGeom, material: str, **shape: object) -> None:
        self._body.add_geom(type=kind, material=material, **shape)
