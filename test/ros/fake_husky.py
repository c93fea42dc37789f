"""A robot behind Clearpath's topics, with faults to switch on. It never times a command out."""

import math
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Bool, Header
from tf2_msgs.msg import TFMessage

from meem_nav.ros.conversions import from_twist, seconds, to_twist
from meem_nav.ros.drivers import BEST_EFFORT
from meem_nav.ros.sensor_messages import to_camera_info, to_image, to_odometry, to_transform
from meem_nav.ros.visitor import visit
from meem_nav.sensing.geometry import STILL, Pose, Velocity
from meem_nav.settings import Settings
from meem_nav.settings.ros import LABELS_TOPIC
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import World

STEP_S = 0.05
CAMERA_FRAME = "camera_0_depth_optical_frame"
UNLISTED_LOCK = "joy_teleop/bt_quality_stop"
"""A lock of the mux that the settings do not name."""
LOCKS = ("platform/emergency_stop", UNLISTED_LOCK)
AHEAD = Pose(4.0), "base_link"


class Command(NamedTuple):
    heard_s: float
    stamp_s: float | None
    velocity: Velocity


class FakeHusky:
    """Runs in a thread, in the middle of an empty hall. Tests set its public attributes.

    On simulated time it publishes /clock, which stands still at `hold_at_s`. That lets a test
    bound a delay however busy the computer is.
    """

    def __init__(self, namespace, simulated=True, takes=TwistStamped, cut=(), **options):
        """`options` are `camera`, a CameraModel; `depth_qos`; and `haste`, of the clock."""
        self.cut = set(cut)
        """Of odometry, depth, info, colour, labels and camera_link."""
        self.blank = self.frozen = False
        self.locked = set()
        self.joystick = None
        self.depth_off_s = self.info_off_s = self.odometry_off_s = 0.0
        """How far the stamps are from the clock."""
        self.depth_pattern = (True,)
        """Which frames are sent, in a cycle."""
        self.labels_take_s = 0.0
        self.picture = None
        """What the colour camera shows, in RGB and in the depth image's shape."""
        self.hold_at_s = math.inf
        self.commands = []
        self._simulated, self._steps, self._labelling = simulated, 0, None
        walls = np.pad(np.zeros((600, 600), bool), 1, constant_values=True)
        scenario = Scenario(World.from_walls(walls, 0.1), Pose(30, 30))
        self.simulator = Simulator(scenario, Settings(), camera=options.get("camera"))
        self.simulator.observe()

        self._ending = ExitStack()
        settings = Settings(ros={"namespace": namespace})
        node, self._executor = self._ending.enter_context(visit("fake_husky", settings))
        self.node, ros = node, settings.ros
        self._mux = Node("twist_mux", namespace=node.get_namespace(), context=node.context)
        self._ending.callback(self._mux.destroy_node)
        self._executor.add_node(self._mux)
        self._out = {
            name: node.create_publisher(kind, topic, qos)
            for name, kind, topic, qos in (
                ("odometry", Odometry, ros.odometry_topic, 10),
                ("camera_link", TFMessage, "tf", 10),
                ("depth", Image, ros.depth_topic, options.get("depth_qos", 10)),
                ("info", CameraInfo, ros.depth_info_topic, 10),
                ("labels", Image, LABELS_TOPIC, 10),
                ("colour", Image, ros.colour_topic, 2),
                ("colour_info", CameraInfo, ros.colour_info_topic, 10),
                ("joystick", TwistStamped, "joy_teleop/cmd_vel", 10),
                *((lock, Bool, lock, BEST_EFFORT) for lock in LOCKS),
                *([("clock", Clock, "/clock", 10)] if simulated else []),
            )
        }
        for lock in LOCKS:
            self._mux.create_subscription(Bool, lock, lambda _: None, BEST_EFFORT)
        if takes:
            self.take(takes)
        node.create_timer(STEP_S / options.get("haste", 1), self._step)
        self._running = True
        self._thread = threading.Thread(target=self._spin)
        self._thread.start()

    def close(self):
        if self._running:
            self._running = False
            self._thread.join()
            self._ending.close()

    @property
    def now_s(self):
        return 1000 + self._steps * STEP_S if self._simulated else time.time()

    @property
    def command(self):
        """What the base is following."""
        return self.commands[-1].velocity if self.commands else STILL

    def take(self, kind):
        """Start to take commands of this type."""
        self._mux.create_subscription(kind, "cmd_vel", self._hear, 10)

    def mend(self):
        self.cut, self.locked, self.joystick, self.hold_at_s = set(), set(), None, math.inf
        self.blank = self.frozen = False
        self.depth_off_s = self.info_off_s = self.odometry_off_s = self.labels_take_s = 0.0
        self.depth_pattern = (True,)

    def _spin(self):
        while self._running:
            self._executor.spin_once(timeout_sec=0.1)

    def _hear(self, message):
        stamp_s = seconds(message.header.stamp) if hasattr(message, "header") else None
        self.commands.append(Command(self.now_s, stamp_s, from_twist(message)))

    def _send(self, name, message):
        if name not in self.cut:
            self._out[name].publish(message)

    def _step(self):
        if self.now_s + STEP_S > self.hold_at_s + 1e-6:
            # Again, for a node that starts while the clock stands.
            self._send("clock", Clock(clock=_header(self.now_s).stamp))
            return
        self._steps += 1
        simulator, header = self.simulator, partial(_header, self.now_s)
        simulator.step(STILL if self.frozen or self.locked else self.command, STEP_S)
        if self._simulated:
            self._send("clock", Clock(clock=header().stamp))
        # A moving joint's link, as a static one could not be cut.
        link = to_transform(header("base_link"), CAMERA_FRAME, simulator.base_from_camera)
        self._send("camera_link", TFMessage(transforms=[link]))
        odometry = to_odometry(header("odom", self.odometry_off_s), "base_link", simulator.state)
        self._send("odometry", odometry)
        if self.joystick is not None:
            self._send("joystick", TwistStamped(twist=to_twist(self.joystick)))
        if self._steps % 2 == 0:
            for lock in LOCKS:
                self._send(lock, Bool(data=lock in self.locked))
            self._send_images(partial(header, CAMERA_FRAME))

    def _send_images(self, header):
        depth, labels = self.simulator.observe()
        if self.blank:
            depth = replace(depth, image=np.full_like(depth.image, np.nan))
        info = to_camera_info(header(self.info_off_s), depth.intrinsics, depth.image)
        self._send("info", info)
        self._send("colour_info", info)
        if self.depth_pattern[self._steps // 2 % len(self.depth_pattern)]:
            self._send("depth", to_image(header(self.depth_off_s), depth.image))
        if self.picture is not None:
            self._send("colour", to_image(header(), self.picture))
        self._labelling = self._labelling or to_image(header(), labels.image)
        if self.now_s - seconds(self._labelling.header.stamp) > self.labels_take_s - 1e-3:
            self._send("labels", self._labelling)
            self._labelling = None


def _header(now_s, frame="", off_s=0.0):
    return Header(stamp=Time(nanoseconds=round((now_s + off_s) * 1e9)).to_msg(), frame_id=frame)


class Rig:
    """A `Stack` that drives a `FakeHusky`."""

    def __init__(self, stack, robot):
        from meem_nav.ros import topics

        self.stack, self.robot, self.until = stack, robot, stack.until
        self.statuses = stack.record(topics.STATUS)

    def wait(self, duration_s):
        """Let this much of the robot's time pass."""
        end_s = self.robot.now_s + duration_s
        self.until(lambda: self.robot.now_s >= end_s)

    def wait_until_ready(self):
        self.statuses.clear()
        self.until(
            lambda: len(self.statuses) > 2 and not any(s.waiting_for for s in self.statuses[-2:])
        )

    def set_off(self, search=False):
        """Send a goal, and return its id once the base is told to move."""
        robot = self.robot
        self.until(lambda: robot.command == STILL)
        goal_id = self.stack.client.send("chair") if search else self.stack.client.send(*AHEAD)

        def is_moving():
            return robot.command != STILL if search else robot.command.linear_mps > 0.25

        self.until(lambda: is_moving() or self.stack.ended(goal_id))
        if is_moving():
            return goal_id
        # The navigator or the monitor may hear late of a node that an earlier test has killed.
        assert "was restarted" in self.stack.ended(goal_id).detail
        return self.set_off(search)
