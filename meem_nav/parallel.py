"""Runs jobs in processes on this computer, or on a Ray cluster."""

import contextlib
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from joblib import Parallel, delayed

from meem_nav.errors import InputError

T = TypeVar("T")


class Workers(NamedTuple):
    """A number of processes, or else all the cores of a cluster."""

    processes: int = 1
    ray_address: str | None = None

    def map(self, function: Callable[..., T], jobs: Sequence[tuple[Any, ...]]) -> Iterator[T]:
        """Yield the result for each tuple of arguments as it ends, in any order."""
        if self.ray_address is None:
            parallel = Parallel(self.processes, return_as="generator_unordered")
            return parallel(delayed(function)(*job) for job in jobs)
        return _on_ray(self.ray_address, function, jobs)


def _on_ray(
    address: str, function: Callable[..., T], jobs: Sequence[tuple[Any, ...]]
) -> Iterator[T]:
    try:
        import ray
    except ModuleNotFoundError as error:
        raise InputError('--ray-address needs Ray: run `pip install ".[ray]"`') from error
    try:
        if not ray.is_initialized():
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"{address}: no Ray cluster answers there: {error}") from error
    remote = ray.remote(function).options(scheduling_strategy="SPREAD")
    running = [remote.remote(*job) for job in jobs]
    try:
        while running:
            (done,), running = ray.wait(running)
            yield ray.get(done)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    finally:
        for job in running:
            with contextlib.suppress(ray.exceptions.RayError):
                ray.cancel(job)
