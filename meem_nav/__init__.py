"""Object and pose navigation for a Clearpath Husky, from an RGB-D camera and odometry."""

from typing import Any

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line and the launch files start without Numba or torch.
    if name == "Agent":
        from meem_nav.agent import Agent

        return Agent
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
