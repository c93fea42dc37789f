"""A detector in simulated time: slow and late, however long this computer takes."""

from collections import deque
from collections.abc import Callable

from meem_nav.sensing.frames import Detections, Frame, Labels
from meem_nav.sim.simulator import Simulator

PERIOD_S = DELAY_S = 1.0
Observe = Callable[[], tuple[Frame, Labels | None]]


class SlowEyes:
    """Takes the place of `Simulator.observe`, so that the agent gets no true label."""

    def __init__(self, simulator: Simulator, detect: Callable[[], Detections]) -> None:
        self._simulator, self._detect = simulator, detect
        self._pending: deque[Detections] = deque()
        self._due_s = simulator.time_s

    def __call__(self) -> tuple[Frame, Detections | None]:
        """Return the depth now, and the boxes of a second ago if they are due."""
        now_s = self._simulator.time_s + 1e-6
        if now_s >= self._due_s:
            self._due_s += PERIOD_S
            self._pending.append(self._detect())
        ready = self._pending and self._pending[0].stamp_s + DELAY_S <= now_s
        return self._simulator.depth(), self._pending.popleft() if ready else None
