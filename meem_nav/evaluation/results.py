"""Episode results, and the file that lets a run resume."""

import contextlib
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from meem_nav.sim.episode import Episode


def spl(success: bool, shortest: float, path: float) -> float:
    """Return success weighted by path length."""
    return round(shortest / max(shortest, path), 4) if success else 0.0


@dataclass(frozen=True)
class Trial:
    """One episode, which every policy gets alike."""

    index: int
    split: str
    world: str
    seed: int
    goal: str | None


@dataclass(frozen=True)
class Result(Episode):
    """One policy's score on one episode."""

    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    policy: str
    index: int
    split: str
    world: str
    seed: int
    goal: str | None
    shortest_m: float
    spl: float
    dts: float
    run: str = ""
    """A digest of everything that decides the episode, other than the code."""
    steps: int = 0
    nearest_twice: bool = False

    @classmethod
    def of_steps(
        cls,
        trial: Trial,
        policy: str,
        reason: str,
        steps: int,
        path: float,
        shortest: float,
        left: float,
    ) -> "Result":
        """Score an episode of discrete actions. It succeeds if no way is `left` to go."""
        return cls(
            **asdict(Episode(left == 0, reason, "", 0, 0.0, round(path, 2))),
            **asdict(trial),
            policy=policy,
            shortest_m=round(shortest, 2),
            spl=spl(not left, shortest, path),
            dts=round(left, 2),
            steps=steps,
        )


_JSON = TypeAdapter(Result)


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
                result = _JSON.validate_json(line)
                self.known[result.run] = result

    def append(self, result: Result) -> None:
        """Record a result at once."""
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"{self._separator}{_JSON.dump_json(result).decode()}\n")
        self._separator = ""
