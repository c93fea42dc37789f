"""The whole algorithm without ROS: a frame in, a velocity out."""

import itertools
from pathlib import Path

from meem_nav.mapping.mapper import SemanticMapper
from meem_nav.mapping.replica import MapReplica
from meem_nav.mapping.saving import Saved, save_map, yaml_path
from meem_nav.mapping.stored import load_stored
from meem_nav.memory.episodic import EpisodicMemory
from meem_nav.memory.goal_file import export_goals, load_goals
from meem_nav.memory.goals import GoalMemory
from meem_nav.messages import Proposal, RobotState, SubGoal
from meem_nav.mission.goals import pose_goal
from meem_nav.mission.mission import Mission
from meem_nav.mission.outcome import Outcome, Reason
from meem_nav.mission.requests import read_request
from meem_nav.planning.planner import LocalPlanner
from meem_nav.planning.safety import SafetyMonitor
from meem_nav.policy.selector import SubGoalSelector
from meem_nav.sensing.frames import Frame, Labels
from meem_nav.sensing.geometry import STILL, Pose, Velocity
from meem_nav.settings import Settings


class Agent:
    """Calls, in order, the same classes that the ROS nodes wrap."""

    def __init__(self, settings: Settings | None = None, placed: bool = False) -> None:
        """`placed` says that poses will be in the frame of the stored map and the mask."""
        settings = settings or Settings()
        stored = load_stored(settings)
        self.problem = "" if placed else stored.unplaced_problem()
        self._may_drive = placed or not stored.mask
        self.mapper = SemanticMapper(settings, stored if placed else None)
        self.map = MapReplica()
        for patch in self.mapper.snapshot():
            self.map.apply(patch)
        self.memory = EpisodicMemory(settings.search.forgetting)
        self.goals = GoalMemory(settings, load_goals(settings.maps.load), self.mapper.lineage)
        self.selector = SubGoalSelector(settings, self.map)
        self.planner = LocalPlanner(settings, self.map)
        self.monitor = SafetyMonitor(settings)
        self.mission = Mission(settings)
        self.sub_goal: SubGoal | None = None
        self.proposal: Proposal | None = None
        self._settings = settings
        self._goal_numbers = itertools.count(1)

    def go(self, goal: str | Pose) -> None:
        """Start on a request, such as "chair, image:dock", or a pose, in place of any other."""
        goal_id = str(next(self._goal_numbers))
        if isinstance(goal, str):
            self.mission.start(read_request(goal_id, goal, self._settings))
        else:
            self.mission.start(pose_goal(goal_id, [goal]))
        self.sub_goal = self.proposal = None
        if not self._may_drive:
            self.mission.end(Reason.NO_POSE, self.problem)

    @property
    def outcome(self) -> Outcome | None:
        """How the last goal ended; None while it runs."""
        return self.mission.outcome

    def save(self, path: Path | str, overwrite: bool = False) -> Saved:
        """Write the map with its objects and goals, for `maps.load`."""
        goals = export_goals(self.goals.store, self.mapper.lineage)
        return save_map(yaml_path(Path(path)), self.mapper.export(), overwrite, goals)

    def step(
        self,
        state: RobotState,
        depth: Frame,
        labels: Labels | None = None,
        colour: Frame | None = None,
    ) -> Velocity:
        """Take one control period's sensing, and return the velocity to drive at.

        `colour` is used only when `goals.wants_view(state)`.
        """
        self.mapper.follow(state)
        surroundings = self.mapper.add_depth(depth, state.pose)
        if labels is not None:
            self.mapper.add_labels(labels)
            self.mission.hear_labels()
        if patch := self.mapper.take_patch():
            self.map.apply(patch)
        objects = self.mapper.objects

        task = self.mission.task
        recall = self.goals.update(
            task, state, (colour, depth, state.pose) if colour else None, self.sub_goal
        )
        if task is None:
            return STILL
        recollection = self.memory.update(task, objects, self.sub_goal)
        self.sub_goal = self.selector.update(
            task, state, objects, recollection, self.proposal, recall
        )
        self.proposal = self.planner.update(self.sub_goal, state, surroundings)
        verdict = self.monitor.update(state.stamp_s, task, state, surroundings, self.proposal)
        if recall:
            self.mission.hear_memory(recall)
        self.mission.watch(state.stamp_s, state.pose, verdict)
        self.mission.follow(objects, self.sub_goal, self.proposal)
        return verdict.velocity if verdict and self.mission.task else STILL
