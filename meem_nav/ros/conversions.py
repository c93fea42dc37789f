"""Between the core's small values and ROS messages."""

import math
from typing import Any

from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, PoseStamped, Quaternion, Twist, Vector3
from geometry_msgs.msg import Pose as PoseMessage
from std_msgs.msg import Header

from meem_nav.sensing.geometry import Pose, Velocity

_LONGEST_S = 2**31 - 1


def seconds(time: Time | Duration) -> float:
    """Return a stamp or a duration in seconds."""
    return time.sec + time.nanosec / 1e9


def to_duration(duration_s: float) -> Duration:
    """Return a duration, which is zero for an unknown one."""
    whole, part = divmod(duration_s if 0 <= duration_s < _LONGEST_S else 0.0, 1)
    return Duration(sec=int(whole), nanosec=int(part * 1e9))


def to_twist(velocity: Velocity) -> Twist:
    """Return a differential drive's command."""
    linear, angular = map(float, velocity)
    return Twist(linear=Vector3(x=linear), angular=Vector3(z=angular))


def from_twist(message: Any) -> Velocity:
    """Return the velocity of a Twist or a TwistStamped."""
    twist = getattr(message, "twist", message)
    return Velocity(twist.linear.x, twist.angular.z)


def to_pose(pose: Pose) -> PoseMessage:
    """Return a pose on the floor."""
    return PoseMessage(
        position=Point(x=float(pose.x), y=float(pose.y)),
        orientation=Quaternion(z=math.sin(pose.yaw / 2), w=math.cos(pose.yaw / 2)),
    )


def to_pose_stamped(header: Header, pose: Pose) -> PoseStamped:
    """Return a pose on the floor, with its frame."""
    return PoseStamped(header=header, pose=to_pose(pose))


def from_pose(message: PoseMessage) -> Pose:
    """Return the part of a pose that lies in the floor. The quaternion may have any length."""
    q = message.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    return Pose(message.position.x, message.position.y, yaw)
