"""`meem-nav demo`: one search in the embedded simulator, with no ROS."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from meem_nav.cli import options


def demo(
    world: Annotated[
        str, typer.Option(help="home, office, hall, home3d, office3d, a map YAML or an MJCF file.")
    ] = "home",
    goal: Annotated[str, typer.Option(help="The class to find.")] = "chair",
    seed: Annotated[int, typer.Option(min=0, help="Chooses the furniture and the start.")] = 0,
    out: Annotated[Path, typer.Option(help="The folder for the animation.")] = Path("out"),
    config: options.Config = None,
    weights: options.Weights = None,
    as_json: options.AsJson = False,
) -> None:
    """Find an object in a simulated building, and animate it. Exits 0 only if it was reached."""
    from rich.console import Console
    from rich.text import Text

    from meem_nav.agent import Agent
    from meem_nav.drawing.animation import Animation
    from meem_nav.mission.goals import parse_class
    from meem_nav.perception.models import with_detector_classes
    from meem_nav.sensing.frames import Frame, Labels
    from meem_nav.settings import load_settings
    from meem_nav.sim.episode import run_episode
    from meem_nav.sim.eyes import SlowEyes
    from meem_nav.sim.scenario import build_scenario, has_pictures
    from meem_nav.sim.simulator import make_simulator

    settings = load_settings(config, {"search.weights": weights} if weights else {})
    if detects := has_pictures(world):
        settings = with_detector_classes(settings)
    label = parse_class(goal, settings.mapping.classes)
    with Console(stderr=True).status("building the world") as line:
        simulator = make_simulator(build_scenario(world, seed, label), settings, seed)
        agent = Agent(settings)
        out.mkdir(parents=True, exist_ok=True)
        animation = Animation(agent, simulator, settings.mapping.classes)
        camera = observe = None
        if detects:
            from meem_nav.sim.detector_camera import DetectorCamera

            camera = DetectorCamera(simulator, settings.detector)
            observe = SlowEyes(simulator, camera)

        def watch(depth: Frame, labels: Labels | None) -> None:
            shown = camera.latest if camera else labels
            assert isinstance(shown, Frame | tuple)
            animation.record(depth, shown)
            driven = f"{simulator.base.travelled_m:.1f} m in {simulator.time_s:.0f} simulated s"
            line.update(Text(f"looking for a {label}: {driven}"))

        episode = run_episode(agent, simulator, watch, observe=observe)
        line.update("drawing the animation")
        path = out / "demo.gif"
        animation.save(path, f"Find a {label}", episode.reason.replace("_", " "))
    source = settings.detector.model if detects else "true"
    if as_json:
        given = {"world": world, "goal": label, "seed": seed, "labels": source}
        print(json.dumps({**given, **asdict(episode), "animation": str(path)}, indent=2))
    else:
        print(f"{episode.reason}: {episode.detail}")
        print(f"{episode.path_m:.1f} m in {episode.time_s:.0f} simulated seconds,", end=" ")
        labels = f"came from {source}" if detects else "were the simulator's true ones"
        print(f"{episode.collisions} collisions; the labels {labels}")
        print(f"animation: {path}")
    raise typer.Exit(0 if episode.success else 1)
