"""Episode results, and the file that lets a run resume."""

import contextlib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError


class Result(BaseModel):
    """One policy's score on one episode."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    run: str = ""
    """A digest of everything that decides the episode, other than the code."""
    policy: str
    index: int
    split: str
    world: str
    seed: int
    goal: str | None
    success: bool
    reason: str
    detail: str
    collisions: int
    time_s: float
    path_m: float
    shortest_m: float
    spl: float
    dts: float


class ResultFile:
    """One JSON object a line. Lines of other runs are kept, and never mixed into this one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.known: dict[str, Result] = {}
        path.touch()
        content = path.read_bytes()
        self._separator = "\n" if content and not content.endswith(b"\n") else ""
        for line in content.splitlines():
            # A run that was killed may have left half a line; that episode is run again.
            with contextlib.suppress(ValidationError):
                result = Result.model_validate_json(line)
                self.known[result.run] = result

    def append(self, result: Result) -> None:
        """Record a result at once."""
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"{self._separator}{result.model_dump_json()}\n")
        self._separator = ""
