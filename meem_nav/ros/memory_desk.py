"""The goal memory's ways in for users: plain topics, and requests that are answered."""

import time
from collections import deque
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from meem_nav.errors import InputError
from meem_nav.memory.goal_file import GoalExport, export_goals
from meem_nav.memory.goals import IMAGE_TIMEOUT_S, GoalMemory
from meem_nav.memory.store import StoredGoal, StoredView
from meem_nav.perception.photos import decode_photo
from meem_nav.ros import topics
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.node import StackNode
from meem_nav.ros.topics import GoalInfo, MemoryReply, MemoryRequest
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Pose
from meem_nav.sensing.images import decode_colour
from meem_nav.words import goal_name

_PART_BYTES = 1 << 20


class MemoryDesk:
    """Clients repeat a request until they hear of it, so each is carried out only once."""

    def __init__(self, node: StackNode, memory: GoalMemory) -> None:
        self._node, self._memory = node, memory
        self._replies, self._listing = (
            Outbox(node, topics.MEMORY_REPLIES),
            Outbox(node, topics.GOALS),
        )
        self._answered: deque[MemoryReply] = deque(maxlen=20)
        self._unseen: list[tuple[MemoryRequest, float]] = []
        self._export: tuple[str, GoalExport] | None = None
        Inbox(node, topics.MEMORY_REQUESTS, self._receive)
        subscribe = node.create_subscription
        subscribe(Image, topics.GOAL_IMAGE, self._add_image, 10)
        subscribe(CompressedImage, f"{topics.GOAL_IMAGE}/compressed", self._add_image, 10)
        subscribe(String, topics.NAME_VIEW, partial(self._take_name, "name"), 10)
        subscribe(String, topics.FORGET, partial(self._take_name, "forget"), 10)

    @property
    def wants_view(self) -> bool:
        """Whether a view is waiting to be named."""
        return bool(self._unseen)

    def serve(self, view: tuple[Frame, Frame, Pose] | None, camera_problem: str) -> None:
        """Name a view if that was asked for, and publish the goals if they have changed."""
        for request, since_s in [*self._unseen]:
            if view or time.monotonic() - since_s > IMAGE_TIMEOUT_S:
                self._unseen.remove((request, since_s))
                try:
                    if view is None:
                        raise InputError(f"there is no view to name: {camera_problem}")
                    self._answer(
                        request, self._memory.name_view(request.name, view[0].image, view[2])
                    )
                except InputError as error:
                    self._refuse(request, error)
        goals = self._described(*self._memory.store.goals)
        if goals != self._listing.last:
            self._listing.send(goals)

    def _take_name(self, action: Any, name: String) -> None:
        self._receive(MemoryRequest("", action, name.data))

    def _add_image(self, image: Any) -> None:
        request = MemoryRequest("", "add", image.header.frame_id)
        try:
            photo = (
                decode_photo(bytes(image.data))
                if hasattr(image, "format")
                else decode_colour(image)
            )
            self._answer(request, self._memory.add_photo(request.name, photo))
        except InputError as error:
            self._refuse(request, error)

    def _receive(self, request: MemoryRequest) -> None:
        if request.id and (known := [it for it in self._answered if it.id == request.id]):
            self._replies.send(known[0])
        elif not any(request.id and it.id == request.id for it, _ in self._unseen):
            try:
                self._carry_out(request)
            except InputError as error:
                self._refuse(request, error)

    def _carry_out(self, request: MemoryRequest) -> None:
        memory = self._memory
        if request.action == "add":
            photo = decode_photo(request.photo.tobytes())
            self._answer(request, memory.add_photo(request.name, photo, request.overwrite))
        elif request.action == "name":
            goal_name(request.name)
            self._unseen.append((request, time.monotonic()))
        elif request.action == "forget":
            self._answer(request, memory.forget(request.name))
        elif request.action == "list":
            self._answer(request, *memory.store.entries.values())
        else:
            self._send_part(request)

    def _send_part(self, request: MemoryRequest) -> None:
        """An export's requests are SAVE/PART, and name the map that it is for."""
        save = request.id.rpartition("/")[0]
        if request.part == 0 and not (self._export and self._export[0] == save):
            self._export = save, export_goals(self._memory.store, request.name)
        if self._export is None or self._export[0] != save:
            raise InputError("another save or a restart interrupted this one; try again")
        export, first = self._export[1], request.part * _PART_BYTES
        part = np.frombuffer(export.content[first : first + _PART_BYTES], np.uint8)
        more = first + _PART_BYTES < len(export.content)
        held = () if more else tuple(export.ever_held)
        self._replies.send(MemoryReply(request.id, content=part, has_more=more, ever_held=held))

    def _described(self, *goals: StoredGoal) -> tuple[GoalInfo, ...]:
        lineage = self._memory.lineage
        return tuple(
            GoalInfo(it.name, it.place_in(lineage), it.reward, isinstance(it, StoredView))
            for it in goals
        )

    def _answer(self, request: MemoryRequest, *goals: StoredGoal) -> None:
        self._answered.append(MemoryReply(request.id, goals=self._described(*goals)))
        self._replies.send(self._answered[-1])

    def _refuse(self, request: MemoryRequest, error: InputError) -> None:
        self._node.get_logger().warning(str(error))
        self._answered.append(MemoryReply(request.id, error=str(error)))
        self._replies.send(self._answered[-1])
