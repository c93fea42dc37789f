"""EEM weights as safetensors, which hold no code."""

import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from meem_nav.errors import InputError
from meem_nav.policy.eem_network import EemNetwork

SHIPPED = Path(__file__).parents[1] / "models" / "eem.safetensors"
FORMAT, VERSION = "meem_nav.eem", "1"
_MAX_CLASSES = 255


def save_eem(network: EemNetwork, path: Path, training: dict[str, object]) -> None:
    """Write the weights atomically, with their classes and how they were trained."""
    metadata = {
        "format": FORMAT,
        "version": VERSION,
        "classes": json.dumps(network.classes),
        "training": json.dumps(training),
    }
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(save(tensors, metadata))
    partial.replace(path)


def load_eem(path: Path | None = None) -> EemNetwork:
    """Load weights, by default the shipped ones, or say why they do not fit."""
    path = path or SHIPPED
    if not path.is_file():
        raise InputError(f"{path}: no such weights file")
    try:
        with safe_open(path, framework="pt") as file:
            network = _network_for(path, file.metadata() or {})
            found = {name: tuple(file.get_slice(name).get_shape()) for name in file.keys()}  # noqa: SIM118
            expected = {name: tuple(value.shape) for name, value in network.state_dict().items()}
            for name in expected | found:
                if expected.get(name) != found.get(name):
                    raise InputError(
                        f"{path}: weights of another network: for '{name}', "
                        f"expected {expected.get(name, 'nothing')}, "
                        f"found {found.get(name, 'nothing')}"
                    )
            tensors = {name: file.get_tensor(name) for name in found}
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: not a readable safetensors file ({error})") from error
    if not all(value.isfinite().all() for value in tensors.values()):
        raise InputError(f"{path}: the weights hold NaN or infinity")
    network.load_state_dict(tensors)
    return network


def _network_for(path: Path, metadata: dict[str, str]) -> EemNetwork:
    if metadata.get("format") != FORMAT:
        raise InputError(f"{path}: not EEM weights; `meem-nav train` writes them")
    if metadata.get("version") != VERSION:
        raise InputError(
            f"{path}: weights of format version {metadata.get('version')}; "
            f"this release reads {VERSION}"
        )
    try:
        classes = TypeAdapter(tuple[str, ...]).validate_json(metadata.get("classes", ""))
    except ValidationError as error:
        raise InputError(f"{path}: its list of classes is damaged") from error
    if len(classes) > _MAX_CLASSES:
        raise InputError(f"{path}: {len(classes)} classes, and the most is {_MAX_CLASSES}")
    return EemNetwork(classes)
