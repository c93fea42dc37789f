"""Settings that connect the stack to a robot or a simulator."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator

from meem_nav.settings.group import Group

LABELS_TOPIC = "meem/labels"
"""Where the embedded simulator puts its label images, and where they are looked for in a bag."""
_ROS_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


def _topic(name: str) -> str:
    if not _ROS_NAME.fullmatch(name):
        raise ValueError("a ROS name is letters, digits and _ between slashes, with no digit first")
    return name


def _namespace(name: str) -> str:
    return _topic(name.strip("/")) if name.strip("/") else ""


def _frame(name: str) -> str:
    if not name.lstrip("/"):
        raise ValueError("a frame needs a name")
    return name.lstrip("/")


Topic = Annotated[str, AfterValidator(_topic)]
Namespace = Annotated[str, AfterValidator(_namespace)]


class RosSettings(Group):
    """Topics and frames. A topic without a leading slash is inside the namespace."""

    namespace: Namespace = ""
    """The robot's namespace, such as a200_0000. TF is read from inside it too."""
    use_sim_time: bool = False
    """Take the time from /clock."""
    map_frame: Annotated[str, AfterValidator(_frame)] = "map"
    """A SLAM's frame, followed when TF has it. Otherwise the map is in the odometry's frame."""
    odometry_topic: Topic = "platform/odom/filtered"
    """The odometry that TF follows. Its messages name the odometry and base frames."""
    depth_topic: Topic = "sensors/camera_0/depth/image"
    """16UC1 or 32FC1 images, raw or on a compressedDepth topic."""
    depth_info_topic: Topic = "sensors/camera_0/depth/camera_info"
    """The depth camera's calibration."""
    colour_topic: Topic = "sensors/camera_0/color/image"
    """The detector's images, raw or on a compressed topic."""
    colour_info_topic: Topic = "sensors/camera_0/color/camera_info"
    """The colour camera's calibration, which label images share."""
    labels_topic: Topic | None = None
    """Label images from a node of yours, in place of the detector, which is then not started."""
    label_names_topic: Topic | None = None
    """With Isaac Sim's segmentation as the labels: the JSON that names its ids."""
    scan_topic: Topic | None = None
    """A laser scanner's LaserScan, which adds obstacles and clears no floor."""
    cmd_vel_topic: Topic = "cmd_vel"
    """The velocity mux's input for autonomy. Never its output."""
    cmd_vel_type: Literal["auto", "Twist", "TwistStamped"] = "auto"
    """What the base takes; auto asks the topic's subscribers."""
    stop_topics: tuple[Topic, ...] = ("platform/emergency_stop", "platform/safety_stop")
    """Locks, besides those that a twist_mux listens to. True on any of them ends the goal."""
    teleop_topics: tuple[Topic, ...] = (
        "joy_teleop/cmd_vel",
        "rc_teleop/cmd_vel",
        "twist_marker_server/cmd_vel",
    )
    """Inputs for people, besides a twist_mux's. Driving on any of them ends the goal."""
