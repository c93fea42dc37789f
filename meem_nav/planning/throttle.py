"""Fits a wanted velocity to what the base can do, and to what is safe."""

import math
from collections.abc import Callable

from meem_nav.planning.tracking import MIN_SPEED_MPS, MIN_TURN_RADPS
from meem_nav.sensing.geometry import STILL, Velocity
from meem_nav.settings.core import CONTROL_PERIOD_S, RobotSettings

_PULSED_BELOW_MPS = 0.3


class Throttle:
    """Keeps commands within the acceleration limits and above the base's dead band."""

    def __init__(self, robot: RobotSettings) -> None:
        self._robot = robot
        self._owed_radps = 0.0
        self.last = STILL

    def choose(self, wanted: Velocity, is_safe: Callable[[Velocity], bool]) -> Velocity:
        """Return the first safe one of: as wanted, slower, a crawl with other steering, STILL."""
        owed_radps, self._owed_radps = self._owed_radps, 0.0
        for share in (1.0, 0.6, 0.3, 0.0):
            speed, turn = self._within_limits(wanted, share)
            sent = turn
            if 0 < abs(speed) < _PULSED_BELOW_MPS and abs(turn) < MIN_TURN_RADPS:
                # The base ignores so slow a turn, so it is saved up and sent in pulses.
                turn += owed_radps
                sent = MIN_TURN_RADPS * min(max(round(turn / MIN_TURN_RADPS), -1), 1)
            if is_safe(Velocity(speed, sent)):
                self.last, self._owed_radps = Velocity(speed, sent), turn - sent
                return self.last
        crawls = (Velocity(speed, side * MIN_TURN_RADPS) for side in (0, 1, -1) if speed)
        self.last = next(filter(is_safe, crawls), STILL)
        return self.last

    def _within_limits(self, wanted: Velocity, share: float) -> Velocity:
        """Scale a velocity down, keeping its curve, to what one period's acceleration reaches."""
        floors = MIN_SPEED_MPS, MIN_TURN_RADPS
        limits = self._robot.acceleration_mps2, self._robot.turn_acceleration_radps2
        for value, last, limit in zip(wanted, self.last, limits, strict=True):
            if value:
                reachable = max(math.copysign(1, value) * last, 0) + limit * CONTROL_PERIOD_S
                share = min(share, reachable / abs(value))
        leading = 0 if wanted.linear_mps else 1
        share = max(share, min(floors[leading] / abs(wanted[leading]), 1))
        return Velocity(share * wanted.linear_mps, share * wanted.angular_radps)
