"""Our Exploration-value Evaluation Model, after Feng et al., section III-D."""

import torch
from torch import Tensor, nn

from meem_nav.policy.layers import CHANNELS, FIRST_CLASS, OTHER_CLASS, WINDOW, Layers
from meem_nav.policy.unet import UNet
from meem_nav.sensing.geometry import Array
from meem_nav.settings.core import Domain
from meem_nav.words import readings, vocabulary

AFFINITIES = 4
OBSERVATION = (len(CHANNELS) + AFFINITIES, WINDOW, WINDOW)
LIMIT = 4.0
"""The log factor is bounded, so that no place with something left to see is worth nothing."""
_MIRRORS: tuple[list[int], ...] = ([], [-1], [-2], [-1, -2])
"""The grid is small enough to average over these, which evens out what was learned by chance."""
_SHAPES = {
    "buildings": (2, (24, 32, 48, 48)),
    "grid": (1, (16, 24, 32)),
    "tile": (2, (16, 24, 32, 32)),
}


def make_unet(domain: Domain = "buildings") -> UNet:
    """Return the untrained U-Net for a kind of world."""
    return UNet(OBSERVATION[0], *_SHAPES[domain])


def bounded(values: Tensor) -> Tensor:
    """Return a U-Net's output as a log factor."""
    return LIMIT * torch.tanh(values / LIMIT)


class EemNetwork(nn.Module):
    """Says how much better a place is than its geometry alone suggests.

    An `imported` one sees the WINDOW round the agent, through its trainer's normaliser.
    """

    def __init__(
        self, classes: tuple[str, ...], domain: Domain = "buildings", imported: bool = False
    ) -> None:
        super().__init__()
        self.classes, self.domain, self.imported = classes, domain, imported
        self._words, kinds = vocabulary(classes), FIRST_CLASS + len(classes)
        self.affinity = nn.Parameter(0.5 * torch.randn(kinds, kinds, AFFINITIES))
        self.goal = nn.Parameter(torch.zeros(kinds, AFFINITIES))
        self.unet = make_unet(domain)
        self.knows_bare = nn.Buffer(torch.tensor(False))
        """Whether it was trained in unfurnished worlds. If not, it needs an object to go by."""
        if imported:
            self.mean = nn.Buffer(torch.zeros(OBSERVATION))
            self.spread = nn.Buffer(torch.ones(OBSERVATION))
            self.clip = nn.Buffer(torch.tensor(torch.finfo().max))

    def index_of(self, label: str) -> int:
        """Return the index of a class, by any of its names."""
        name = next((self._words[word] for word in readings(label) if word in self._words), None)
        return OTHER_CLASS if name is None else FIRST_CLASS + self.classes.index(name)

    def features(self, maps: Tensor, objects: Tensor, goal: Tensor) -> Tensor:
        """Add the context: each object's affinity to the goal and, elsewhere, the goal's own."""
        table = torch.cat([self.goal[goal, None], self.affinity[goal, 1:]], dim=1).transpose(1, 2)
        context = table.gather(2, objects.flatten(1).long()[:, None].expand(-1, AFFINITIES, -1))
        return torch.cat([maps.float(), context.unflatten(2, objects.shape[1:])], dim=1)

    def forward(self, features: Tensor) -> Tensor:
        """Map B x OBSERVATION[0] x H x W features to a B x H x W log factor."""
        if self.imported:
            features = ((features - self.mean) / self.spread).clamp(-self.clip, self.clip)
        return bounded(self.unet(features))

    @torch.inference_mode()
    def features_of(self, layers: Layers, goal: int) -> Tensor:
        """Return one state's features, as a batch."""
        parts = layers.maps, layers.objects, goal
        return self.features(*(torch.as_tensor(p, device=self.goal.device)[None] for p in parts))

    @torch.inference_mode()
    def log_factors(self, layers: Layers, goal: int) -> Array:
        """Return the log factor of each cell on offer."""
        layers = layers.window() if self.imported else layers
        features = self.features_of(layers, goal)
        mirrors = _MIRRORS if self.domain == "grid" else _MIRRORS[:1]
        values = torch.cat([self(features.flip(axes)).flip(axes) for axes in mirrors]).mean(dim=0)
        return layers.read(values.cpu().numpy())
