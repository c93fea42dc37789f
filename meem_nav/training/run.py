"""A training run's folder: its recipe, its last checkpoint and its TensorBoard curves."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, ValidationError
from torch import nn
from torch.utils.tensorboard import SummaryWriter

from meem_nav.errors import InputError
from meem_nav.policy.weights import Learner
from meem_nav.settings.core import Domain

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
_SAVE_EVERY_S = 20.0


class Recipe(BaseModel, frozen=True):
    """All that decides the weights."""

    version: int = 1
    policy: Learner
    domain: Domain
    worlds: tuple[str, ...]
    start_from: Path | None
    rounds: int
    episodes: int
    steps: int
    seed: int


class Run:
    """Starting again with the same recipe goes on from the last checkpoint."""

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self.folder, self.recipe, path = folder, recipe, folder / "recipe.json"
        if path.exists():
            _check_same(path, recipe)
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(recipe.model_dump_json(indent=2), "utf-8")
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.curves = SummaryWriter(str(folder), flush_secs=10)
        self.done = 0
        """How many steps or episodes the checkpoint holds."""
        self._parts: dict[str, nn.Module | torch.optim.Optimizer] = {}
        self._saved_s = self._started_s = time.monotonic()

    @property
    def minutes(self) -> float:
        """The time spent, over all starts."""
        return round((time.monotonic() - self._started_s) / 60, 1)

    def track(self, **parts: nn.Module | torch.optim.Optimizer) -> None:
        """Name what checkpoints hold, and restore it if there is one."""
        self._parts, path = parts, self.folder / "checkpoint.pt"
        if path.exists():
            saved = torch.load(path, self.device, weights_only=True)
            self.done, self._started_s = saved["done"], time.monotonic() - saved["seconds"]
            for name, part in parts.items():
                part.load_state_dict(saved[name])

    def advance(self, done: int, keep: bool = False) -> None:
        """Note progress, and write a checkpoint if one is due or `keep` is set."""
        self.done, now_s = done, time.monotonic()
        if keep or now_s - self._saved_s > _SAVE_EVERY_S:
            saved = {name: part.state_dict() for name, part in self._parts.items()}
            partial, self._saved_s = self.folder / "checkpoint.partial", now_s
            torch.save({**saved, "done": done, "seconds": now_s - self._started_s}, partial)
            partial.replace(self.folder / "checkpoint.pt")


def _check_same(path: Path, recipe: Recipe) -> None:
    try:
        earlier = Recipe.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: not the recipe of a run; give --out another name") from error
    for name, value in earlier:
        if value != getattr(recipe, name):
            raise InputError(
                f"{path.parent} holds a run whose {name} is {value!s:.200};"
                " repeat its command to go on with it, or give --out another name"
            )
