"""Put a Husky with a depth camera in an Isaac Sim 5.1 scene, and connect it to ROS 2.

Run it with Isaac Sim's python.sh. Isaac's modules can be imported only once its application has
started, so each function imports its own.
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any

import bridge_graph as spec
from command_timeout import CommandTimeout

_GRAPH = "/HuskyBridge"
_APERTURE_MM = 20.0
_WHEEL_DAMPING = 15000.0
_DENSITY_KG_PER_M3 = 10.0


class SceneError(Exception):
    """The scene or the robot is not as the arguments say."""


def parse_arguments() -> argparse.Namespace:
    """Check what can be checked before the application's slow start."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--urdf", type=Path, required=True, help="the Husky A200's URDF file")
    parser.add_argument("--scene", required=True, help="a USD file, or an asset under /Isaac/")
    parser.add_argument(
        "--start",
        nargs=3,
        type=float,
        default=(0.0, 0.0, 0.0),
        metavar=("X", "Y", "HEADING"),
        help="metres, metres and degrees, on a floor at height 0",
    )
    parser.add_argument(
        "--label",
        nargs=2,
        action="append",
        default=[],
        metavar=("PRIM", "CLASS"),
        help="give a prim under /scene a class; may be repeated",
    )
    parser.add_argument("--namespace", default="", help="the robot's ROS namespace")
    parser.add_argument("--headless", action="store_true", help="open no window")
    arguments = parser.parse_args()
    if not arguments.urdf.is_file():
        parser.error(f"there is no file {arguments.urdf}")
    if not arguments.scene.startswith("/Isaac/") and not Path(arguments.scene).is_file():
        parser.error(f"there is no file {arguments.scene}")
    return arguments


def load_scene(scene: str, labels: list[tuple[str, str]]) -> None:
    """Add the scene as /scene, and label its prims."""
    from isaacsim.core.utils.semantics import add_labels
    from isaacsim.core.utils.stage import add_reference_to_stage, get_current_stage
    from isaacsim.storage.native import get_assets_root_path

    is_asset = scene.startswith("/Isaac/")
    usd = get_assets_root_path() + scene if is_asset else str(Path(scene).resolve())
    add_reference_to_stage(usd, "/scene")
    for path, name in labels:
        prim = get_current_stage().GetPrimAtPath(path)
        if not prim.IsValid():
            raise SceneError(f"there is no prim {path} to label; the scene is under /scene")
        add_labels(prim, [name])


def import_husky(urdf: Path, start: tuple[float, float, float]) -> str:
    """Stand the robot at `start` with its wheels under velocity control, and return its chassis."""
    import omni.kit.commands
    from isaacsim.core.prims import SingleXFormPrim
    from isaacsim.core.utils.stage import get_current_stage
    from pxr import Usd, UsdPhysics

    _, config = omni.kit.commands.execute("URDFCreateImportConfig")
    config.merge_fixed_joints, config.fix_base = True, False
    config.import_inertia_tensor, config.distance_scale = True, 1.0
    # A link with mass is never merged, so the chassis's 46 kg stay in inertial_link. base_link has
    # none, and without a low density its collision boxes would be weighed on top of them.
    config.density = _DENSITY_KG_PER_M3
    done, chassis = omni.kit.commands.execute(
        "URDFParseAndImportFile",
        urdf_path=str(urdf.resolve()),
        import_config=config,
        get_articulation_root=True,
    )
    if not done or not chassis:
        raise SceneError(f"Isaac Sim could not import {urdf}")
    robot = chassis.rpartition("/")[0]
    prims = {it.GetName(): it for it in Usd.PrimRange(get_current_stage().GetPrimAtPath(robot))}
    for joint in (joint for axle in spec.WHEELS.values() for joint in axle):
        if joint not in prims:
            raise SceneError(f"{urdf} has no joint {joint}")
        drive = UsdPhysics.DriveAPI.Apply(prims[joint], "angular")
        drive.CreateStiffnessAttr().Set(0.0)
        drive.CreateDampingAttr().Set(_WHEEL_DAMPING)
    x, y, half_yaw = start[0], start[1], math.radians(start[2]) / 2
    SingleXFormPrim(
        robot,
        position=(x, y, spec.BASE_HEIGHT_M + 0.005),
        orientation=(math.cos(half_yaw), 0.0, 0.0, math.sin(half_yaw)),
    )
    return str(chassis)


def mount_camera(chassis: str) -> str:
    """Put the camera on the chassis, and return its path."""
    from isaacsim.core.prims import SingleXFormPrim
    from isaacsim.core.utils.stage import get_current_stage
    from pxr import Gf, UsdGeom

    path = f"{chassis}/{spec.CAMERA_FRAME}"
    camera = UsdGeom.Camera.Define(get_current_stage(), path)
    camera.CreateHorizontalApertureAttr(_APERTURE_MM)
    camera.CreateVerticalApertureAttr(_APERTURE_MM * spec.HEIGHT / spec.WIDTH)
    camera.CreateFocalLengthAttr(_APERTURE_MM / 2 / math.tan(math.radians(spec.ACROSS_DEG) / 2))
    # USD's default hides everything within a metre.
    camera.CreateClippingRangeAttr(Gf.Vec2f(0.05, 100.0))
    SingleXFormPrim(path, translation=spec.CAMERA_PLACE, orientation=spec.CAMERA_WXYZ)
    return path


def build_graph(chassis: str, camera: str, namespace: str) -> None:
    """Create the bridge's graph in the stage."""
    import omni.graph.core as og
    import usdrt.Sdf

    graph, keys = spec.husky_graph(chassis, camera, namespace, usdrt.Sdf.Path), og.Controller.Keys
    og.Controller.edit(
        {"graph_path": _GRAPH, "evaluator_name": "execution"},
        {
            keys.CREATE_NODES: graph.nodes,
            keys.CONNECT: graph.connections,
            keys.SET_VALUES: graph.values,
        },
    )


def simulate(application: Any) -> None:
    """Play until the application is closed, passing commands to the wheels while they are fresh."""
    import omni.graph.core as og
    from isaacsim.core.api import SimulationContext

    def attribute(name: str) -> Any:
        return og.Controller.attribute(f"{_GRAPH}/{name}")

    simulation = SimulationContext(
        physics_dt=spec.FRAME_S / 2, rendering_dt=spec.FRAME_S, stage_units_in_meters=1.0
    )
    simulation.initialize_physics()
    simulation.play()
    timeout = CommandTimeout()
    while application.is_running():
        began_s = time.monotonic()
        simulation.step(render=True)
        wanted = (
            float(attribute("Twist.outputs:linearVelocity").get()[0]),
            float(attribute("Twist.outputs:angularVelocity").get()[2]),
        )
        if not simulation.is_playing():
            timeout.forget()
        speed, turn = timeout.filter(
            attribute("Commands.outputs:count").get(), wanted, spec.FRAME_S
        )
        attribute("Drive.inputs:linearVelocity").set(speed)
        attribute("Drive.inputs:angularVelocity").set(turn)
        # Never faster than real time: the stack's work takes as long whatever the clock says.
        time.sleep(max(began_s + spec.FRAME_S - time.monotonic(), 0.0))


def main() -> None:
    """Start Isaac Sim, build the stage and play it."""
    arguments = parse_arguments()
    from isaacsim import SimulationApp

    application = SimulationApp({"renderer": "RaytracedLighting", "headless": arguments.headless})
    from isaacsim.core.utils.extensions import enable_extension

    enable_extension("isaacsim.ros2.bridge")
    application.update()
    try:
        load_scene(arguments.scene, arguments.label)
        chassis = import_husky(arguments.urdf, arguments.start)
        build_graph(chassis, mount_camera(chassis), arguments.namespace.strip("/"))
    except SceneError as error:
        raise SystemExit(f"error: {error}") from None
    application.update()
    simulate(application)
    application.close()


if __name__ == "__main__":
    main()
