"""A day's use in the furnished house with the real detector. It takes about a quarter of an hour.

Run it with `pytest -s test/ros/measure_restart.py`.
"""

import math
import os
import subprocess
import sys
import time
from contextlib import contextmanager

from geometry_msgs.msg import PoseWithCovarianceStamped
from std_msgs.msg import Header

from meem_nav.memory.goal_file import load_goals
from meem_nav.ros import topics
from meem_nav.ros.conversions import to_pose
from meem_nav.ros.processes import World, process_table
from meem_nav.settings import load_settings
from meem_nav.sim.scenario import build_scenario


@contextmanager
def robot(start_stack, house, seed, **groups):
    """Yield a stack, and a robot with no SLAM whose odometry starts at zero."""
    stack = start_stack(world=None, ros={"labels_topic": None}, search={"policy": "eem"}, **groups)
    unheard = load_settings(stack.config, {"ros.map_frame": "unused"})
    process = process_table(unheard, World(house, seed, "chair"))[-1]
    simulator = subprocess.Popen(process.command, env=os.environ | process.environment)
    try:
        yield stack, build_scenario(house, seed)
    finally:
        print(stack.log)
        for it in (stack.process, simulator):
            it.terminate()
            it.wait()


def test_explore_name_restart_and_tour(start_stack, data_dir, tmp_path):
    house, saved = str(data_dir / "small-house" / "house_physics.xml"), tmp_path / "home.yaml"
    with robot(start_stack, house, 1) as (stack, first):
        print(outcome := stack.client.go("explore"), f"in {stack.feedback[-1].elapsed_s:.0f} s")
        assert outcome.succeeded
        dock = stack.truth().pose
        stack.client.goals.name_view("dock")
        save = [sys.executable, "-m", "meem_nav", "save", saved, f"--config={stack.config}"]
        subprocess.run(save, check=True)
        held = [*load_goals(saved).entries]
        print(f"{len(held) - 1} views, {next(tmp_path.glob('*.zip')).stat().st_size >> 20} MiB")
        for ending in ("pgm", "json", "zip", "draft"):
            before, saving = {*tmp_path.glob(f"*.{ending}")}, subprocess.Popen(save)
            while saving.poll() is None and {*tmp_path.glob(f"*.{ending}")} <= before:
                time.sleep(0.0002)
            saving.kill()
            print(f"killed on its {ending} file: exit status {saving.wait()}")
            assert [*load_goals(saved).entries] == held

    with robot(start_stack, house, 2, maps={"load": str(saved)}) as (stack, second):
        assert first.start.distance_to(second.start) > 2
        places = stack.record(topics.LOCALISATION)
        stack.until(lambda: places)
        assert stack.client.goals.list()[0].pose is None
        given = PoseWithCovarianceStamped(header=Header(frame_id="map"))
        given.pose.pose = to_pose(first.start.inverse().compose(second.start))
        poses = stack.node.create_publisher(PoseWithCovarianceStamped, "initialpose", 1)
        timer = stack.node.create_timer(0.5, lambda: poses.publish(given))
        stack.until(lambda: places[-1].map_frame == "map")
        timer.cancel()
        truths = stack.record(topics.TRUTH)
        stack.truth()
        outcome = stack.client.go("chair, tv, image:dock")
        print(outcome, f"in {stack.feedback[-1].elapsed_s:.0f} s")
        assert outcome.succeeded and not stack.truth().collisions
        nearest_m = min(math.dist(it.pose[:2], dock[:2]) for it in truths)
        print(f"{nearest_m:.2f} m from the dock")
        assert nearest_m < 0.5
        for label in ("chair", "tv"):
            assert any(second.reached_object(it.pose, label) for it in truths)
