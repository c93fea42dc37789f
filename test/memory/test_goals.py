"""The goal memory with the real ResNet-50, on real pictures."""

import numpy as np
import pytest

from meem_nav import Agent
from meem_nav.errors import InputError
from meem_nav.memory.goals import GoalMemory
from meem_nav.memory.store import GoalStore
from meem_nav.messages import Purpose, RobotState, SubGoal, Task
from meem_nav.perception.photos import decode_photo, read_photo
from meem_nav.sensing.frames import Frame, Intrinsics
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings, load_settings
from meem_nav.sim.episode import drive
from meem_nav.sim.mjcf.photos import take_photo
from meem_nav.sim.mjcf.scene import Scene
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import make_simulator

HERE = RobotState(0.0, Pose())


@pytest.fixture
def memory():
    return GoalMemory(Settings(), GoalStore(), "home")


def kitchen(data_dir, number):
    return read_photo(data_dir / "rgbd-7scenes" / f"frame-{number:06}.color.jpg")


def test_the_priority_goal_is_the_most_similar_and_naming_resets_the_rewards(memory, data_dir):
    memory.add_photo("Far", kitchen(data_dir, 306))
    memory.add_photo("near", kitchen(data_dir, 17))
    task = Task("a/0", options=(Task("", image="far"), Task("", image="near")), order="similarity")
    assert memory.update(task, HERE).pending
    seen = Frame(0.0, kitchen(data_dir, 0), Intrinsics(585, 585, 320, 240), np.eye(4))
    rewards = memory.update(task, HERE, (seen, seen, Pose())).rewards
    assert 0 < rewards["far"] < rewards["near"] < 1

    here = memory.name_view("here", seen.image, Pose(1))
    similarity = here.feature @ memory.store.find("near").feature
    assert rewards["near"] == pytest.approx(similarity**4, abs=0.01)
    assert [goal.reward for goal in memory.store.goals] == [1, 1, 1]
    assert memory.update(Task("b/0", image="here"), HERE).places == {"here": Pose(1)}


@pytest.mark.parametrize("name", ["", " ", "a, b", "order=given", "view-3", "x" * 81, "a\x00"])
def test_a_name_that_no_request_could_spell_is_refused(memory, name):
    with pytest.raises(InputError, match="name"):
        memory.add_photo(name, np.zeros((64, 64, 3), np.uint8))


def test_without_colour_images_the_robot_stands_and_says_so(floor_plan, robot_in):
    agent, simulator = robot_in(floor_plan((0.5, 0.5, 6, 4)), Pose(2, 2), None)
    agent.goals.name_view("dock", np.zeros((64, 64, 3), np.uint8), Pose(2))
    agent.goals.lineage = "after a restart"
    agent.go("image:dock")
    episode = drive(agent, simulator, lambda: True)
    assert (episode.reason, episode.path_m) == ("no_images", 0)


def test_a_phone_photo_is_found_and_its_place_outlasts_a_restart(data_dir, tmp_path):
    scene = Scene.load(data_dir / "small-house" / "house_physics.xml")
    photo = take_photo(scene, np.random.default_rng([777, 25]))
    start = photo.pose.compose(Pose(1.2, 0, 0.3))
    agent = Agent(settings := load_settings(None, {"search.policy": "frontier"}))
    simulator = make_simulator(Scenario(scene.world, start, None, scene), settings)
    agent.goals.add_photo("dock", decode_photo(photo.jpeg))
    agent.go("image:dock")
    assert drive(agent, simulator, lambda: simulator.pose.distance_to(photo.pose) < 0.5).success

    settings = load_settings(None, {"maps.load": agent.save(tmp_path / "home").map})
    task = Task("a/0", options=(Task("", image="dock"),), order="given")
    places = [Agent(settings, placed).goals.update(task, HERE).places for placed in (True, False)]
    assert places == [{"dock": agent.outcome.targets[0].pose}, {}]


def test_the_time_that_a_network_takes_to_load_is_not_blamed_on_the_camera(memory):
    task = Task("a/0", explore=True)
    failures = [memory.update(task, RobotState(time_s, Pose())).failure for time_s in (0, 60, 60.1)]
    assert failures == [None] * 3


def test_a_photo_that_is_only_named_by_its_file_does_not_replace_a_place(memory):
    dark, bright = (np.full((64, 64, 3), level, np.uint8) for level in (0, 200))
    memory.name_view("image:Dock", dark, Pose(1))
    with pytest.raises(InputError, match="image:dock is another place"):
        memory.add_photo("dock", bright, overwrite=False)
    assert memory.forget("image:dock").pose == Pose(1)


def test_a_photos_place_is_stored_only_once_the_robot_is_there(memory):
    goal = memory.add_photo("dock", np.zeros((64, 64, 3), np.uint8))
    task, last = Task("a/0", image="dock"), SubGoal("a/0", 1, Purpose.POSE, Pose(3))
    memory.update(task, HERE, sub_goal=last)
    assert goal.pose is None
    memory.update(task, RobotState(9.0, Pose(2.9)), sub_goal=last)
    assert goal.place_in("home") == Pose(3)
