"""Feedback and results in Nav2's terms, for the field layouts of every distribution."""

import math
from typing import Any

from nav2_msgs.action import NavigateToPose
from std_msgs.msg import Header

from meem_nav.messages import Proposal
from meem_nav.mission.mission import Mission
from meem_nav.mission.outcome import Outcome, Reason
from meem_nav.ros.conversions import to_duration, to_pose_stamped
from meem_nav.sensing.geometry import Pose

_FIRST_ERROR_CODE = 10000
"""Above all of Nav2's own."""
_NO_ERROR = (Reason.REACHED, Reason.CANCELED, Reason.PREEMPTED)


def goal_id_of(handle: Any) -> str:
    """Return a client's or a server's goal id in hexadecimal, as `ros2 action` prints it."""
    return bytes(handle.goal_id.uuid).hex()


def error_code(reason: Reason) -> int:
    """Return the result's code. As in Nav2, a canceled or replaced goal has none."""
    return 0 if reason in _NO_ERROR else _FIRST_ERROR_CODE + list(Reason).index(reason)


def finish(handle: Any, result: Any, outcome: Outcome) -> Any:
    """End the goal, and return `result` with the reason in it, unless it is Humble's empty one."""
    if outcome.succeeded:
        handle.succeed()
        return result
    if handle.is_cancel_requested:
        handle.canceled()
    else:
        handle.abort()
    if hasattr(result, "error_code"):
        result.error_code = error_code(outcome.reason)
    if hasattr(result, "error_msg"):
        result.error_msg = str(outcome)
    return result


def to_feedback(
    header: Header, pose: Pose, mission: Mission, proposal: Proposal | None, speed_mps: float
) -> Any:
    """Return the feedback. During a search, what remains is the way to the sub-goal."""
    feedback = NavigateToPose.Feedback(
        current_pose=to_pose_stamped(header, pose), navigation_time=to_duration(mission.elapsed_s)
    )
    if proposal and mission.task and proposal.task_id == mission.task.id:
        remaining_m = proposal.remaining_m if math.isfinite(proposal.remaining_m) else 0.0
        feedback.distance_remaining = remaining_m
        feedback.estimated_time_remaining = to_duration(remaining_m / speed_mps)
        feedback.number_of_recoveries = min(proposal.recoveries, 2**15 - 1)
    return feedback
