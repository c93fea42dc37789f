"""Isaac Sim's semantic segmentation: an image of ids, and JSON that names them."""

import json
from typing import Any

import numpy as np

from meem_nav.errors import InputError
from meem_nav.sensing.geometry import Array
from meem_nav.sensing.images import decode_ids

_MAX_ID = 65_535


class Segmentation:
    """Turns ids into labels. Names add up, as each message holds only the ids in one picture."""

    def __init__(self, classes: tuple[str, ...], names_topic: str) -> None:
        self._labels = {_plain(name): label for label, name in enumerate(classes, start=1)}
        # The last entry stays 0, for the ids that are out of range.
        self._label_by_id = np.zeros(_MAX_ID + 2, np.uint8)
        self._topic = names_topic
        self._problem = f"nothing on {names_topic} names its ids"

    def add_names(self, text: str) -> None:
        """Take one message of names."""
        try:
            entries = json.loads(text).items()
        except (ValueError, AttributeError, RecursionError):
            self._problem = f"{self._topic} does not hold a JSON object of names by id"
            return
        self._problem = ""
        for key, entry in entries:
            if key.isdecimal() and len(key) < 9 and int(key) <= _MAX_ID:
                names = entry.get("class") if isinstance(entry, dict) else entry
                # A prim with several classes has them all, between commas.
                labels = (self._labels.get(_plain(name)) for name in str(names).split(","))
                self._label_by_id[int(key)] = next(filter(None, labels), 0)

    def decode(self, image: Any) -> Array:
        """Return an Image of ids as a label image."""
        if self._problem:
            raise InputError(self._problem)
        return self._label_by_id.take(decode_ids(image), mode="clip")


def _plain(name: str) -> str:
    return " ".join(name.lower().replace("_", " ").split())
