"""Times each stop on the wall clock, with the default settings. Not part of `make test`.

python -m pytest -s test/ros/measure_stops.py
"""

import os
import random
import shutil
import signal
import time
from contextlib import closing
from statistics import median

import pytest
from fake_husky import FakeHusky, Rig

from meem_nav.ros.processes import NODES
from meem_nav.sensing.geometry import STILL
from meem_nav.settings import Settings

ROUNDS = 3
_DISCOVERY_S = 3.5
"""For the node that the last round killed to be found again."""
INPUTS = ("depth", "odometry", "camera_link", "labels", "blank")
DEFAULTS = {name: Settings().model_dump()[name] for name in ("search", "safety")}


def time_stop(rig, fault):
    """Return the seconds from a fault to the zero that lasts, and how the goal ended."""
    robot = rig.robot
    rig.wait(_DISCOVERY_S)
    rig.wait_until_ready()
    goal_id = rig.set_off(search=fault == "labels")
    time.sleep(random.uniform(0, 0.1))  # Anywhere in the nodes' periods.
    rig.until(lambda: robot.command != STILL)
    count, start_s = len(robot.commands), time.time()
    if fault in NODES:
        rig.stack.kill(fault)
    else:
        robot.cut, robot.blank = {fault}, fault == "blank"
    outcome = rig.stack.outcome(goal_id)
    rig.until(lambda: robot.command == STILL)
    commands = robot.commands[count - 1 :]
    last_move = max(i for i, command in enumerate(commands) if command.velocity != STILL)
    robot.mend()
    return commands[last_move + 1].heard_s - start_s, outcome


@pytest.fixture(scope="module", params=[None, "husky.launch.py"], ids=["supervisor", "launch"])
def rig(request, start_shared_stack):
    if request.param and not shutil.which("ros2"):
        pytest.skip("needs ros2 launch, and meem_nav built with colcon")
    stack = start_shared_stack(None, launch=request.param, **DEFAULTS)
    with closing(FakeHusky(stack.namespace, simulated=False)) as robot:
        yield Rig(stack, robot)
    stack.process.send_signal(signal.SIGINT)
    stack.process.wait()


@pytest.mark.parametrize("fault", [*NODES, *INPUTS])
def test_the_zero_comes_in_time(rig, fault):
    delays_s, outcomes = zip(*(time_stop(rig, fault) for _ in range(ROUNDS)), strict=True)
    print(
        f"\n{fault}: median {median(delays_s):.2f} s, most {max(delays_s):.2f} s,"
        f" load {os.getloadavg()[0]:.1f}, {' | '.join(sorted({*map(str, outcomes)}))}"
    )
    assert max(delays_s) <= (2.0 if fault == "safety_monitor" else 0.5)
