"""Between what sensors measure and the messages of a robot's drivers."""

import array

import numpy as np
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from meem_nav.messages import RobotState
from meem_nav.ros.conversions import to_pose, to_twist
from meem_nav.sensing.frames import Intrinsics
from meem_nav.sensing.geometry import Array
from meem_nav.sensing.transforms import Sample

_ENCODINGS = {"uint8": "mono8", "uint16": "16UC1", "int32": "32SC1", "float32": "32FC1"}


def to_transform(header: Header, child: str, parent_from_child: Array) -> TransformStamped:
    """Return one entry of a TF message; the header names the parent."""
    _, translation, quaternion = Sample.from_matrix(0.0, parent_from_child)
    transform = Transform(
        translation=Vector3(**dict(zip("xyz", translation, strict=True))),
        rotation=Quaternion(**dict(zip("xyzw", quaternion, strict=True))),
    )
    return TransformStamped(header=header, child_frame_id=child, transform=transform)


def to_odometry(header: Header, base_frame: str, state: RobotState) -> Odometry:
    """Return planar odometry."""
    message = Odometry(header=header, child_frame_id=base_frame)
    message.pose.pose, message.twist.twist = to_pose(state.pose), to_twist(state.velocity)
    return message


def to_image(header: Header, pixels: Array) -> Image:
    """Return an image of one channel, or of red, green and blue."""
    height, width = pixels.shape[:2]
    return Image(
        header=header,
        height=height,
        width=width,
        encoding="rgb8" if pixels.ndim == 3 else _ENCODINGS[pixels.dtype.name],
        step=pixels[0].nbytes,
        # rclpy checks every element of anything but an array.array.
        data=array.array("B", pixels.tobytes()),
    )


def to_camera_info(header: Header, intrinsics: Intrinsics, pixels: Array) -> CameraInfo:
    """Return the calibration of an undistorted camera that takes images such as `pixels`."""
    fx, fy, cx, cy = intrinsics
    projection = np.array([[fx, 0, cx, 0], [0, fy, cy, 0], [0, 0, 1, 0]], dtype=np.float64)
    return CameraInfo(
        header=header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=projection[:, :3].ravel(),
        r=np.eye(3).ravel(),
        p=projection.ravel(),
    )
