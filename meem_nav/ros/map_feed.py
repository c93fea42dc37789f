"""Keeping a copy of the mapper's map in another process."""

from meem_nav.mapping.replica import MapReplica
from meem_nav.ros import topics
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.node import StackNode

_REQUEST_PERIOD_S = 0.5


class MapFeed:
    """Applies updates in order, and asks for the whole map after joining late or missing one."""

    def __init__(self, node: StackNode) -> None:
        self.replica = MapReplica()
        self.epoch: str | None = None
        """Of the map that the replica holds; None while it is incomplete."""
        self._sequence, self._name = 0, node.get_name()
        self._requests = Outbox(node, topics.MAP_REQUESTS)
        Inbox(node, topics.MAP_UPDATES, self._apply)
        node.create_timer(_REQUEST_PERIOD_S, self._request)

    def _apply(self, update: topics.MapUpdate) -> None:
        if (update.epoch, update.sequence) != (self.epoch, self._sequence + 1):
            if not update.complete:
                self.epoch = None
                return
            self.replica.clear()
        for patch in update.patches:
            self.replica.apply(patch)
        self.epoch, self._sequence = update.epoch, update.sequence

    def _request(self) -> None:
        if self.epoch is None:
            self._requests.send(self._name)
