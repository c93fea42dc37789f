"""The progress bar that long commands share. It goes to stderr, so that results can be piped."""

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def tracked(items: Iterable[T], total: int, what: str) -> Iterable[T]:
    """Yield `items`, showing how many have come."""
    from rich.console import Console
    from rich.progress import track

    return track(items, what, total=total, console=Console(stderr=True), transient=True)
