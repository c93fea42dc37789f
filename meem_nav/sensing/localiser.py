"""Where the robot and its cameras are, from odometry and TF."""

from collections import deque
from typing import NamedTuple

from meem_nav.messages import RobotState
from meem_nav.sensing.geometry import STILL, Array, Pose, Velocity
from meem_nav.sensing.transforms import Link, Sample, TransformError, TransformTree
from meem_nav.settings import Settings

_VELOCITY_WINDOW_S = 0.07
_REORDERING_S = 0.2
"""Odometry that is older than the last by more than this comes from a restarted clock."""
_JUMP, _FASTEST_PER_S = 0.3, 3.0
"""What no base does between two readings, in metres and in radians alike."""


class FrameNames(NamedTuple):
    """TF's names. Without a SLAM, `map` is the odometry's frame."""

    map: str = ""
    odom: str = ""
    base: str = ""


class Localiser:
    """Follows odometry, corrected by a SLAM's map frame where TF has one."""

    def __init__(self, settings: Settings) -> None:
        self.tree = TransformTree()
        self.frames = FrameNames()
        self.map_from_odom = Pose()
        self.state: RobotState | None = None
        self.restarts = 0
        """Goes up whenever earlier poses stop meaning anything."""
        self._slam_frame = settings.ros.map_frame
        self._base_height_m = settings.robot.base_height_m
        self._odometry = Link("odom")
        self._recent: deque[tuple[float, Pose]] = deque()

    def add_odometry(self, odom_frame: str, base_frame: str, sample: Sample) -> None:
        """Update `state`, unless the sample is invalid or out of order."""
        if not sample.is_valid:
            return
        stamp_s, odom_pose = sample.stamp_s, Pose.from_matrix(sample.matrix())
        if self._recent:
            if -_REORDERING_S < stamp_s - self._recent[-1][0] <= 0:
                return
            if self._jumps(stamp_s, odom_pose):
                self.tree.forget_motion()
                self.frames = FrameNames()
        try:
            self.map_from_odom = Pose.from_matrix(self.tree.lookup(self._slam_frame, odom_frame))
            map_frame = self._slam_frame
        except TransformError:
            self.map_from_odom, map_frame = Pose(), odom_frame
        frames = FrameNames(map_frame, odom_frame.lstrip("/"), base_frame.lstrip("/"))
        if frames != self.frames:
            self.frames, self._odometry = frames, Link(odom_frame)
            self._recent.clear()
            self.restarts += 1
        self._odometry.add(sample)
        self._recent.append((stamp_s, odom_pose))
        self.state = RobotState(stamp_s, self.map_from_odom.compose(odom_pose), self._velocity())

    def locate(self, frame: str, stamp_s: float) -> tuple[Pose, Array]:
        """Return the robot's pose and map_from_frame at `stamp_s`, with the floor at z = 0."""
        if self.state is None:
            raise TransformError("there is no odometry")
        base_from_frame = self.tree.lookup(self.frames.base, frame, stamp_s)
        map_from_base = self.map_from_odom.matrix() @ self._odometry.at(stamp_s)
        # Odometry's zero height is wherever the base was when it started.
        map_from_base[2, 3] = self._base_height_m
        return Pose.from_matrix(map_from_base), map_from_base @ base_from_frame

    def _jumps(self, stamp_s: float, odom_pose: Pose) -> bool:
        last_s, last_pose = self._recent[-1]
        step = last_pose.inverse().compose(odom_pose)
        limit = _JUMP + _FASTEST_PER_S * (stamp_s - last_s)
        return stamp_s < last_s or max(map(abs, step)) > limit

    def _velocity(self) -> Velocity:
        """Differentiate poses, as sources disagree on the frame of an odometry's twist."""
        now_s, pose = self._recent[-1]
        while len(self._recent) > 2 and now_s - self._recent[1][0] >= _VELOCITY_WINDOW_S:
            self._recent.popleft()
        then_s, earlier = self._recent[0]
        if then_s == now_s:
            return STILL
        step = earlier.inverse().compose(pose)
        return Velocity(step.x / (now_s - then_s), step.yaw / (now_s - then_s))
