"""`meem-nav eval`: score policies on a benchmark."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import typer

from meem_nav.cli.progress import tracked
from meem_nav.errors import InputError


def evaluate(
    suite: Annotated[str, typer.Argument(help="The benchmark: maps or doors.", metavar="SUITE")],
    data: Annotated[
        Path | None, typer.Option(help="A folder of map_server maps. Else, generated buildings.")
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(help="eem (the default), frontier, nearest-frontier or random. Repeatable."),
    ] = None,
    weights: Annotated[Path | None, typer.Option(help="A model from `meem-nav train`.")] = None,
    config: Annotated[Path | None, typer.Option(help="A YAML file of settings.")] = None,
    realistic: Annotated[
        bool, typer.Option("--realistic", help="Add a real base's flaws, hazards and people.")
    ] = False,
    odometry: Annotated[
        list[str] | None,
        typer.Option(help="With --realistic, add rows for odometry `alone` or `yaw6`. Repeatable."),
    ] = None,
    camera: Annotated[
        tuple[float, float, float] | None,
        typer.Option(help="Another mount: metres, metres, degrees.", metavar="AHEAD HEIGHT TILT"),
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, max=10**6, help="Over all splits.")] = 220,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the episodes.")] = 0,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes to run.")] = 1,
    out: Annotated[
        Path | None, typer.Option(help="Keeps each result, to resume, and pictures of failures.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the rows as JSON.")] = False,
) -> None:
    """Run the same simulated episodes for each policy, and print their scores."""
    if suite not in ("maps", "doors"):
        raise InputError(f"there is no suite {suite!r:.60}; the suites are maps and doors")
    if data and suite == "doors":
        raise InputError("doors builds its own rooms, and takes no --data")
    if not find_spec("skfmm"):
        raise InputError('scoring needs scikit-fmm: run `pip install ".[eval]"` in the checkout')
    from meem_nav.evaluation import doors, maps
    from meem_nav.evaluation.runner import run_trials
    from meem_nav.evaluation.summary import summarise
    from meem_nav.evaluation.trials import Contender
    from meem_nav.settings import load_settings
    from meem_nav.sim.camera import CameraModel
    from meem_nav.sim.flaws import choose_flaws

    names = list(dict.fromkeys(policy or [load_settings(config).search.policy]))
    if weights and "eem" not in names:
        raise InputError("--weights is for the policy eem, which is not among those to run")
    given = {"search.weights": weights} if weights else {}
    mount = CameraModel.mounted(*camera) if camera else CameraModel()
    contenders = [
        Contender(
            name + suffix, load_settings(config, {**given, "search.policy": name}), flaws, mount
        )
        for name in names
        for suffix, flaws in choose_flaws(realistic, odometry or ()).items()
    ]
    if suite == "maps":
        run_trial, trials = maps.run_trial, maps.plan_trials(maps.find_worlds(data), episodes, seed)
    else:
        run_trial, trials = doors.run_trial, doors.plan_trials(episodes, seed)
    results = run_trials(run_trial, trials, contenders, workers, out)
    results = tracked(results, len(trials) * len(contenders), "episodes")
    rows = summarise(results, [contender.name for contender in contenders])
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        _print_table(rows)


def _print_table(rows: list[dict[str, Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    columns = ("policy", "split", "episodes", "sr", "spl", "dts", "collisions", "time_s")
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
    for row in rows:
        table.add_row(*(str(row[column]) for column in columns))
    Console().print(table)
    for row in rows:
        name = f"{row['policy']}, {row['split']}"
        if row["failures"]:
            print(f"{name}: failed by", ", ".join(f"{k} ({n})" for k, n in row["failures"].items()))
        for score in ("sr", "spl") if row["episodes"] > 1 and "against" in row else ():
            interval = "{mean:+.3f} (95 %: {low:+.3f} to {high:+.3f})"
            difference = interval.format(**row[f"{score}_difference"])
            print(f"{name}: {score} against {row['against']} {difference}")
