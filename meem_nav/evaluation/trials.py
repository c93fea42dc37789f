"""What the suites share: a trial, who runs it, and how it is scored."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from meem_nav.agent import Agent
from meem_nav.drawing.plan import PlanView, Snapshot
from meem_nav.evaluation.results import Result, Trial, spl
from meem_nav.evaluation.shortest import DistanceToGoal
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.sim.camera import CameraModel
from meem_nav.sim.detector_errors import ErringDetector
from meem_nav.sim.episode import Episode, run_episode
from meem_nav.sim.eyes import Observe, SlowEyes
from meem_nav.sim.flaws import Flaws
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import Simulator, make_simulator


@dataclass(frozen=True)
class Contender:
    """A policy on a robot: what one row of each split measures."""

    name: str
    settings: Settings
    flaws: Flaws = field(default_factory=Flaws)
    camera: CameraModel = field(default_factory=CameraModel)
    detector_errors: bool = False
    """Whether a world without pictures gives an erring detector's boxes, not true labels."""
    learner: str | None = None
    """The kind of network that the policy uses, if any."""

    @property
    def weights(self) -> Path | None:
        """The file of that network."""
        return self.settings.search.weights if self.learner else None

    def with_weights(self, path: Path) -> "Contender":
        """Return the same with its network from this file."""
        search = self.settings.search.model_copy(update={"weights": path})
        return replace(self, settings=self.settings.model_copy(update={"search": search}))

    def picture(self, folder: Path, trial: Trial, reason: str) -> Path:
        """Return where to draw a failure."""
        return folder / f"{self.name}-{trial.index:04}-{reason}.png"


RunTrial = Callable[[Trial, Contender, Path | None], Result]
Judge = Callable[[Episode, list[Pose]], Episode]


def episode_seeds(seed: int, episodes: int) -> list[int]:
    """Return a seed for each episode. A longer run begins with a shorter one's."""
    return [int(np.random.default_rng([seed, index]).integers(2**31)) for index in range(episodes)]


def score(
    trial: Trial,
    contender: Contender,
    scenario: Scenario,
    pictures: Path | None,
    judge: Judge | None = None,
) -> Result:
    """Run one episode, and draw it into `pictures` if it fails.

    `judge` takes the episode and its track, where success is not simply reaching the goal.
    """
    settings = contender.settings
    assert scenario.goal is not None
    agent = Agent(settings)
    simulator = make_simulator(scenario, settings, trial.seed, contender.camera, contender.flaws)
    track: list[Pose] = []
    observe = _eyes(simulator, contender, trial.seed)
    episode = run_episode(
        agent, simulator, lambda *_: track.append(simulator.pose), observe=observe
    )
    shortest_m = left_m = 0.0
    if isinstance(scenario.goal, Pose) or scenario.goal in scenario.world.labels:
        distance = DistanceToGoal(scenario.world, scenario.goal, settings.robot.width_m)
        shortest_m, left_m = map(distance.from_pose, (scenario.start, simulator.pose))
    weighted = spl(episode.success, shortest_m, episode.path_m)
    episode = judge(episode, track) if judge else episode
    if pictures and not episode.success:
        picture = PlanView(scenario, track, side_px=1100).draw(Snapshot.of(agent, simulator), track)
        picture.save(contender.picture(pictures, trial, episode.reason))
    return Result(
        policy=contender.name,
        **asdict(trial),
        **asdict(episode),
        shortest_m=round(shortest_m, 2),
        spl=weighted,
        dts=0.0 if episode.success else round(left_m, 2),
    )


def _eyes(simulator: Simulator, contender: Contender, seed: int) -> Observe:
    if simulator.scenario.scene:
        from meem_nav.sim.detector_camera import DetectorCamera

        return SlowEyes(simulator, DetectorCamera(simulator, contender.settings.detector))
    if contender.detector_errors:
        return SlowEyes(
            simulator, ErringDetector(simulator, contender.settings.mapping.classes, seed)
        )
    return simulator.observe
