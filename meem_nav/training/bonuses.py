"""Intrinsic rewards for any vectorised task: batches of tensors in, a reward for each out.

NGU is Badia et al. (2020), RND is Burda et al. (2018), and ICM is Pathak et al. (2017).
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from meem_nav.memory.novelty import EpisodicNovelty
from meem_nav.policy.mlp import layers

EMBEDDING = 32
EMBEDDING_SIZES = (128, 128, EMBEDDING)
POLICIES = 32
_MOST_MODULATION = 5.0
_BATCH = 256
_DISCOUNT = 0.99


def ngu_policy(index: int) -> tuple[float, float]:
    """Return the bonus's weight and the discount in NGU's family: 0 exploits, 31 explores."""
    last = POLICIES - 1
    slope = 10 * (2 * index - (last - 1)) / (last - 1)
    share = {0: 0.0, last: 1.0}.get(index, 1 / (1 + math.exp(-slope)))
    return 0.3 * share, 1 - 0.003 ** (1 - index / last) * 0.01 ** (index / last)


class Moments(nn.Module):
    """A running mean and deviation."""

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("variance", torch.ones(shape))

    @property
    def deviation(self) -> Tensor:
        """Never zero."""
        return (self.variance + 1e-8).sqrt()

    def add(self, batch: Tensor) -> None:
        """Take more values, along the first axis."""
        self.count += len(batch)
        share, step = len(batch) / self.count, batch.mean(0) - self.mean
        self.mean += share * step
        self.variance += share * (
            batch.var(0, correction=0) + (1 - share) * step**2 - self.variance
        )


class Bonus(nn.Module):
    """Learns as it is called, also inside a trainer's `no_grad` or `inference_mode`.

    Observations are flattened. What is not finite counts as 0, or it would spoil the weights.
    Actions are B x A floats, or B whole numbers below A.
    """

    RATE = 5e-4

    def __init__(self) -> None:
        super().__init__()
        self._spread = Moments()
        self._returns: Tensor | float = 0.0
        self._unlearned: list[tuple[Tensor, Tensor, Tensor]] = []
        self._optimiser: torch.optim.Optimizer | None = None

    def forward(self, before: Tensor, actions: Tensor, after: Tensor, ended: Tensor) -> Tensor:
        """Return B rewards for one step, over the deviation of their discounted sums."""
        with torch.inference_mode(False), torch.no_grad():
            before, after = (it.flatten(1).float().nan_to_num(0, 0, 0) for it in (before, after))
            rewards = self.raw(before, actions := actions.nan_to_num(0, 0, 0), after, ended.clone())
            self._returns = _DISCOUNT * self._returns + rewards
            self._spread.add(self._returns)
            self._unlearned.append((before, actions, after))
            if len(self._unlearned) * len(rewards) >= _BATCH:
                self._learn()
            # Until there are values to spread, their own size is the only scale.
            return rewards / torch.maximum(self._spread.deviation, 0.1 * self._spread.mean)

    def raw(self, before: Tensor, actions: Tensor, after: Tensor, ended: Tensor) -> Tensor:
        """Return the rewards as the paper defines them."""
        raise NotImplementedError

    def loss(self, before: Tensor, actions: Tensor, after: Tensor) -> Tensor:
        """Return what the networks minimise."""
        raise NotImplementedError

    @torch.enable_grad()
    def _learn(self) -> None:
        # Made late, as the module is moved to its device after it is built.
        self._optimiser = self._optimiser or torch.optim.Adam(self.parameters(), self.RATE)
        batch, self._unlearned = map(torch.cat, zip(*self._unlearned, strict=True)), []
        self._optimiser.zero_grad()
        self.loss(*batch).backward()
        self._optimiser.step()


class InverseDynamics(nn.Module):
    """An embedding that keeps what the agent can change, as it must tell the action between two."""

    def __init__(self, observation_size: int, action_size: int) -> None:
        super().__init__()
        self.embed = layers(observation_size, *EMBEDDING_SIZES)
        self._head = layers(2 * EMBEDDING, 128, action_size)

    def loss(self, before: Tensor, actions: Tensor, after: Tensor) -> Tensor:
        """Return the cross-entropy of discrete actions, or the squared error of continuous ones."""
        guess = self._head(torch.cat([self.embed(before), self.embed(after)], dim=1))
        if actions.is_floating_point():
            return functional.mse_loss(guess, actions.float())
        return functional.cross_entropy(guess, actions.flatten().long())


class Rnd(Bonus):
    """The error of a predictor of a fixed random network."""

    RATE = 1e-4

    def __init__(self, observation_size: int, action_size: int = 0) -> None:
        super().__init__()
        self._seen = Moments(observation_size)
        self.target = layers(observation_size, 128, 128).requires_grad_(False)
        self.predictor = layers(observation_size, 128, 128, 128, 128)

    def raw(self, before: Tensor, actions: Tensor, after: Tensor, ended: Tensor) -> Tensor:
        """Return the mean squared difference over the features."""
        self._seen.add(after)
        return self._errors(after)

    def loss(self, before: Tensor, actions: Tensor, after: Tensor) -> Tensor:
        """Return the same error."""
        return self._errors(after).mean()

    def _errors(self, observations: Tensor) -> Tensor:
        normal = ((observations - self._seen.mean) / self._seen.deviation).clamp(-5, 5)
        return (self.predictor(normal) - self.target(normal)).square().mean(dim=1)


class Icm(Bonus):
    """The error of a forward model, in an inverse-dynamics embedding."""

    RATE, ETA, FORWARD_SHARE = 1e-3, 0.01, 0.2

    def __init__(self, observation_size: int, action_size: int) -> None:
        super().__init__()
        self._action_size = action_size
        self.inverse = InverseDynamics(observation_size, action_size)
        self.forward_model = layers(EMBEDDING + action_size, 256, EMBEDDING)

    def raw(self, before: Tensor, actions: Tensor, after: Tensor, ended: Tensor) -> Tensor:
        """Return eta times the forward loss."""
        return self.ETA * self._errors(before, actions, after)

    def loss(self, before: Tensor, actions: Tensor, after: Tensor) -> Tensor:
        """Return the mix of both models' losses."""
        inverse, share = self.inverse.loss(before, actions, after), self.FORWARD_SHARE
        return (1 - share) * inverse + share * self._errors(before, actions, after).mean()

    def _errors(self, before: Tensor, actions: Tensor, after: Tensor) -> Tensor:
        if not actions.is_floating_point():
            actions = functional.one_hot(actions.flatten().long(), self._action_size)
        guess = self.forward_model(torch.cat([self.inverse.embed(before), actions.float()], dim=1))
        return 0.5 * (guess - self.inverse.embed(after)).square().sum(dim=1)


class Ngu(Bonus):
    """Episodic novelty in an inverse-dynamics embedding, times RND's life-long novelty."""

    def __init__(self, observation_size: int, action_size: int) -> None:
        super().__init__()
        self.inverse = InverseDynamics(observation_size, action_size)
        self.lifelong = Rnd(observation_size)
        self._episodic, self._errors = EpisodicNovelty(), Moments()

    def raw(self, before: Tensor, actions: Tensor, after: Tensor, ended: Tensor) -> Tensor:
        """Return the episodic reward, raised by up to five times."""
        self._errors.add(errors := self.lifelong.raw(before, actions, after, ended))
        raised = modulator(errors, self._errors.mean, self._errors.deviation)
        return self._episodic(self.inverse.embed(after), ended) * raised

    def loss(self, before: Tensor, actions: Tensor, after: Tensor) -> Tensor:
        """Return the sum of two losses that share no weight."""
        return self.inverse.loss(before, actions, after) + self.lifelong.loss(
            before, actions, after
        )


def modulator(errors: Tensor, mean: Tensor, deviation: Tensor) -> Tensor:
    """Return NGU's life-long factor for RND's errors."""
    return (1 + (errors - mean) / deviation).clamp(1, _MOST_MODULATION)


BONUSES: dict[str, type[Ngu | Rnd | Icm]] = {"ngu": Ngu, "rnd": Rnd, "icm": Icm}
