"""Long routes, of which only the next stretch is planned again."""

import numpy as np
import pytest

from meem_nav.mapping.cells import FLOOR, NEAR, OBSTACLE
from meem_nav.mapping.replica import MapReplica
from meem_nav.messages import MapPatch
from meem_nav.planning.route import Router, length_m
from meem_nav.planning.travel import TravelCosts
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings

GOAL = Pose(80, 0)


@pytest.fixture
def replica():
    replica = MapReplica()
    replica.apply(MapPatch(-64, -64, np.full((128, 128), FLOOR, np.uint8)))
    return replica


def replanned(replica, patch):
    router = Router(TravelCosts(Settings(), replica), replica)
    first = router.find(Pose(), GOAL, 0.2, [])
    replica.apply(patch)
    return router.find(Pose(), GOAL, 0.2, [], last=first)


def wall(half_cells):
    return MapPatch(-half_cells, 100, np.full((2 * half_cells, 2), OBSTACLE | NEAR, np.uint8))


def test_a_small_obstacle_is_passed_in_a_small_window(replica):
    route = replanned(replica, wall(6))
    way = route.points_from(Pose())
    assert route.field.shape[1] < 250
    assert np.hypot(*(way - (5, 0)).T).min() > 0.6
    assert way[-1] == pytest.approx(GOAL[:2], abs=0.25)
    assert length_m(way) == pytest.approx(80.5, abs=1)


def test_a_long_wall_has_the_whole_way_planned_again(replica):
    route = replanned(replica, wall(200))
    assert not len(route.beyond)
    assert np.abs(route.points_from(Pose())[:, 1]).max() > 10
