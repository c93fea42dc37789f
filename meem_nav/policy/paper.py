"""MEEM as published: a network whose output is the exploration value itself."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from meem_nav.policy.layers import OTHER_CLASS, Layers, layers_of
from meem_nav.policy.rules import Situation
from meem_nav.policy.unet import UNet
from meem_nav.sensing.geometry import Array
from meem_nav.settings.core import Domain

_WIDTH, _ITERATIONS, _MOVES = 32, 10, 4


class ValueIteration(nn.Module):
    """The grid's lower layer, a VIN (Tamar et al., 2016)."""

    def __init__(self) -> None:
        super().__init__()
        self.reward = nn.Sequential(nn.Conv2d(2, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 4, 1))
        self.from_reward = nn.Conv2d(4, 8, 3, padding=1)
        self.from_value = nn.Conv2d(1, 8, 3, padding=1, bias=False)
        self.moves = nn.Conv2d(8, _MOVES, 1)

    def forward(self, maps: Tensor) -> Tensor:
        """Map B x (walls, sub-goal) x H x W to each move's value. The agent's cell picks one."""
        q = rewarded = self.from_reward(self.reward(maps))
        for _ in range(_ITERATIONS):
            q = rewarded + self.from_value(q.max(dim=1, keepdim=True).values)
        return self.moves(q)


class PaperNetwork(nn.Module):
    """Section IV: five convolutions on the grid, and a U-Net elsewhere."""

    def __init__(self, domain: Domain, memory: bool = True) -> None:
        super().__init__()
        self.domain, self.memory = domain, memory
        if domain == "grid":
            wide = [nn.Conv2d(inputs, _WIDTH, 3, padding=1) for inputs in (3, _WIDTH, _WIDTH)]
            self.upper: nn.Module = nn.Sequential(
                *(layer for convolution in wide for layer in (convolution, nn.ReLU())),
                nn.Conv2d(_WIDTH, _WIDTH, 1),
                nn.Conv2d(_WIDTH, 1, 1),
                nn.Flatten(1, 2),
            )
            self.lower = ValueIteration()
        else:
            self.upper = UNet(*((3, 4) if domain == "tile" else (5, 2)), (16, 24, 32, 32))

    def forward(self, maps: Tensor) -> Tensor:
        """Map B x channels x H x W to B x H x W exploration values."""
        return self.upper(maps.float())

    @torch.inference_mode()
    def values(self, maps: Array) -> Array:
        """Return the exploration values of one state."""
        device = next(self.parameters()).device
        return self(torch.as_tensor(maps, device=device)[None])[0].cpu().numpy()

    @torch.inference_mode()
    def best_moves(self, walls: Array, sub_goal: tuple[int, int]) -> Array:
        """Return the lower layer's move from each cell of the grid's window."""
        maps = functional.pad(torch.as_tensor(walls).float()[None], (0, 0, 0, 0, 0, 1))
        maps[(1, *sub_goal)] = 1
        device = next(self.parameters()).device
        return self.lower(maps[None].to(device))[0].argmax(dim=0).cpu().numpy()


def paper_layers(situation: Situation) -> Layers:
    """Return the paper's five channels round the agent."""
    layers = layers_of(situation, lambda _: OTHER_CLASS).window()
    return layers._replace(maps=layers.maps[:5])


class PaperPolicy:
    """Takes the place with the highest value. Where a view has a direction, the widest."""

    def __init__(self, network: PaperNetwork) -> None:
        self._network = network

    def __call__(self, situation: Situation) -> Array:
        """Return each view's rank, as values may be negative."""
        layers, gains_m2 = paper_layers(situation), situation.survey.viewpoints.gains_m2
        ranks = layers.read(self._network.values(layers.maps), -np.inf).argsort().argsort()
        return np.asarray(1 + ranks[:, None] + gains_m2 / (1 + gains_m2))
