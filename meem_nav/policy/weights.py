"""Networks as safetensors files, which hold no code."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import torch
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from meem_nav.errors import InputError
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.mlp import Activation, Mlp, Role
from meem_nav.policy.paper import PaperNetwork
from meem_nav.settings.core import Domain

SHIPPED = Path(__file__).parents[1] / "models"
FORMAT, VERSION = "meem_nav.eem", "2"
Network = EemNetwork | PaperNetwork | Mlp
Learner = Literal["eem", "meem-paper", "meem-no-memory"]


class Design(BaseModel, frozen=True, extra="forbid"):
    """All that decides a network's tensors."""

    policy: Learner | Role
    domain: Domain
    classes: Annotated[tuple[str, ...], Field(max_length=250)] = ()
    imported: bool = False
    sizes: Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(max_length=10)] = ()
    activation: Activation = "elu"

    @classmethod
    def of(cls, network: Network) -> "Design":
        """Return a network's own."""
        if isinstance(network, Mlp):
            shape: dict[str, Any] = {"sizes": network.sizes, "activation": network.activation}
            return cls(policy=network.role, domain="buildings", **shape)
        if isinstance(network, PaperNetwork):
            policy: Learner = "meem-paper" if network.memory else "meem-no-memory"
            return cls(policy=policy, domain=network.domain)
        classes, imported = network.classes, network.imported
        return cls(policy="eem", domain=network.domain, classes=classes, imported=imported)

    def build(self) -> Network:
        """Return an untrained network."""
        if self.policy in ("gome-ngu", "ngu-embedding"):
            return Mlp(self.policy, self.sizes or (1,), self.activation)
        if self.policy == "eem":
            return EemNetwork(self.classes, self.domain, self.imported)
        return PaperNetwork(self.domain, self.policy == "meem-paper")


def shipped(policy: str, domain: str) -> Path:
    """Return where a policy's weights for a kind of world are."""
    return SHIPPED / f"{'' if domain == 'buildings' else f'{domain}-'}{policy}.safetensors"


def save_weights(network: Network, path: Path, training: Mapping[str, object]) -> None:
    """Write the weights atomically, with their design and how they were trained."""
    metadata = {
        "format": FORMAT,
        "version": VERSION,
        "design": Design.of(network).model_dump_json(exclude_defaults=True),
        "training": json.dumps(training),
    }
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(save(tensors, metadata))
    partial.replace(path)


def read_weights(path: Path) -> tuple[Network, dict[str, Any]]:
    """Return any of our networks and the record of its training, or say why the file is none."""
    if not path.is_file():
        raise InputError(f"{path}: no such weights file")
    try:
        with safe_open(path, framework="pt") as file:
            design, training = _described(path, file.metadata() or {})
            network = design.build()
            found = {name: tuple(file.get_slice(name).get_shape()) for name in file.keys()}  # noqa: SIM118
            check_shapes(path, network.state_dict(), found)
            tensors = {name: file.get_tensor(name) for name in found}
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"{path}: not a readable safetensors file ({error});"
            " for a trainer's checkpoint, run `meem-nav weights import`"
        ) from error
    check_finite(path, tensors)
    network.load_state_dict(tensors)
    return network.eval(), training


def load_weights(path: Path | None, policy: str = "eem", domain: str = "buildings") -> Any:
    """Return a policy's network, by default the shipped one. Callers share it: do not train it."""
    path = path or shipped(policy, domain)
    network = _cached(path, path.stat().st_mtime_ns if path.is_file() else 0)
    if ((design := Design.of(network)).policy, design.domain) != (policy, domain):
        raise InputError(
            f"{path}: expected weights of {policy} for {domain},"
            f" found {design.policy} for {design.domain}"
        )
    # More threads than free cores make a small network many times slower.
    torch.set_num_threads(1)
    return network


def check_shapes(
    path: Path, wanted: Mapping[str, torch.Tensor], found: Mapping[str, tuple[int, ...]]
) -> None:
    """Refuse the tensors of another network."""
    expected = {name: tuple(value.shape) for name, value in wanted.items()}
    for name in {**expected, **found}:
        if expected.get(name) != found.get(name):
            raise InputError(
                f"{path}: weights of another network: for {name!r:.80}, "
                f"expected {expected.get(name, 'nothing')}, found {found.get(name, 'nothing')}"
            )


def check_finite(path: Path, tensors: Mapping[str, torch.Tensor]) -> None:
    """Refuse the tensors of a run that diverged."""
    if not all(value.float().isfinite().all() for value in tensors.values()):
        raise InputError(f"{path}: the weights hold NaN or infinity")
    if "spread" in tensors and not (tensors["spread"] > 0).all():
        raise InputError(f"{path}: its normaliser divides by zero")


@functools.lru_cache(maxsize=8)
def _cached(path: Path, _modified_ns: int) -> Network:
    return read_weights(path)[0]


def _described(path: Path, metadata: dict[str, str]) -> tuple[Design, dict[str, Any]]:
    if metadata.get("format") != FORMAT:
        raise InputError(f"{path}: not EEM weights; `meem-nav train` writes them")
    if metadata.get("version") != VERSION:
        raise InputError(
            f"{path}: weights of format version {metadata.get('version')!s:.20}; "
            f"this release reads {VERSION}"
        )
    try:
        training = dict(json.loads(metadata.get("training", "{}")))
        return Design.model_validate_json(metadata.get("design", "")), training
    except (ValidationError, ValueError, TypeError) as error:
        raise InputError(f"{path}: its description of the network is damaged") from error
