import math

import numpy as np
import pytest
import skfmm
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.planning.fast_marching import descend, march


@st.composite
def terrains(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(2, 60)), draw(st.integers(2, 60))
    cost = random.uniform(1, draw(st.sampled_from([1, 3, 15])), shape).astype(np.float32)
    cost[random.random(shape) < draw(st.sampled_from([0, 0.1, 0.35]))] = np.inf
    sources = random.integers(0, shape, (draw(st.integers(1, 4)), 2))
    cost[tuple(sources.T)] = 1
    return cost, sources


def reference(cost, sources):
    level = np.ma.masked_array(np.ones(cost.shape), np.isinf(cost))
    level[tuple(sources.T)] = 0
    speed = np.where(np.isinf(cost), 1, 1 / cost.astype(float))
    return np.ma.filled(skfmm.travel_time(level, speed, order=1), np.inf)


def test_the_first_cells_match_the_update_worked_by_hand():
    diagonal = 1 + math.sqrt(0.5)
    expected = [[0, 1, 2], [1, diagonal, (2 + diagonal + math.sqrt(2 - (2 - diagonal) ** 2)) / 2]]
    np.testing.assert_allclose(march(np.ones((2, 3)), np.array([0, 0])), expected, rtol=1e-6)


def test_a_corridor_adds_up_the_costs_of_the_cells_entered():
    assert march(np.array([[9, 2, 40, 1]]), np.array([0, 0])).tolist() == [[0, 2, 42, 43]]


@given(terrains())
def test_the_field_agrees_with_scikit_fmm(terrain):
    np.testing.assert_allclose(march(*terrain), reference(*terrain), rtol=0.005, atol=0.05)


@given(terrains(), st.floats(0, 1), st.floats(0, 10))
def test_an_early_stop_is_exact_up_to_the_overshoot_and_never_too_low(terrain, share, overshoot):
    whole = march(*terrain)
    reached = np.argwhere(np.isfinite(whole))
    stop = tuple(reached[int(share * (len(reached) - 1))])
    early = march(*terrain, stop, overshoot)
    settled = whole <= whole[stop] + overshoot
    np.testing.assert_allclose(early[settled], whole[settled], atol=0.05)
    assert (early >= whole).all()


def test_an_early_stop_leaves_the_far_side_alone():
    field = march(np.ones((1, 100)), np.array([0, 0]), (0, 10), overshoot=5)
    assert field[0, 15] == 15
    assert np.isinf(field[0, 17:]).all()


@pytest.mark.parametrize(
    "sources", [[], [[1, 1]], [[-2, 3]], [[0, 7]], [[10**6, 0]]], ids=lambda sources: str(sources)
)
def test_a_goal_that_is_empty_blocked_or_off_the_grid_reaches_nothing(sources):
    cost = np.ones((4, 4))
    cost[1, 1] = np.inf
    assert np.isinf(march(cost, np.array(sources))).all()


def test_a_walled_off_goal_is_infinitely_far_even_across_a_diagonal_wall():
    cost = np.where(np.eye(6), np.inf, 1)
    field = march(cost, np.array([0, 5]), stop_at=(5, 0))
    np.testing.assert_array_equal(np.isfinite(field), np.triu(np.ones((6, 6), bool), 1))


def test_the_costs_are_left_as_they_were():
    cost = np.ones((5, 5), np.float32)
    march(cost, np.array([2, 2]))
    assert (cost == 1).all()


@given(terrains())
def test_descent_from_the_dearest_cell_ends_at_a_source(terrain):
    field = np.ascontiguousarray(march(*terrain))
    start = np.unravel_index(np.where(np.isfinite(field), field, -1).argmax(), field.shape)
    path = descend(field, *start, field.size)
    assert path[-1].tolist() in terrain[1].tolist()
    assert (np.diff(field[tuple(path.T)]) < 0).all()
    assert (np.abs(np.diff(path, axis=0)) <= 1).all()
