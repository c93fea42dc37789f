"""Compiles the Numba kernels, or loads them from their cache, before the robot moves.

Each function imports only what its node needs.
"""

import numpy as np

from meem_nav.messages import CameraView, MapPatch, Purpose, RobotState, SubGoal, Surroundings
from meem_nav.sensing.frames import Detections, Frame, Intrinsics
from meem_nav.sensing.geometry import STILL, Pose
from meem_nav.settings import Settings


def warm_mapper() -> None:
    """Decode a pixel, and map one empty frame on a stored map of one cell and one object."""
    from meem_nav.mapping.map_files import OccupancyMap
    from meem_nav.mapping.mapper import SemanticMapper
    from meem_nav.mapping.sidecar import VERSION, Sidecar, StoredObject
    from meem_nav.mapping.stored import StoredMaps
    from meem_nav.sensing.rvl import decode_rvl

    decode_rvl(np.array([1, 1, 0x10000000], "<u4").view(np.uint8))
    chair = StoredObject("chair", ((0.0, 0.0, 0.0),))
    stored = StoredMaps(
        OccupancyMap(np.zeros((1, 1), np.int8), 0.05, Pose()),
        Sidecar(version=VERSION, lineage="", odometry=None, objects=(chair,)),
    )
    mapper, placement = SemanticMapper(Settings(), stored), (Intrinsics(8, 8, 4, 4), np.eye(4))
    mapper.add_depth(Frame(0.0, np.zeros((8, 8), np.float32), *placement), Pose())
    mapper.add_labels(Frame(0.0, np.zeros((8, 8), np.uint8), *placement))
    mapper.add_labels(Detections(0.0, (), (8, 8), *placement))


def warm_selector() -> None:
    """March and cast views over a few cells."""
    from meem_nav.planning.fast_marching import march
    from meem_nav.policy.views import view_gains

    cells, ones = np.zeros((1, 2), np.int64), np.ones((4, 4), np.float32)
    march(ones, cells)
    view_gains(ones == 0, ones, cells, 1.0)


def warm_planner() -> None:
    """Plan one step across an open floor."""
    from meem_nav.mapping.cells import FLOOR
    from meem_nav.mapping.replica import MapReplica
    from meem_nav.planning.planner import LocalPlanner

    warm_monitor()
    replica = MapReplica()
    replica.apply(MapPatch(-64, -64, np.full((128, 128), FLOOR, np.uint8)))
    around = Surroundings(0.0, np.full((1, 2), 2, np.float32), 1, CameraView(0.4, 1.0, 0.7), False)
    sub_goal = SubGoal("", 1, Purpose.POSE, Pose(1.0))
    LocalPlanner(Settings(), replica).update(sub_goal, RobotState(0.0, Pose()), around)


def warm_monitor() -> None:
    """Check one stop."""
    from meem_nav.planning.footprint import Body, by_axis, can_stop

    can_stop(Body.of(Settings()), by_axis(np.zeros((1, 2))), Pose(), STILL, STILL, 0.03)


def warm_simulator() -> None:
    """Drive and take a picture in a tiny world."""
    from meem_nav.sensing.geometry import Velocity
    from meem_nav.sim.scenario import Scenario
    from meem_nav.sim.simulator import Simulator
    from meem_nav.sim.world import World

    world = World.from_walls(np.zeros((4, 4), bool), 1.0)
    simulator = Simulator(Scenario(world, Pose(2.0, 2.0, 0.0)), Settings())
    simulator.step(Velocity(0.1, 0.0), 0.1)
    simulator.observe()


def warm_all() -> None:
    """Warm every kernel."""
    from meem_nav.perception.locator import warm_locator

    for warm in (warm_mapper, warm_selector, warm_planner, warm_locator, warm_simulator):
        warm()


if __name__ == "__main__":
    warm_all()
