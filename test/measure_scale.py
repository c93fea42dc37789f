"""Drives through the two largest maps, and prints what each quarter of the drive cost.

Not part of `make test`: python -m pytest -s test/measure_scale.py
"""

import time

import numpy as np
import pytest

from meem_nav import Agent
from meem_nav.ros.codec import encode
from meem_nav.settings import Settings
from meem_nav.sim.episode import run_episode
from meem_nav.sim.scenario import Scenario, standing_room
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import World


def measured(scenario, limit_s):
    """Return the episode, having printed the CPU time a frame and the traffic in tiles."""
    agent, frames_ms, sent = Agent(), [], []
    step, apply = agent.step, agent.map.apply
    patches = []

    def timed_step(*sensed):
        started_s = time.thread_time()
        velocity = step(*sensed)
        frames_ms.append(1e3 * (time.thread_time() - started_s))
        sent.append(len(encode(patches.pop())) if patches else 0)
        return velocity

    agent.step, agent.map.apply = timed_step, lambda it: (apply(it), patches.append(it))
    episode = run_episode(agent, Simulator(scenario, Settings()), limit_s=limit_s)
    print(f"\n{episode}")
    for ms, size in zip(np.array_split(frames_ms, 4), np.array_split(sent, 4), strict=True):
        print(
            f"median {np.median(ms):.1f}, mean {ms.mean():.1f}, 99th {np.percentile(ms, 99):.0f},"
            f" most {ms.max():.0f} ms; {size.mean() / 100:.0f} kB/s,"
            f" at most {size.max() / 1e3:.0f} kB at once"
        )
    return episode


def poses_in(data_dir, name, seed):
    world = World.from_map(data_dir / "ros-maps" / name / "map.yaml")
    return world, world.random_poses(standing_room(world), 1000, np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(3))
def test_a_pose_200_m_away_on_the_campus(data_dir, seed):
    world, (start, *others) = poses_in(data_dir, "izs_campus", seed)
    goal = min(others, key=lambda pose: abs(start.distance_to(pose) - 201))
    episode = measured(Scenario(world, start, goal), 3600)
    assert episode.success
    assert start.distance_to(goal) >= 200


def test_a_search_of_the_whole_plant(data_dir):
    world, (start, *_) = poses_in(data_dir, "ipa_production_plant", 0)
    episode = measured(Scenario(world, start, "chair"), 5 * 3600)
    assert episode.reason == "not_found"
