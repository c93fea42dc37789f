"""The Husky's ROS 2 bridge graph as plain data, in the names of Isaac Sim 5.1."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

WHEELS = {
    axle: [f"{axle}_left_wheel_joint", f"{axle}_right_wheel_joint"] for axle in ("front", "rear")
}
WHEEL_RADIUS_M, BASE_HEIGHT_M = 0.1651, 0.132
TRACK_M = 0.555 * 1.875
"""The A200's, widened for skidding as its own controller does."""
FRAME_S = 1 / 30

WIDTH, HEIGHT, ACROSS_DEG = 320, 240, 87.0
CAMERA_FRAME = "sim_camera"
CAMERA_PLACE = (0.4, 0.0, 0.6 - BASE_HEIGHT_M)
_HALF_TILT = math.radians(15) / 2
_A, _B = ((math.cos(_HALF_TILT) + sign * math.sin(_HALF_TILT)) / 2 for sign in (1, -1))
OPTICAL_XYZW = (-_A, _A, -_B, _B)
CAMERA_WXYZ = (_A, _B, -_B, -_A)
"""The same mount for a USD camera, which looks down -z with y up."""
_SKIPPED_FRAMES = 2

_BRIDGE, _CORE = "isaacsim.ros2.bridge", "isaacsim.core.nodes"
_TICK, _TIME = "Tick.outputs:tick", "Time.outputs:simulationTime"


@dataclass(frozen=True)
class Output:
    """An attribute of another node, as the source of an input."""

    path: str


@dataclass
class Graph:
    """The three lists that `omni.graph.core.Controller.edit` takes."""

    nodes: list[tuple[str, str]] = field(default_factory=list)
    connections: list[tuple[str, str]] = field(default_factory=list)
    values: list[tuple[str, Any]] = field(default_factory=list)

    def add(self, name: str, kind: str, **inputs: Any) -> None:
        """Add a node. Each input is a value or an `Output`."""
        self.nodes.append((name, kind))
        for attribute, given in inputs.items():
            target = f"{name}.inputs:{attribute}"
            if isinstance(given, Output):
                self.connections.append((given.path, target))
            else:
                self.values.append((target, given))


def husky_graph(chassis: str, camera: str, namespace: str, prim: Callable[[str], Any]) -> Graph:
    """Return the graph for these prim paths. `prim` makes a target of a path.

    The `Drive` node's velocities are left open, for the script to set through its timeout.
    """
    graph = Graph()
    graph.add("Tick", "omni.graph.action.OnPlaybackTick")
    graph.add("Context", f"{_BRIDGE}.ROS2Context")
    graph.add("Time", f"{_CORE}.IsaacReadSimulationTime", resetOnStop=False)
    context = {"context": Output("Context.outputs:context")}
    graph.add(
        "Clock",
        f"{_BRIDGE}.ROS2PublishClock",
        execIn=Output(_TICK),
        timeStamp=Output(_TIME),
        topicName="clock",
        **context,
    )
    ros = {"nodeNamespace": namespace, **context}
    _add_drive(graph, ros, chassis)
    _add_odometry(graph, ros, prim(chassis))
    _add_camera(graph, ros, prim(camera))
    return graph


def _add_drive(graph: Graph, ros: dict[str, Any], chassis: str) -> None:
    # The node takes one message a frame, so a longer queue would hold ever older commands.
    graph.add(
        "Twist",
        f"{_BRIDGE}.ROS2SubscribeTwist",
        execIn=Output(_TICK),
        topicName="cmd_vel",
        queueSize=1,
        **ros,
    )
    graph.add("Commands", "omni.graph.action.Counter", execIn=Output("Twist.outputs:execOut"))
    graph.add(
        "Drive",
        "isaacsim.robot.wheeled_robots.DifferentialController",
        execIn=Output(_TICK),
        dt=FRAME_S,
        wheelRadius=WHEEL_RADIUS_M,
        wheelDistance=TRACK_M,
        maxLinearSpeed=1.0,
        maxAngularSpeed=1.0,
        maxAcceleration=1.0,
        maxDeceleration=1.0,
        maxAngularAcceleration=1.0,
    )
    for axle, joints in WHEELS.items():
        graph.add(
            f"{axle.title()}Axle",
            f"{_CORE}.IsaacArticulationController",
            execIn=Output(_TICK),
            robotPath=chassis,
            jointNames=joints,
            velocityCommand=Output("Drive.outputs:velocityCommand"),
        )


def _add_odometry(graph: Graph, ros: dict[str, Any], chassis: Any) -> None:
    graph.add("Pose", f"{_CORE}.IsaacComputeOdometry", execIn=Output(_TICK), chassisPrim=[chassis])
    stamped = {"execIn": Output("Pose.outputs:execOut"), "timeStamp": Output(_TIME), **ros}
    measured = {
        name: Output(f"Pose.outputs:{name}")
        for name in ("position", "orientation", "linearVelocity", "angularVelocity")
    }
    graph.add(
        "Odometry",
        f"{_BRIDGE}.ROS2PublishOdometry",
        topicName="odom",
        odomFrameId="odom",
        chassisFrameId="base_link",
        **measured,
        **stamped,
    )
    graph.add(
        "BaseFrame",
        f"{_BRIDGE}.ROS2PublishRawTransformTree",
        topicName="tf",
        parentFrameId="odom",
        childFrameId="base_link",
        translation=measured["position"],
        rotation=measured["orientation"],
        **stamped,
    )
    graph.add(
        "CameraFrame",
        f"{_BRIDGE}.ROS2PublishRawTransformTree",
        topicName="tf_static",
        staticPublisher=True,
        parentFrameId="base_link",
        childFrameId=CAMERA_FRAME,
        translation=list(CAMERA_PLACE),
        rotation=list(OPTICAL_XYZW),
        **stamped,
    )


def _add_camera(graph: Graph, ros: dict[str, Any], camera: Any) -> None:
    graph.add(
        "Render",
        f"{_CORE}.IsaacCreateRenderProduct",
        execIn=Output(_TICK),
        cameraPrim=[camera],
        width=WIDTH,
        height=HEIGHT,
    )
    shared = {
        "execIn": Output("Render.outputs:execOut"),
        "renderProductPath": Output("Render.outputs:renderProductPath"),
        "frameId": CAMERA_FRAME,
        "frameSkipCount": _SKIPPED_FRAMES,
        "resetSimulationTimeOnStop": False,
        **ros,
    }
    helper = f"{_BRIDGE}.ROS2CameraHelper"
    graph.add("Info", f"{_BRIDGE}.ROS2CameraInfoHelper", topicName="camera_info", **shared)
    graph.add("Colour", helper, type="rgb", topicName="rgb", **shared)
    graph.add("Depth", helper, type="depth", topicName="depth", **shared)
    graph.add(
        "Labels",
        helper,
        type="semantic_segmentation",
        topicName="semantic_segmentation",
        enableSemanticLabels=True,
        semanticLabelsTopicName="semantic_labels",
        **shared,
    )
