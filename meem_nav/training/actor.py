"""The EEM as a plain torch module, for other libraries' trainers."""

import math
from pathlib import Path

from torch import Tensor, nn

from meem_nav.errors import InputError
from meem_nav.policy.eem_network import OBSERVATION, bounded, make_unet
from meem_nav.policy.layers import WINDOW
from meem_nav.policy.weights import load_weights

SIZES = math.prod(OBSERVATION), WINDOW * WINDOW


class EemActor(nn.Module):
    """Maps `SubGoalEnv`'s observations, flat or not, to its actions.

    `meem-nav weights import` finds it anywhere in a checkpoint, by the name of its one part.
    """

    def __init__(
        self, inputs: int = SIZES[0], outputs: int = SIZES[1], start_from: str | Path | None = None
    ) -> None:
        """The sizes are only checked. `start_from` is a weights file, or `shipped`."""
        super().__init__()
        if (inputs, outputs) != SIZES:
            raise InputError(f"expected {SIZES} inputs and outputs, found {inputs, outputs}")
        self.eem = make_unet()
        if start_from:
            network = load_weights(None if start_from == "shipped" else Path(start_from))
            self.eem.load_state_dict(network.unet.state_dict())

    def forward(self, observations: Tensor) -> Tensor:
        """Return B x 4096 log factors."""
        return bounded(self.eem(observations.reshape(-1, *OBSERVATION))).flatten(1)
