"""The embedded simulator, behind a Husky's topics or Isaac Sim's.

Its label images are the true ones: they stand in for a detector's.
"""

import sys
from functools import partial

from meem_nav.ros.node import run
from meem_nav.ros.processes import World
from meem_nav.ros.simulated_clearpath import SimulatedClearpath
from meem_nav.ros.simulated_isaac import SimulatedIsaac

PROFILES = {"clearpath": SimulatedClearpath, "isaac": SimulatedIsaac}

if __name__ == "__main__":
    name, seed, goal, profile = sys.argv[1:]
    run(partial(PROFILES[profile], World(name, int(seed), goal, profile)))
