"""Feedback and results in Nav2's terms. Fields are probed, as each distribution has its own."""

from importlib import import_module
from typing import Any

from geometry_msgs.msg import PoseStamped

from meem_nav.mission.mission import Mission
from meem_nav.mission.outcome import Miss, Outcome, Reason
from meem_nav.ros.conversions import to_duration
from meem_nav.ros.goal_requests import poses_of

_FIRST_ERROR_CODE = 10000
"""Above all of Nav2's own."""
_SUCCESSES = (Reason.REACHED, Reason.MISSED_WAYPOINTS)
_NO_ERROR = (*_SUCCESSES, Reason.CANCELED, Reason.PREEMPTED)
_MOST_INT16, _MOST_FLOAT32 = 2**15 - 1, 3e38


def goal_id_of(handle: Any) -> str:
    """Return a client's or a server's goal id in hexadecimal, as `ros2 action` prints it."""
    return bytes(handle.goal_id.uuid).hex()


def error_code(reason: Reason) -> int:
    """Return the result's code. As in Nav2, a canceled or replaced goal has none."""
    return 0 if reason in _NO_ERROR else _FIRST_ERROR_CODE + list(Reason).index(reason)


def finish(handle: Any, result: Any, outcome: Outcome, constant: str = "") -> Any:
    """End the goal, and return `result` filled in. Its code is Nav2's `constant`, if it has it."""
    if outcome.reason in _SUCCESSES:
        handle.succeed()
    elif handle.is_cancel_requested:
        handle.canceled()
    else:
        handle.abort()
    if hasattr(result, "error_code") and not outcome.succeeded:
        result.error_code = getattr(result, constant, error_code(outcome.reason))
        result.error_msg = str(outcome)
    if hasattr(result, "missed_waypoints"):
        poses = poses_of(handle.request)
        result.missed_waypoints = [_missed(result, miss, poses) for miss in outcome.missed]
    if hasattr(result, "waypoint_statuses"):
        result.waypoint_statuses = _statuses(result, handle.request, len(outcome.targets), "FAILED")
    return result


def to_feedback(
    feedback: Any,
    request: Any,
    mission: Mission,
    here: PoseStamped,
    remaining_m: float,
    speed_mps: float,
) -> Any:
    """Return any of the actions' `feedback`, filled in."""
    if hasattr(feedback, "current_waypoint"):
        feedback.current_waypoint = mission.index
        return feedback
    feedback.current_pose, feedback.navigation_time = here, to_duration(mission.elapsed_s)
    feedback.distance_remaining = min(remaining_m, _MOST_FLOAT32)
    feedback.estimated_time_remaining = to_duration(remaining_m / speed_mps)
    feedback.number_of_recoveries = min(mission.recoveries, _MOST_INT16)
    if hasattr(feedback, "number_of_poses_remaining"):
        remaining = len(mission.goal.tasks) - mission.index
        feedback.number_of_poses_remaining = min(remaining, _MOST_INT16)
    if hasattr(feedback, "waypoint_statuses"):
        feedback.waypoint_statuses = _statuses(feedback, request, mission.index, "PENDING")
    return feedback


def _element_type(message: Any, field: str) -> Any:
    """Return the message class that a list holds, or None for a list of numbers."""
    element = message.get_fields_and_field_types()[field].removeprefix("sequence<").rstrip(">")
    package, _, name = element.partition("/")
    return getattr(import_module(f"{package}.msg"), name) if name else None


def _missed(result: Any, miss: Miss, poses: Any) -> Any:
    kind, code = _element_type(result, "missed_waypoints"), error_code(miss.reason)
    if kind is None:
        return miss.index
    if not hasattr(kind, "waypoint_status"):
        return kind(index=miss.index, goal=poses[miss.index], error_code=code)
    return kind(
        waypoint_status=kind.FAILED,
        waypoint_index=miss.index,
        waypoint_pose=poses[miss.index],
        error_code=code,
        error_msg=f"{miss.reason.value}: {miss.detail}",
    )


def _statuses(message: Any, request: Any, completed: int, others: str) -> list[Any]:
    kind = _element_type(message, "waypoint_statuses")
    return [
        kind(
            waypoint_status=kind.COMPLETED if index < completed else getattr(kind, others),
            waypoint_index=index,
            waypoint_pose=pose,
        )
        for index, pose in enumerate(poses_of(request))
    ]
