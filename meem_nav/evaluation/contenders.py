"""From the names of policies to what each is run with: its settings and its weights."""

from pathlib import Path

from meem_nav.errors import InputError
from meem_nav.evaluation.suites import FIRST_DETECTION, LEARNERS, SUITES
from meem_nav.evaluation.trials import Contender
from meem_nav.perception.models import with_detector_classes
from meem_nav.settings import load_settings


def choose_contenders(
    suite: str, names: list[str], config: Path | None, weights: Path | None
) -> list[Contender]:
    """Return the policies on the usual robot. `weights` go to those that they are weights of."""
    contenders, own_policies = [], SUITES[suite].policies
    for name in names:
        key = "search.belief" if name == FIRST_DETECTION else "search.policy"
        settings = load_settings(config, {} if own_policies else {key: name})
        settings = with_detector_classes(settings) if suite == "house" else settings
        learner = LEARNERS.get(name if own_policies else settings.search.policy)
        contenders.append(Contender(name, settings, learner=learner))
    if not any(contender.learner for contender in contenders):
        if weights:
            raise InputError("--weights is for a learned policy, and none is among those to run")
        return contenders
    return _with_weights(contenders, weights, suite if own_policies else "buildings")


def _with_weights(
    contenders: list[Contender], weights: Path | None, domain: str
) -> list[Contender]:
    # Not at the top, as the baselines need no torch.
    from meem_nav.policy.weights import Design, load_weights, read_weights, shipped

    weights = weights or contenders[0].settings.search.weights
    learners = [it.learner for it in contenders if it.learner]
    owner = Design.of(read_weights(weights)[0]).policy if weights else None
    files = {learner: shipped(learner, domain) for learner in learners}
    if weights:
        files[owner if owner and owner in learners else learners[0]] = weights.resolve()
    for learner, path in files.items():
        load_weights(path, learner, domain)
    return [it.with_weights(files[it.learner]) if it.learner else it for it in contenders]
