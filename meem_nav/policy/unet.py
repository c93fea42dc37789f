"""The encoder-decoder that our model and the paper's share."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional


class UNet(nn.Module):
    """Maps B x `inputs` x H x W to B x H x W, for any H and W.

    Each square of `fold` cells is taken as one cell with more channels, which a CPU runs faster.
    """

    def __init__(self, inputs: int, fold: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self._fold, pairs = fold, list(itertools.pairwise(widths))
        self.first = _block(inputs * fold**2, widths[0])
        self.down = nn.ModuleList(
            nn.Sequential(_block(a, b, stride=2), _block(b, b)) for a, b in pairs
        )
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in reversed(pairs))
        self.merge = nn.ModuleList(_block(a, a) for a, _ in reversed(pairs))
        self.last = nn.Conv2d(widths[0], fold**2, 1)
        nn.init.normal_(self.last.weight, std=0.01)
        nn.init.zeros_(self.last.bias)  # type: ignore[arg-type]

    def forward(self, features: Tensor) -> Tensor:
        """Return a value for each cell."""
        (rows, columns), fold = features.shape[2:], self._fold
        features = functional.pad(features, (0, -columns % fold, 0, -rows % fold))
        features = functional.pixel_unshuffle(features, fold)
        levels = [self.first(features.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for up, merge, skip in zip(self.up, self.merge, reversed(levels), strict=True):
            features = merge(skip + functional.interpolate(up(features), size=skip.shape[2:]))
        return functional.pixel_shuffle(self.last(features), fold)[:, 0, :rows, :columns]


def _block(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
    nn.init.kaiming_normal_(convolution.weight)
    return nn.Sequential(convolution, nn.ReLU())
