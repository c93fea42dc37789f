"""Settings of the algorithm, which hold with and without ROS."""

import math
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from meem_nav.settings.group import Group

PolicyName = Literal["eem", "meem-paper", "frontier", "nearest-frontier", "random"]
LEARNED = ("eem", "meem-paper")
Domain = Literal["buildings", "grid", "tile"]
"""The kinds of world that a network is trained for."""
Order = Literal["auto", "similarity", "given"]
GOAL_CLASSES = ("chair", "couch", "potted plant", "bed", "toilet", "tv")
CONTROL_PERIOD_S = 0.1


def class_name(text: str) -> str:
    """Return a name as classes are spelled: in lower case, with single spaces."""
    return " ".join(text.lower().split())


class RobotSettings(Group):
    """A differential-drive body: a rectangle centred on its turning axis."""

    length_m: float = Field(0.99, gt=0, le=2)
    """Front to back, with everything that is mounted on it."""
    width_m: float = Field(0.67, gt=0, le=2)
    """Side to side, wheels included."""
    height_m: float = Field(0.8, ge=0.1, le=2.5)
    """Floor to the top of the payload. The robot passes only under what is 0.2 m higher."""
    base_height_m: float = Field(0.132, ge=0, le=1)
    """Height of the base frame above the floor."""
    max_speed_mps: float = Field(0.5, ge=0.1, le=2)
    """Fastest forward speed."""
    max_turn_radps: float = Field(0.6, ge=0.2, le=2)
    """Fastest yaw rate."""
    acceleration_mps2: float = Field(1.0, ge=0.2, le=5)
    """What the base achieves, speeding up and braking."""
    turn_acceleration_radps2: float = Field(1.0, ge=0.2, le=5)
    """The same for turning."""
    latency_s: float = Field(0.15, ge=0, le=0.5)
    """Time from a command to the wheels following it."""

    @property
    def passage_height_m(self) -> float:
        """What it passes under. Anything only just above the payload may hang lower unseen."""
        return self.height_m + 0.2

    @property
    def corner_radius_m(self) -> float:
        """Radius that a turn on the spot sweeps."""
        return math.hypot(self.length_m, self.width_m) / 2


class MappingSettings(Group):
    """How depth and labels become a map."""

    max_range_m: float = Field(6.0, ge=2, le=10)
    """Depth beyond this is ignored."""
    step_height_m: float = Field(0.04, ge=0.01, le=0.3)
    """The highest bump to drive over. A centimetre is added per metre of range, for tilt errors."""
    classes: tuple[str, ...] = Field(
        (*GOAL_CLASSES, "table", "sink", "refrigerator", "shelf"), min_length=1
    )
    """What the values 1, 2, ... of a label image mean. A detector brings its own classes."""

    @field_validator("classes")
    @classmethod
    def _lower_case(cls, classes: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(class_name, classes))


class SearchSettings(Group):
    """How sub-goals are chosen, and when a goal is reached."""

    policy: PolicyName = "eem"
    """What orders the search: our model, the paper's, or a rule."""
    weights: Path | None = None
    """A safetensors file from `meem-nav train`. By default, the shipped one."""
    belief: Literal["evidence", "first-detection"] = "evidence"
    """When a detector is believed: on several viewpoints or, as in MEEM, at first-detection."""
    forgetting: float = Field(0.9, gt=0, lt=1)
    """MEEM's beta: how much of a past sub-goal's penalty outlasts each new one."""
    position_tolerance_m: float = Field(0.2, ge=0.1, le=1)
    """How near a pose goal the robot must stop."""
    yaw_tolerance_rad: float = Field(0.2, ge=0.1, le=math.pi)
    """How near a pose goal's heading."""
    patience_s: float = Field(20.0, ge=0, le=600)
    """How long to wait at a blocked way when there is no other."""


class GoalSettings(Group):
    """Several goals in one request."""

    order: Order = "auto"
    """Unless the request says: the shortest tour, GOME's priority, or as given."""
    xi: float = Field(4.0, gt=0, le=50)
    """GOME's exponent: a goal's reward is its similarity to the present view, to this power."""


class SafetySettings(Group):
    """When the robot stops."""

    margin_m: float = Field(0.03, ge=0.02, le=0.5)
    """Gap that the body keeps from obstacles and from floor that it has not seen."""
    stale_s: float = Field(0.4, ge=0.2, le=2)
    """An input or a node that is silent for this long stops the robot."""
    give_up_s: float = Field(3.0, ge=0.5, le=60)
    """One that is silent for this long ends the goal."""
