"""What each suite takes and reports. Light to import, so that a mistake shows at once."""

from typing import NamedTuple

from meem_nav.errors import InputError

FIRST_DETECTION = "first-detection"
LEARNERS = {
    "eem": "eem",
    "eem-goal-or-not": "eem",
    "meem-paper": "meem-paper",
    "meem-no-memory": "meem-no-memory",
}
"""The network that each learned policy uses."""


class Suite(NamedTuple):
    """`options` are those that not every suite takes."""

    episodes: int
    options: tuple[str, ...]
    columns: tuple[str, ...] = ("false_stops", "collisions", "time_s")
    policies: tuple[str, ...] = ()
    """Where they are not those of `search.policy`."""
    published: tuple[str, ...] = ()
    unordered: tuple[str, ...] = ()
    """The splits with one goal, on which only the first policy is run."""


_SCORED = ("--policy", "--weights", "--out", "--ray-address")
_HUSKY = (*_SCORED, "--config", "--camera")
_ON_BOARDS = ("eem", "meem-paper", "frontier", "nearest-frontier", "random")
SUITES = {
    "maps": Suite(220, (*_HUSKY, "--data", "--realistic", "--odometry", "--detector-errors")),
    "doors": Suite(200, (*_HUSKY, "--realistic", "--odometry")),
    "house": Suite(120, (*_HUSKY, "--data", "--absent", "--rearranged")),
    "detector": Suite(600, ("--data", "--config")),
    "grid": Suite(
        300,
        (*_SCORED, "--data"),
        ("as", "ms"),
        (*_ON_BOARDS, "eem-goal-or-not"),
        (
            "MEEM's Table I, SR and SPL for seen, unseen and overall:",
            "  Random   0.19 0.04   0.13 0.04   0.19 0.04",
            "  h-DQN    0.50 0.28   0.19 0.10   0.52 0.29",
            "  MACN     0.26 0.19   0.28 0.21   0.37 0.27",
            "  HRL-GRG  0.61 0.36   0.68 0.42   0.68 0.44",
            "  MEEM     0.89 0.63   0.90 0.63   0.95 0.64",
        ),
    ),
    "tile": Suite(
        1000,
        _SCORED,
        ("steps",),
        (*_ON_BOARDS, "random-fmm", "meem-no-memory"),
        (
            "MEEM's Table II, on its own maps: SR, SPL and DTS",
            "  random          0.103 0.011 162.0",
            "  random-fmm      0.323 0.064 120.0",
            "  meem-no-memory  0.608 0.370  98.5",
            "  meem-paper      0.768 0.401  55.3",
        ),
    ),
    "gibson": Suite(
        1000,
        (*_SCORED, "--data", "--detector-errors", "--training-scenes"),
        ("steps", "sr_stopped", "tp", "tn", "fp", "fn"),
        published=("These are floor plans: do not compare them with figures for the 3D scans.",),
    ),
    "gome": Suite(
        300,
        ("--policy", "--out", "--ray-address", "--config", "--data", "--split"),
        ("false_stops", "collisions", "path_m", "tour_ratio", "nearest_twice"),
        ("auto", "similarity", "given", "random"),
        unordered=("image", "image-no-map"),
    ),
    "explore": Suite(
        100,
        (*_SCORED, "--steps", "--seeds"),
        ("goals", "coverage", "episode_coverage", "nearest_twice"),
        ("ngu", "rnd", "icm", "none"),
    ),
}


def check_policies(suite: str, names: list[str]) -> None:
    """Refuse a policy that a suite with its own does not have."""
    own = SUITES[suite].policies
    if own and (unknown := [name for name in names if name not in own]):
        raise InputError(f"{suite} has no policy {unknown[0]!r:.60}, but {', '.join(own)}")
