"""One recording through `Agent` and through the nodes: a benchmark measures what drives the robot.

The nodes share this process and a simulated clock, so that they take turns in the agent's order.
"""

import time
import uuid
from contextlib import ExitStack, suppress

import numpy as np
import pytest

pytest.importorskip("rclpy")

import rclpy
import torch
from geometry_msgs.msg import PoseStamped, Twist
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid, Odometry, Path
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from meem_nav import Agent
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.weights import save_weights
from meem_nav.ros import topics
from meem_nav.ros.channels import Inbox, latched
from meem_nav.ros.conversions import from_pose
from meem_nav.ros.nodes.episodic_memory import EpisodicMemoryNode
from meem_nav.ros.nodes.local_planner import LocalPlannerNode
from meem_nav.ros.nodes.navigator import NavigatorNode
from meem_nav.ros.nodes.safety_monitor import SafetyMonitorNode
from meem_nav.ros.nodes.semantic_mapper import SemanticMapperNode
from meem_nav.ros.nodes.subgoal_selector import SubGoalSelectorNode
from meem_nav.ros.sensor_messages import to_camera_info, to_image, to_odometry, to_transform
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.sim.scenario import build_scenario
from meem_nav.sim.simulator import Simulator

IDLE_STEPS, LAST_STEPS, MOST_STEPS = 10, 5, 1500
PERIOD_NS = 100_010_000
"""A hair over the control period, or rounding would decide in which step a timeout ends."""
VIEWS = {
    "map": OccupancyGrid,
    "objects": MarkerArray,
    "exploration_value": OccupancyGrid,
    "sub_goal": PoseStamped,
    "plan": Path,
}
NODES = (
    SemanticMapperNode,
    EpisodicMemoryNode,
    SubGoalSelectorNode,
    LocalPlannerNode,
    SafetyMonitorNode,
    NavigatorNode,
)


def record(settings, simulator, goal):
    """Let the agent drive, and return what it sensed, its sub-goals and its outcome."""
    agent, recording, sub_goals, steps_left = Agent(settings), [], [], LAST_STEPS
    while steps_left and len(recording) < MOST_STEPS:
        if len(recording) == IDLE_STEPS:
            agent.go(goal)
        recording.append((simulator.state, *simulator.observe()))
        simulator.step(agent.step(*recording[-1]), PERIOD_NS / 1e9)
        if agent.sub_goal and agent.sub_goal not in sub_goals:
            sub_goals.append(agent.sub_goal)
        steps_left -= agent.outcome is not None
    return recording, sub_goals, agent.outcome


class Playback:
    """Stands where a robot's drivers would, and runs the nodes until each has nothing to do."""

    def __init__(self, settings, base_from_camera):
        ros = settings.ros
        self.node = node = rclpy.create_node("playback", namespace=f"/{ros.namespace}")
        self._nodes = [*(make(settings) for make in NODES), node]
        self._executors = [SingleThreadedExecutor() for _ in self._nodes]
        for executor, each in zip(self._executors, self._nodes, strict=True):
            executor.add_node(each)
        self._clock, self._ticks = node.create_publisher(Clock, "/clock", 1), 0
        self._odometry = node.create_publisher(Odometry, ros.odometry_topic, 1)
        self._cameras = [
            (node.create_publisher(Image, image, 1), node.create_publisher(CameraInfo, info, 1))
            for image, info in (
                (ros.depth_topic, ros.depth_info_topic),
                (ros.labels_topic, ros.colour_info_topic),
            )
        ]
        mount = to_transform(Header(frame_id="base_link"), "camera", base_from_camera)
        tf_static = node.create_publisher(TFMessage, "tf_static", latched())
        tf_static.publish(TFMessage(transforms=[mount]))
        node.create_subscription(Twist, ros.cmd_vel_topic, lambda _: None, 1)
        self.sub_goals, self.outcomes = [], []
        Inbox(node, topics.SUB_GOAL, self.sub_goals.append)
        Inbox(node, topics.OUTCOME, self.outcomes.append)
        self.views = {name: [] for name in VIEWS}
        for name, kind in VIEWS.items():
            node.create_subscription(kind, f"meem/{name}", self.views[name].append, 1)
        self.wait_for(lambda: all(image.get_subscription_count() for image, _ in self._cameras))

    def wait_for(self, condition, tick=True):
        deadline_s = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline_s
            self._run(self._next_stamp() if tick else None)

    def play(self, state, *frames):
        stamp = self._next_stamp()
        header = Header(stamp=stamp, frame_id="camera")
        for (images, infos), frame in zip(self._cameras, frames, strict=True):
            infos.publish(to_camera_info(header, frame.intrinsics, frame.image))
            images.publish(to_image(header, frame.image))
        self._drain(self._executors[0])
        self._odometry.publish(
            to_odometry(Header(stamp=stamp, frame_id="odom"), "base_link", state)
        )
        self._drain(self._executors[0])
        self._run(stamp)

    def send(self, action, goal):
        client = ActionClient(self.node, NavigateToPose, action)
        self.wait_for(client.server_is_ready, tick=False)
        self.wait_for(client.send_goal_async(goal).done, tick=False)
        self._run(None)

    def close(self):
        for executor, node in zip(self._executors, self._nodes, strict=True):
            executor.shutdown()
            node.destroy_node()

    def _next_stamp(self):
        self._ticks += 1
        return Time(nanoseconds=self._ticks * PERIOD_NS).to_msg()

    def _run(self, stamp):
        if stamp is not None:
            self._clock.publish(Clock(clock=stamp))
        for executor in self._executors:
            self._drain(executor)

    @staticmethod
    def _drain(executor):
        # A timeout ends each pass over what was ready, which may have made more ready.
        busy = True
        while busy:
            busy = False
            with suppress(TimeoutException):
                while True:
                    task, _, _ = executor.wait_for_ready_callbacks(timeout_sec=0)
                    task()
                    task.result()
                    busy |= task.done()


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """Any network will do, as both sides load the same one."""
    path = tmp_path_factory.mktemp("weights") / "eem.safetensors"
    torch.manual_seed(0)
    save_weights(EemNetwork(Settings().mapping.classes), path, {})
    return path


@pytest.fixture
def replay(room, weights):
    """Return the agent's sub-goals and outcome, and the nodes after the same recording."""
    with ExitStack() as ending:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        ending.callback(rclpy.shutdown)

        def run(goal, policy):
            ros = {"use_sim_time": True, "namespace": f"test_{uuid.uuid4().hex[:8]}"}
            ros["labels_topic"] = "meem/labels"
            settings = Settings(search={"policy": policy, "weights": weights}, ros=ros)
            simulator = Simulator(build_scenario(str(room), 1, "chair"), settings)
            recording, sub_goals, outcome = record(settings, simulator, goal)
            playback = Playback(settings, simulator.base_from_camera)
            ending.callback(playback.close)
            for index, step in enumerate(recording):
                if index == IDLE_STEPS:
                    playback.send(topics.FIND_ACTION, NavigateToPose.Goal(behavior_tree=goal))
                playback.play(*step)
            playback.wait_for(lambda: playback.outcomes)
            return sub_goals, outcome, playback

        yield run


@pytest.mark.parametrize(
    ("goal", "policy", "reason"),
    [("chair", "eem", "reached"), ("bed", "frontier", "not_found")],
)
def test_the_nodes_choose_the_agents_sub_goals_and_end_as_it_does(replay, goal, policy, reason):
    sub_goals, outcome, playback = replay(goal, policy)

    assert outcome.reason.value == reason
    assert len(sub_goals) > 1
    assert [s.purpose for s in playback.sub_goals] == [s.purpose for s in sub_goals]
    for theirs, ours in zip(playback.sub_goals, sub_goals, strict=True):
        assert (theirs.pose or Pose()) == pytest.approx(ours.pose or Pose(), abs=1e-3)
    [ending] = playback.outcomes
    assert (ending.reason, ending.detail) == (outcome.reason, outcome.detail)
    for theirs, ours in zip(ending.targets, outcome.targets, strict=True):
        assert theirs.pose == pytest.approx(ours.pose, abs=1e-3)


def test_the_views_show_the_map_the_objects_the_search_and_the_plan(replay):
    sub_goals, outcome, playback = replay("chair", "frontier")

    grid, views, goal = playback.views["map"][-1], playback.views, sub_goals[-1].pose
    cells, corner = np.reshape(grid.data, (grid.info.height, -1)), grid.info.origin.position
    row, column = (np.array([goal.y - corner.y, goal.x - corner.x]) / 0.05).astype(int)
    assert (grid.header.frame_id, cells[row, column]) == ("odom", 0)
    assert set(np.unique(cells)) == {-1, 0, 100}
    [label] = [marker for marker in views["objects"][-1].markers if marker.text]
    assert label.text == "chair"
    assert from_pose(label.pose).distance_to(outcome.targets[0].pose) < 0.1
    assert max(views["exploration_value"][0].data) > 0
    assert from_pose(views["sub_goal"][-1].pose) == pytest.approx(goal, abs=1e-3)
    assert from_pose(views["plan"][-1].poses[-1].pose).distance_to(goal) < 0.3
