"""GOME's choice among goals, and its reward (Lee and Moon, 2025)."""

from typing import Any

from meem_nav.settings.core import GoalSettings

XI = GoalSettings().xi


def goal_rewards(view: Any, goals: Any, xi: float = XI) -> Any:
    """Return sim^xi for ... x D features of views and ... x G x D of goals, in NumPy or torch.

    The priority goal has the highest. The paper prints 1 / sim^xi, which pays more for far goals,
    against its own text.
    """
    products = (goals * view[..., None, :]).sum(-1)
    lengths = ((goals * goals).sum(-1) * (view * view).sum(-1)[..., None]) ** 0.5
    return (products / lengths.clip(min=1e-12)).clip(min=0) ** xi
