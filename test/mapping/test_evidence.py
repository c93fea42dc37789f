"""What comes to be believed of the things that a detector boxes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.mapping.evidence import Evidence
from meem_nav.sensing.geometry import Pose
from meem_nav.sim.world import Thing

from .onlooker import ROOM, Onlooker, facing, farthest_from

MIDDLE = Pose(5, 5)
CHAIR, SURE = Thing.of("chair", MIDDLE), {"chair": ("chair", 0.99)}
ALL_ROUND = range(10, 370, 45)


@pytest.fixture
def before(floor_plan, boxes_in):
    return lambda *things, **options: Onlooker(floor_plan(ROOM, things=things), boxes_in, **options)


def test_any_number_of_frames_from_one_viewpoint_count_as_one(before):
    onlooker, pose = before(CHAIR), facing(MIDDLE, 190)
    (first,) = onlooker.look(pose, SURE)
    (last,) = onlooker.look(pose, SURE, frames=30)
    assert (last.id, last.evidence, last.settled) == (first.id, first.evidence, False)


def test_driving_straight_at_a_thing_does_not_settle_it(before):
    onlooker = before(CHAIR)
    for range_m in np.arange(4.4, 1.6, -0.2):
        (item,) = onlooker.look(facing(MIDDLE, 180, range_m), SURE)
        assert not item.settled


def test_two_sides_settle_a_chair_and_the_surer_is_its_best_view(before):
    onlooker, second = before(CHAIR), facing(MIDDLE, 240)
    onlooker.look(facing(MIDDLE, 190), SURE)
    (item,) = onlooker.look(second, {"chair": ("chair", 0.999)})
    assert item.settled and farthest_from(CHAIR, item) < 0.15
    assert item.views[0].eye == pytest.approx(second.compose(Pose(0.4))[:2], abs=0.03)


def test_doubtful_boxes_from_all_round_settle_nothing(before):
    onlooker = before(CHAIR)
    for side_deg in ALL_ROUND:
        (item,) = onlooker.look(facing(MIDDLE, side_deg), {"chair": ("chair", 0.4)})
        assert not item.settled


def test_misses_from_other_sides_drop_a_false_object(before):
    onlooker = before(CHAIR)
    assert onlooker.look(facing(MIDDLE, 190), {"chair": ("toilet", 0.9)}, frames=5)
    for side_deg in (side for side in ALL_ROUND if side != 190):
        objects = onlooker.look(facing(MIDDLE, side_deg), {})
    assert objects == onlooker.mapper.export().objects == ()


def test_one_miss_does_not_undo_three_sides(before):
    onlooker = before(CHAIR)
    for side_deg in (130, 190, 250):
        onlooker.look(facing(MIDDLE, side_deg), SURE)
    assert onlooker.look(facing(MIDDLE, 10), {})[0].settled


@pytest.mark.parametrize(
    "pose", [Pose(3, 5, 2), Pose(8.5, 5, np.pi)], ids=["turned away", "behind a screen"]
)
def test_it_is_no_miss_when_the_thing_is_out_of_sight(before, pose):
    onlooker = before(CHAIR, Thing(None, Pose(6.5, 5), (0.1, 2, 2)))
    seen = onlooker.look(facing(MIDDLE), SURE)
    assert seen and onlooker.look(pose, {}, frames=10) == seen


def test_a_believed_chair_that_is_taken_away_is_forgotten(floor_plan, boxes_in):
    world = floor_plan(ROOM, things=[CHAIR])
    onlooker = Onlooker(world, boxes_in)
    for side_deg in ALL_ROUND:
        (item,) = onlooker.look(facing(MIDDLE, side_deg), SURE)
    assert item.settled
    world.remove(CHAIR)
    assert not onlooker.look(facing(MIDDLE), {}, frames=10)


@pytest.mark.parametrize("gap_m", [0.1, 0.3])
def test_two_chairs_side_by_side_stay_two(before, gap_m):
    twin = Thing("twin", Pose(5, 5.5 + gap_m), CHAIR.size_m)
    onlooker = before(CHAIR, twin)
    for side_deg in (180, 220, 140, 0):
        objects = onlooker.look(facing(Pose(5, 5.3), side_deg), {**SURE, "twin": ("chair", 0.98)})
    south, north = sorted(objects, key=lambda item: np.mean(item.points, axis=0)[1])
    assert south.settled and north.settled
    assert np.mean(south.points, axis=0) == pytest.approx(CHAIR.pose[:2], abs=0.2)
    assert np.mean(north.points, axis=0) == pytest.approx(twin.pose[:2], abs=0.2)


@pytest.mark.parametrize(("true", "mistaken"), [("bed", "couch"), ("couch", "bed")])
def test_depth_tells_a_bed_from_a_couch_when_the_detector_cannot(before, true, mistaken):
    size_m = {"bed": (2.0, 1.6, 0.45), "couch": (0.7, 2.0, 0.8)}[true]
    onlooker = before(Thing(true, MIDDLE, size_m))
    for number, side_deg in enumerate(ALL_ROUND):
        said = (true, mistaken)[number % 2], 0.97
        objects = onlooker.look(facing(MIDDLE, side_deg, 3.5), {true: said})
    assert [(item.label, item.settled) for item in objects] == [(true, True)]


def test_something_far_too_large_for_a_chair_needs_more_than_two_sides(before):
    onlooker = before(Thing.of("couch", MIDDLE))
    for side_deg in (160, 210):
        objects = onlooker.look(facing(MIDDLE, side_deg), {"couch": ("chair", 0.99)})
    assert not any(item.settled for item in objects)


def test_by_the_papers_rule_one_sure_box_is_believed_for_good(before):
    onlooker = before(CHAIR, belief="first-detection")
    assert not onlooker.look(facing(MIDDLE), {"chair": ("toilet", 0.6)})
    assert onlooker.look(facing(MIDDLE), {"chair": ("toilet", 0.95)})[0].settled
    for side_deg in ALL_ROUND:
        (item,) = onlooker.look(facing(MIDDLE, side_deg), {})
    assert (item.label, item.settled) == ("toilet", True)


@given(st.lists(st.tuples(st.floats(-4, 4), st.floats(-4, 4), st.floats(0.3, 1)), min_size=1))
def test_a_miss_never_adds_to_the_evidence(looks):
    evidence, surface = Evidence("chair"), np.array([(-0.2, -0.2), (0.2, -0.2), (0, 0.4)])
    for x, y, confidence in looks:
        evidence.add_view((x, y), surface, confidence)
        evidence.add_frame((x, y), np.zeros(2), {"chair": confidence})
    for x, y, _ in looks:
        earlier = evidence.belief(surface).evidence
        evidence.add_frame((x, y), np.zeros(2), {})
        assert evidence.belief(surface).evidence <= earlier
