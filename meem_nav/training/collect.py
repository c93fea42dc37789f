"""Searches in generated buildings, recorded with what the simulator knows of each view."""

from typing import NamedTuple

import numpy as np

from meem_nav.agent import Agent
from meem_nav.evaluation.episode import run_episode
from meem_nav.planning.fast_marching import march
from meem_nav.policy.eem import EemInput, EemPolicy
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.rules import Situation, frontier
from meem_nav.policy.views import VIEW_CELL_M, view_gains
from meem_nav.sensing.geometry import Array
from meem_nav.settings import Settings, load_settings
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.scenario import Scenario, build_scenario, choose_start, goal_cells, scatter
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import TOP_CM, WALL_CM, World

_STRANGER = "crate"
"""A goal that the network has no name for, placed at random: it trains the fallback affinities."""
_FIRST_SEED = 2**32
"""Above every seed that a benchmark draws."""
_LIMIT_S = 150.0
_NEARNESS_M = 4.0
_UNIFORM_SHARE = 0.3


class Sample(NamedTuple):
    """One choice of a view. The last three have an entry for each place on offer."""

    state: EemInput
    cells: Array
    expected_m2: Array
    """The area that the map suggests a view would reveal."""
    worth_m2: Array
    """The floor that it would truly reveal, weighted by nearness to the goal."""


def collect_episode(network: EemNetwork, steer: bool, seed: list[int]) -> list[Sample]:
    """Run one search, led by the network if `steer` and else by the frontier rule."""
    random = np.random.default_rng(seed)
    goal = str(random.choice([*GOAL_CLASSES, _STRANGER]))
    world_seed = _FIRST_SEED + int(random.integers(_FIRST_SEED))
    scenario = _scenario(goal, world_seed, random)
    classes = (*Settings().mapping.classes, _STRANGER)
    settings = load_settings(None, {"search.policy": "frontier", "mapping.classes": classes})
    teacher, learner, samples = _Teacher(scenario, goal), EemPolicy(network), []

    def policy(situation: Situation) -> Array:
        state = learner.encode(situation)
        small = EemInput(state.maps.astype(np.float16), state.objects.astype(np.uint8), state.goal)
        samples.append(Sample(small, *teacher.judge(situation)))
        return learner(situation) if steer else frontier(situation)

    agent = Agent(settings)
    agent.selector.policy = policy
    run_episode(agent, Simulator(scenario, settings, world_seed), limit_s=_LIMIT_S)
    return samples


def _scenario(goal: str, seed: int, random: np.random.Generator) -> Scenario:
    """Return a building. Half have no furniture, so that nothing is expected of bare rooms."""
    kind = str(random.choice(["home", "office", "hall"], p=[0.4, 0.3, 0.3]))
    scenario = build_scenario(kind, seed, goal)
    if kind == "hall" or random.random() > 0.3:
        return scenario
    world = World.from_walls(scenario.world.grid[..., TOP_CM] == WALL_CM, scenario.world.cell_m)
    scatter(world, goal, random)
    return choose_start(world, goal, random) or scenario


class _Teacher:
    def __init__(self, scenario: Scenario, goal: str) -> None:
        self._scenario, world = scenario, scenario.world
        clearance_m = world.clearance_m()
        cost = np.where(clearance_m > 0, np.float32(1), np.float32(np.inf))
        self._nearness = np.exp(-march(cost, goal_cells(world, goal)) * world.cell_m / _NEARNESS_M)
        self._solid = clearance_m < VIEW_CELL_M / 2

    def judge(self, situation: Situation) -> tuple[Array, Array, Array]:
        sight, views = situation.survey.sight, situation.survey.viewpoints
        centres = sight.box.centres_of(np.indices(sight.box.shape).transpose(1, 2, 0), VIEW_CELL_M)
        points = self._scenario.start.apply(centres) / self._scenario.world.cell_m
        cells = np.clip(points[..., ::-1].astype(int), 0, np.array(self._solid.shape) - 1)
        index = cells[..., 0], cells[..., 1]
        solid, nearness = self._solid[index], self._nearness[index]
        hidden = sight.unsearched & ~solid
        share = nearness / max(nearness[hidden].sum() / max(hidden.sum(), 1), 1e-9)
        worth = hidden * (_UNIFORM_SHARE + (1 - _UNIFORM_SHARE) * share)
        offered = views.gains_m2 > 0
        worth_m2 = view_gains(solid, worth, views.cells, 1.0) * offered
        used, count = offered.any(axis=1), np.maximum(offered.sum(axis=1), 1)
        expected_m2, worth_m2 = (m2.sum(axis=1) / count for m2 in (views.gains_m2, worth_m2))
        return views.cells[used], expected_m2[used], worth_m2[used]
