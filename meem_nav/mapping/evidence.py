"""What a detector has said of one thing from distinct viewpoints, and what to believe of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from meem_nav.mapping.furniture import Footprint, fit_of, kin_of
from meem_nav.messages import BELIEVED_EVIDENCE, LIKELY_EVIDENCE, View
from meem_nav.sensing.geometry import Array

_SECTOR_RAD = math.tau / 18
_BANDS_M = (2.0, 3.2)
_FAINT, _MOST = 0.3, 3.5
"""What the least and the most confident box count for; between, the confidence's log odds."""
_MISS = 0.5
"""Small, as a detector overlooks many things from half of all viewpoints."""
_FADE = 0.96
"""What each miss leaves of the older support, so that no past outweighs the present for ever."""
_SPREAD_RAD, _KIN_SPREAD_RAD = 0.35, 0.85
"""A look-alike seldom fools a detector from two sides, and a depth shows only from another side."""
_WHOLE_RAD = 1.5
"""A bed that is level with the camera shows its depth only round a corner."""
_KIN_SHARE = 0.5
_LEAD = 1.5
_WIDER = 1.3
Viewpoint = tuple[int, int]


class Belief(NamedTuple):
    """The likeliest class, and how far it can be trusted."""

    label: str
    evidence: float
    settled: bool
    others: tuple[str, ...] = ()


@dataclass
class _Tally:
    frames: float = 0
    misses: float = 0
    votes: dict[str, float] = field(default_factory=dict)


class Evidence:
    """Frames from one viewpoint are averaged, as a detector repeats its mistakes there."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.trusted = False
        """Whether it came from a source that is taken at its word."""
        self.remembered = False
        """Whether it came from a stored map."""
        self._tallies: dict[Viewpoint, _Tally] = {}
        self._views: dict[Viewpoint, View] = {}

    @property
    def views(self) -> tuple[View, ...]:
        """One for each viewpoint that it was recognised from, the best first."""
        return tuple(sorted(self._views.values(), key=lambda v: (-v.confidence, -_width_m(v))))

    def add_view(self, eye: tuple[float, float], surface: Array, confidence: float) -> bool:
        """Note the N x 2 points that were recognised from a place; return whether that is news."""
        centre = surface.mean(axis=0)
        sideways = (surface - eye) @ (eye[1] - centre[1], centre[0] - eye[0])
        ends = eye, surface[sideways.argmin()], surface[sideways.argmax()]
        place, right, left = ((x, y) for x, y in np.round(ends, 2).tolist())
        view, key = View(place, right, left, round(confidence, 3)), _viewpoint(eye, centre)
        known = self._views.get(key)
        if known and _width_m(view) <= _WIDER * _width_m(known) and confidence <= known.confidence:
            return False
        self._views[key] = view
        return True

    def add_frame(
        self, eye: tuple[float, float], centre: Array, said: Mapping[str, float], shown: float = 1.0
    ) -> None:
        """Count one frame's best confidence for each class; with none, a miss in plain view.

        A miss counts by how well the thing was `shown`, from 0 to 1.
        """
        if not said:
            for tally in self._tallies.values():
                tally.votes = {label: _FADE**shown * vote for label, vote in tally.votes.items()}
        tally = self._tallies.setdefault(_viewpoint(eye, centre), _Tally())
        tally.frames += 1 if said else shown
        tally.misses += 0 if said else shown
        for label, confidence in said.items():
            odds = math.log(confidence / max(1 - confidence, 1e-6))
            tally.votes[label] = tally.votes.get(label, 0) + min(_FAINT + max(odds, 0), _MOST)

    def absorb(self, other: "Evidence") -> None:
        """Take over what is known of another part of the same thing."""
        self.trusted |= other.trusted
        self.remembered |= other.remembered
        self._tallies, self._views = other._tallies | self._tallies, other._views | self._views

    def belief(self, surface: Array) -> Belief:
        """Weigh the votes by how well the thing's size suits each class."""
        if self.trusted:
            return Belief(self.label, BELIEVED_EVIDENCE, settled=True)
        kin, tallies = kin_of(self.label), self._tallies.values()
        spread_rad = self._spread_rad(surface.mean(axis=0))
        all_round = spread_rad >= (_KIN_SPREAD_RAD if len(kin) > 1 else _SPREAD_RAD)
        footprint = Footprint.of(surface)
        whole = spread_rad >= _WHOLE_RAD if len(kin) > 1 else all_round
        fits = {label: fit_of(label, footprint, whole) for label in kin}
        votes = {label: sum(t.votes.get(label, 0) / t.frames for t in tallies) for label in kin}
        scores = {}
        for label, own in votes.items():
            # Votes for a class that the size rules out mostly mean its look-alike.
            lent = sum(_KIN_SHARE * votes[k] for k in kin if fits[k] < fits[label])
            scores[label] = fits[label] * own + (lent if own >= 1 else min(lent, _MOST))
        scores[self.label] += LIKELY_EVIDENCE * self.remembered
        best, *others = sorted(kin, key=lambda label: -scores[label])
        evidence = scores[best] - _MISS * sum(t.misses / max(t.frames, 1) for t in tallies)
        leads = all(scores[best] >= _LEAD * scores[other] for other in others)
        settled = all_round and leads and evidence >= BELIEVED_EVIDENCE
        possible = (other for other in others if fits[other] >= fits[best])
        return Belief(
            best, round(evidence, 2), settled, () if settled and whole else tuple(possible)
        )

    def _spread_rad(self, centre: Array) -> float:
        eyes = [view.eye for view in self._views.values() if view.confidence >= 0.5]
        bearings = np.array([math.atan2(y - centre[1], x - centre[0]) for x, y in eyes])
        return float(np.arccos(np.cos(bearings[:, None] - bearings)).max(initial=0))


def _viewpoint(eye: tuple[float, float], centre: Array) -> Viewpoint:
    x, y = eye[0] - centre[0], eye[1] - centre[1]
    return int(math.atan2(y, x) // _SECTOR_RAD), sum(math.hypot(x, y) > m for m in _BANDS_M)


def _width_m(view: View) -> float:
    return math.dist(view.left, view.right)
