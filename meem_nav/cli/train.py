"""`meem-nav train`: learn exploration values."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from meem_nav.cli.options import AsJson, RayAddress, WorkerCount, needs
from meem_nav.cli.progress import tracked
from meem_nav.errors import InputError

_SIZES: dict[tuple[str, str], dict[str, Any]] = {
    ("eem", "buildings"): {"rounds": 2, "episodes": 900, "steps": 2500},
    ("eem", "grid"): {"rounds": 2, "episodes": 2500, "steps": 3000},
    ("eem", "tile"): {"rounds": 1, "episodes": 200, "steps": 400},
    ("meem-paper", "buildings"): {"rounds": 1, "episodes": 200, "steps": 1},
    ("meem-paper", "grid"): {"rounds": 1, "episodes": 20_000, "steps": 4000},
    ("meem-paper", "tile"): {"rounds": 1, "episodes": 200, "steps": 1},
    ("meem-no-memory", "tile"): {"rounds": 1, "episodes": 200, "steps": 1},
}
"""What the shipped weights were trained with."""


def train(
    domain: Annotated[
        str, typer.Argument(help="buildings, grid or tile; or views, for explore's embedding.")
    ] = "buildings",
    out: Annotated[Path, typer.Option(help="The new weights file.")] = Path("out/eem.safetensors"),
    policy: Annotated[str, typer.Option(help="eem, meem-paper or meem-no-memory.")] = "eem",
    world: Annotated[
        list[str] | None,
        typer.Option(
            help="A map, a folder of maps, the ObjectNav data set, or dwelling, home, office or"
            " hall; for the grid, HRL-GRG's checkout. Repeatable."
        ),
    ] = None,
    start_from: Annotated[
        str | None, typer.Option(help="Weights to fine-tune: a file, or `shipped`.")
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(min=1, max=100, help="Times to search, then fit.")
    ] = None,
    episodes: Annotated[
        int | None, typer.Option(min=1, max=10**6, help="Searches a round.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, max=10**7, help="Batches a round.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Decides the weights.")] = 0,
    workers: WorkerCount = 1,
    ray_address: RayAddress = None,
    as_json: AsJson = False,
) -> None:
    """Train an exploration model, for use with --weights. The same command resumes a run."""
    if out.exists():
        raise InputError(f"{out} exists already; give --out the name of a new file")
    needs("tensorboard", "train", "training")
    if domain == "views":
        if policy != "eem" or world or start_from or rounds or ray_address or workers > 1:
            raise InputError("views takes only --out, --episodes, --steps and --seed")
        return _train_views(out, episodes or 60, steps or 8000, seed, as_json)
    if (policy, domain) not in _SIZES:
        pairs = ", ".join(f"{a} for {b}" for a, b in _SIZES)
        raise InputError(f"there is no {policy:.40} for {domain:.40} to train; there are {pairs}")
    if policy != "eem" and (workers > 1 or ray_address or rounds):
        raise InputError("Q-learning runs in one process, and has no rounds")
    if policy != "eem" and steps and domain != "grid":
        raise InputError("Q-learning takes --steps only on the grid, for its lower layer")
    from meem_nav.parallel import Workers
    from meem_nav.policy.weights import shipped
    from meem_nav.training import train as training
    from meem_nav.training.run import Recipe

    first = shipped(policy, domain) if start_from == "shipped" else start_from and Path(start_from)
    given = {"rounds": rounds, "episodes": episodes, "steps": steps}
    recipe = Recipe.model_validate(
        {"policy": policy, "domain": domain, "worlds": _worlds(domain, policy, world), "seed": seed}
        | {"start_from": first.expanduser().resolve() if first else None}
        | {name: given[name] or size for name, size in _SIZES[policy, domain].items()}
    )
    record = training.train(recipe, out, Workers(workers, ray_address), tracked)
    if as_json:
        print(json.dumps({**record, "weights": str(out)}, indent=2))
        return
    print(f"wrote {out} in {record['minutes']} minutes")
    if record.get("explained") is not None:
        print(f"on held-out searches it removes {record['explained']:.0%} of geometry's error")
    print(f"for the curves: tensorboard --logdir {training.run_folder(out)}")


def _train_views(out: Path, buildings: int, steps: int, seed: int, as_json: bool) -> None:
    from meem_nav.policy.weights import save_weights
    from meem_nav.training.embedding import train_embedding

    out.parent.mkdir(parents=True, exist_ok=True)
    network, record = train_embedding(buildings, steps, seed, tracked)
    save_weights(network, out, record)
    print(json.dumps({**record, "weights": str(out)}, indent=2) if as_json else f"wrote {out}")


def _worlds(domain: str, policy: str, given: list[str] | None) -> tuple[str, ...]:
    from meem_nav.boards.grids import find_grids
    from meem_nav.training.worlds import DEFAULT_WORLDS, DWELLING, check_worlds

    if domain == "buildings":
        return check_worlds(given or (DEFAULT_WORLDS if policy == "eem" else [DWELLING]))
    if domain == "tile" and not given:
        return ("generated",)
    if domain == "tile" or not given or len(given) > 1:
        raise InputError("grid takes one --world, HRL-GRG's checkout, and tile takes none")
    return (str(find_grids(Path(given[0]).expanduser())),)
