"""The Exploration-value Evaluation Model's network (Feng et al., section III-D)."""

import itertools

import torch
from torch import Tensor, nn

CHANNELS = ("reachable", "observed", "agent", "semantic", "history", "gain")
"""The paper's five, then the log of the area that a view from each cell might reveal."""
WIDTHS = (12, 16, 24, 32, 32)
_AFFINITIES = 2
_LIMIT = 2.5


class EemNetwork(nn.Module):
    """A small U-Net that says how much better a place is than its geometry alone suggests.

    Class indices are positions in `classes` plus two: 0 is no object, and 1 is any other class.
    """

    def __init__(self, classes: tuple[str, ...]) -> None:
        super().__init__()
        self.classes = classes
        kinds = len(classes) + 2
        self.affinity = nn.Parameter(0.3 * torch.randn(kinds, kinds, _AFFINITIES))
        inputs = len(CHANNELS) + _AFFINITIES
        pairs = list(itertools.pairwise(WIDTHS))
        self.first = _block(inputs, WIDTHS[0])
        self.down = nn.ModuleList(
            nn.Sequential(_block(a, b, stride=2), _block(b, b)) for a, b in pairs
        )
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(pairs))
        self.merge = nn.ModuleList(_block(a, a) for a, _ in reversed(pairs))
        self.last = nn.Conv2d(WIDTHS[0], 1, 1)

    def index_of(self, label: str) -> int:
        """Return a class's index."""
        return self.classes.index(label) + 2 if label in self.classes else 1

    def forward(self, maps: Tensor, objects: Tensor, goal: Tensor) -> Tensor:
        """Map B x CHANNELS x H x W, B x H x W classes and B goals to a B x H x W log factor."""
        context = self.affinity[goal[:, None, None], objects] * (objects > 0)[..., None]
        features = torch.cat([maps, context.permute(0, 3, 1, 2)], dim=1)
        levels = [self.first(features.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for up, merge, skip in zip(self.up, self.merge, reversed(levels), strict=True):
            features = merge(skip + nn.functional.interpolate(up(features), size=skip.shape[2:]))
        # Bounded, so that no place with something left to see is ever worth nothing.
        return _LIMIT * torch.tanh(self.last(features)[:, 0] / _LIMIT)


def _block(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
    nn.init.kaiming_normal_(convolution.weight)
    return nn.Sequential(convolution, nn.ReLU())
