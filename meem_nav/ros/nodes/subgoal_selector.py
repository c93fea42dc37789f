"""Chooses where to drive next."""

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid

from meem_nav.policy.selector import SubGoalSelector
from meem_nav.ros import drawing, topics
from meem_nav.ros.channels import Outbox
from meem_nav.ros.conversions import to_pose_stamped
from meem_nav.ros.map_feed import MapFeed
from meem_nav.ros.node import StackNode, run
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.warm_up import warm_selector


class SubGoalSelectorNode(StackNode):
    """Wraps `SubGoalSelector`."""

    def __init__(self, settings: Settings) -> None:
        warm_selector()
        super().__init__("subgoal_selector", settings)
        self._map = MapFeed(self)
        self._selector = SubGoalSelector(settings, self._map.replica)
        self._sub_goals = Outbox(self, topics.SUB_GOAL)
        self._localisation = self.poll(topics.LOCALISATION)
        self._recollection = self.poll(topics.RECOLLECTION)
        self._proposal = self.poll(topics.PROPOSAL)
        self._recall = self.poll(topics.RECALL)
        self.show("meem/sub_goal", PoseStamped, self._draw_sub_goal)
        self.show("meem/exploration_value", OccupancyGrid, self._draw_value)
        self.beat(self._update)

    def _update(self) -> None:
        task, here = self.assignment.task, self._localisation.latest
        if task and here and here.epoch == self._map.epoch:
            sub_goal = self._selector.update(
                task,
                here.state,
                self._map.objects,
                self._recollection.latest,
                self._proposal.latest,
                self._recall.latest,
            )
            self._sub_goals.send_if_new(sub_goal)

    def _draw_sub_goal(self) -> PoseStamped | None:
        sub_goal, here = self._sub_goals.last, self._localisation.latest
        if sub_goal is None or sub_goal.pose is None or here is None:
            return None
        return to_pose_stamped(self.header(here.map_frame), sub_goal.pose)

    def _draw_value(self) -> OccupancyGrid | None:
        value, here = self._selector.exploration_value, self._localisation.latest
        if value is None or here is None:
            return None
        corner, values = Pose(value.x_m, value.y_m), drawing.percentages(value.values)
        return drawing.grid(self.header(here.map_frame), corner, value.cell_m, values)


if __name__ == "__main__":
    run(SubGoalSelectorNode)
