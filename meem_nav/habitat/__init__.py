"""The same map and search for Habitat's ObjectNav task, with its discrete actions."""

from meem_nav.habitat.agent import HabitatAgent

__all__ = ["HabitatAgent"]
