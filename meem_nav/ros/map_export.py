"""Fetching the map from a running stack. No path is sent: whoever asks does the writing."""

import uuid
from dataclasses import dataclass
from typing import TYPE_CHECKING

from meem_nav.mapping.saving import MapExport
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.topics import Topic

if TYPE_CHECKING:
    from meem_nav.ros.client import Navigator


@dataclass(frozen=True)
class ExportReply:
    """The map, and the id of the request that it answers."""

    request: str
    export: MapExport


EXPORT_REQUESTS = Topic("meem/data/export_requests", str)
EXPORT_REPLIES = Topic("meem/data/export_replies", ExportReply, latched=True)


def fetch_map(client: "Navigator") -> MapExport:
    """Return the map of a client's stack."""
    request = uuid.uuid4().hex
    replies, requests = Inbox(client.node, EXPORT_REPLIES), Outbox(client.node, EXPORT_REQUESTS)

    def reply() -> MapExport | None:
        return (
            replies.latest.export if replies.latest and replies.latest.request == request else None
        )

    return client.ask("mapper", lambda: requests.send(request), reply)
