"""Runs a suite's trials for several policies, in parallel and resumably."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from joblib import Parallel, delayed

from meem_nav.evaluation.maps import Trial, run_trial
from meem_nav.evaluation.results import Result, ResultFile
from meem_nav.settings import Settings


def run_trials(
    trials: Sequence[Trial], policies: Mapping[str, Settings], workers: int, out: Path | None
) -> Iterator[Result]:
    """Yield a result for each trial and policy, those already in `out` first."""
    log = pictures = None
    if out:
        pictures = out / "failures"
        pictures.mkdir(parents=True, exist_ok=True)
        log = ResultFile(out / "episodes.jsonl")
    setups = {policy: _describe(settings) for policy, settings in policies.items()}
    jobs = []
    # Map by map, so that a worker loads each once.
    for trial in sorted(trials, key=lambda trial: trial.world):
        for policy, settings in policies.items():
            run = hashlib.sha256(f"{trial} {policy} {setups[policy]}".encode()).hexdigest()[:16]
            if log and run in log.known:
                yield log.known[run]
            else:
                jobs.append(delayed(_run)(run, trial, policy, settings, pictures))
    for result in Parallel(workers, return_as="generator_unordered", batch_size=1)(jobs):
        if log:
            log.append(result)
        yield result


def _run(run: str, trial: Trial, policy: str, settings: Settings, pictures: Path | None) -> Result:
    return run_trial(trial, policy, settings, pictures).model_copy(update={"run": run})


def _describe(settings: Settings) -> str:
    """Return the settings with the weights' content, once those are known to load."""
    if settings.search.policy != "eem":
        return settings.model_dump_json(exclude={"search": {"weights"}})
    from meem_nav.policy.weights import SHIPPED, load_eem

    load_eem(settings.search.weights)
    weights = (settings.search.weights or SHIPPED).read_bytes()
    return settings.model_dump_json() + hashlib.sha256(weights).hexdigest()
