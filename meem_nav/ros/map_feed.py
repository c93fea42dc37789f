"""Keeping a copy of the mapper's map and objects in another process."""

from meem_nav.mapping.replica import MapReplica
from meem_nav.messages import MapObject
from meem_nav.ros import topics
from meem_nav.ros.channels import Outbox
from meem_nav.ros.node import StackNode


class MapFeed:
    """Applies updates in order, and asks for the whole map after joining late or missing one."""

    def __init__(self, node: StackNode, with_tiles: bool = True) -> None:
        self.replica = MapReplica()
        self.objects: tuple[MapObject, ...] = ()
        self.epoch: str | None = None
        """Of the map that the replica holds; None while it is incomplete."""
        self._sequence, self._name, self._with_tiles = 0, node.get_name(), with_tiles
        self._requests = Outbox(node, topics.MAP_REQUESTS)
        node.poll(topics.MAP_UPDATES, self._apply)
        node.chores.append(self._request)

    def _apply(self, update: topics.MapUpdate) -> None:
        if (update.epoch, update.sequence) != (self.epoch, self._sequence + 1):
            if not update.complete:
                self.epoch = None
                return
            self.replica.clear()
            self.objects = ()
        for patch in update.patches if self._with_tiles else ():
            self.replica.apply(patch)
        if update.objects or update.gone:
            by_id = {item.id: item for item in (*self.objects, *update.objects)}
            self.objects = tuple(by_id[n] for n in sorted(by_id.keys() - update.gone))
        self.epoch, self._sequence = update.epoch, update.sequence

    def _request(self) -> None:
        if self.epoch is None:
            self._requests.send(self._name)
