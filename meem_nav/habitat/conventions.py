"""The robot and the task of Habitat's ObjectNav, as SemExp sets them up."""

import math
from enum import IntEnum

from meem_nav.settings.core import GOAL_CLASSES

CATEGORIES = (
    *GOAL_CLASSES,
    *("dining table", "oven", "sink", "refrigerator", "book", "clock", "vase", "cup", "bottle"),
)
ACROSS_DEG, CAMERA_HEIGHT_M = 79.0, 0.88
NEAREST_M, FARTHEST_M = 0.5, 5.0
STEP_M, HEADINGS = 0.25, 12
TURN_RAD = math.tau / HEADINGS
SUCCESS_M, MAX_STEPS = 1.0, 500


class Action(IntEnum):
    """Habitat's numbers."""

    STOP = 0
    FORWARD = 1
    LEFT = 2
    RIGHT = 3


def down_deg(width: int, height: int) -> float:
    """Return the vertical field of view of an image with square pixels."""
    return math.degrees(2 * math.atan(math.tan(math.radians(ACROSS_DEG / 2)) * height / width))


def turns(count: int) -> list[Action]:
    """Return the fewest actions that come to this many turns to the left."""
    count = (count + HEADINGS // 2) % HEADINGS - HEADINGS // 2
    return [Action.LEFT if count > 0 else Action.RIGHT] * abs(count)
