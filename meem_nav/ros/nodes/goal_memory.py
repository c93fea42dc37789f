"""Keeps the named goals and explore's views. Only goals that name an image ever wait for it."""

import time

from rclpy.clock import Clock, ClockType

from meem_nav.memory.goal_file import load_goals
from meem_nav.memory.goals import GoalMemory
from meem_nav.ros import topics
from meem_nav.ros.channels import Outbox
from meem_nav.ros.memory_desk import MemoryDesk
from meem_nav.ros.node import StackNode, run
from meem_nav.ros.processes import GOAL_MEMORY
from meem_nav.ros.view_feed import ViewFeed
from meem_nav.settings import Settings
from meem_nav.settings.core import CONTROL_PERIOD_S

_REPEAT_S = 1.0


class GoalMemoryNode(StackNode):
    """Wraps `GoalMemory`. It has no heartbeat, as a view may take it a second."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(GOAL_MEMORY, settings)
        self._memory = GoalMemory(settings, load_goals(settings.maps.load))
        self._desk = MemoryDesk(self, self._memory)
        self._feed: ViewFeed | None = None
        self._recalls, self._sent_s = Outbox(self, topics.RECALL), 0.0
        self._localisation = self.poll(topics.LOCALISATION)
        self._sub_goal = self.poll(topics.SUB_GOAL)
        self.repeat(self._update, CONTROL_PERIOD_S, Clock(clock_type=ClockType.STEADY_TIME))

    def is_busy(self) -> bool:
        """Return whether the task or a user wants anything of the memory."""
        task = self.assignment.task
        return bool(task and (task.images or task.explore)) or self._desk.wants_view

    def _wants_view(self) -> bool:
        here = self._localisation.latest
        return here is not None and (self._desk.wants_view or self._memory.wants_view(here.state))

    def _update(self) -> None:
        memory, here = self._memory, self._localisation.latest
        if here is None:
            self._desk.serve(None, "the robot has no pose")
            return
        if (watching := memory.is_watching or self._desk.wants_view) and not self._feed:
            self._feed = ViewFeed(self, self._wants_view)
        elif not watching and self._feed:
            self._feed.close()
            self._feed = None
        view = self._feed.take(here.state.map_from_odom) if self._feed else None
        memory.lineage, memory.camera_problem = (
            here.lineage,
            self._feed.problem if self._feed else "",
        )
        self._desk.serve(view, memory.camera_problem)
        recall = memory.update(self.assignment.task, here.state, view, self._sub_goal.latest)
        if recall and (
            recall is not self._recalls.last or time.monotonic() - self._sent_s > _REPEAT_S
        ):
            self._recalls.send(recall)
            self._sent_s = time.monotonic()
        # After slow work, let the messages that have queued up be read first.
        self._timer.reset()


if __name__ == "__main__":
    run(GoalMemoryNode)
