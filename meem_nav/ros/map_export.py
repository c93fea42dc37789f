"""Fetching the map from a running stack. No path is sent: whoever asks does the writing."""

import time
import uuid
from dataclasses import dataclass

from meem_nav.errors import InputError
from meem_nav.mapping.saving import MapExport
from meem_nav.ros.channels import Inbox, Outbox
from meem_nav.ros.client import Navigator
from meem_nav.ros.topics import Topic

_REPEAT_S = 1.0


@dataclass(frozen=True)
class ExportReply:
    """The map, and the id of the request that it answers."""

    request: str
    export: MapExport


EXPORT_REQUESTS = Topic("meem/data/export_requests", str)
EXPORT_REPLIES = Topic("meem/data/export_replies", ExportReply, latched=True)


def fetch_map(namespace: str, wait_s: float) -> MapExport:
    """Return the map of the stack in a namespace."""
    request, deadline_s = uuid.uuid4().hex, time.monotonic() + wait_s
    with Navigator(namespace) as client:
        replies, requests = Inbox(client.node, EXPORT_REPLIES), Outbox(client.node, EXPORT_REQUESTS)
        while time.monotonic() < deadline_s:
            requests.send(request)
            client.spin_until(
                lambda: replies.latest and replies.latest.request == request, _REPEAT_S
            )
            if replies.latest and replies.latest.request == request:
                return replies.latest.export
        raise InputError(
            f"no mapper in the namespace {client.node.get_namespace()} answered within"
            f" {wait_s:g} s; is the stack running?"
        )
