"""Reading a ROS 2 bag, in mcap or sqlite, without ROS."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from meem_nav.errors import InputError


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Damage shows as the errors of half a dozen libraries.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"not a readable ROS 2 bag: {cause:.200}") from error


class Bag:
    """An open bag, for a `with` block."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError("no such file or folder")
        with _reading():
            # Humble's bags hold no definitions of their messages.
            self._reader = AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))
            self._reader.open()
        self.types = {
            link.topic: link.msgtype.rpartition("/")[2]
            for link in self._reader.connections
            if link.msgcount
        }
        """The short type name of each topic that has messages."""
        self.start_ns = self._reader.start_time

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Yield these topics' names and messages, in the order in which they were recorded."""
        if links := [link for link in self._reader.connections if link.topic in topics]:
            with _reading():
                for link, _, data in self._reader.messages(links):
                    yield link.topic, self._reader.deserialize(data, link.msgtype)
