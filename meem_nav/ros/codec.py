"""The core's dataclasses as JSON text, so that no message package has to be compiled."""

import base64
import json
import zlib
from collections.abc import Hashable
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np
from pydantic import ConfigDict, TypeAdapter

T = TypeVar("T")


def encode(value: object) -> str:
    """Return dataclasses, tuples and arrays as JSON."""
    return json.dumps(value, default=_plain, separators=(",", ":"))


def decode(kind: type[T], text: str) -> T:
    """Return the `kind` that `text` encodes, or raise ValueError."""
    adapter = _adapter(cast(Hashable, kind))
    return adapter.validate_python([json.loads(text, object_hook=_array_or_dict)])[0]


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # In a list, as pydantic takes no config for a bare dataclass.
    return TypeAdapter(list[kind], config=ConfigDict(arbitrary_types_allowed=True))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        data = base64.b64encode(zlib.compress(value.tobytes(), 1)).decode()
        return {"dtype": value.dtype.str, "shape": value.shape, "zlib": data}
    if isinstance(value, np.generic):
        return value.item()
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def _array_or_dict(fields: dict[str, Any]) -> Any:
    if not isinstance(fields.get("zlib"), str):
        return fields
    try:
        data = bytearray(zlib.decompress(base64.b64decode(fields["zlib"])))
        return np.frombuffer(data, fields["dtype"]).reshape(fields["shape"])
    except (zlib.error, KeyError, TypeError) as error:
        raise ValueError(f"not an array: {error}") from error
