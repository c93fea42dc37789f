"""Remembers the goal's objects and the sub-goals that have been tried."""

from meem_nav.memory.episodic import EpisodicMemory
from meem_nav.ros import topics
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.node import StackNode, run
from meem_nav.settings import Settings


class EpisodicMemoryNode(StackNode):
    """Wraps `EpisodicMemory`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("episodic_memory", settings)
        self._memory = EpisodicMemory(settings.search.forgetting)
        self._recollections = Outbox(self, topics.RECOLLECTION)
        self._assignment = Inbox(self, topics.ASSIGNMENT, self._update)
        self._objects = Inbox(self, topics.OBJECTS, self._update)
        self._sub_goal = Inbox(self, topics.SUB_GOAL, self._update)
        self.beat()

    def _update(self, _: object) -> None:
        assignment = self._assignment.latest
        if assignment and assignment.task:
            objects, sub_goal = self._objects.latest or (), self._sub_goal.latest
            self._recollections.send_if_new(self._memory.update(assignment.task, objects, sub_goal))


if __name__ == "__main__":
    run(EpisodicMemoryNode)
