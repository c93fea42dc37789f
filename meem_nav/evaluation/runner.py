"""Runs a suite's trials for several policies, in parallel and resumably."""

import functools
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from meem_nav.evaluation.results import Result, ResultFile
from meem_nav.evaluation.trials import Contender, RunTrial, Trial
from meem_nav.parallel import Workers


def run_trials(
    run_trial: RunTrial,
    trials: Mapping[Trial, Sequence[Contender]],
    workers: Workers,
    out: Path | None,
) -> Iterable[Result]:
    """Yield a result for each trial and each of its contenders, those already in `out` first."""
    log = pictures = None
    if out:
        pictures = out.resolve() / "failures"
        pictures.mkdir(parents=True, exist_ok=True)
        log = ResultFile(out / "episodes.jsonl")
    describe = functools.cache(_describe)
    jobs = []
    # Map by map, so that a worker loads each once.
    for trial in sorted(trials, key=lambda trial: trial.world):
        missing = {}
        for contender in trials[trial]:
            run = hashlib.sha256(f"{trial} {describe(contender)}".encode()).hexdigest()[:16]
            if log and run in log.known:
                yield log.known[run]
            else:
                missing[run] = contender
        # A trial's policies share a worker, which remembers what the detector has seen.
        if missing:
            jobs.append((run_trial, trial, missing, pictures))
    for results in workers.map(_run, jobs):
        for result in results:
            if log:
                log.append(result)
            yield result


def _run(
    run_trial: RunTrial, trial: Trial, contenders: dict[str, Contender], pictures: Path | None
) -> list[Result]:
    # On a cluster, this may be another computer.
    if pictures:
        pictures.mkdir(parents=True, exist_ok=True)
    return [replace(run_trial(trial, it, pictures), run=run) for run, it in contenders.items()]


def _describe(contender: Contender) -> str:
    """Return the contender with its weights' content in place of their path."""
    content = contender.weights.read_bytes() if contender.weights else b""
    return f"{contender.with_weights(Path())} {hashlib.sha256(content).hexdigest()}"
