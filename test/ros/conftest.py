"""Real stacks for tests: `meem-nav up` as a user runs it, in a small room, over loopback."""

import os
import signal
import subprocess
import sys
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest
import yaml

from meem_nav.sensing.geometry import Pose
from meem_nav.settings.ros import LABELS_TOPIC
from meem_nav.sim.scenario import build_scenario

PATIENCE_S = 180.0
"""Only a broken stack takes this long, however busy the computer is."""
COMMAND = [sys.executable, "-m", "meem_nav"]
LOG_KERNELS = {"NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}
"""Numba then writes `[cache]` whenever it compiles or loads a kernel."""
DEFAULTS = {
    # The baseline starts without torch. A busy computer is not to pass for a dead node.
    "search": {"policy": "frontier"},
    "safety": {"stale_s": 1.0, "give_up_s": 60.0},
    # A namespace of its own keeps a stack off any robot, so the simulator may use the real name.
    "ros": {"cmd_vel_topic": "cmd_vel"},
}
# Under importlib's import mode, tests cannot otherwise import the modules beside them.
sys.path.append(str(Path(__file__).parent))


@pytest.fixture(scope="session", autouse=True)
def loopback(domain_id):
    """Keep velocity commands away from any robot on the network."""
    pytest.importorskip("rclpy")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_DOMAIN_ID", domain_id)
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        if os.environ.get("ROS_DISTRO") == "humble":
            patch.setenv("ROS_LOCALHOST_ONLY", "1")
        for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
            patch.delenv(name, raising=False)
        yield


class Stack:
    """A running `meem-nav up` in a namespace of its own, and a client that watches it.

    Callbacks on `node` run only inside `until` and the methods that wait.
    """

    def __init__(self, folder, world, seed=0, goal="chair", launch=None, **groups):
        """With no `world` there is no simulator. `groups` are settings: `safety={...}`.

        `launch` names an installed launch file to start in place of `meem-nav up`.
        """
        from meem_nav.ros import Navigator, topics

        self.namespace = f"test_{uuid.uuid4().hex[:8]}"
        self.config, self._log = folder / "settings.yaml", folder / "up.log"
        settings = {
            name: DEFAULTS.get(name, {}) | groups.get(name, {}) for name in DEFAULTS | groups
        }
        settings["ros"] = {"namespace": self.namespace} | settings.get("ros", {})
        if not world:
            # FakeHusky's label images, so that no detector is loaded.
            settings["ros"] = {"labels_topic": LABELS_TOPIC} | settings["ros"]
        self.config.write_text(yaml.safe_dump(settings))
        self.scenario = world and build_scenario(str(world), seed, goal)
        self.client = Navigator(settings["ros"]["namespace"], PATIENCE_S)
        self.node = self.client.node
        self.feedback = []
        self.client.on_feedback = self.feedback.append
        self._outcomes, self._truths = self.record(topics.OUTCOME), self.record(topics.TRUTH)
        self._commands = []
        simulator = [f"--world={world}", f"--seed={seed}", f"--goal={goal}"] if world else []
        command = [*COMMAND, "up", f"--config={self.config}", *simulator]
        if launch:
            command = ["ros2", "launch", "meem_nav", launch, f"config:={self.config}"]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env=os.environ | LOG_KERNELS
            )

    def close(self):
        self.client.close()
        for process in (*self._commands, self.process):
            process.terminate()
            process.communicate(timeout=PATIENCE_S)

    @property
    def log(self):
        return self._log.read_text()

    def until(self, condition):
        """Handle messages until `condition()` is true, and return its value."""
        assert self.client.spin_until(condition, PATIENCE_S), f"timed out. The log:\n{self.log}"
        return condition()

    def record(self, topic):
        """Return a list that gains each value on one of `meem_nav.ros.topics`."""
        from meem_nav.ros.channels import Inbox

        values = []
        Inbox(self.node, topic, values.append)
        return values

    def ended(self, goal_id):
        return next((o for o in self._outcomes if o.goal_id == goal_id), None)

    def outcome(self, goal_id):
        return self.until(lambda: self.ended(goal_id))

    def go(self, goal, frame="map"):
        return self.outcome(self.client.send(goal, frame))

    def set_off(self, goal=None):
        """Send a pose goal, by default a far one, and return its id once the robot moves."""
        start = self.truth().pose
        goal_id = self.client.send(goal or self.open_pose(3.0))
        self.until(lambda: np.abs(np.subtract(self._truths[-1].pose, start)).max() > 0.05)
        return goal_id

    def start_go(self, *arguments):
        """Start `meem-nav go` against this stack, and return its process."""
        command = [*COMMAND, "go", f"--config={self.config}", f"--wait={PATIENCE_S}"]
        command += map(str, arguments)
        self._commands.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return self._commands[-1]

    def truth(self):
        """Return a truth that the simulator sent after this call."""
        # One may be in our queue, and one on its way.
        count = len(self._truths) + 2
        self.until(lambda: len(self._truths) > count)
        return self._truths[-1]

    def wait_until_parked(self):
        """Return the truth once the pose has stopped changing."""
        self._truths.clear()
        truths = self._truths
        self.until(lambda: len(truths) >= 3 and truths[-1].pose == truths[-3].pose)
        return truths[-1]

    def in_map(self, world_pose):
        """Return a true pose in the map frame, whose origin is the robot's start."""
        return self.scenario.start.inverse().compose(world_pose)

    def open_pose(self, distance_m):
        """Return a pose in the map with room to turn, about this far from the robot."""
        world, here = self.scenario.world, self.until(lambda: self._truths)[-1].pose
        places = world.centres_of(np.argwhere(world.clearance_m() > 1.0))
        x, y = places[np.abs(np.hypot(*(places - here[:2]).T) - distance_m).argmin()].tolist()
        return self.in_map(Pose(x, y, float(np.arctan2(y - here.y, x - here.x))))

    def pids(self):
        """Return the process id of each running node, by name."""
        pid, found = self.process.pid, {}
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with suppress(OSError, IndexError):
                command = Path(f"/proc/{child}/cmdline").read_text()
                found[command.split("meem_nav.ros.nodes.")[1].split("\0")[0]] = int(child)
        return found

    def kill(self, node, number=signal.SIGKILL):
        os.kill(self.pids()[node], number)


def _starter(tmp_path_factory, room):
    with ExitStack() as stacks:

        def start(world=room, **options):
            stack = Stack(tmp_path_factory.mktemp("stack"), world, **options)
            stacks.callback(stack.close)
            return stack

        yield start


@pytest.fixture
def start_stack(tmp_path_factory, room):
    """Start stacks that last for one test, which may break them. Takes `Stack`'s arguments."""
    yield from _starter(tmp_path_factory, room)


@pytest.fixture(scope="module")
def start_shared_stack(tmp_path_factory, room):
    """The same, for stacks that last for one file of tests."""
    yield from _starter(tmp_path_factory, room)


@pytest.fixture(scope="module")
def _shared_stack(start_shared_stack):
    return start_shared_stack()


@pytest.fixture
def stack(_shared_stack):
    """One stack for a file's tests. Each finds the robot idle, wherever the last one left it."""
    _shared_stack.feedback.clear()
    yield _shared_stack
    _shared_stack.client.cancel()
    print(_shared_stack.log)
    assert "[cache]" not in _shared_stack.log.partition("ready for goals")[2]
