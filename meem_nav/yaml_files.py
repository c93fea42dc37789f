"""Reading a user's YAML file into a checked model."""

import difflib
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from meem_nav.errors import InputError

MAX_BYTES = 1 << 20
Model = TypeVar("Model", bound=BaseModel)


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys, which would silently drop a setting."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_mapping(path: Path) -> dict[str, Any]:
    """Return the file's `name: value` pairs; an empty file has none."""
    try:
        with path.open("rb") as file:
            source = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(source) > MAX_BYTES:
        raise InputError(f"{path}: over 1 MiB, too large for a YAML file of settings")
    try:
        content = yaml.load(source, _UniqueKeyLoader)
    except (ValueError, RecursionError) as error:  # An impossible date, or endless nesting.
        raise InputError(f"{path}: not valid YAML: {error}") from error
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " (the file has a non-breaking space)" if "\xa0".encode() in source else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}{hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not a text file in UTF-8 or UTF-16") from error
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: expected lines of 'name: value'")
    return content or {}


def validate(model: type[Model], values: dict[str, Any], source: object) -> Model:
    """Build `model`, or name each wrong value and the `source` that it came from."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(_describe(model, problem) for problem in error.errors()[:5])
        raise InputError(f"{source}: {problems}") from error


def suggestion(word: str, known: list[str]) -> str:
    """Return ' (did you mean ...?)' if a known word is close, or nothing."""
    close = difflib.get_close_matches(word, known, n=1)
    return f" (did you mean '{close[0]}'?)" if close else ""


def _describe(model: Any, problem: Any) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "missing":
        return f"'{name}' is missing"
    if problem["type"] == "extra_forbidden":
        for part in problem["loc"][:-1]:
            model = model.model_fields[part].annotation
        known = list(getattr(model, "model_fields", ()))
        return f"'{name}' is not a setting{suggestion(str(problem['loc'][-1]), known)}"
    given = problem["input"]
    if given is None:
        return f"'{name}' has no value"
    shown = f" is {given!r:.40}" if isinstance(given, str | int | float) else ""
    message = problem["msg"].removeprefix("Value error, ")
    return f"'{name}'{shown}: {message[0].lower()}{message[1:]}" if name else str(message)
