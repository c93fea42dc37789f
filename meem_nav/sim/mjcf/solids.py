"""What the robot can drive on and run into, as a model with nothing to draw."""

import mujoco
import numpy as np

from meem_nav.sensing.geometry import Array
from meem_nav.sim.mjcf.scene import Scene
from meem_nav.sim.mjcf.shapes import GEOM, triangles_of
from meem_nav.sim.mjcf.stage import Stage
from meem_nav.sim.world import BOTTOM_CM, TOP_CM


def add_solids(spec: mujoco.MjSpec, scene: Scene, robot_height_m: float) -> int:
    """Add the floor's geoms and then the obstacles', and return how many are the floor's."""
    stage, world = scene.stage, scene.world
    floors = [geom for geom in scene.solids.tolist() if stage.is_floor(geom)]
    obstacles = [geom for geom in scene.solids.tolist() if geom not in floors]
    if not floors:
        spec.worldbody.add_geom(type=GEOM.mjGEOM_PLANE, size=[0, 0, 1])
    for geom in floors + obstacles:
        _copy(spec, stage, geom)
    if not obstacles:
        low_enough = world.grid[..., BOTTOM_CM] <= 100 * robot_height_m
        add_boxes(spec, (world.grid[..., TOP_CM] > 0) & low_enough, world.cell_m, 1.0)
    return max(len(floors), 1)


def add_boxes(
    spec: mujoco.MjSpec, cells: Array, cell_m: float, height_m: float
) -> list[mujoco.MjsGeom]:
    """Cover the true cells of a grid with upright boxes, merging equal runs of adjacent rows."""
    boxes = []
    started: dict[tuple[int, int], int] = {}
    for row, steps in enumerate(np.diff(np.pad(cells, ((0, 1), (1, 1))))):
        edges = np.flatnonzero(steps).tolist()
        runs = set(zip(edges[::2], edges[1::2], strict=True))
        for left, right in sorted(started.keys() - runs):
            low = np.array([left * cell_m, started.pop((left, right)) * cell_m, 0])
            half = ([right * cell_m, row * cell_m, height_m] - low) / 2
            boxes.append(spec.worldbody.add_geom(type=GEOM.mjGEOM_BOX, pos=low + half, size=half))
        started = dict.fromkeys(runs, row) | started
    return boxes


def _copy(spec: mujoco.MjSpec, stage: Stage, geom: int) -> None:
    model, name, quaternion = stage.model, f"solid{geom}", np.empty(4)
    mujoco.mju_mat2Quat(quaternion, stage.data.geom_xmat[geom])
    copy = spec.worldbody.add_geom(
        type=GEOM(int(model.geom_type[geom])),
        size=model.geom_size[geom],
        pos=stage.data.geom_xpos[geom],
        quat=quaternion,
    )
    if copy.type == GEOM.mjGEOM_HFIELD:
        field = model.hfield(model.geom_dataid[geom])
        rows, columns = field.data.shape
        heights = field.data.ravel().tolist()
        spec.add_hfield(name=name, size=field.size, nrow=rows, ncol=columns, userdata=heights)
        copy.hfieldname = name
    elif copy.type in (GEOM.mjGEOM_MESH, GEOM.mjGEOM_SDF):
        corners = np.unique(triangles_of(model, geom).reshape(-1, 3), axis=0)
        spec.add_mesh(name=name, uservert=corners.ravel().tolist())
        copy.type, copy.meshname = GEOM.mjGEOM_MESH, name
