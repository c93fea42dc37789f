"""Runs a suite's trials for several policies, in parallel and resumably."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed

from meem_nav.evaluation.results import Result, ResultFile
from meem_nav.evaluation.trials import Contender, RunTrial, Trial


def run_trials(
    run_trial: RunTrial,
    trials: Sequence[Trial],
    contenders: Sequence[Contender],
    workers: int,
    out: Path | None,
) -> Iterable[Result]:
    """Yield a result for each trial and contender, those already in `out` first."""
    log = pictures = None
    if out:
        pictures = out / "failures"
        pictures.mkdir(parents=True, exist_ok=True)
        log = ResultFile(out / "episodes.jsonl")
    setups = [_describe(contender) for contender in contenders]
    jobs = []
    # Map by map, so that a worker loads each once.
    for trial in sorted(trials, key=lambda trial: trial.world):
        for contender, setup in zip(contenders, setups, strict=True):
            run = hashlib.sha256(f"{trial} {setup}".encode()).hexdigest()[:16]
            if log and run in log.known:
                yield log.known[run]
            else:
                jobs.append(delayed(_run)(run_trial, run, trial, contender, pictures))
    # A trial's policies share a worker, which remembers what the detector has seen.
    for result in Parallel(workers, return_as="generator_unordered", batch_size=len(setups))(jobs):
        if log:
            log.append(result)
        yield result


def _run(
    run_trial: RunTrial, run: str, trial: Trial, contender: Contender, pictures: Path | None
) -> Result:
    return replace(run_trial(trial, contender, pictures), run=run)


def _describe(contender: Contender) -> str:
    """Return the contender with its weights' content, once those are known to load."""
    search = contender.settings.search
    if search.policy != "eem":
        return str(contender)
    from meem_nav.policy.weights import SHIPPED, load_eem

    load_eem(search.weights)
    return f"{contender} {hashlib.sha256((search.weights or SHIPPED).read_bytes()).hexdigest()}"
