"""The choice of sub-goals in a building as a task: Habitat's agent walks, and the caller picks."""

import numpy as np

from meem_nav.boards.board import Cell
from meem_nav.boards.sub_goals import Choices
from meem_nav.habitat import HabitatAgent
from meem_nav.policy.layers import WINDOW
from meem_nav.policy.paper import paper_layers
from meem_nav.policy.rules import Situation
from meem_nav.policy.views import VIEW_CELL_M
from meem_nav.sensing.geometry import Array
from meem_nav.sim.stepper import Stepper


class SubGoalTask:
    """One episode, which pauses at each choice. With the goal in view, the agent goes there."""

    def __init__(self, stepper: Stepper, agent: HabitatAgent) -> None:
        self.stepper, self._agent = stepper, agent
        self.situation: Situation | None = None
        """The choice to make, or the last one once the episode is over."""
        agent.reset()
        self._walk_on()

    @property
    def is_over(self) -> bool:
        """Whether the episode has ended."""
        return self.stepper.is_over

    @property
    def is_there(self) -> bool:
        """Whether the agent has stopped at the goal."""
        return self.stepper.stopped and self.stepper.is_there

    def choose(self, values: Array) -> None:
        """Take a value for each place on offer, and walk until the next choice."""
        assert self.situation
        self._walker.choose(self.situation, values)
        self.stepper.step(self._walker.move())
        self._walk_on()

    def _walk_on(self) -> None:
        while not self.stepper.is_over:
            self._walker = self._agent.perceive(self.stepper.observations())
            if situation := self._walker.offer():
                self.situation = situation
                return
            self.stepper.step(self._walker.move())


class PaperTask(SubGoalTask):
    """The same by the cells of the window, as MEEM's Q-learning takes it."""

    def choices(self) -> Choices:
        """Return the five channels, and the cells within reach."""
        assert self.situation
        layers, allowed = paper_layers(self.situation), np.zeros((WINDOW, WINDOW), bool)
        self._cells = layers.cells
        allowed[tuple(layers.cells.T)] = True
        return Choices(layers.maps.astype(np.float16), allowed)

    def go(self, sub_goal: Cell) -> Cell:
        """Head for a cell of the window, and return the cell of that window where it ends up."""
        from_world, before = self.stepper.scenario.start.inverse(), self.stepper.pose
        self.choose((self._cells == sub_goal).all(axis=1)[:, None].astype(float))
        places = from_world.apply(np.array([before[:2], self.stepper.pose[:2]])) // VIEW_CELL_M
        moved = (places[1] - places[0])[::-1].astype(int)
        return tuple(np.clip(WINDOW // 2 + moved, 0, WINDOW - 1).tolist())
