"""What the core classes tell each other: by call in `Agent`, over topics under ROS.

Whatever derives from a task carries its id, and is ignored under any other task.
"""

import math
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from meem_nav.sensing.geometry import STILL, Array, Pose, Velocity

_NO_CORRECTION = Pose()
LIKELY_EVIDENCE, BELIEVED_EVIDENCE = 3.0, 6.0
"""A viewpoint gives at most 3.5, so belief takes at least two."""


@dataclass(frozen=True)
class RobotState:
    """Where the robot is in the map, and how it moves."""

    stamp_s: float
    pose: Pose
    velocity: Velocity = STILL
    map_from_odom: Pose = _NO_CORRECTION
    """A SLAM's correction, which `pose` includes. When it changes, the robot has not moved."""


class CameraView(NamedTuple):
    """The part of the floor that the depth camera sees, measured from the robot's centre."""

    forward_m: float
    """How far ahead of the centre the camera is."""
    blind_m: float
    """Where the floor first comes into view, straight ahead."""
    half_angle_rad: float
    """Half of the horizontal field of view."""


class Pace(NamedTuple):
    """How the labels keep up, and the fastest search that they allow."""

    labelled_s: float = math.inf
    """The stamp of the newest labels in the map."""
    speed_mps: float = math.inf
    turn_radps: float = math.inf


_UNHURRIED = Pace()


@dataclass(frozen=True)
class Surroundings:
    """What the body must not touch, as of one depth frame."""

    stamp_s: float
    points: Array
    """N x 2 float32, in the map: obstacles, then the edge of the floor that has been seen."""
    obstacle_count: int
    """How many of the points are obstacles."""
    view: CameraView
    blind: bool
    """The frame held almost no depth, so nothing may drive forward on it."""
    pace: Pace = _UNHURRIED


@dataclass(frozen=True)
class MapPatch:
    """A rectangle of whole tiles of the map's cell flags."""

    row: int
    column: int
    cells: Array


class View(NamedTuple):
    """A place that an object was recognised from, and its two ends as seen from there."""

    eye: tuple[float, float]
    right: tuple[float, float]
    left: tuple[float, float]
    confidence: float


@dataclass(frozen=True)
class MapObject:
    """One labelled thing in the map."""

    id: int
    label: str
    points: tuple[tuple[float, float], ...]
    """Where its surface was seen, on the floor plane."""
    views: tuple[View, ...] = ()
    """The best first."""
    evidence: float = BELIEVED_EVIDENCE
    """For its class, less that against it, summed over distinct viewpoints."""
    settled: bool = True
    """Whether there is enough of that, from sides far enough apart, to look no further."""
    others: tuple[str, ...] = ()
    """The classes that it may yet turn out to be."""

    @property
    def is_likely(self) -> bool:
        """Whether it is more than a suspicion."""
        return self.evidence >= LIKELY_EVIDENCE


@dataclass(frozen=True)
class Task:
    """The part of a goal that is being worked on now."""

    id: str
    label: str | None = None
    """The class to find. Without one, the task is to reach `pose`."""
    pose: Pose | None = None
    """The pose to reach or, with a label, where to look first."""
    pass_through: bool = False
    """Only come near the pose, in any direction, and do not stop there."""


def goal_of(task_id: str | None) -> str | None:
    """Return the goal's part of a task's id, which is GOAL/STEP."""
    return task_id and task_id.rpartition("/")[0]


@dataclass(frozen=True)
class Recollection:
    """MEEM's episodic memory for one task."""

    task_id: str
    sequence: int
    """Of the last sub-goal that it holds; 0 before the first."""
    goal_objects: tuple[MapObject, ...]
    history: tuple[tuple[float, float, float], ...]
    """Past sub-goals: x, y and -beta^(t - i)."""


class Purpose(str, Enum):
    """Why a sub-goal was chosen, or why there is none."""

    SEARCH = "search"
    RECHECK = "recheck"
    """Look again at a way that was blocked, and wait there."""
    CHECK = "check"
    """Look at what may be the goal."""
    OBJECT = "object"
    POSE = "pose"
    PASS = "pass"
    EXHAUSTED = "exhausted"
    """Nothing reachable is left to search."""
    UNREACHABLE = "unreachable"
    """The goal's place is known, and no way leads there."""


@dataclass(frozen=True)
class SubGoal:
    """Where to drive next. Sequences count from 1 within a task."""

    task_id: str
    sequence: int
    purpose: Purpose
    pose: Pose | None
    """None when the purpose is EXHAUSTED or UNREACHABLE."""
    object_id: int | None = None


class Progress(str, Enum):
    """How the planner is getting on with a sub-goal."""

    DRIVING = "driving"
    WAITING = "waiting"
    """Standing on purpose, for a blocked way to clear."""
    ARRIVED = "arrived"
    """There and standing still; for PASS and SEARCH, there."""
    BLOCKED = "blocked"
    """Given up."""


@dataclass(frozen=True)
class Proposal:
    """The planner's velocity, which only the safety monitor may pass on to the base."""

    task_id: str
    sequence: int
    stamp_s: float
    velocity: Velocity
    progress: Progress
    remaining_m: float
    recoveries: int
