"""From the actions' requests to goals in the map, on the field layout of any distribution."""

from collections.abc import Mapping, Sequence
from typing import Any

from geometry_msgs.msg import PoseStamped

from meem_nav.errors import InputError
from meem_nav.mission.goals import Goal, checked_pose, pose_goal, waypoint_goal
from meem_nav.mission.requests import read_request
from meem_nav.ros.conversions import from_pose
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings


class Nav2Error(InputError):
    """A bad goal for which newer versions of Nav2 have an error code."""

    def __init__(self, constant: str, message: str) -> None:
        super().__init__(message)
        self.constant = constant
        """The code's name in the action's result."""


def poses_of(request: Any) -> Sequence[PoseStamped]:
    """Return a request's list of poses, which Kilted may wrap in a message of its own."""
    return getattr(request.poses, "goals", request.poses)


class GoalReader:
    """Reads requests, or raises InputError."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.frames: Mapping[str, Pose] = {}
        """Where the frames that a goal may name are in the map."""

    def find(self, goal_id: str, request: Any) -> Goal:
        """Read a NavigateToPose that says what to find."""
        hint = self._in_map(request.pose) if request.pose.header.frame_id else None
        goal = read_request(goal_id, request.behavior_tree, self._settings, hint)
        if not all(task.name for task in goal.tasks):
            self._frame(self._settings.ros.map_frame)
        return goal

    def pose(self, goal_id: str, request: Any) -> Goal:
        """Read a NavigateToPose."""
        return pose_goal(goal_id, [self._in_map(request.pose)])

    def through(self, goal_id: str, request: Any) -> Goal:
        """Read a NavigateThroughPoses."""
        return pose_goal(goal_id, [*map(self._in_map, poses_of(request))])

    def waypoints(self, goal_id: str, request: Any) -> Goal:
        """Read a FollowWaypoints."""
        if not request.poses:
            raise Nav2Error("NO_VALID_WAYPOINTS", "the goal has no waypoints")
        first, loops = getattr(request, "goal_index", 0), getattr(request, "number_of_loops", 0)
        return waypoint_goal(goal_id, [*map(self._in_map, request.poses)], first, loops)

    def _in_map(self, message: PoseStamped) -> Pose:
        frame = self._frame(message.header.frame_id.lstrip("/"))
        return frame.compose(checked_pose(from_pose(message.pose)))

    def _frame(self, name: str) -> Pose:
        if name not in self.frames:
            known = ", ".join(self.frames)
            raise Nav2Error("TF_ERROR", f"the goal's frame is {name!r:.60}; use one of {known}")
        return self.frames[name]
