"""One goal, driven in the simulator and judged against its ground truth."""

from collections.abc import Callable
from dataclasses import dataclass

from meem_nav.agent import Agent
from meem_nav.sensing.frames import Frame, Labels
from meem_nav.sensing.geometry import STILL, Pose
from meem_nav.settings.core import CONTROL_PERIOD_S
from meem_nav.sim.eyes import Observe
from meem_nav.sim.simulator import Simulator

TIME_LIMIT_S = 900.0
POSE_WITHIN_M = POSE_WITHIN_RAD = 0.25
_SETTLING_S = 1.0

Watcher = Callable[[Frame, Labels | None], object]


@dataclass(frozen=True)
class Episode:
    """What happened."""

    success: bool
    reason: str
    """The agent's own, or `collision`, `timeout` or `false_stop`."""
    detail: str
    collisions: int
    time_s: float
    path_m: float


def run_episode(
    agent: Agent,
    simulator: Simulator,
    watch: Watcher | None = None,
    limit_s: float = TIME_LIMIT_S,
    observe: Observe | None = None,
) -> Episode:
    """Give the agent the scenario's goal, and `drive`."""
    scenario = simulator.scenario
    goal = scenario.goal
    if goal is None:
        raise ValueError("the scenario has no goal")
    agent.go(goal if isinstance(goal, str) else scenario.start.inverse().compose(goal))
    return drive(agent, simulator, lambda: _is_there(simulator, goal), watch, limit_s, observe)


def drive(
    agent: Agent,
    simulator: Simulator,
    is_there: Callable[[], bool],
    watch: Watcher | None = None,
    limit_s: float = TIME_LIMIT_S,
    observe: Observe | None = None,
) -> Episode:
    """Drive until the agent ends its goal, touches something or runs out of time.

    `watch` gets the depth and labels of each control period. These are the true labels, unless
    `observe` gives others.
    """
    paint = getattr(simulator, "colour", None)
    while not (agent.outcome or simulator.collisions) and simulator.time_s < limit_s - 1e-6:
        depth, labels = (observe or simulator.observe)()
        colour = paint() if paint and agent.goals.wants_view(simulator.state) else None
        velocity = agent.step(simulator.state, depth, labels, colour)
        if watch:
            watch(depth, labels)
        simulator.step(velocity, CONTROL_PERIOD_S)
    time_s = round(simulator.time_s, 1)
    # The robot is judged where it comes to rest.
    simulator.step(STILL, _SETTLING_S)

    outcome = agent.outcome
    if simulator.collisions:
        reason, detail = "collision", "the robot touched something"
    elif outcome is None:
        reason, detail = "timeout", f"still going after {limit_s:g} s"
    elif outcome.succeeded and not is_there():
        reason, detail = "false_stop", "the robot stopped, but not at the goal"
    else:
        reason, detail = outcome.reason.value, outcome.detail
    path_m = round(simulator.base.travelled_m, 2)
    return Episode(reason == "reached", reason, detail, simulator.collisions, time_s, path_m)


def _is_there(simulator: Simulator, goal: str | Pose) -> bool:
    pose = simulator.pose
    if isinstance(goal, str):
        return simulator.scenario.reached_object(pose, goal, simulator.robot)
    return pose.is_near(goal, POSE_WITHIN_M, POSE_WITHIN_RAD)
