"""The embedded simulator, behind a Husky's topics or Isaac Sim's.

A MuJoCo world has colour images for the detector. In any other, true label images stand in for it.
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
