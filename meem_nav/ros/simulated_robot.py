"""What the simulator's node does behind any robot's topics."""

from collections.abc import Callable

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
from meem_nav.sim.simulator import Simulator
from meem_nav.warm_up import warm_simulator

ODOM_FRAME, BASE_FRAME = "odom", "base_link"
STEP_S, STEPS_PER_IMAGE, STEPS_PER_REPORT = 0.05, 2, 10


class SimulatedRobot(StackNode):
    """Wraps `Simulator`, and publishes its truth. A subclass gives it a robot's topics."""

    def __init__(self, world: World, settings: Settings, camera: CameraModel) -> None:
        warm_simulator()
        self._world, self._camera = world, camera
        self._scenario = build_scenario(world.name, world.seed, world.goal)
        super().__init__("simulator", settings)
        self.put_back()
        self._truth = Outbox(self, topics.TRUTH)
        self.get_logger().info(
            f"simulating {world.name}; labels are the true ones, not a detector's"
        )

    def put_back(self) -> None:
        """Stand the robot at its start, with its odometry at zero."""
        self.simulator = Simulator(self._scenario, self.settings, self._world.seed, self._camera)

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
