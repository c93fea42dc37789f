"""What all parts of a robot.yaml share."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, model_validator


def dotted(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return ROS parameters under their full names, whether they were nested or dotted."""
    flat: dict[str, Any] = {}
    for name, value in nested.items():
        full = f"{prefix}{name}"
        flat |= dotted(value, f"{full}.") if isinstance(value, dict) else {full: value}
    return flat


class Section(BaseModel):
    """Part of the file. Keys that do not concern navigation are ignored."""

    @model_validator(mode="before")
    @classmethod
    def _drop_empty(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value is not None}
        return given
