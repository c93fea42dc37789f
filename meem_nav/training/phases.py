"""GOME-NGU's two phases, on Stable-Baselines3's PPO."""

from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecEnvWrapper

from meem_nav.policy.mlp import ACTION_SIZE, IMAGE_SIZE, OBSERVATION_SIZE, Mlp
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.training.bonuses import BONUSES, POLICIES, ngu_policy
from meem_nav.training.goals_env import GoalsEnv

ENVIRONMENTS, ROLLOUT = 32, 64
_HIDDEN = [128, 64]


class Curious(VecEnvWrapper):
    """Adds a bonus on the pictures, and records where each episode went."""

    def __init__(self, environments: VecEnv, bonus: str) -> None:
        super().__init__(environments)
        self._bonus = BONUSES[bonus](IMAGE_SIZE, ACTION_SIZE) if bonus in BONUSES else None
        self._tracks: list[list[Pose]] = [[] for _ in range(self.num_envs)]
        self.episodes: list[tuple[Array, dict[str, Any]]] = []
        """Each finished episode's N x 2 track, and its last info."""

    def reset(self) -> Any:
        """Start every episode."""
        self._before = np.asarray(self.venv.reset())
        return self._before

    def step_async(self, actions: Array) -> None:
        """Keep the actions for the bonus."""
        self._actions = actions
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        """Return the step, with the bonus in its rewards."""
        observations, rewards, ended, infos = self.venv.step_wait()
        after = np.array(observations)
        for index, info in enumerate(infos):
            self._tracks[index].append(info["pose"])
            if ended[index]:
                after[index] = info["terminal_observation"]
                self.episodes.append((np.array(self._tracks[index])[:, :2], info))
                self._tracks[index] = []
        if self._bonus:
            step = self._before[:, :IMAGE_SIZE], self._actions, after[:, :IMAGE_SIZE], ended
            weight = ngu_policy(POLICIES - 1)[0]
            rewards = rewards + weight * self._bonus(*map(torch.as_tensor, step)).numpy()
        self._before = np.asarray(observations)
        return observations, rewards, ended, infos


def explore(bonus: str, steps: int, seed: int) -> tuple[PPO, Curious]:
    """Train from one start, with every goal paying 1, and a bonus unless it is `none`."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    environments = Curious(DummyVecEnv([GoalsEnv] * ENVIRONMENTS), bonus)
    return _ppo(environments, seed).learn(steps), environments


def exploit(explorer: PPO, xi: float, steps: int, seed: int) -> Mlp:
    """Train on from any start with the goals' rewards alone, and return the policy."""
    model = _ppo(DummyVecEnv([lambda: GoalsEnv(anywhere=True, xi=xi)] * ENVIRONMENTS), seed)
    model.policy.load_state_dict(explorer.policy.state_dict())
    trained = model.learn(steps).policy
    policy = Mlp("gome-ngu", (OBSERVATION_SIZE, *_HIDDEN, ACTION_SIZE), "elu")
    actor = torch.nn.Sequential(*trained.mlp_extractor.policy_net, trained.action_net)
    policy.layers.load_state_dict(actor.state_dict())
    return policy.eval()


def _ppo(environments: VecEnv, seed: int) -> PPO:
    # On a GPU, a network this small waits for the copies.
    return PPO(
        "MlpPolicy",
        environments,
        n_steps=ROLLOUT,
        batch_size=256,
        n_epochs=4,
        learning_rate=5e-4,
        gamma=ngu_policy(POLICIES - 1)[1],
        policy_kwargs={"net_arch": _HIDDEN, "activation_fn": torch.nn.ELU},
        seed=seed,
        device="cpu",
    )
