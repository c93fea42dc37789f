"""What is wrong with a real robot and a real building, as the simulator's options."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from meem_nav.errors import InputError
from meem_nav.sensing.geometry import Velocity
from meem_nav.sim.base import BaseFlaws


@dataclass(frozen=True)
class Flaws:
    """By default there are none but depth noise and acceleration limits."""

    base: BaseFlaws = field(default_factory=BaseFlaws)
    corrected: bool = False
    """A SLAM's map frame jumps to the truth once a second."""
    holes: float = 0.0
    """Share of depth pixels with no reading."""
    strays: float = 0.0
    """Share of depth pixels with a random one."""
    hazards: bool = False
    """Low and overhanging obstacles, and drop-offs."""
    people: bool = False


REALISTIC = Flaws(
    BaseFlaws(
        latency_s=0.15,
        dead_band=Velocity(0.04, 0.08),
        turn_rate_error=0.1,
        slip_m_per_rad=0.03,
        distance_error=0.02,
        yaw_error=0.01,
    ),
    corrected=True,
    holes=0.1,
    strays=0.01,
    hazards=True,
    people=True,
)
_ODOMETRY_VARIANTS = {
    "alone": replace(REALISTIC, corrected=False),
    "yaw6": replace(REALISTIC, base=replace(REALISTIC.base, yaw_error=0.06)),
}


def choose_flaws(realistic: bool, odometry: Sequence[str]) -> dict[str, Flaws]:
    """Return each set of flaws to run, under the suffix of its rows' policy name."""
    if odometry and not realistic:
        raise InputError("--odometry varies the flaws of --realistic: give both")
    chosen = {"": REALISTIC if realistic else Flaws()}
    for name in odometry:
        if name not in _ODOMETRY_VARIANTS:
            raise InputError(f"--odometry is {name!r:.60}: give {' or '.join(_ODOMETRY_VARIANTS)}")
        chosen[f"+odometry-{name}"] = _ODOMETRY_VARIANTS[name]
    return chosen
