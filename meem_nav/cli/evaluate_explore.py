"""`meem-nav eval explore`, which trains where the other suites only drive."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from meem_nav.cli.options import needs
from meem_nav.cli.progress import tracked
from meem_nav.evaluation.suites import SUITES

if TYPE_CHECKING:
    from meem_nav.parallel import Workers


def score_weights(weights: Path, episodes: int, seed: int) -> list[dict[str, Any]]:
    """Return the row of a policy that has been trained already."""
    needs("gymnasium", "train", "explore")
    from meem_nav.evaluation.explore import rows_of, score_policy
    from meem_nav.memory.priority import XI
    from meem_nav.policy.weights import load_weights, read_weights

    policy, xi = load_weights(weights, "gome-ngu"), read_weights(weights)[1].get("xi", XI)
    return rows_of([score_policy(policy, weights.stem, float(xi), episodes, seed)])


def compare_bonuses(
    names: list[str], seeds: range, steps: int, episodes: int, workers: "Workers", out: Path | None
) -> list[dict[str, Any]]:
    """Train with each bonus and seed, draw the visits into `out`, and return the rows."""
    needs("stable_baselines3", "train", "explore")
    import numpy as np

    from meem_nav.evaluation import explore
    from meem_nav.training.goals_env import course

    bonuses = list(dict.fromkeys(names or SUITES["explore"].policies))
    runs = explore.run_all(bonuses, seeds, steps, episodes, workers, out)
    scores = [it for run in tracked(runs, len(bonuses) * len(seeds), "runs") for it in run]
    if out:
        from meem_nav.drawing.visits import draw_visits

        visits = {
            name: np.sum([it.visits for it in scores if it.policy == name], 0) for name in bonuses
        }
        home = course(0)
        draw_visits(visits, explore.CELL_M, home.world, home.start, home.goals, out / "visits.png")
    return explore.rows_of(scores)
