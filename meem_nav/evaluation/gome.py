"""The `gome` suite: tours of stored goals, and photos' places, in a furnished MuJoCo scene."""

import fcntl
import functools
import hashlib
import math
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

import numpy as np

from meem_nav.agent import Agent
from meem_nav.drawing.plan import PlanView, Snapshot
from meem_nav.errors import InputError
from meem_nav.evaluation.results import Result, spl
from meem_nav.evaluation.shortest import DistanceToGoal
from meem_nav.evaluation.tours import best_length, takes_nearest_twice
from meem_nav.evaluation.trials import Contender, Trial
from meem_nav.memory.goal_file import load_goals
from meem_nav.memory.store import GoalStore
from meem_nav.perception.models import with_detector_classes
from meem_nav.perception.photos import decode_photo
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.sim.detector_camera import DetectorCamera
from meem_nav.sim.episode import Episode, drive
from meem_nav.sim.eyes import SlowEyes
from meem_nav.sim.mjcf.photos import take_photo
from meem_nav.sim.mjcf.scene import Scene
from meem_nav.sim.mjcf.simulator import MujocoSimulator
from meem_nav.sim.scenario import MIN_TRAVEL_M, Scenario, standing_room

SPLITS = ("tour", "image", "image-no-map")
GOALS, WITHIN_M = 5, 1.0
_EXPLORATIONS = 2
"""Episodes take turns among the maps of this many, from different starts."""
_SEEDS_A_RUN = 2**24
_scratch = functools.cache(tempfile.TemporaryDirectory)


def plan_trials(path: Path, splits: Sequence[str], episodes: int, seed: int) -> list[Trial]:
    """Deal episodes out over the splits. Both image splits get the same photos and starts."""
    if unknown := [split for split in splits if split not in SPLITS]:
        raise InputError(f"gome has no split {unknown[0]!r:.60}, but {', '.join(SPLITS)}")
    splits = [split for split in SPLITS if split in (splits or SPLITS)]
    places = (divmod(index, len(splits)) for index in range(episodes))
    return [Trial(n, splits[it], str(path), seed * _SEEDS_A_RUN + n, None) for n, it in places]


def run_trial(trial: Trial, contender: Contender, pictures: Path | None) -> Result:
    """Run one episode, and draw it into `pictures` if it fails."""
    scene, random = Scene.load(trial.world), np.random.default_rng([1, trial.seed])
    is_tour, settings = trial.split == "tour", contender.settings
    photo = None if is_tour else take_photo(scene, random)
    start, *goals = _apart(scene, random, [photo.pose] if photo else [], 1 + GOALS * is_tour)[::-1]
    if trial.split == "image-no-map":
        agent = Agent(settings)
    else:
        turn = trial.seed - trial.index + trial.index % _EXPLORATIONS
        out = pictures.parent if pictures else Path(_scratch().name)
        agent = _after_exploring(*_explored(trial.world, turn, settings, out))
    simulator = _simulator(scene, start, settings, trial.seed)
    names = [f"image:{index}" for index in range(len(goals))]
    if photo:
        agent.goals.add_photo("0", decode_photo(photo.jpeg))
    else:
        _name_places(agent, _simulator(scene, start, settings, 0), goals)
    typed = random.permutation(names).tolist() if contender.name == "random" else names
    agent.go(f"{', '.join(typed)} order={contender.name.replace('random', 'given')}")

    track: list[Pose] = []
    stops: dict[int, Pose] = {}

    def watch(*_: object) -> None:
        track.append(simulator.pose)
        for target in agent.mission.targets:
            stops.setdefault(names.index(str(target.label)), simulator.pose)

    def is_there() -> bool:
        return all(stop.distance_to(goals[index]) <= WITHIN_M for index, stop in stops.items())

    episode = drive(agent, simulator, is_there, watch, observe=lambda: (simulator.depth(), None))
    if pictures and not episode.success:
        path = contender.picture(pictures, trial, f"{trial.split}-{episode.reason}")
        shown = Scenario(scene.world, Pose(), goals[0])
        PlanView(shown, track, side_px=1100).draw(Snapshot.of(agent, simulator), track).save(path)
        if photo:
            path.with_suffix(".jpg").write_bytes(photo.jpeg)
    return _scored(trial, contender, episode, simulator, goals, [*stops])


def touring(group: Sequence[Result]) -> dict[str, float | None]:
    """Return the mean path and, for tours, the ratio to the best order and the paper's measure."""
    measures: dict[str, float | None] = {"path_m": round(fmean(it.path_m for it in group), 1)}
    if group[0].split == "tour":
        ratios = [it.path_m / it.shortest_m for it in group if it.success]
        measures["tour_ratio"] = round(fmean(ratios), 4) if ratios else None
        measures["nearest_twice"] = round(fmean(it.nearest_twice for it in group), 4)
    return measures


def _scored(
    trial: Trial,
    contender: Contender,
    episode: Episode,
    simulator: MujocoSimulator,
    goals: list[Pose],
    order: list[int],
) -> Result:
    world, start = simulator.scenario.world, simulator.scenario.start
    fields = [DistanceToGoal(world, goal, simulator.robot.width_m) for goal in goals]
    from_start, *between = np.array([[it.from_pose(p) for it in fields] for p in (start, *goals)])
    shortest_m = best_length(from_start, np.array(between))
    left = [it for index, it in enumerate(fields) if index not in order] or fields
    return Result(
        policy=contender.name,
        **asdict(trial),
        **asdict(episode),
        shortest_m=round(shortest_m, 2),
        spl=spl(episode.success, shortest_m, episode.path_m),
        dts=0.0 if episode.success else round(min(it.from_pose(simulator.pose) for it in left), 2),
        nearest_twice=takes_nearest_twice(order, from_start, np.array(between)),
    )


def _apart(scene: Scene, random: np.random.Generator, poses: list[Pose], more: int) -> list[Pose]:
    wanted = len(poses) + more
    for pose in scene.world.random_poses(standing_room(scene.world), 1000, random):
        if min(map(pose.distance_to, poses), default=math.inf) >= MIN_TRAVEL_M:
            poses = [*poses, pose]
        if len(poses) == wanted:
            return poses
    raise InputError(f"{scene.name}: it has no room for {wanted} places {MIN_TRAVEL_M:g} m apart")


def _simulator(scene: Scene, start: Pose, settings: Settings, seed: int) -> MujocoSimulator:
    """The robot is given its starting pose, as on `initialpose`, and then has only odometry."""
    simulator = MujocoSimulator(Scenario(scene.world, start, None, scene), settings, seed)
    simulator.map_from_odom = start
    return simulator


def _name_places(agent: Agent, simulator: MujocoSimulator, goals: list[Pose]) -> None:
    for index, goal in enumerate(goals):
        simulator.place(goal)
        agent.goals.name_view(str(index), simulator.colour().image, simulator.state.pose)


@functools.lru_cache(maxsize=2 * _EXPLORATIONS)
def _explored(world: str, seed: int, settings: Settings, out: Path) -> tuple[Settings, GoalStore]:
    """Explore with the real detector, unless `out` has that map. Return settings that load it."""
    settings = with_detector_classes(settings)
    path = out / "maps" / hashlib.sha256(f"{world} {seed} {settings}".encode()).hexdigest()[:16]
    path.mkdir(parents=True, exist_ok=True)
    with (path / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (path / "map.yaml").exists():
            scene = Scene.load(world)
            [start] = _apart(scene, np.random.default_rng([2, seed]), [], 1)
            agent, simulator = Agent(settings), _simulator(scene, start, settings, seed)
            agent.go("explore")
            eyes = SlowEyes(simulator, DetectorCamera(simulator, settings.detector))
            drive(agent, simulator, lambda: True, observe=eyes)
            agent.save(path / "map.yaml")
    maps = settings.maps.model_copy(update={"load": path / "map.yaml"})
    return settings.model_copy(update={"maps": maps}), load_goals(maps.load)


def _after_exploring(settings: Settings, loaded: GoalStore) -> Agent:
    """Return a new agent. It shares only the views' local features, which are slow to work out."""
    agent = Agent(settings, placed=True)
    agent.goals.store = GoalStore(tuple(loaded.entries.values()), loaded.last_view)
    return agent
