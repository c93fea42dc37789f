"""Two simulated hours of goals, cancels and preemptions. Not part of `make test`.

python -m pytest -s test/ros/measure_endurance.py
"""

import math
import random
from collections import Counter
from contextlib import closing

import psutil
from fake_husky import FakeHusky, Rig
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from std_msgs.msg import Header

from meem_nav.ros import topics
from meem_nav.ros.conversions import to_pose_stamped
from meem_nav.sensing.geometry import Pose

GOALS, DURATION_S, HASTE = 500, 7200, 6


def request(chance, here):
    if chance.random() < 0.2:
        return topics.FIND_ACTION, NavigateToPose.Goal(behavior_tree="chair")
    x, y = (min(max(at + chance.uniform(-2.5, 2.5), -15), 15) for at in here[:2])
    pose = to_pose_stamped(Header(frame_id="odom"), Pose(x, y, chance.uniform(-math.pi, math.pi)))
    return topics.POSE_ACTION, NavigateToPose.Goal(pose=pose)


def test_every_goal_gets_a_result_and_memory_stays_flat(start_stack):
    stack, chance = (
        start_stack(None, ros={"use_sim_time": True}, search={"policy": "eem"}),
        random.Random(0),
    )
    names = topics.FIND_ACTION, topics.POSE_ACTION
    clients = {name: ActionClient(stack.node, NavigateToPose, name) for name in names}
    outcomes, results, sizes_mb = stack.record(topics.OUTCOME), [], []
    with closing(FakeHusky(stack.namespace, haste=HASTE)) as robot:
        rig = Rig(stack, robot)
        stack.until(lambda: all(client.server_is_ready() for client in clients.values()))
        pids, started_s = stack.pids(), robot.now_s
        for number in range(1, GOALS + 1):
            name, goal = request(chance, robot.simulator.state.pose)
            accepted = clients[name].send_goal_async(goal)
            stack.until(accepted.done)
            results.append(accepted.result().get_result_async())
            if chance.random() < 0.25 or number == GOALS:
                rig.wait(chance.uniform(0, 8))
                accepted.result().cancel_goal_async()
            rig.wait(started_s + number * DURATION_S / GOALS - robot.now_s)
            if number % (GOALS // 5) == 0:
                sizes_mb.append(
                    {n: psutil.Process(p).memory_info().rss >> 20 for n, p in pids.items()}
                )
                print(f"\n{number} goals: {sum(sizes_mb[-1].values())} MiB, {sizes_mb[-1]}")
        stack.until(lambda: all(result.done() for result in results))
        print(
            Counter(outcome.reason.value for outcome in outcomes), robot.simulator.base.travelled_m
        )

    assert len({outcome.goal_id for outcome in outcomes}) == len(outcomes) == GOALS
    assert (stack.pids(), robot.simulator.collisions) == (pids, 0)
    assert all(sizes_mb[-1][name] < 1.1 * size for name, size in sizes_mb[1].items())
