"""Times each stop on the wall clock, with the default settings. Not part of `make test`.

python -m pytest -s test/ros/measure_stops.py
"""

import os
import random
import shutil
import time
from contextlib import closing
from statistics import median

import pytest
from fake_husky import FakeHusky, Rig

from meem_nav.ros.processes import NODES
from meem_nav.sensing.geometry import STILL
from meem_nav.settings import Settings

ROUNDS = int(os.environ.get("ROUNDS", "3"))
INPUTS = ("depth", "odometry", "camera_link", "labels", "blank")
DEFAULTS = {name: Settings().model_dump()[name] for name in ("search", "safety")}


def time_stop(rig, fault):
    """Return the seconds from a fault to the zero that lasts, and how the goal ended."""
    robot = rig.robot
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


@pytest.mark.parametrize(
    ("launch", "faults"),
    [(None, (*NODES, *INPUTS)), ("husky.launch.py", ("safety_monitor",))],
    ids=["up", "launch"],
)
def test_stop_delays(start_stack, launch, faults):
    if launch and not shutil.which("ros2"):
        pytest.skip("needs ros2 launch, and meem_nav built with colcon")
    stack, late = start_stack(None, launch=launch, **DEFAULTS), []
    with closing(FakeHusky(stack.namespace, simulated=False)) as robot:
        rig = Rig(stack, robot)
        for fault in faults:
            delays_s, outcomes = zip(*(time_stop(rig, fault) for _ in range(ROUNDS)), strict=True)
            print(
                f"\n{fault}: median {median(delays_s):.2f} s, most {max(delays_s):.2f} s,"
                f" load {os.getloadavg()[0]:.1f}, {' | '.join(sorted({*map(str, outcomes)}))}"
            )
            late += [fault] * (max(delays_s) > (2.0 if fault == "safety_monitor" else 0.5))
    assert not late
