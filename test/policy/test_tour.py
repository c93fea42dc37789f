from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.evaluation.tours import best_length, takes_nearest_twice
from meem_nav.memory.store import StoredGoal
from meem_nav.policy.tour import shortest_tour
from meem_nav.reasons import Reason
from meem_nav.sensing.geometry import Pose
from meem_nav.sim.episode import drive
from meem_nav.sim.world import Thing


def on_a_line(*places):
    return np.abs(places, dtype=float), np.abs(np.subtract.outer(places, places), dtype=float)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=7), st.integers(0, 999))
def test_the_tour_is_the_shortest_that_takes_one_place_of_each_group(groups, seed):
    places = np.random.default_rng(seed).uniform(-9, 9, (len(groups), 2))
    from_start, between = np.hypot(*places.T), np.linalg.norm(places[:, None] - places, axis=2)

    def length(tour):
        return from_start[tour[0]] + between[tour[:-1], tour[1:]].sum()

    every = map(list, permutations(range(len(groups)), len(set(groups))))
    valid = [tour for tour in every if len({groups[it] for it in tour}) == len(tour)]
    tour = shortest_tour(from_start, between, groups)
    assert tour in valid
    assert length(tour) == pytest.approx(min(map(length, valid)))


def test_twenty_goals_are_put_in_order():
    places = np.random.default_rng(0).permutation(20) + 1
    assert places[shortest_tour(*on_a_line(*places), range(20))].tolist() == [*range(1, 21)]


def test_the_papers_measure_needs_two_real_choices_in_a_row():
    line = on_a_line(1, -2, 6, 7)
    assert best_length(*line) == 11
    assert takes_nearest_twice([0, 1, 3, 2], *line)
    assert not takes_nearest_twice([1, 2, 3, 0], *line)


def store(agent, **places):
    for name, pose in places.items():
        goal = StoredGoal(name=name, jpeg=b"", feature=np.ones(2), pose=pose)
        goal.lineage = agent.goals.lineage
        agent.goals.store.add(goal)


def test_after_exploring_mixed_goals_take_the_shortest_tour(floor_plan, robot_in):
    world = floor_plan((0.5, 0.5, 12.5, 4), things=[Thing.of("chair", Pose(11.5, 2))])
    agent, simulator = robot_in(world, Pose(5, 2.2), None)
    agent.go("explore")
    assert drive(agent, simulator, lambda: simulator.pose.distance_to(Pose(5, 2.2)) < 0.25).success

    # The nearest first would be `near`, and then back past the start.
    store(agent, near=Pose(1.5), behind=Pose(-2.0), walled=Pose(0, 6))
    agent.go("image:walled, chair, toilet, image:near, image:behind")
    assert drive(agent, simulator, lambda: True).collisions == 0
    assert [it.label for it in agent.outcome.targets] == ["image:behind", "image:near", "chair"]
    assert [(it.label, it.reason) for it in agent.outcome.missed] == [
        ("image:walled", Reason.UNREACHABLE),
        ("toilet", Reason.NOT_FOUND),
    ]


def test_a_misspelt_name_ends_the_request_before_the_robot_moves(floor_plan, robot_in):
    agent, simulator = robot_in(floor_plan((0.5, 0.5, 6, 4)), Pose(2, 2), None)
    store(agent, dock=Pose(2.0))
    agent.go("image:dock, image:dokc order=given")
    episode = drive(agent, simulator, lambda: True)
    assert (episode.reason, episode.path_m) == ("invalid_goal", 0)
    assert "did you mean 'dock'" in episode.detail
