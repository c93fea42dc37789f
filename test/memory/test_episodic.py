import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.memory.episodic import EpisodicMemory
from meem_nav.messages import MapObject, Purpose, Recollection, SubGoal, Task
from meem_nav.sensing.geometry import Pose

TASK = Task("a", "chair")
CHAIR, TV = MapObject(1, "chair", ((1.0, 2.0),)), MapObject(2, "tv", ((3.0, 4.0),))


def sub_goal(sequence, task_id="a"):
    return SubGoal(task_id, sequence, Purpose.SEARCH, Pose(float(sequence), -1.0))


def test_each_new_sub_goal_fades_the_earlier_ones():
    memory = EpisodicMemory(0.5)
    for sequence in (1, 2, 3):
        held = memory.update(TASK, (), sub_goal(sequence))
    assert held.sequence == 3
    assert held.history == ((3.0, -1.0, -0.5), (2.0, -1.0, -0.25), (1.0, -1.0, -0.125))


@given(st.floats(0.05, 0.99), st.integers(1, 80))
def test_sub_goal_i_weighs_minus_beta_to_the_t_minus_i_when_t_is_chosen(beta, count):
    memory = EpisodicMemory(beta)
    for sequence in range(1, count + 1):
        held = memory.update(TASK, (), sub_goal(sequence))
    i, _, weights = np.array(held.history).T
    assert len(i) == min(count, 64)
    np.testing.assert_allclose(weights, -(beta ** (count + 1 - i)))


def test_only_the_goal_class_is_remembered():
    assert EpisodicMemory(0.9).update(TASK, (TV, CHAIR), None).goal_objects == (CHAIR,)


def test_repeats_stale_sub_goals_and_other_objects_change_nothing():
    memory = EpisodicMemory(0.9)
    held = memory.update(TASK, (CHAIR,), sub_goal(2))
    for ignored in (sub_goal(2), sub_goal(1), sub_goal(3, "other"), None):
        assert memory.update(TASK, (CHAIR, TV), ignored) is held


def test_a_sub_goal_without_a_place_is_acknowledged_and_fades_nothing():
    memory = EpisodicMemory(0.5)
    memory.update(TASK, (), sub_goal(1))
    held = memory.update(TASK, (), SubGoal("a", 2, Purpose.EXHAUSTED, None))
    assert (held.sequence, held.history) == (2, ((1.0, -1.0, -0.5),))


def test_a_new_task_forgets_the_sub_goals_but_knows_what_was_mapped():
    memory, objects = EpisodicMemory(0.9), (CHAIR, TV)
    memory.update(TASK, objects, sub_goal(1))
    assert memory.update(Task("b", "tv"), objects, sub_goal(1)) == Recollection("b", 0, (TV,), ())
