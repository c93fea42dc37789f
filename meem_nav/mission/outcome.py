"""How a goal ended."""

from dataclasses import dataclass

from meem_nav.reasons import Reason
from meem_nav.sensing.geometry import Pose

__all__ = ["Miss", "Outcome", "Reason", "Target"]


@dataclass(frozen=True)
class Target:
    """What was reached: an object's centre, or a pose, which has a label if it has a name."""

    label: str | None
    pose: Pose


@dataclass(frozen=True)
class Miss:
    """A waypoint, or one of several goals, that was given up."""

    index: int
    reason: Reason
    detail: str
    label: str | None = None


@dataclass(frozen=True)
class Outcome:
    """The end of one goal."""

    goal_id: str
    reason: Reason
    detail: str
    """One line for a person."""
    targets: tuple[Target, ...] = ()
    missed: tuple[Miss, ...] = ()

    @property
    def succeeded(self) -> bool:
        """Whether the whole goal was reached."""
        return self.reason is Reason.REACHED

    def __str__(self) -> str:
        return f"{self.reason.value}: {self.detail}"
