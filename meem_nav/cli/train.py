"""`meem-nav train`: learn exploration values in generated buildings."""

import json
from pathlib import Path
from typing import Annotated

import typer

from meem_nav.cli.progress import tracked
from meem_nav.errors import InputError


def train(
    out: Annotated[Path, typer.Option(help="The new weights file.")] = Path("out/eem.safetensors"),
    rounds: Annotated[int, typer.Option(min=1, help="Times to search and then fit.")] = 2,
    episodes: Annotated[int, typer.Option(min=1, help="Searches in each round.")] = 300,
    steps: Annotated[int, typer.Option(min=1, help="Batches in each round.")] = 2000,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Decides the weights.")] = 0,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes that search.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Train the exploration model in generated buildings. Use it with --weights."""
    if out.exists():
        raise InputError(f"{out} exists already; give --out the name of a new file")
    out.parent.mkdir(parents=True, exist_ok=True)
    from meem_nav.training import train as training

    record = training.train(training.Recipe(rounds, episodes, steps, seed), out, workers, tracked)
    if as_json:
        print(json.dumps({**record, "weights": str(out)}, indent=2))
        return
    print(f"wrote {out}, fitted to {record['samples']} choices in {record['minutes']} minutes")
    if record["explained"] is not None:
        print(f"on held-out searches it removes {record['explained']:.0%} of the frontier's error")
