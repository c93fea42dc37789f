"""Which bodies of a scene are objects, and of what class."""

import re
from pathlib import Path

import mujoco
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from meem_nav.errors import InputError

_NUMBERED = re.compile(r"(.+?)_\d+")
_STRUCTURE = {"wall", "partition", "door", "window", "floor", "ceiling", "room"}
"""A class that ends in one of these words is part of the building."""


class _Entry(BaseModel):
    body: str
    label: str = Field(alias="class", pattern=r"[^\s_]")


def object_labels(model: mujoco.MjModel, listing: Path | None) -> dict[int, str]:
    """Return the class of each body that is an object, by the list if given, or else by name."""
    bodies = {model.body(body).name: body for body in range(1, model.nbody)}
    if listing:
        named = _read(listing)
        if missing := sorted(named.keys() - bodies.keys()):
            raise InputError(f"{listing}: the scene has no body named {missing[0]!r:.60}")
    else:
        named = {name: found[1] for name in bodies if (found := _NUMBERED.fullmatch(name))}
    words = {bodies[name]: label.lower().replace("_", " ").split() for name, label in named.items()}
    return {body: " ".join(w) for body, w in words.items() if w and w[-1] not in _STRUCTURE}


def _read(listing: Path) -> dict[str, str]:
    try:
        entries = TypeAdapter(list[_Entry]).validate_json(listing.read_bytes())
    except OSError as error:
        raise InputError(f"{listing}: {error.strerror}") from error
    except ValidationError as error:
        raise InputError(f'{listing}: not a JSON list of {{"body": ..., "class": ...}}') from error
    return {entry.body: entry.label for entry in entries}
