"""The simulator's node in a MuJoCo world."""

import uuid

import pytest

from meem_nav.settings import load_settings

rclpy = pytest.importorskip("rclpy")
pytest.importorskip("mujoco")


@pytest.fixture
def ros(monkeypatch, domain_id):
    from meem_nav.ros.isolation import loopback_environment

    for name, value in loopback_environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("ROS_DOMAIN_ID", domain_id)
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.mark.parametrize(
    ("profile", "topic", "frame", "size"),
    [
        ("clearpath", "sensors/camera_0/color/image", "camera_0_color_optical_frame", (360, 640)),
        ("isaac", "rgb", "sim_camera", (480, 640)),
    ],
)
def test_colour_is_published_in_a_frame_that_tf_has(ros, profile, topic, frame, size):
    from sensor_msgs.msg import Image
    from tf2_msgs.msg import TFMessage

    from meem_nav.ros.channels import latched
    from meem_nav.ros.nodes.simulator import PROFILES
    from meem_nav.ros.processes import World

    settings = load_settings(None, {"ros.namespace": f"test_{uuid.uuid4().hex[:8]}"})
    node = PROFILES[profile](World("home3d", 0, "chair", profile), settings)
    images, fixed = [], []
    node.create_subscription(Image, topic, images.append, 1)
    node.create_subscription(TFMessage, "tf_static", fixed.append, latched())
    executor = rclpy.executors.SingleThreadedExecutor()
    executor.add_node(node)
    for _ in range(400):
        if not (images and fixed):
            executor.spin_once(0.1)
    assert not node.count_publishers(node.resolve_topic_name("meem/labels"))
    executor.shutdown()
    node.destroy_node()
    image = images[0]
    assert (image.encoding, image.header.frame_id) == ("rgb8", frame)
    assert (image.height, image.width, len(image.data)) == (*size, image.height * image.step)
    assert frame in [transform.child_frame_id for transform in fixed[0].transforms]
