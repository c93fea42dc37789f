import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.mapping.pace import Pacer

VIEW_RAD = math.radians(69)


def pace_after(*stamps_s):
    pacer = Pacer()
    for stamp_s in stamps_s:
        pacer.add(stamp_s, VIEW_RAD)
    return pacer.pace


@given(st.floats(0.05, 4))
def test_successive_pictures_overlap_and_a_thing_gets_two_looks_in_three_metres(period_s):
    pace = pace_after(*(100 + period_s * np.arange(5)))
    assert VIEW_RAD / 4 < pace.turn_radps * period_s < VIEW_RAD
    assert 0.3 < pace.speed_mps * period_s <= 1.5


@pytest.mark.parametrize("odd_s", [4.1, 7, 60, 0], ids=["early", "late", "pause", "clock reset"])
def test_one_odd_stamp_leaves_the_pace_as_it_was(odd_s):
    assert pace_after(1, 2, 3, 4, odd_s) == (odd_s, *pace_after(1, 2, 3, 4)[1:])


def test_the_pace_follows_a_detector_that_slows_down():
    assert pace_after(1, 2, 3, 4, 7, 10, 13) == pace_after(4, 7, 10, 13)
