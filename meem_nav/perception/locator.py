"""Works out where a photo was taken, from views whose places are known."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from meem_nav.perception.agreement import Evidence, agreement, improve
from meem_nav.perception.relief import Patches, Relief
from meem_nav.perception.resection import guess_vantage
from meem_nav.sensing.geometry import Array, Pose, wrap

_SIDES_PX = (720, 420, 250)
"""The photo is matched at each, as it may show a thing nearer or farther than the robot saw it."""
_TEMPERATURE = 0.07
_MOST_PATCHES = 30_000
"""Of some 300 views; about 200 MB. Past it, those least like the photo make room."""
_MATCHES_A_VIEW, _MOST_GUESSES = 50, 24
_ROUGH_STEPS, _FINE_STEPS = 150, 400
_LEAPS, _WORTH_LEAPS = 3, 150.0
_SAME_M, _SAME_RAD = 1.5, 0.7


@dataclass
class _Guess:
    vantage: Array
    pivot: Array
    score: float = -math.inf
    is_new: bool = True

    @property
    def pose(self) -> Pose:
        x, y, yaw = self.vantage[:3].tolist()
        return Pose(x, y, wrap(yaw))


class PhotoLocator:
    """Each view proposes a vantage, and all of them together judge it."""

    def __init__(self, photo: Array, patches: Patches) -> None:
        side_px = max(photo.shape[:2])
        grids, features = zip(*(patches(photo, side / side_px) for side in _SIDES_PX), strict=True)
        every = np.concatenate([it.reshape(-1, it.shape[2]) for it in features])
        self._mean, self._spread = every.mean(axis=0), every.std(axis=0)
        self._spread += 0.5 * self._spread.mean() + 1e-6
        self._features = [self._standardised(it) for it in features]
        self._blends = [
            (_blend(grids[0][:, 0, 1], it[:, 0, 1]), _blend(grids[0][0, :, 0], it[0, :, 0]))
            for it in grids
        ]
        half = np.array(photo.shape[1::-1]) / 2 / side_px
        self._nodes = nodes = (grids[0] + 0.5) / side_px - half
        self._grid = np.concatenate([nodes[0, 0], nodes[-1, -1] - nodes[-2, -2], half])
        # Untouched rows take no memory.
        self._likeness = np.empty((_MOST_PATCHES, *nodes.shape[:2]), np.float32)
        self._points, self._directions = np.empty((2, _MOST_PATCHES, 3))
        self._levels, self._peaks = np.zeros(_MOST_PATCHES), np.full(_MOST_PATCHES, -np.inf)
        self._node_sums, self._summed, self._count = np.full(nodes.shape[:2], -np.inf), 0, 0
        self._guesses: list[_Guess] = []
        self._random = np.random.default_rng(0)

    def add(self, relief: Relief) -> None:
        """Take one more view."""
        if not relief.is_raised.any():
            return
        likeness, raised = self._likeness_of(relief.features), relief.is_raised
        self._node_sums = np.logaddexp(self._node_sums, logsumexp(likeness, axis=0))
        self._summed += len(likeness)
        likeness, points = likeness[raised], relief.points[raised]
        levels = logsumexp(likeness, axis=(1, 2)) - math.log(likeness[0].size)
        excess = likeness - np.maximum(levels[:, None, None], self._node_levels())
        nodes, peaks = excess.reshape(len(points), -1).argmax(axis=1), excess.max(axis=(1, 2))

        rows = np.argsort(self._peaks, kind="stable")[: len(points)]
        self._count, rays = max(self._count, rows.max() + 1), points - relief.eye
        self._likeness[rows], self._points[rows], self._levels[rows] = likeness, points, levels
        self._directions[rows] = rays / np.linalg.norm(rays, axis=1, keepdims=True)
        self._peaks[rows] = peaks

        best = np.argsort(-peaks)[:_MATCHES_A_VIEW]
        best = best[np.unique(nodes[best], return_index=True)[1]]
        if guess := guess_vantage(points[best], self._nodes.reshape(-1, 2)[nodes[best]]):
            self._guesses.append(_Guess(*guess))

    def leads(self) -> list[tuple[Pose, float]]:
        """Improve the likeliest vantages, and return distinct places with their evidence."""
        if not self._guesses:
            return []
        held, rows = slice(self._count), np.arange(self._count)
        shown = self._likeness, self._levels, self._node_levels(), self._grid
        evidence = Evidence(self._points[held], self._directions[held], rows, *shown)
        for guess in self._guesses:
            guess.score = agreement(guess.vantage, evidence)
        self._guesses.sort(key=lambda guess: -guess.score)
        self._improve(evidence, [it for it in self._guesses[:10] if it.is_new], _ROUGH_STEPS)
        self._improve(evidence, self._guesses[:1], _FINE_STEPS)
        for _ in range(_LEAPS * (self._guesses[0].score > _WORTH_LEAPS)):
            self._improve(evidence, self._guesses[:1], _FINE_STEPS, leap=True)
        distinct: list[_Guess] = []
        for guess in self._guesses:
            if not any(guess.pose.is_near(it.pose, _SAME_M, _SAME_RAD) for it in distinct):
                distinct.append(guess)
        self._guesses = distinct[:_MOST_GUESSES]
        return [(guess.pose, guess.score) for guess in self._guesses]

    def _improve(
        self, evidence: Evidence, guesses: list[_Guess], steps: int, leap: bool = False
    ) -> None:
        for guess in guesses:
            vantage = improve(guess.vantage, guess.pivot, evidence, steps, self._random, leap)
            if (score := agreement(vantage, evidence)) > guess.score:
                guess.vantage, guess.score = vantage, score
            guess.is_new = False
        self._guesses.sort(key=lambda guess: -guess.score)

    def _node_levels(self) -> Array:
        return self._node_sums - math.log(self._summed)

    def _standardised(self, features: Array) -> Array:
        centred = (features - self._mean) / self._spread
        return np.asarray(centred / np.linalg.norm(centred, axis=-1, keepdims=True).clip(1e-6))

    def _likeness_of(self, features: Array) -> Array:
        """Return N x rows x columns on the finest grid, each at its best scale."""
        ours = self._standardised(features)
        scales = (
            down @ np.tensordot(ours, theirs, (1, 2)) @ across.T
            for theirs, (down, across) in zip(self._features, self._blends, strict=True)
        )
        return np.asarray(np.maximum.reduce([*scales]) / np.float32(_TEMPERATURE))


def _blend(fine: Array, coarse: Array) -> Array:
    """Return the matrix that interpolates values at `coarse` places to `fine` ones."""
    return np.array([np.interp(fine, coarse, unit) for unit in np.eye(len(coarse))], np.float32).T


def warm_locator() -> None:
    """Compile the kernels, or load them, by placing a photo by four points."""
    points, vantage = np.ones((4, 3)), np.zeros(7)
    guess_vantage(points, np.zeros((4, 2)))
    shown = np.zeros((4, 2, 2), np.float32), np.zeros(4), np.zeros((2, 2)), np.ones(6)
    evidence = Evidence(points, points, np.arange(4), *shown)
    agreement(improve(vantage, points[0], evidence, 1, np.random.default_rng(0)), evidence)
