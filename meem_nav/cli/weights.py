"""`meem-nav weights`: describe a weights file, or make one from another trainer's checkpoint."""

import json
from pathlib import Path
from typing import Annotated, cast

import typer

from meem_nav.cli.options import AsJson
from meem_nav.errors import InputError

weights = typer.Typer(no_args_is_help=True, help="Describe and import exploration models.")


@weights.command()
def show(
    path: Annotated[Path | None, typer.Argument(help="By default, the shipped model.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say which network a file holds, and how it was trained."""
    from meem_nav.policy.weights import VERSION, Design, read_weights, shipped

    path = path or shipped("eem", "buildings")
    network, training = read_weights(path)
    facts = {
        "file": str(path),
        "version": int(VERSION),
        **Design.of(network).model_dump(mode="json"),
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "training": training,
    }
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    for name, value in facts.items():
        print(f"{name:<11}{json.dumps(value)}")


@weights.command("import")
def import_(
    checkpoint: Annotated[Path, typer.Argument(help="From habitat-baselines, rsl_rl or rl_games.")],
    out: Annotated[Path, typer.Option(help="The new weights file.")] = Path(
        "out/imported.safetensors"
    ),
    like: Annotated[
        Path | None, typer.Option(help="The environment's `weights`, if not the shipped ones.")
    ] = None,
    activation: Annotated[
        str, typer.Option(help="Of a GOME-NGU policy, as it was trained: elu, relu, tanh or selu.")
    ] = "elu",
    as_json: AsJson = False,
) -> None:
    """Take an EEM or a GOME-NGU policy out of a checkpoint. No code in it is run."""
    if out.exists():
        raise InputError(f"{out} exists already; give --out the name of a new file")
    from meem_nav.policy.mlp import ACTIVATIONS, Activation, Mlp
    from meem_nav.policy.weights import load_weights, save_weights
    from meem_nav.training.checkpoints import import_checkpoint

    if activation not in ACTIVATIONS:
        raise InputError(f"--activation is {activation!r:.40}: give {', '.join(ACTIVATIONS)}")
    network, record = import_checkpoint(
        checkpoint, load_weights(like), cast(Activation, activation)
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    save_weights(network, out, record)
    if as_json:
        print(json.dumps({**record, "weights": str(out)}, indent=2))
    else:
        having = "with its" if record["normalised"] else "which has no"
        print(f"wrote {out} from {record['trainer']}'s checkpoint, {having} observation normaliser")
        if isinstance(network, Mlp):
            print(f"it is a GOME-NGU policy, taken to use {activation} (see --activation)")
