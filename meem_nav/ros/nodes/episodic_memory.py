"""Remembers the goal's objects and the sub-goals that have been tried."""

from meem_nav.memory.episodic import EpisodicMemory
from meem_nav.ros import topics
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.map_feed import MapFeed
from meem_nav.ros.node import StackNode, run
from meem_nav.settings import Settings


class EpisodicMemoryNode(StackNode):
    """Wraps `EpisodicMemory`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("episodic_memory", settings)
        self._memory = EpisodicMemory(settings.search.forgetting)
        self._recollections = Outbox(self, topics.RECOLLECTION)
        self._map = MapFeed(self, with_tiles=False)
        # At once, as the selector waits to hear that its sub-goal is remembered.
        self._sub_goal = Inbox(self, topics.SUB_GOAL, lambda _: self._update())
        self.beat(self._update)

    def assign(self, assignment: topics.Assignment) -> None:
        """Answer a new task at once."""
        super().assign(assignment)
        self.catch_up()
        self._update()

    def _update(self) -> None:
        if task := self.assignment.task:
            recollection = self._memory.update(task, self._map.objects, self._sub_goal.latest)
            self._recollections.send_if_new(recollection)


if __name__ == "__main__":
    run(EpisodicMemoryNode)
