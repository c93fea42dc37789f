"""Every topic that the nodes use among themselves, with what it carries."""

from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

import numpy as np

from meem_nav.messages import (
    MapObject,
    MapPatch,
    Proposal,
    Recall,
    Recollection,
    RobotState,
    SubGoal,
    Surroundings,
    Task,
)
from meem_nav.mission.outcome import Outcome
from meem_nav.planning.safety import Verdict
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sensing.reports import DETECTIONS_TOPIC, Report

T = TypeVar("T")
FIND_ACTION, POSE_ACTION = "navigate_to_goal", "navigate_to_pose"
GOAL_IMAGE, NAME_VIEW, FORGET = "meem/goal_image", "meem/name_view", "meem/forget_goal"


@dataclass(frozen=True)
class Topic(Generic[T]):
    """A reliable std_msgs/String topic of JSON."""

    name: str
    kind: type[T]
    latched: bool = False
    """Whether a late subscriber gets what was sent before."""
    depth: int = 1


@dataclass(frozen=True)
class Heartbeat:
    """A sign of life."""

    node: str
    instance: str
    """New at each start of the process."""
    problem: str
    """What is wrong with the node's inputs, if anything."""
    stamp_s: float


@dataclass(frozen=True)
class DetectorStatus:
    """Sent on a change, in place of heartbeats: a frame may take the detector seconds."""

    instance: str
    loading: bool
    problem: str


@dataclass(frozen=True)
class Localisation:
    """All that the other nodes need of odometry and TF."""

    epoch: str
    """New whenever the map is started afresh."""
    state: RobotState
    map_frame: str
    base_frame: str
    frames: dict[str, Pose]
    """Where the map, odometry and base frames are in the map, by name."""
    labels_mapped: int
    """How many images' labels have gone into the map."""
    lineage: str = ""
    """The same for as long as a pose means the same place, which may outlast an epoch."""

    @classmethod
    def nowhere(cls) -> "Localisation":
        """Return what holds before the first pose."""
        return cls("", RobotState(0.0, Pose()), "", "", {}, 0)


@dataclass(frozen=True)
class MapUpdate:
    """Changed tiles and objects or, if `complete`, all. An epoch's sequences have no gaps."""

    epoch: str
    sequence: int
    patches: tuple[MapPatch, ...]
    complete: bool
    objects: tuple[MapObject, ...] = ()
    gone: tuple[int, ...] = ()
    """The ids of the objects that are no more."""


@dataclass(frozen=True)
class Assignment:
    """What the navigator wants done now."""

    goal_id: str = ""
    task: Task | None = None
    monitor: str = ""
    """The instance of safety_monitor that may drive it, so that a restarted one never does."""


@dataclass(frozen=True)
class Status:
    """The safety monitor's view of the stack."""

    instance: str
    waiting_for: str
    """Empty when a goal could be driven."""
    verdict: Verdict | None
    """The last one on any task."""


@dataclass(frozen=True)
class GoalInfo:
    """A stored goal."""

    name: str
    pose: Pose | None
    """None unless it is known in the present map."""
    reward: float
    is_view: bool


def _no_bytes() -> Array:
    return np.empty(0, np.uint8)


@dataclass(frozen=True, eq=False)
class MemoryRequest:
    """Something for the goal memory to do."""

    id: str
    action: Literal["add", "name", "forget", "list", "export"]
    name: str = ""
    photo: Array = field(default_factory=_no_bytes)
    part: int = 0
    overwrite: bool = True


@dataclass(frozen=True)
class MemoryReply:
    """An error, the goals that a request was about, or a part of an export."""

    id: str
    error: str = ""
    goals: tuple[GoalInfo, ...] = ()
    content: Array = field(default_factory=_no_bytes)
    has_more: bool = False
    ever_held: tuple[str, ...] = ()


@dataclass(frozen=True)
class Truth:
    """What only the simulator knows."""

    pose: Pose
    collisions: int
    at_object: bool
    """Whether stopping here counts as having found the scenario's object."""


HEARTBEAT = Topic("meem/data/heartbeat", Heartbeat, depth=20)
DETECTOR_STATUS = Topic("meem/data/detector", DetectorStatus, latched=True)
DETECTIONS = Topic(DETECTIONS_TOPIC, Report)
LOCALISATION = Topic("meem/data/localisation", Localisation)
SURROUNDINGS = Topic("meem/data/surroundings", Surroundings)
MAP_UPDATES = Topic("meem/data/map_updates", MapUpdate, depth=100)
MAP_REQUESTS = Topic("meem/data/map_requests", str)
ASSIGNMENT = Topic("meem/data/assignment", Assignment, latched=True)
RECOLLECTION = Topic("meem/data/recollection", Recollection, latched=True)
RECALL = Topic("meem/data/recall", Recall, latched=True)
MEMORY_REQUESTS = Topic("meem/data/memory_requests", MemoryRequest, depth=10)
MEMORY_REPLIES = Topic("meem/data/memory_replies", MemoryReply, depth=10)
GOALS = Topic("meem/goals", tuple[GoalInfo, ...], latched=True)
SUB_GOAL = Topic("meem/data/sub_goal", SubGoal, latched=True, depth=10)
PROPOSAL = Topic("meem/data/proposal", Proposal)
STATUS = Topic("meem/status", Status)
OUTCOME = Topic("meem/outcome", Outcome, latched=True, depth=10)
TRUTH = Topic("meem/sim/truth", Truth)
