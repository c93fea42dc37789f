"""What the simulator's node does behind any robot's topics."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from rclpy.clock import Clock, ClockType
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from meem_nav.ros import topics
from meem_nav.ros.channels import Outbox, latched
from meem_nav.ros.node import StackNode
from meem_nav.ros.processes import World
from meem_nav.ros.sensor_messages import to_transform
from meem_nav.sensing.geometry import Array
from meem_nav.settings import Settings
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.scenario import build_scenario
from meem_nav.sim.simulator import make_simulator
from meem_nav.warm_up import warm_simulator

if TYPE_CHECKING:
    from meem_nav.sim.mjcf.simulator import MujocoSimulator

ODOM_FRAME, BASE_FRAME = "odom", "base_link"
STEP_S, STEPS_PER_IMAGE, STEPS_PER_COLOUR, STEPS_PER_REPORT = 0.05, 2, 4, 10


class SimulatedRobot(StackNode):
    """Wraps `Simulator`, and publishes its truth. A subclass gives it a robot's topics."""

    def __init__(self, world: World, settings: Settings, camera: CameraModel) -> None:
        warm_simulator()
        self._world, self._camera = world, camera
        self._scenario = build_scenario(world.name, world.seed, world.goal)
        super().__init__("simulator", settings)
        self.put_back()
        self._truth = Outbox(self, topics.TRUTH)
        if self.pictured:
            # The first images compile a kernel and open OpenGL, which would stall the odometry.
            self.pictured.depth()
            self.pictured.colour()
        images = "with colour images" if self.pictured else "with true labels, not a detector's"
        self.get_logger().info(f"simulating {world.name}, {images}")

    @property
    def pictured(self) -> "MujocoSimulator | None":
        """The simulator, if it has colour images."""
        return cast("MujocoSimulator", self.simulator) if self._scenario.scene else None

    def put_back(self) -> None:
        """Stand the robot at its start, with its odometry at zero."""
        self.simulator = make_simulator(
            self._scenario, self.settings, self._world.seed, self._camera
        )

    def every_step(self, work: Callable[[], None]) -> None:
        """Do `work` once a step, in real time."""
        self.create_timer(STEP_S, work, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def fix_frames(self, parents_from_children: dict[tuple[str, str], Array]) -> None:
        """Publish the static transforms, given by the names of parent and child."""
        fixed = [
            to_transform(Header(frame_id=parent), child, matrix)
            for (parent, child), matrix in parents_from_children.items()
        ]
        tf_static = self.create_publisher(TFMessage, "tf_static", latched())
        tf_static.publish(TFMessage(transforms=fixed))

    def report_truth(self) -> None:
        """Publish what no robot could know."""
        simulator = self.simulator
        at_object = self._scenario.reached_object(simulator.pose, self._world.goal)
        self._truth.send(topics.Truth(simulator.pose, simulator.collisions, at_object))
