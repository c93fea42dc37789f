"""The choice of sub-goals as a Gymnasium environment, for other libraries' trainers.

Importing this registers it as `meem_nav/SubGoals-v0`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from meem_nav.errors import InputError
from meem_nav.habitat import HabitatAgent
from meem_nav.policy.eem import weighted
from meem_nav.policy.eem_network import LIMIT, OBSERVATION
from meem_nav.policy.layers import WINDOW, layers_of
from meem_nav.policy.weights import load_weights
from meem_nav.sensing.geometry import Array
from meem_nav.training.sub_goals import SubGoalTask
from meem_nav.training.worlds import DWELLING, check_worlds, draw_walk

_COST_PER_M = 0.02
_ATTEMPTS = 100


class SubGoalEnv(gymnasium.Env[Array, Array]):
    """An action is a log factor for each cell, and is used just as the robot uses the EEM's.

    The reward is 1 for stopping at the goal, less 0.02 for each metre.
    """

    def __init__(
        self,
        worlds: str | Sequence[str] = DWELLING,
        weights: str | Path | None = None,
        render_mode: None = None,
    ) -> None:
        """`worlds` are as for `meem-nav train`. The affinities are those of `weights`."""
        self._worlds = check_worlds([worlds] if isinstance(worlds, str) else worlds)
        self._network = load_weights(Path(weights).expanduser() if weights else None)
        self._agent = HabitatAgent("frontier", "sensor", radius_m=0.1)
        self.observation_space = gymnasium.spaces.Box(-100, 100, OBSERVATION, np.float32)
        self.action_space = gymnasium.spaces.Box(-LIMIT, LIMIT, (WINDOW * WINDOW,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a search in which there is a choice to make."""
        super().reset(seed=seed)
        for _ in range(_ATTEMPTS):
            world = self._worlds[self.np_random.integers(len(self._worlds))]
            self._task = SubGoalTask(draw_walk(world, self.np_random), self._agent)
            if not self._task.is_over:
                return self._observe(), {"goal": self._task.stepper.goal}
        raise InputError("the goal is in view from every start: use larger worlds")

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Choose a sub-goal, and walk until the next choice."""
        task, stepper = self._task, self._task.stepper
        if task.is_over:
            raise gymnasium.error.ResetNeeded("the episode is over")
        if np.isnan(action).any():
            raise InputError("the action holds NaN")
        assert task.situation
        factors = np.clip(np.reshape(action, (WINDOW, WINDOW)), -LIMIT, LIMIT)
        first = stepper.steps
        task.choose(weighted(task.situation, self._layers.read(factors)))
        walked_m = np.hypot(*np.diff(stepper.track[first:], axis=0).T[:2]).sum()
        reward, ran_out = float(task.is_there - _COST_PER_M * walked_m), task.is_over
        info = {"is_success": task.is_there}
        return self._observe(), reward, stepper.stopped, ran_out and not stepper.stopped, info

    def _observe(self) -> Array:
        network, situation = self._network, self._task.situation
        assert situation
        self._layers = layers_of(situation, network.index_of).window()
        return network.features_of(self._layers, network.index_of(situation.goal))[0].numpy().copy()


gymnasium.register("meem_nav/SubGoals-v0", f"{__name__}:SubGoalEnv")
