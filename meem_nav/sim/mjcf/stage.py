"""A compiled MJCF model, split into the building and its objects. Nothing in it has joints."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import mujoco
import numpy as np

from meem_nav.errors import InputError
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sim.buildings import CELL_M
from meem_nav.sim.mjcf.names import object_labels
from meem_nav.sim.mjcf.raster import in_clusters
from meem_nav.sim.mjcf.shapes import GEOM, triangles_of
from meem_nav.sim.world import Thing

FLOOR_M = 0.05
"""Whatever is lower than this is floor."""
_DRAWN_GROUPS = 3
_MARGIN_M, _OPEN_GROUND_M, _LONGEST_M = 0.5, 5.0, 300.0


@dataclass(frozen=True)
class Piece:
    """An object, with what is drawn for it."""

    thing: Thing
    geoms: Array
    triangles: Array
    move: Pose = field(default_factory=Pose)
    """From where the model has it to where it is."""

    def moved(self, move: Pose) -> "Piece":
        """Return it slid and turned on the floor."""
        triangles = self.triangles.copy()
        triangles[..., :2] = move.apply(triangles[..., :2])
        thing = replace(self.thing, pose=move.compose(self.thing.pose))
        return Piece(thing, self.geoms, triangles, move.compose(self.move))


class Stage:
    """Everything here is in the world's frame, whose origin is at `origin` in the model's."""

    def __init__(self, name: str, spec: mujoco.MjSpec, listing: Path | None = None) -> None:
        self.name = name
        self._compile(spec)
        if not any(self._has_floor(geom) for geom in self.drawn.tolist()):
            # The mapper takes only floor that it has seen as free.
            spec.worldbody.add_geom(type=GEOM.mjGEOM_PLANE, size=[0, 0, 1])
            self._compile(spec)
        low, high = self._bounds_m()
        self.origin = Pose(*low.tolist())
        self.shape = tuple(np.ceil((high - low)[::-1] / CELL_M).astype(int).tolist())
        self.data.geom_xpos[:, :2] -= low
        self.data.light_xpos[:, :2] -= low

        labels = object_labels(self.model, listing)
        owners = np.zeros(self.model.nbody, int)
        for body, parent in enumerate(self.model.body_parentid):
            owners[body] = owners[parent] or (body if body in labels else 0)
        owned = owners[self.model.geom_bodyid[self.drawn]]
        self.building_geoms = self.drawn[owned == 0]
        self.building = in_clusters(self.triangles(self.building_geoms))
        self.pieces = tuple(
            self._piece(labels[body], body, self.drawn[owned == body])
            for body in np.unique(owned[owned > 0]).tolist()
        )

    def triangles(self, geoms: Array) -> Array:
        """Return the surfaces of some geoms."""
        turns, places = self.data.geom_xmat.reshape(-1, 3, 3), self.data.geom_xpos
        surfaces = [self._surfaces[geom] @ turns[geom].T + places[geom] for geom in geoms]
        return np.concatenate([np.empty((0, 3, 3)), *surfaces], dtype=np.float32)

    def is_floor(self, geom: int) -> bool:
        """Whether a geom is low enough to drive on."""
        return bool(self.triangles(np.array([geom]))[..., 2].max() < FLOOR_M)

    def _compile(self, spec: mujoco.MjSpec) -> None:
        self.model = model = spec.compile()
        self.data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, self.data)
        mujoco.mj_comPos(model, self.data)
        mujoco.mj_camlight(model, self.data)
        self._surfaces = [triangles_of(model, geom) for geom in range(model.ngeom)]
        self.drawn = np.flatnonzero(
            (model.geom_group < _DRAWN_GROUPS) & (model.geom_rgba[:, 3] > 0)
        )
        self.solid = np.flatnonzero(model.geom_contype | model.geom_conaffinity)

    def _has_floor(self, geom: int) -> bool:
        triangles = self.triangles(np.array([geom]))
        a, b, c = triangles[(np.abs(triangles[..., 2]) < FLOOR_M).all(axis=1)].transpose(1, 0, 2)
        return bool(np.cross(b - a, c - a)[:, 2].clip(0).sum() / 2 > 4.0)

    def _bounds_m(self) -> tuple[Array, Array]:
        flat = self.model.geom_type[self.drawn] == GEOM.mjGEOM_PLANE
        points = self.triangles(self.drawn[~flat])[..., :2].reshape(-1, 2)
        if not len(points):
            raise InputError(f"{self.name}: the scene is empty")
        margin_m = _OPEN_GROUND_M if flat.any() else _MARGIN_M
        low, high = points.min(axis=0).astype(float) - margin_m, points.max(axis=0) + margin_m
        if not (high - low).max() <= _LONGEST_M:
            raise InputError(f"{self.name}: the scene is over {_LONGEST_M:g} m long: use metres")
        return np.floor(low / CELL_M) * CELL_M, high

    def _piece(self, label: str, body: int, geoms: Array) -> Piece:
        triangles, turn = self.triangles(geoms), self.data.xmat[body]
        facing = Pose(yaw=float(np.arctan2(turn[3], turn[0])))
        points = triangles.reshape(-1, 3) @ facing.matrix()[:3, :3]
        low, high = points.min(axis=0), points.max(axis=0)
        centre = facing.compose(Pose(*((low + high)[:2] / 2).tolist()))
        thing = Thing(label, centre, tuple((high - low).tolist()), float(low[2]))
        return Piece(thing, geoms, in_clusters(triangles))
