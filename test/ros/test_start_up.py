"""A stack that lacks something says what, and drives once it is there."""

from contextlib import closing

import pytest

pytest.importorskip("rclpy")

from fake_husky import CAMERA_FRAME, FakeHusky, Rig
from geometry_msgs.msg import Twist

from meem_nav.reasons import Reason

HOUR_S = 3600.0


@pytest.fixture(scope="module")
def stack(start_shared_stack):
    return start_shared_stack(None, ros={"use_sim_time": True})


def waiting_for(rig, *words, without="\0"):
    """Return the status once it has these words."""

    def said():
        text = rig.statuses[-1].waiting_for if rig.statuses else ""
        return all(word in text for word in words) and without not in text and text

    assert rig.stack.client.spin_until(said, 180), rig.statuses[-1:]
    return said()


def test_a_robot_in_another_namespace_is_not_driven_and_the_topics_are_named(stack):
    with closing(FakeHusky("a200_0000")) as robot:
        text = waiting_for(Rig(stack, robot), "odometry")

        for topic in ("platform/odom/filtered", "sensors/camera_0/depth/image", "cmd_vel"):
            assert f"/{stack.namespace}/{topic}" in text
        assert robot.commands == []


def test_each_missing_part_gets_its_own_message_and_then_a_twist_base_is_driven(stack):
    inside = f"/{stack.namespace}"
    with closing(FakeHusky(stack.namespace, takes=None, cut={"odometry", "camera_link"})) as robot:
        rig = Rig(stack, robot)
        robot.info_off_s = -997.0
        waiting_for(rig, f"odometry on {inside}/platform/odom/filtered")

        robot.cut = {"camera_link"}
        waiting_for(rig, CAMERA_FRAME, "base_link", f"{inside}/tf", without="odometry on")

        robot.cut = set()
        waiting_for(rig, f"a base on {inside}/cmd_vel", without="depth")

        robot.take(Twist)
        robot.depth_off_s = HOUR_S
        waiting_for(rig, "depth", "use_sim_time", without="a base")

        robot.depth_off_s, robot.odometry_off_s = 0.0, HOUR_S
        waiting_for(rig, "odometry is stamped", "use_sim_time")
        assert robot.commands == []

        # camera_info stays on a clock of its own.
        robot.odometry_off_s = 0.0
        rig.wait_until_ready()
        rig.set_off()
        rig.until(lambda: robot.simulator.base.travelled_m > 0.1)
        assert stack.client.cancel().reason is Reason.CANCELED
