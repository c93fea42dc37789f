"""`meem-nav eval`: score policies on a benchmark."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from meem_nav.cli.progress import tracked
from meem_nav.errors import InputError

if TYPE_CHECKING:
    from meem_nav.settings import Settings

_EPISODES = {"maps": 220, "doors": 200, "house": 120, "detector": 600}
_FIRST_DETECTION = "first-detection"


def evaluate(
    suite: Annotated[str, typer.Argument(help="maps, doors, house or detector.", metavar="SUITE")],
    data: Annotated[
        Path | None,
        typer.Option(help="For maps, a folder of them; for house and detector, the scene."),
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            help="eem, frontier, nearest-frontier, random or first-detection. Repeatable."
        ),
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
    detector_errors: Annotated[
        bool, typer.Option("--detector-errors", help="In maps, label as the real detector errs.")
    ] = False,
    absent: Annotated[
        bool, typer.Option("--absent", help="In house, take the goal class out.")
    ] = False,
    rearranged: Annotated[
        bool, typer.Option("--rearranged", help="In house, move the furniture.")
    ] = False,
    episodes: Annotated[int | None, typer.Option(min=1, max=10**6, help="Over all splits.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the episodes.")] = 0,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes to run.")] = 1,
    out: Annotated[
        Path | None, typer.Option(help="Keeps each result, to resume, and pictures of failures.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the rows as JSON.")] = False,
) -> None:
    """Run the same simulated episodes for each policy, and print their scores."""
    if suite not in _EPISODES:
        raise InputError(f"there is no suite {suite!r:.60}; the suites are {', '.join(_EPISODES)}")
    for option, given, suites in (
        ("--data", data, ("maps", "house", "detector")),
        ("--realistic", realistic, ("maps", "doors")),
        ("--detector-errors", detector_errors, ("maps",)),
        ("--absent", absent, ("house",)),
        ("--rearranged", rearranged, ("house",)),
        (
            "--policy, --weights, --camera and --out",
            policy or weights or camera or out,
            ("maps", "doors", "house"),
        ),
    ):
        if given and suite not in suites:
            raise InputError(f"{suite} takes no {option}")
    if not find_spec("skfmm"):
        raise InputError('scoring needs scikit-fmm: run `pip install ".[eval]"` in the checkout')
    from meem_nav.evaluation import doors, maps
    from meem_nav.evaluation.runner import run_trials
    from meem_nav.evaluation.summary import summarise
    from meem_nav.evaluation.trials import Contender
    from meem_nav.settings import load_settings
    from meem_nav.sim.camera import CameraModel
    from meem_nav.sim.flaws import choose_flaws

    episodes = episodes or _EPISODES[suite]
    if suite == "detector":
        return _survey_detector(data, config, episodes, seed, as_json)
    names = list(dict.fromkeys(policy or [load_settings(config).search.policy]))
    chosen = {name: _settings_of(name, config, weights, suite == "house") for name in names}
    if weights and all(settings.search.policy != "eem" for settings in chosen.values()):
        raise InputError("--weights is for the policy eem, which is not among those to run")
    mount = CameraModel.mounted(*camera) if camera else CameraModel()
    contenders = [
        Contender(name + suffix, settings, flaws, mount, detector_errors)
        for name, settings in chosen.items()
        for suffix, flaws in choose_flaws(realistic, odometry or ()).items()
    ]
    if suite == "maps":
        run_trial, trials = maps.run_trial, maps.plan_trials(maps.find_worlds(data), episodes, seed)
    elif suite == "doors":
        run_trial, trials = doors.run_trial, doors.plan_trials(episodes, seed)
    else:
        from meem_nav.evaluation import house

        run_trial = house.run_trial
        trials = house.plan_trials(house.find_scene(data), episodes, seed, absent, rearranged)
    results = run_trials(run_trial, trials, contenders, workers, out)
    results = tracked(results, len(trials) * len(contenders), "episodes")
    rows = summarise(results, [contender.name for contender in contenders])
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        _print_table(rows)


def _settings_of(name: str, config: Path | None, weights: Path | None, detects: bool) -> "Settings":
    from meem_nav.perception.models import with_detector_classes
    from meem_nav.settings import load_settings

    given: dict[str, object] = {"search.weights": weights} if weights else {}
    given["search.belief" if name == _FIRST_DETECTION else "search.policy"] = name
    settings = load_settings(config, given)
    return with_detector_classes(settings) if detects else settings


def _survey_detector(
    data: Path | None, config: Path | None, views: int, seed: int, as_json: bool
) -> None:
    from meem_nav.evaluation import detector, house
    from meem_nav.settings import load_settings

    said = detector.look_around(house.find_scene(data), load_settings(config), views, seed)
    rows = detector.rates_of(tracked(said, views, "views"))
    if as_json:
        print("[", ",\n".join(map(json.dumps, rows)), "]", sep="\n")
        return
    for row in rows:
        called = ", ".join(f"{name} {sum(shares):.0%}" for name, shares in row["called"].items())
        print(f"{row['class']}, {row['views']} views: {called or 'never a goal class'}")


def _print_table(rows: list[dict[str, Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    columns = (
        "policy",
        "split",
        "episodes",
        "sr",
        "spl",
        "dts",
        "false_stops",
        "collisions",
        "time_s",
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
    for row in rows:
        table.add_row(*(str(row[column]) for column in columns))
    Console(width=120).print(table)
    for row in rows:
        name = f"{row['policy']}, {row['split']}"
        if row["failures"]:
            print(f"{name}: failed by", ", ".join(f"{k} ({n})" for k, n in row["failures"].items()))
        for score in ("sr", "spl") if row["episodes"] > 1 and "against" in row else ():
            interval = "{mean:+.3f} (95 %: {low:+.3f} to {high:+.3f})"
            difference = interval.format(**row[f"{score}_difference"])
            print(f"{name}: {score} against {row['against']} {difference}")
