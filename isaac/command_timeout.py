"""The timeout that a real base has and Isaac Sim's Twist subscriber lacks."""

import math

TIMEOUT_S = 0.5


class CommandTimeout:
    """Tells a new command from a held one by the number of messages, as two may be equal."""

    def __init__(self) -> None:
        self._count, self._age_s = 0, math.inf

    def forget(self) -> None:
        """Stand still until another command comes."""
        self._age_s = math.inf

    def filter(
        self, count: int, command: tuple[float, float], step_s: float
    ) -> tuple[float, float]:
        """Let `step_s` of simulated time pass, and return the speed and turn rate to drive at."""
        self._age_s = 0.0 if count > self._count else self._age_s + step_s
        self._count = count
        usable = self._age_s < TIMEOUT_S and all(map(math.isfinite, command))
        return command if usable else (0.0, 0.0)
