"""What the detector publishes. It travels as JSON, as vision_msgs is not on every robot."""

from dataclasses import astuple, dataclass
from typing import Annotated

from pydantic import Field

from meem_nav.sensing.frames import Detection

DETECTIONS_TOPIC = "meem/detections"
_Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Stamp:
    """As builtin_interfaces/Time."""

    sec: int
    nanosec: int


@dataclass(frozen=True)
class Header:
    """As std_msgs/Header."""

    stamp: Stamp
    frame_id: str


@dataclass(frozen=True)
class Box:
    """A `Detection`, with named fields and checked ranges."""

    label: str
    confidence: _Share
    left: _Share
    top: _Share
    right: _Share
    bottom: _Share


@dataclass(frozen=True)
class Report:
    """The boxes in one colour image, with that image's header and size."""

    header: Header
    height: Annotated[int, Field(gt=0)]
    width: Annotated[int, Field(gt=0)]
    boxes: tuple[Box, ...]

    @property
    def detections(self) -> tuple[Detection, ...]:
        """The boxes as the core takes them."""
        return tuple(Detection(*astuple(box)) for box in self.boxes)
