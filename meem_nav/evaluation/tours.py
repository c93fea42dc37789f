"""How good an order of goals was, by travel on the true map."""

from collections.abc import Sequence
from itertools import pairwise, permutations

import numpy as np

from meem_nav.sensing.geometry import Array


def best_length(from_start: Array, between: Array) -> float:
    """Return the shortest way through all the goals, by trying every order."""
    orders = np.array([*permutations(range(len(from_start)))])
    legs = between[orders[:, :-1], orders[:, 1:]].sum(axis=1)
    return float((from_start[orders[:, 0]] + legs).min())


def takes_nearest_twice(order: Sequence[int], from_start: Array, between: Array) -> bool:
    """Return GOME-NGU's measure. The last goal does not count, as it is no choice."""
    left, travel, nearest = set(range(len(from_start))), from_start, []
    for goal in order:
        nearest.append(len(left) > 1 and travel[goal] <= min(travel[other] for other in left))
        left, travel = left - {goal}, between[goal]
    return any(first and second for first, second in pairwise(nearest))
