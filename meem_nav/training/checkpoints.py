"""Takes an `EemActor` or GOME-NGU's policy, with its normaliser, out of a trainer's checkpoint."""

import pickle
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from meem_nav.errors import InputError
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.mlp import ACTION_SIZE, OBSERVATION_SIZE, Activation, Mlp
from meem_nav.policy.weights import check_finite, check_shapes

_POLICIES = {
    "actor_state_dict": "rsl_rl",
    "model_state_dict": "rsl_rl",
    "state_dict": "habitat-baselines",
    "model": "rl_games",
    "": "torch",
}
"""Where each trainer keeps the policy."""
_FIRST = "eem.first.0.weight"
_DENSE = re.compile(r"(?:actor|mlp|a2c_network\.actor_mlp)\.(\d+)\.weight|a2c_network\.mu\.weight")
_NOT_THE_ACTOR_S = ("critic", "value", "privileged", "teacher", "reward")
_DAMAGE = (
    pickle.UnpicklingError,
    RuntimeError,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
)
_MAX_BYTES = 4 << 30


class _Inert(dict[Any, Any]):
    """Stands in for every class and function that a checkpoint names, such as Habitat's config."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


def import_checkpoint(
    path: Path, like: EemNetwork, activation: Activation = "elu"
) -> tuple[EemNetwork | Mlp, dict[str, object]]:
    """Return the network and a record of it.

    `like` has the affinities that an EEM was trained on. No checkpoint tells its `activation`.
    """
    checkpoint = _load(path)
    # habitat-baselines keeps the agents of a run with several under their numbers.
    checkpoint = checkpoint[0] if isinstance(checkpoint.get(0), Mapping) else checkpoint
    if any(str(name).endswith(_FIRST) for name in checkpoint):
        checkpoint = {"": checkpoint}
    key = next((key for key in _POLICIES if isinstance(checkpoint.get(key), Mapping)), None)
    if key is None:
        raise InputError(
            f"{path}: not a checkpoint of habitat-baselines, rsl_rl or rl_games: expected one of"
            f" {', '.join(filter(None, _POLICIES))},"
            f" found {', '.join(map(str, checkpoint)) or 'nothing':.120}"
        )
    tensors = dict(_tensors_in(checkpoint[key], ""))
    tensors.update(_tensors_in(checkpoint.get("obs_norm_state_dict"), "normaliser."))
    network: EemNetwork | Mlp | None = _policy_in(path, tensors, activation)
    if network is None:
        network = EemNetwork(like.classes, imported=True)
        _fill(path, network.unet, _actor_in(path, tensors, network))
        context = {"affinity": like.affinity, "goal": like.goal, "knows_bare": like.knows_bare}
        network.load_state_dict(context, strict=False)
    normaliser = _normaliser_in(path, tensors, tuple(network.mean.shape))
    check_finite(path, normaliser)
    network.load_state_dict(normaliser, strict=False)
    return network.eval(), {
        "trainer": _POLICIES[key],
        "checkpoint": path.name,
        "normalised": bool(normaliser),
    }


def _load(path: Path) -> Mapping[Any, Any]:
    """Read with torch's restricted unpickler, which calls nothing that the file names."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise InputError(f"{path}: over {_MAX_BYTES >> 30} GiB, too large for a checkpoint")
        names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        with (
            torch.serialization.safe_globals(
                [(type("Inert", (_Inert,), {}), name) for name in names]
            ),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            checkpoint = torch.load(path, "cpu", weights_only=True)
    except InputError:
        raise
    except zipfile.BadZipFile as error:
        raise InputError(f"{path}: not a file from torch.save, or only part of one") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path}: it cannot be read without running code from it; in the trainer's"
            " environment, save a copy that holds the state dicts alone"
        ) from error
    return checkpoint if isinstance(checkpoint, Mapping) else {}


def _tensors_in(state: object, prefix: str) -> Iterator[tuple[str, Tensor]]:
    for name, value in state.items() if isinstance(state, Mapping) else ():
        if isinstance(value, Tensor) and not any(
            word in str(name).replace("actor_critic.", "") for word in _NOT_THE_ACTOR_S
        ):
            yield prefix + str(name).replace("_orig_mod.", ""), value


def _policy_in(path: Path, tensors: dict[str, Tensor], activation: Activation) -> Mlp | None:
    """Return rsl_rl's or rl_games' stock actor, if it takes our observation."""
    matches = filter(None, map(_DENSE.fullmatch, tensors))
    names = [it[0] for it in sorted(matches, key=lambda it: float(it[1] or "inf"))]
    if not names or tensors[names[0]].shape[1:] != (OBSERVATION_SIZE,):
        return None
    others = (name for name in tensors if "weight" in name and name not in names)
    if stray := next((name for name in others if "sigma" not in name), ""):
        raise InputError(f"{path}: only dense layers can be imported, and it has {stray:.80}")
    hidden = [tensors[name].shape[0] for name in names[:-1]]
    if len(hidden) > 8 or max(hidden, default=0) > 4096:
        raise InputError(f"{path}: a policy may have 8 hidden layers of up to 4096 units")
    policy = Mlp("gome-ngu", (OBSERVATION_SIZE, *hidden, ACTION_SIZE), activation)
    found = {
        f"{2 * index}.{part}": value
        for index, name in enumerate(names)
        for part in ("weight", "bias")
        if (value := tensors.get(name.removesuffix("weight") + part)) is not None
    }
    _fill(path, policy.layers, found)
    return policy


def _fill(path: Path, module: torch.nn.Module, found: dict[str, Tensor]) -> None:
    check_shapes(path, module.state_dict(), {name: tuple(it.shape) for name, it in found.items()})
    check_finite(path, found)
    module.load_state_dict(found)


def _actor_in(path: Path, tensors: dict[str, Tensor], network: EemNetwork) -> dict[str, Tensor]:
    starts = [name.removesuffix("first.0.weight") for name in tensors if name.endswith(_FIRST)]
    if len(starts) > 1:
        raise InputError(f"{path}: more than one EEM: {', '.join(starts):.200}")
    if not starts:
        layers = (
            f"{name} {tuple(it.shape)}" for name, it in tensors.items() if name.endswith("weight")
        )
        expected = tuple(network.unet.state_dict()["first.0.weight"].shape)
        raise InputError(
            f"{path}: a checkpoint of another network: expected {_FIRST} {expected},"
            f" or a policy with {OBSERVATION_SIZE} inputs, found {next(layers, 'no layer'):.160}"
        )
    return {
        name.removeprefix(starts[0]): it
        for name, it in tensors.items()
        if name.startswith(starts[0])
    }


def _normaliser_in(
    path: Path, tensors: dict[str, Tensor], shape: tuple[int, ...]
) -> dict[str, Tensor]:
    """Each trainer divides by something else, and rl_games also clips."""
    found = []
    for name, mean in tensors.items():
        start, _, last = name.rpartition(".")
        std, var, running = (tensors.get(f"{start}.{it}") for it in ("_std", "_var", "running_var"))
        if last == "_mean" and std is not None:
            found.append({"mean": mean, "spread": std + 1e-2})
        elif last == "_mean" and var is not None:
            found.append({"mean": mean, "spread": var.clamp(min=1e-2).sqrt()})
        elif last == "running_mean" and running is not None and "running_mean_std" in start:
            found.append(
                {"mean": mean, "spread": (running.float() + 1e-5).sqrt(), "clip": torch.tensor(5.0)}
            )
    if len(found) > 1:
        raise InputError(f"{path}: {len(found)} observation normalisers, and a policy takes one")
    for normaliser in found:
        for name in ("mean", "spread"):
            values = normaliser[name].float()
            if values.shape[-3:] == (shape[0], 1, 1) and values.numel() == shape[0]:
                values = values.reshape(-1, 1, 1).expand(shape)
            if values.numel() != torch.Size(shape).numel():
                raise InputError(
                    f"{path}: a normaliser of other observations: expected {shape},"
                    f" found {tuple(values.shape)}"
                )
            normaliser[name] = values.reshape(shape)
    return found[0] if found else {}
