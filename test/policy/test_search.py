import math

import numpy as np
import pytest

from meem_nav.mapping.cells import FLOOR, NEAR, OBSTACLE, SEARCHED
from meem_nav.mapping.replica import MapReplica
from meem_nav.messages import MapObject, MapPatch, Purpose, Recollection, Task, View
from meem_nav.policy.eem import EemPolicy
from meem_nav.policy.layers import CHANNELS, layers_of
from meem_nav.policy.rules import frontier, make_policy
from meem_nav.policy.search import Search
from meem_nav.policy.views import RAYS, view_gains
from meem_nav.policy.weights import load_weights
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings, load_settings

ROBOT = Pose(2.0, 3.0)
NOTHING = Recollection("t", 0, (), ())


def search_in_room(policy=frontier, door_cells=0, hint=None):
    """A searched room, 6.4 m square, with a door in the middle of its east wall."""
    cells = np.full((128, 128), OBSTACLE | NEAR, np.uint8)
    cells[2:-2, 2:-2] = FLOOR | SEARCHED
    cells[64 - door_cells // 2 : 64 + door_cells // 2, -2:] = FLOOR | SEARCHED
    replica = MapReplica()
    replica.apply(MapPatch(0, 0, cells))
    return Search(Task("t", "chair", hint), Settings(), replica, policy)


def test_an_open_view_covers_its_sector():
    nothing, everything = np.zeros((61, 61), bool), np.ones((61, 61))
    gains_m2 = view_gains(nothing, everything, np.array([[30, 30]]), 1.0)
    sector_m2 = 9 / RAYS * math.pi * (4.55**2 - 0.63**2)
    assert gains_m2 == pytest.approx(np.full((1, RAYS), sector_m2), rel=0.02)


def test_the_search_looks_out_of_the_only_door():
    choice = search_in_room(door_cells=24).choose(ROBOT, (), NOTHING)
    assert choice.purpose is Purpose.SEARCH
    door = choice.pose.inverse().compose(Pose(6.4, 3.2))
    assert 0 < door.x < 4 and abs(door.y) < 0.5 * door.x


def test_a_closed_room_is_exhausted():
    assert search_in_room().choose(ROBOT, (), NOTHING).purpose is Purpose.EXHAUSTED


def test_a_hint_comes_first_and_only_once():
    search = search_in_room(hint=Pose(4, 4))
    first = search.choose(ROBOT, (), NOTHING)
    search.conclude(first, True, NOTHING)
    assert first.pose == Pose(4, 4)
    assert search.choose(ROBOT, (), NOTHING).purpose is Purpose.EXHAUSTED


def test_a_remembered_goal_is_faced_from_within_a_metre():
    chair = MapObject(5, "chair", ((5.0, 5.0),), (View(ROBOT[:2], (5.0, 5.0), (5.0, 5.0), 1.0),))
    memory = Recollection("t", 0, (chair,), ())
    choice = search_in_room(door_cells=24).choose(ROBOT, (chair,), memory)
    seen = choice.pose.inverse().compose(Pose(5.0, 5.0))
    assert (choice.purpose, choice.object_id) == (Purpose.OBJECT, 5)
    assert 0.495 < seen.x < 1.495 and abs(seen.y) < 0.01


@pytest.mark.parametrize("arrived", [True, False])
def test_a_search_ends_even_if_no_view_ever_reveals_anything(arrived):
    search = search_in_room(door_cells=24)
    for _ in range(100):
        choice = search.choose(ROBOT, (), NOTHING)
        if choice.pose is None:
            break
        search.conclude(choice, arrived, NOTHING)
    assert choice.purpose is Purpose.EXHAUSTED


def test_the_network_is_given_the_goal_the_others_and_the_fading_history():
    policy, states = EemPolicy(network := load_weights(None)), []

    def spy(situation):
        states.append((layers_of(situation, network.index_of), situation.survey.sight.box))
        return policy(situation)

    objects = MapObject(1, "table", ((1.1, 5.1),)), MapObject(2, "chair", ((3.1, 1.1),))
    memory = Recollection("t", 2, (), ((4.1, 4.1, -0.9), (4.1, 2.1, -0.81)))
    search_in_room(spy, door_cells=24).choose(ROBOT, objects, memory)
    ((state, box),) = states

    def value(channel, x, y):
        return state.maps[CHANNELS.index(channel)][tuple(box.cells_of(np.array([x, y]), 0.2))]

    assert [value("semantic", 1.1, 5.1), value("semantic", 3.1, 1.1)] == [-1, 1]
    assert [value("history", 4.1, 4.1), value("history", 4.1, 2.1)] == pytest.approx([-0.9, -0.81])
    assert [value("observed", 3.1, 3.1), value("observed", 7.1, 3.1)] == [1, 0]


def test_with_no_object_to_go_by_the_shipped_model_searches_as_frontier_does():
    policies = frontier, EemPolicy(load_weights(None))
    choices = [search_in_room(it, door_cells=24).choose(ROBOT, (), NOTHING) for it in policies]
    assert choices[0] == choices[1]


def test_the_papers_policy_takes_a_view_on_offer():
    policy = make_policy(load_settings(None, {"search.policy": "meem-paper"}).search)
    choice = search_in_room(policy, door_cells=24).choose(ROBOT, (), NOTHING)
    assert choice.purpose is Purpose.SEARCH and choice.gain_m2 > 0
