"""Laser scans with what is needed to place them in the map."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from meem_nav.errors import InputError
from meem_nav.sensing.geometry import Array


@dataclass(frozen=True)
class Scan:
    """One sweep in the scanner's x-y plane, and where the scanner was at its stamp."""

    stamp_s: float
    ranges_m: Array
    """NaN for no reading, and infinity for nothing within `max_range_m`."""
    first_rad: float
    step_rad: float
    max_range_m: float
    map_from_scanner: Array


def decode_scan(message: Any, stamp_s: float, map_from_scanner: Array) -> Scan:
    """Return a LaserScan, or anything with its fields."""
    ranges_m = np.array(message.ranges, np.float64)
    first_rad, step_rad = float(message.angle_min), float(message.angle_increment)
    if len(ranges_m) < 2 or not (math.isfinite(first_rad) and 0 < abs(step_rad) < 1):
        raise InputError("it has no ranges, or no angles for them")
    if not message.range_max > max(message.range_min, 0):
        raise InputError("its range_max is not above its range_min")
    # Drivers write 0, range_max or more for a lost echo too, so only infinity means a clear way.
    measured = (ranges_m >= message.range_min) & (ranges_m > 0) & (ranges_m < message.range_max)
    ranges_m[~measured & (ranges_m != math.inf)] = math.nan
    return Scan(stamp_s, ranges_m, first_rad, step_rad, message.range_max, map_from_scanner)
