"""Searches that are recorded for fitting the EEM."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from meem_nav.agent import Agent
from meem_nav.boards import explorer
from meem_nav.boards.board import Board, Walk
from meem_nav.boards.grids import SEEN_GOALS, draw_training_grid
from meem_nav.boards.tile_maps import TRAINING_MAPS, draw_tile_board
from meem_nav.habitat import HabitatAgent
from meem_nav.habitat.conventions import CATEGORIES
from meem_nav.mapping.tiles import Box
from meem_nav.policy.eem import EemPolicy
from meem_nav.policy.eem_network import EemNetwork
from meem_nav.policy.layers import FIRST_CLASS, OTHER_CLASS, Layers, cut
from meem_nav.policy.rules import Situation, frontier
from meem_nav.sensing.geometry import Array
from meem_nav.settings import load_settings
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.sim.episode import run_episode
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.training.samples import Sample
from meem_nav.training.teacher import Teacher
from meem_nav.training.worlds import draw_drive, draw_walk, is_for_husky

_NOTHING = "nothing at all"
"""What the agent is sent for, so that one search goes on past each goal and serves for all."""
_DRIVE_S, _LEAST_STEPS, _MEAN_MORE_STEPS = 90.0, 25, 50
"""Short, as a new building teaches more than the rest of an old one."""
_EVERY = 3


def collect_episode(network: EemNetwork, steer: bool, world: str, seed: list[int]) -> list[Sample]:
    """Run one search, led by the network if `steer` and else by the frontier rule."""
    random = np.random.default_rng(seed)
    if network.domain != "buildings":
        return _on_a_board(network, steer, draw_board(network.domain, world, random), random)
    if is_for_husky(world):
        scenario = replace(draw_drive(world, random), goal=_NOTHING)
        recorder = _Recorder(network, steer, scenario, str(random.choice(GOAL_CLASSES)))
        classes = (*scenario.world.labels, _NOTHING)
        settings = load_settings(None, {"search.policy": "frontier", "mapping.classes": classes})
        agent = Agent(settings)
        agent.selector.policy = recorder
        run_episode(agent, Simulator(scenario, settings, seed[-1]), limit_s=_DRIVE_S)
        return recorder.samples
    stepper = draw_walk(world, random)
    walker = HabitatAgent("frontier", "sensor", 0.1, categories=(*CATEGORIES, _NOTHING))
    walker.policy = recorder = _Recorder(network, steer, stepper.scenario, stepper.goal)
    steps = _LEAST_STEPS + random.exponential(_MEAN_MORE_STEPS)
    while not stepper.is_over and stepper.steps < steps:
        stepper.step(
            walker.act(stepper.observations() | {"objectgoal": [len(CATEGORIES)]})["action"]
        )
    return recorder.samples


def draw_board(domain: str, world: str, random: np.random.Generator) -> Board:
    """Return a search on a training map. For the grid, `world` is the folder of its maps."""
    if domain == "grid":
        return draw_training_grid(Path(world), random)
    return draw_tile_board(int(random.choice(TRAINING_MAPS)), random)


class _Recorder:
    def __init__(self, network: EemNetwork, steer: bool, scenario: Scenario, goal: str) -> None:
        self._teacher, self._goal, self._choices = Teacher(scenario, network), goal, 0
        self._policy = EemPolicy(network) if steer else frontier
        self.samples: list[Sample] = []

    def __call__(self, situation: Situation) -> Array:
        if self._choices % _EVERY == 0:
            self.samples += self._teacher.judge(situation)
        self._choices += 1
        seen = any(item.label == self._goal for item in situation.objects)
        return (frontier if seen else self._policy)(replace(situation, goal=self._goal))


def _on_a_board(
    network: EemNetwork, steer: bool, board: Board, random: np.random.Generator
) -> list[Sample]:
    """The target is where each goal is or, where that is left to chance, where it could be."""
    walk, samples = Walk(board), []
    land = np.isfinite(board.rules.travel(~board.walls, np.array(board.start)))

    def belief(layers: Layers, box: Box) -> Array:
        box, index = box.moved(*board.start), tuple(layers.cells.T)
        expected = 1 - layers.maps[1][index]
        if network.domain == "grid":
            there = cut(board.objects, box)[index]
            worth = {FIRST_CLASS + goal: there == FIRST_CLASS + goal for goal in SEEN_GOALS}
        else:
            pool = box.shape[0] // len(layers.objects)
            worth = {OTHER_CLASS: explorer.shares(cut(land, box), pool)[index] * expected}
        if random.integers(_EVERY) == 0:
            samples.extend(Sample.of(layers, expected, worth))
        return network.log_factors(layers, walk.goal_class) if steer else np.zeros(len(expected))

    weighing = (explorer.LEARNED if steer else explorer.FRONTIER)[network.domain]
    explorer.Explorer(walk, weighing, belief).run()
    return samples
