"""The goal memory's node, in a world with colour images and no detector."""

import json

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("rclpy")

from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header, String

from meem_nav.errors import InputError
from meem_nav.memory.goal_file import load_goals
from meem_nav.reasons import Reason
from meem_nav.ros import topics
from meem_nav.sensing.geometry import Pose
from meem_nav.settings.ros import LABELS_TOPIC


def test_goals_are_named_reached_added_saved_and_forgotten(start_stack, meem_nav, tmp_path):
    stack = start_stack(world="home3d", ros={"labels_topic": LABELS_TOPIC})
    goals, listings = stack.client.goals, stack.record(topics.GOALS)
    assert stack.go(Pose(yaw=0.6)).succeeded
    stack.truth()
    dock = goals.name_view("My Dock")
    assert dock.pose.is_near(stack.in_map(stack.truth().pose), 0.05, 0.05)

    outcome = stack.go("pose:0 0 -20, image:my dock order=given")
    assert [target.label for target in outcome.targets] == [None, "image:my dock"]
    assert dock.pose.is_near(stack.in_map(stack.truth().pose), 0.25, 0.25)
    assert stack.go("chair, image:nowhere").reason is Reason.INVALID_GOAL

    # Noise does not compress, so that the save takes more than one message.
    noise = np.random.default_rng(0).integers(0, 256, (1000, 1000, 3), np.uint8)
    Image.fromarray(noise).save(photo := tmp_path / "desk.png")
    assert goals.add_photo("desk", photo).pose is None
    images = stack.node.create_publisher(CompressedImage, f"{topics.GOAL_IMAGE}/compressed", 1)
    names = stack.node.create_publisher(String, topics.FORGET, 1)
    stack.until(lambda: images.get_subscription_count() and names.get_subscription_count())
    images.publish(CompressedImage(header=Header(frame_id="door"), data=photo.read_bytes()))
    stack.until(lambda: len(listings[-1]) == 3)

    saved = meem_nav("save", tmp_path / "home", f"--config={stack.config}", "--wait=120")
    assert [*load_goals(tmp_path / "home.yaml").entries] == ["my dock", "desk", "door"], saved
    names.publish(String(data="Door"))
    stack.until(lambda: len(listings[-1]) == 2)
    assert goals.forget("desk").name == "desk"
    with pytest.raises(InputError, match="no stored goal is named 'desk'"):
        goals.forget("desk")
    listed = meem_nav("goals", "list", "--json", f"--config={stack.config}")
    assert [goal["name"] for goal in json.loads(listed.stdout)] == ["my dock"]
