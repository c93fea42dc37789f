"""Where the robot and its sensors are, from odometry and TF."""

import math
from collections import deque
from typing import Any, NamedTuple

from meem_nav.messages import RobotState
from meem_nav.sensing.geometry import STILL, Array, Pose, Velocity
from meem_nav.sensing.transforms import Link, Sample, TransformError, TransformTree
from meem_nav.settings import Settings

_VELOCITY_WINDOW_S = 0.07
_REORDERING_S = 0.2
"""Odometry that is older than the last by more than this comes from a restarted clock."""
_JUMP, _FASTEST_PER_S = 0.3, 3.0
"""What no base does between two readings, in metres and in radians alike."""
_LONGEST_GAP_S = 1.0
"""A longer silence excuses no larger a step, as the odometry may have been restarted in it."""
_SAME, _SURPRISE = 0.02, 0.1
_TELLING_M = 1.0


def _apart(first: Pose, second: Pose) -> float:
    return max(map(abs, first.inverse().compose(second)))


class FrameNames(NamedTuple):
    """TF's names. Until the robot is placed, `map` is the odometry's frame."""

    map: str = ""
    odom: str = ""
    base: str = ""


class Bookmark(NamedTuple):
    """What the odometry read when a map was saved, and where its frame lay in that map."""

    stamp_s: float
    odom_pose: Pose
    map_from_odom: Pose

    def is_continued_by(self, stamp_s: float, odom_pose: Pose) -> bool:
        """Whether the odometry still reads the same, far from the zero that a restart gives."""
        telling = math.hypot(odom_pose.x, odom_pose.y) >= _TELLING_M
        return telling and stamp_s >= self.stamp_s and _apart(self.odom_pose, odom_pose) <= _SAME


class Localiser:
    """Follows odometry, placed in the map by a SLAM's frame, a given pose or a bookmark."""

    def __init__(self, settings: Settings, bookmark: Bookmark | None = None) -> None:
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
        self._bookmark = bookmark
        self._given: Pose | None = None
        self._anchor: Pose | None = None

    @property
    def is_placed(self) -> bool:
        """Whether poses are in `ros.map_frame`, as stored maps and masks are."""
        return self.frames.map == self._slam_frame

    @property
    def correction_age_s(self) -> float:
        """How long a SLAM has been silent; 0 without one. Its last correction stays in use."""
        newest_s = self.tree.newest_s(self.frames.odom)
        if self.state is None or newest_s is None or not self.is_placed:
            return 0.0
        return self.state.stamp_s - newest_s

    def bookmark(self) -> Bookmark:
        """Return what lets a later run recognise this odometry."""
        return Bookmark(*self._recent[-1], self.map_from_odom)

    def place(self, pose: Pose) -> None:
        """Take the robot to be here in the map at the next reading, unless a SLAM knows better."""
        self._given = pose

    def add_odometry_message(self, message: Any) -> None:
        """Take anything with the fields of an Odometry."""
        pose = message.pose.pose
        sample = Sample.of(message.header, pose.position, pose.orientation)
        self.add_odometry(message.header.frame_id, message.child_frame_id, sample)

    def add_odometry(self, odom_frame: str, base_frame: str, sample: Sample) -> None:
        """Update `state`, unless the sample is invalid or out of order."""
        if not sample.is_valid:
            return
        stamp_s, odom_pose = sample.stamp_s, Pose.from_matrix(sample.matrix())
        odom_frame, base_frame = odom_frame.lstrip("/"), base_frame.lstrip("/")
        if self.state is None:
            if self._bookmark and self._bookmark.is_continued_by(stamp_s, odom_pose):
                self._anchor = self._bookmark.map_from_odom
        elif -_REORDERING_S < stamp_s - self.state.stamp_s <= 0:
            return
        elif odom_frame != self.frames.odom or self._jumps(self.state, stamp_s, odom_pose):
            self.tree.forget_motion()
            self.frames, self._anchor = FrameNames(), None
        correction = self._correction(odom_frame, odom_pose)
        self.map_from_odom = correction or Pose()
        frames = FrameNames(self._slam_frame if correction else odom_frame, odom_frame, base_frame)
        if frames != self.frames:
            self.frames, self._odometry = frames, Link(odom_frame)
            self._recent.clear()
            self.restarts += 1
        self._odometry.add(sample)
        self._recent.append((stamp_s, odom_pose))
        pose = self.map_from_odom.compose(odom_pose)
        self.state = RobotState(stamp_s, pose, self._velocity(), self.map_from_odom)

    def locate(self, frame: str, stamp_s: float) -> tuple[Pose, Array]:
        """Return the robot's pose and map_from_frame at `stamp_s`, with the floor at z = 0."""
        if self.state is None:
            raise TransformError("there is no odometry")
        base_from_frame = self.tree.lookup(self.frames.base, frame, stamp_s)
        map_from_base = self.map_from_odom.matrix() @ self._odometry.at(stamp_s)
        # Odometry's zero height is wherever the base was when it started.
        map_from_base[2, 3] = self._base_height_m
        return Pose.from_matrix(map_from_base), map_from_base @ base_from_frame

    def _correction(self, odom_frame: str, odom_pose: Pose) -> Pose | None:
        given, self._given = self._given, None
        try:
            correction = Pose.from_matrix(self.tree.lookup(self._slam_frame, odom_frame))
        except TransformError:
            # Clients repeat a pose until they are sure that it was heard.
            if given and not (
                self._anchor and _apart(given, self._anchor.compose(odom_pose)) <= _SAME
            ):
                self.frames, self._anchor = FrameNames(), given.compose(odom_pose.inverse())
            return self._anchor
        if self._anchor:
            self.frames, self._anchor = FrameNames(), None
        return correction

    def _jumps(self, last: RobotState, stamp_s: float, odom_pose: Pose) -> bool:
        last_pose, gap_s = self._recent[-1][1], min(stamp_s - last.stamp_s, _LONGEST_GAP_S)
        if gap_s < 0 or _apart(last_pose, odom_pose) > _JUMP + _FASTEST_PER_S * gap_s:
            return True
        # A restart near the origin is a small step, but one that lands exactly there.
        expected = last_pose, last_pose.advanced(last.velocity, gap_s)
        surprise = min(_apart(pose, odom_pose) for pose in expected)
        return _apart(Pose(), odom_pose) <= _SAME and surprise > _SURPRISE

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
