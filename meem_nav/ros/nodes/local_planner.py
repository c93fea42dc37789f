"""Proposes velocities that lead to the sub-goal."""

from nav_msgs.msg import Path

from meem_nav.planning.planner import LocalPlanner
from meem_nav.ros import drawing, topics
from meem_nav.ros.channels import Outbox
from meem_nav.ros.map_feed import MapFeed
from meem_nav.ros.node import StackNode, run
from meem_nav.settings import Settings
from meem_nav.warm_up import warm_planner


class LocalPlannerNode(StackNode):
    """Wraps `LocalPlanner`."""

    def __init__(self, settings: Settings) -> None:
        warm_planner()
        super().__init__("local_planner", settings)
        self._map = MapFeed(self)
        self._planner = LocalPlanner(settings, self._map.replica)
        self._proposals = Outbox(self, topics.PROPOSAL)
        self._localisation = self.poll(topics.LOCALISATION)
        self._surroundings = self.poll(topics.SURROUNDINGS)
        self._sub_goal = self.poll(topics.SUB_GOAL)
        self.show("meem/plan", Path, self._draw_plan)
        self.beat(self._update)

    def _update(self) -> None:
        here, surroundings = self._localisation.latest, self._surroundings.latest
        if here is None or surroundings is None or here.epoch != self._map.epoch:
            return
        task, sub_goal = self.assignment.task, self._sub_goal.latest
        if task is None or sub_goal is None or sub_goal.task_id != task.id:
            sub_goal = None
        self._proposals.send_if_new(self._planner.update(sub_goal, here.state, surroundings))

    def _draw_plan(self) -> Path | None:
        here = self._localisation.latest
        return drawing.path(self.header(here.map_frame), self._planner.plan) if here else None


if __name__ == "__main__":
    run(LocalPlannerNode)
