"""The two small networks of GOME-NGU: its driving policy, and NGU's embedding of a view."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from meem_nav.sensing.glance import COLUMNS, ROWS

GOALS, IMAGE_SIZE = 5, 4 * ROWS * COLUMNS
OBSERVATION_SIZE, ACTION_SIZE = IMAGE_SIZE + 4 + GOALS, 2
"""Of the policy: a picture, a pose and the goals' rewards in; a step and a turn out."""
Role = Literal["gome-ngu", "ngu-embedding"]
Activation = Literal["elu", "relu", "tanh", "selu"]
ACTIVATIONS: dict[str, type[nn.Module]] = {
    "elu": nn.ELU,
    "relu": nn.ReLU,
    "tanh": nn.Tanh,
    "selu": nn.SELU,
}


def layers(*sizes: int, activation: str = "relu") -> nn.Sequential:
    """Return dense layers, with an activation after all but the last."""
    pairs = ((nn.Linear(*pair), ACTIVATIONS[activation]()) for pair in pairwise(sizes))
    return nn.Sequential(*[part for pair in pairs for part in pair][:-1])


class Mlp(nn.Module):
    """Dense layers behind a trainer's observation normaliser, which by default does nothing."""

    mean: Tensor
    spread: Tensor
    clip: Tensor

    def __init__(self, role: Role, sizes: Sequence[int], activation: Activation) -> None:
        super().__init__()
        self.role, self.sizes, self.activation = role, tuple(sizes), activation
        self.layers = layers(*sizes, activation=activation)
        self.register_buffer("mean", torch.zeros(sizes[0]))
        self.register_buffer("spread", torch.ones(sizes[0]))
        self.register_buffer("clip", torch.tensor(1e9))

    def forward(self, inputs: Tensor) -> Tensor:
        """Return B x outputs."""
        normal = (inputs.flatten(1) - self.mean) / self.spread
        return self.layers(normal.clamp(-self.clip, self.clip))
