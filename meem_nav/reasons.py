"""The names of the ways in which a goal can end."""

from enum import Enum


class Reason(str, Enum):
    """Why a goal ended. New names go last, as the order gives the actions' error codes."""

    REACHED = "reached"
    CANCELED = "canceled"
    PREEMPTED = "preempted"
    """A newer goal took its place."""
    INVALID_GOAL = "invalid_goal"
    NOT_FOUND = "not_found"
    """Everything reachable has been searched."""
    UNREACHABLE = "unreachable"
    """The place is known, and no way leads there."""
    NO_PROGRESS = "no_progress"
    NO_LABELS = "no_labels"
    NO_DEPTH = "no_depth"
    NO_POSE = "no_pose"
    NO_BASE = "no_base"
    """Nothing takes the velocity commands."""
    EMERGENCY_STOP = "emergency_stop"
    TAKEOVER = "takeover"
    """Someone drove the robot by hand."""
    NODE_LOST = "node_lost"
    """A node of the stack fell silent or was restarted."""
    MAP_RESET = "map_reset"
    """The clock or the odometry jumped, so the map was started afresh."""
    SHUTDOWN = "shutdown"
