"""Adding, listing and forgetting a running stack's goals."""

import itertools
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from meem_nav.errors import InputError
from meem_nav.ros import topics
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.topics import GoalInfo, MemoryReply, MemoryRequest
from meem_nav.words import goal_name

if TYPE_CHECKING:
    from meem_nav.memory.goal_file import GoalExport
    from meem_nav.ros.client import Navigator


class Goals:
    """A `Navigator`'s `goals`. A refusal is raised as InputError."""

    def __init__(self, client: "Navigator") -> None:
        self._client = client
        self._requests = Outbox(client.node, topics.MEMORY_REQUESTS)
        self._replies: dict[str, MemoryReply | None] = {}
        Inbox(client.node, topics.MEMORY_REPLIES, self._hear)

    def add_photo(self, name: str, path: Path | str, overwrite: bool = True) -> GoalInfo:
        """Store a photo from this computer, as `GoalMemory.add_photo` does."""
        from meem_nav.perception.photos import encode_photo, read_photo

        name, jpeg = goal_name(name), np.frombuffer(encode_photo(read_photo(path)), np.uint8)
        return self._ask(MemoryRequest(_new_id(), "add", name, jpeg, overwrite=overwrite)).goals[0]

    def name_view(self, name: str) -> GoalInfo:
        """Store where the robot stands and what it sees."""
        return self._ask(MemoryRequest(_new_id(), "name", goal_name(name))).goals[0]

    def forget(self, name: str) -> GoalInfo:
        """Drop a goal or a view, and return it."""
        return self._ask(MemoryRequest(_new_id(), "forget", name)).goals[0]

    def list(self) -> tuple[GoalInfo, ...]:
        """Return the named goals, and then the views."""
        return tuple(
            sorted(self._ask(MemoryRequest(_new_id(), "list")).goals, key=lambda it: it.is_view)
        )

    def export(self, lineage: str) -> "GoalExport":
        """Return the memory as it is saved with a map."""
        from meem_nav.memory.goal_file import GoalExport

        save, parts = _new_id(), []
        for part in itertools.count():
            reply = self._ask(MemoryRequest(f"{save}/{part}", "export", lineage, part=part))
            parts.append(reply.content.tobytes())
            if not reply.has_more:
                break
        return GoalExport(b"".join(parts), frozenset(reply.ever_held))

    def _hear(self, reply: MemoryReply) -> None:
        if reply.id in self._replies:
            self._replies[reply.id] = reply

    def _ask(self, request: MemoryRequest) -> MemoryReply:
        self._replies = {request.id: None}
        reply = self._client.ask(
            "goal memory", lambda: self._requests.send(request), lambda: self._replies[request.id]
        )
        if reply.error:
            raise InputError(reply.error)
        return reply


def _new_id() -> str:
    return uuid.uuid4().hex
