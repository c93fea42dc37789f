"""`meem-nav eval`: score policies on a benchmark."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from meem_nav.cli.evaluate_explore import compare_bonuses, score_weights
from meem_nav.cli.options import AsJson, Config, RayAddress, Weights, WorkerCount, needs
from meem_nav.cli.progress import tracked
from meem_nav.cli.scores import report
from meem_nav.errors import InputError
from meem_nav.evaluation.suites import SUITES, check_policies


def evaluate(
    suite: Annotated[str, typer.Argument(help=", ".join(SUITES) + ".", metavar="SUITE")],
    data: Annotated[
        Path | None,
        typer.Option(help="The suite's maps, scene or data set: see docs/benchmarks.md."),
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            help="eem, meem-paper, frontier, nearest-frontier, random, or a variant. Repeatable."
        ),
    ] = None,
    weights: Weights = None,
    config: Config = None,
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
        bool,
        typer.Option(
            "--detector-errors", help="In maps and gibson, label as the real detector errs."
        ),
    ] = False,
    absent: Annotated[
        bool, typer.Option("--absent", help="In house, take the goal class out.")
    ] = False,
    rearranged: Annotated[
        bool, typer.Option("--rearranged", help="In house, move the furniture.")
    ] = False,
    training_scenes: Annotated[
        bool, typer.Option("--training-scenes", help="In gibson, draw episodes there, for tuning.")
    ] = False,
    split: Annotated[
        list[str] | None, typer.Option(help="In gome: tour, image or image-no-map. Repeatable.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=6400, max=10**8, help="In explore, of each training phase.")
    ] = None,
    seeds: Annotated[
        int | None,
        typer.Option(min=1, max=100, help="In explore, runs of each policy; 3 if not given."),
    ] = None,
    episodes: Annotated[int | None, typer.Option(min=1, max=10**6, help="Over all splits.")] = None,
    seed: Annotated[
        int, typer.Option(min=0, help="Chooses the episodes, unless the suite lists them.")
    ] = 0,
    workers: WorkerCount = 1,
    ray_address: RayAddress = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Keeps each result, to resume, a chart, and pictures of failures."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the same simulated episodes for each policy, and print their scores."""
    given = {f"--{name.replace('_', '-')}" for name, value in locals().items() if value}
    if suite not in SUITES:
        raise InputError(f"there is no suite {suite!r:.60}; the suites are {', '.join(SUITES)}")
    particular = {option for other in SUITES.values() for option in other.options}
    if stray := sorted((given & particular) - set(SUITES[suite].options)):
        raise InputError(f"{suite} takes no {stray[0]}")
    check_policies(suite, policy or [])
    needs("skfmm", "eval", "scoring")
    if out:
        needs("matplotlib", "eval", "the chart")
    from meem_nav.evaluation import doors, gibson, maps, summary
    from meem_nav.evaluation.contenders import choose_contenders
    from meem_nav.evaluation.runner import run_trials
    from meem_nav.parallel import Workers
    from meem_nav.settings import load_settings
    from meem_nav.sim.camera import CameraModel
    from meem_nav.sim.flaws import choose_flaws

    episodes = episodes or SUITES[suite].episodes
    if suite == "detector":
        return _survey_detector(data, config, episodes, seed, as_json)
    if suite == "explore":
        if weights and (stray := sorted(given & {"--policy", "--steps", "--seeds", "--out"})):
            raise InputError(f"explore trains nothing with --weights, and so takes no {stray[0]}")
        runs = range(seed, seed + (seeds or 3)), steps or 200_000, episodes
        rows = (
            score_weights(weights, episodes, seed)
            if weights
            else compare_bonuses(policy or [], *runs, Workers(workers, ray_address), out)
        )
        return report(rows, suite, as_json)
    usual = SUITES[suite].policies if suite == "gome" else [load_settings(config).search.policy]
    names = list(dict.fromkeys(policy or usual))
    mount = CameraModel.mounted(*camera) if camera else CameraModel()
    contenders = [
        replace(
            it, name=it.name + suffix, flaws=flaws, camera=mount, detector_errors=detector_errors
        )
        for it in choose_contenders(suite, names, config, weights)
        for suffix, flaws in choose_flaws(realistic, odometry or ()).items()
    ]
    measures: list[summary.Measure] = [summary.driving]
    if suite == "maps":
        run_trial, trials = maps.run_trial, maps.plan_trials(maps.find_worlds(data), episodes, seed)
    elif suite == "doors":
        run_trial, trials = doors.run_trial, doors.plan_trials(episodes, seed)
    elif suite == "house":
        from meem_nav.evaluation import house

        run_trial = house.run_trial
        trials = house.plan_trials(house.find_scene(data), episodes, seed, absent, rearranged)
    elif suite == "gome":
        from meem_nav.evaluation import gome, house

        run_trial, measures = gome.run_trial, [summary.driving, gome.touring]
        trials = gome.plan_trials(house.find_scene(data), split or (), episodes, seed)
    elif suite == "gibson":
        run_trial, measures = gibson.run_trial, [summary.stepping, gibson.outcomes]
        trials = gibson.plan_trials(data, episodes, seed, training_scenes)
    else:
        from meem_nav.evaluation import boards

        run_trial, grid = boards.run_trial, suite == "grid"
        measures = [summary.stepping, boards.mean_steps] if grid else [summary.stepping]
        trials = (
            boards.plan_grid(data, episodes, seed) if grid else boards.plan_tile(episodes, seed)
        )
    unordered = SUITES[suite].unordered
    entries = {it: contenders[:1] if it.split in unordered else contenders for it in trials}
    results = run_trials(run_trial, entries, Workers(workers, ray_address), out)
    results = tracked(results, sum(map(len, entries.values())), "episodes")
    rows = summary.summarise(results, [contender.name for contender in contenders], measures)
    report(rows, suite, as_json)
    if out:
        from meem_nav.drawing.scores import draw_scores

        draw_scores(suite, rows, out / "scores.png")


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
