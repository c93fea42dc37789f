"""The stand-ins for a detector: when its boxes come, and how they err."""

import math

import numpy as np
import pytest

from meem_nav.sensing.geometry import STILL, Pose
from meem_nav.settings import Settings
from meem_nav.sim.detector_errors import ErringDetector, fitted_rates
from meem_nav.sim.eyes import SlowEyes
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import Thing

SETTINGS, START = Settings(), Pose(2, 4)


@pytest.fixture
def before(floor_plan):
    def place(*things):
        return Simulator(Scenario(floor_plan((0.5, 0.5, 10, 8), things=things), START), SETTINGS)

    return place


def said(simulator, seed):
    return ErringDetector(simulator, SETTINGS.mapping.classes, seed)().boxes


def test_boxes_come_once_a_second_and_a_second_late(before):
    simulator, arrivals = before(), []
    observe = SlowEyes(simulator, ErringDetector(simulator, SETTINGS.mapping.classes, 0))
    for _ in range(35):
        depth, found = observe()
        arrivals += [(depth.stamp_s, found.stamp_s)] if found else []
        simulator.step(STILL, 0.1)
    assert np.array(arrivals) == pytest.approx(np.array([(1, 0), (2, 1), (3, 2)]))


def test_a_mistake_is_repeated_from_the_same_place(before):
    simulator = before(Thing.of("bed", Pose(5.5, 4.3)))
    first, again = ([[box[:2] for box in said(simulator, s)] for s in range(20)] for _ in range(2))
    assert first == again
    assert {"bed", "couch"} <= {label for boxes in first for label, _ in boxes} and [] in first


def test_a_chair_is_recognised_as_often_as_was_measured(before):
    simulator = before(Thing.of("chair", Pose(5, 4)))
    hits = [any(box.label == "chair" for box in said(simulator, seed)) for seed in range(300)]
    assert np.mean(hits) == pytest.approx(sum(fitted_rates()["chair"]["chair"]), abs=0.08)


def test_two_things_of_one_class_get_a_box_each_where_they_stand(before):
    simulator = before(*(Thing.of("toilet", Pose(5.4, 4 + left_m)) for left_m in (1, -1)))
    boxes = max((said(simulator, seed) for seed in range(5)), key=len)
    # Their nearest outer corners are 2.65 m ahead of the lens, and 1.225 m to the side.
    edge = 1.225 / 2.65 / (2 * math.tan(math.radians(69 / 2)))
    left, right = sorted(boxes, key=lambda box: box.left)
    assert (left.left, right.right) == pytest.approx((0.5 - edge, 0.5 + edge), abs=0.04)
    assert left.right < 0.5 < right.left


def test_some_other_things_look_like_a_goal_and_most_do_not(before):
    simulator = before(Thing.of("table", Pose(5, 4)))
    assert 0.05 < np.mean([bool(said(simulator, seed)) for seed in range(100)]) < 0.5


@pytest.mark.parametrize("place", [Pose(8.5, 4), Pose(4, 5.8)], ids=["far off", "only in depth"])
def test_what_the_colour_camera_would_not_show_gets_no_box(before, place):
    simulator = before(Thing.of("potted plant", place))
    assert not any(said(simulator, seed) for seed in range(10))
