"""The policies that order the search. None of them decides what is reachable or when it ends."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from meem_nav.messages import MapObject, Recollection
from meem_nav.policy.survey import Survey
from meem_nav.sensing.geometry import Array
from meem_nav.settings.core import LEARNED, SearchSettings


@dataclass(frozen=True)
class Situation:
    """All that a policy may base its values on."""

    survey: Survey
    goal: str
    objects: tuple[MapObject, ...]
    recollection: Recollection


class Policy(Protocol):
    """Values views."""

    def __call__(self, situation: Situation) -> Array:
        """Return a positive value for each place and direction of `survey.viewpoints`."""


def frontier(situation: Situation) -> Array:
    """Area revealed against the time that it takes."""
    survey, views = situation.survey, situation.survey.viewpoints
    return np.asarray(views.gains_m2**survey.GAIN_POWER / (views.seconds + survey.OVERHEAD_S))


def nearest_frontier(situation: Situation) -> Array:
    """The soonest view of anything new (Yamauchi, 1997)."""
    return np.asarray(1 / (1 + situation.survey.viewpoints.seconds))


class RandomViews:
    """Any view of anything new."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def __call__(self, situation: Situation) -> Array:
        """Return a random value for each view."""
        return 1 - self._random.random(situation.survey.viewpoints.seconds.shape)


def make_policy(search: SearchSettings) -> Policy:
    """Return the configured policy."""
    if search.policy in LEARNED:
        # torch takes a second or two to import, which the rules need not pay.
        from meem_nav.policy.eem import EemPolicy
        from meem_nav.policy.paper import PaperPolicy
        from meem_nav.policy.weights import load_weights

        network = load_weights(search.weights, search.policy)
        return EemPolicy(network) if search.policy == "eem" else PaperPolicy(network)
    if search.policy == "random":
        return RandomViews()
    return frontier if search.policy == "frontier" else nearest_frontier
