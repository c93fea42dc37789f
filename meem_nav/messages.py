"""What the core classes tell each other: by call in `Agent`, over topics under ROS.

Whatever derives from a task carries its id, and is ignored under any other task.
"""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np

from meem_nav.reasons import Reason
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
    """The class to find."""
    pose: Pose | None = None
    """In a search, where to look first. Otherwise, the pose to reach."""
    pass_through: bool = False
    """Only come near the pose, in any direction, and do not stop there."""
    image: str | None = None
    """The stored goal to go to."""
    explore: bool = False
    options: tuple["Task", ...] = ()
    """If there are any, the task is only to say which of them comes next, by `order`."""
    order: str = ""
    object_id: int | None = None
    """The object of the class that a tour was planned by."""

    @property
    def name(self) -> str | None:
        """What a request calls it; None for a pose."""
        return "explore" if self.explore else f"image:{self.image}" if self.image else self.label

    @property
    def needs_labels(self) -> bool:
        """Whether it cannot be done without the detector."""
        return self.explore or self.label is not None

    @property
    def images(self) -> list[str]:
        """The stored goals that it is about."""
        return [task.image for task in (self, *self.options) if task.image]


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


class Lead(NamedTuple):
    """Where a photo may have been taken."""

    pose: Pose
    evidence: float


@dataclass(frozen=True)
class Recall:
    """What the goal memory says about one task."""

    task_id: str
    places: dict[str, Pose] = field(default_factory=dict)
    """Those of the task's images whose poses are known, and can be trusted."""
    rewards: dict[str, float] = field(default_factory=dict)
    """From the present view, of the images to be ranked. The priority goal's is highest."""
    views: Array = field(default_factory=lambda: np.empty((0, 4)))
    """Where the robot stood for each view that has been examined, and its similarity."""
    last_view: Pose | None = None
    """Of this task."""
    leads: tuple[Lead, ...] = ()
    """The best first."""
    pending: int = 0
    """How many views are yet to be examined before any of this is to be acted on."""
    failure: tuple[Reason, str] | None = None


class Purpose(str, Enum):
    """Why a sub-goal was chosen, or why there is none."""

    SEARCH = "search"
    RECHECK = "recheck"
    """Look again at a way that was blocked, and wait there."""
    CHECK = "check"
    """Look at what may be the goal."""
    VIEW = "view"
    """Let the goal memory look from there."""
    OBJECT = "object"
    POSE = "pose"
    PLACE = "place"
    """A stored goal's pose, which is reached by the shortest way rather than the quickest."""
    PASS = "pass"
    EXHAUSTED = "exhausted"
    """Nothing reachable is left to search."""
    UNREACHABLE = "unreachable"
    """The goal's place is known, and no way leads there."""
    NEXT = "next"
    """One of the task's options has been chosen."""


@dataclass(frozen=True)
class SubGoal:
    """Where to drive next. Sequences count from 1 within a task."""

    task_id: str
    sequence: int
    purpose: Purpose
    pose: Pose | None
    """None when the purpose is EXHAUSTED, UNREACHABLE or NEXT."""
    object_id: int | None = None
    option: int = 0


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
