import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image

from meem_nav import Agent
from meem_nav.sensing.frames import Detection, Detections
from meem_nav.settings import load_settings
from meem_nav.sim.camera import Camera, CameraModel
from meem_nav.sim.detector_errors import box_around
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import World

# No deadline: the first example may have to compile a kernel.
settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def domain_id():
    """Workers and runs on one computer need a ROS domain each, as /clock has no namespace."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    return str(int(os.environ.get("MEEM_NAV_TEST_DOMAIN", "49")) + worker)


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("MEEM_NAV_DATA"):
        pytest.skip("set MEEM_NAV_DATA to the folder of real maps and recordings")
    return Path(os.environ["MEEM_NAV_DATA"]).resolve()


@pytest.fixture(scope="session")
def room(tmp_path_factory):
    """A map_server file of an empty room, 6 x 5 m."""
    path = tmp_path_factory.mktemp("room") / "room.yaml"
    pixels = np.pad(np.full((100, 120), 254, np.uint8), 2)
    Image.fromarray(pixels).save(path.with_suffix(".png"))
    path.write_text(
        "{image: room.png, resolution: 0.05, origin: [0, 0, 0], negate: 0,"
        " occupied_thresh: 0.65, free_thresh: 0.2}"
    )
    return path


@pytest.fixture(scope="session")
def meem_nav():
    """Run a command to its end."""

    def run(*arguments):
        command = [sys.executable, "-m", "meem_nav", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    return run


@pytest.fixture(scope="session")
def floor_plan():
    """Build a world out of rectangles of floor (x0, y0, x1, y1), with things in it."""

    def build(*rectangles, things=(), cell_m=0.05):
        x_m, y_m = np.max(rectangles, axis=0)[2:] + 0.5
        walls = np.ones((round(y_m / cell_m), round(x_m / cell_m)), bool)
        for x0, y0, x1, y1 in np.rint(np.array(rectangles) / cell_m).astype(int):
            walls[y0:y1, x0:x1] = False
        world = World.from_walls(walls, cell_m)
        for thing in things:
            world.add(thing)
        return world

    return build


@pytest.fixture(scope="session")
def robot_in():
    """Return an agent and its simulator."""

    def place(world, start, goal, policy="frontier", **options):
        settings = load_settings(None, {"search.policy": policy})
        return Agent(settings), Simulator(Scenario(world, start, goal), settings, **options)

    return place


@pytest.fixture(scope="session")
def boxes_in():
    """Box what a colour camera sees. `calls` gives a class and a confidence for a true label."""
    lens = CameraModel(across_deg=69, down_deg=42, left_m=0.015)
    camera = Camera(lens, np.random.default_rng(0))

    def detect(simulator, calls):
        world = simulator.scenario.world
        kinds = camera.cast(world, simulator.pose)[1]
        masks = {name: kinds == world.labels.index(name) + 1 for name in calls}
        boxes = tuple(
            Detection(*calls[name], *box_around(mask))
            for name, mask in masks.items()
            if mask.mean() > 0.002
        )
        map_from_camera = simulator.state.pose.matrix() @ lens.floor_from_camera
        return Detections(simulator.time_s, boxes, kinds.shape, lens.intrinsics, map_from_camera)

    return detect
