import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.sensing.intruders import has_intruder


def view(seed, shift=0):
    """A wall behind a post, with holes and stray pixels."""
    random, depth = np.random.default_rng(seed), np.full((480, 640), 2.5, np.float32)
    depth[:, 100 + shift : 160 + shift] = 1.0
    depth[random.random(depth.shape) < 0.1] = np.nan
    depth[random.random(depth.shape) < 0.01] = 0.5
    return depth


@given(st.integers(0, 50), st.integers(-16, 16))
def test_noise_and_a_turn_are_no_intruder(seed, shift):
    assert not has_intruder(view(seed), view(seed + 1, shift))


@given(st.integers(0, 50), st.integers(250, 600))
def test_a_leg_that_steps_in_is_one(seed, column):
    now = view(seed + 1)
    now[200:, column : column + 24] = 0.6
    assert has_intruder(view(seed), now)
