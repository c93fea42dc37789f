"""What a detector's box is taken to hold."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.sensing.frames import Detection
from meem_nav.sensing.geometry import Pose
from meem_nav.sim.world import Thing

from .onlooker import ROOM, Onlooker, facing, farthest_from

CHAIR = {"chair": ("chair", 0.95)}


def loosened(share):
    def loosen(box):
        across, down = share * (box.right - box.left), share * (box.bottom - box.top)
        return Detection(*box[:2], *np.clip(np.add(box[2:], [-across, -down, across, down]), 0, 1))

    return lambda found: replace(found, boxes=tuple(map(loosen, found.boxes)))


def only(*boxes):
    return lambda found: replace(found, boxes=boxes)


@given(st.floats(0.3, 2), st.floats(140, 220), st.floats(2, 3.5), st.floats(0, 0.15))
def test_the_wall_behind_a_chair_is_no_part_of_it(
    floor_plan, boxes_in, gap_m, side_deg, range_m, looseness
):
    chair = Thing.of("chair", Pose(9.75 - gap_m, 5))
    onlooker = Onlooker(floor_plan(ROOM, things=[chair]), boxes_in)
    pose = facing(chair.pose, side_deg, range_m)
    (item,) = onlooker.look(pose, CHAIR, edit=loosened(looseness))
    assert farthest_from(chair, item) < 0.2
    assert np.ptp(item.points, axis=0).max() >= 0.35


def test_a_chair_that_touches_a_wall_does_not_spread_along_it(floor_plan, boxes_in):
    chair = Thing.of("chair", Pose(9.75, 5))
    onlooker = Onlooker(floor_plan(ROOM, things=[chair]), boxes_in)
    for side_deg in (130, 180, 230):
        (item,) = onlooker.look(facing(chair.pose, side_deg), CHAIR, edit=loosened(0.1))
        assert farthest_from(chair, item) < 0.2


def test_a_post_before_a_couch_is_no_part_of_it(floor_plan, boxes_in):
    couch, post = Thing.of("couch", Pose(7, 5)), Thing(None, Pose(5.3, 5.1), (0.15, 0.15, 2))
    onlooker = Onlooker(floor_plan(ROOM, things=[couch, post]), boxes_in)
    (item,) = onlooker.look(Pose(3.5, 5), {"couch": ("couch", 0.95)})
    assert farthest_from(couch, item) < 0.2


def test_a_television_flat_on_a_wall_is_as_wide_as_its_box(floor_plan, boxes_in):
    onlooker = Onlooker(floor_plan(ROOM), boxes_in)
    # From 2.6 m, a lens of 69 degrees spans 3.5 m of wall.
    (item,) = onlooker.look(Pose(7, 5), {}, edit=only(Detection("tv", 0.95, 0.35, 0, 0.65, 0.2)))
    assert np.min(item.points, axis=0) == pytest.approx((10, 4.5), abs=0.2)
    assert np.max(item.points, axis=0) == pytest.approx((10, 5.5), abs=0.2)


@pytest.mark.parametrize(
    "edges",
    [(0.3, 0.6, 0.7, 0.95), (0.3, 0.38, 0.7, 0.95), (0.5, 0.1, 0.5, 0.1), (0, 0.3, 0, 1)],
    ids=["floor", "floor and the foot of a wall", "a point", "a line"],
)
def test_a_box_with_nothing_standing_in_it_gives_no_object(floor_plan, boxes_in, edges):
    onlooker = Onlooker(floor_plan(ROOM), boxes_in)
    assert not onlooker.look(Pose(7, 5), {}, edit=only(Detection("bed", 0.99, *edges)))


def test_a_box_beyond_the_range_of_depth_gives_no_object(floor_plan, boxes_in):
    onlooker = Onlooker(floor_plan(ROOM, things=[Thing.of("couch", Pose(9.3, 5))]), boxes_in)
    box = Detection("couch", 0.99, 0.4, 0.1, 0.6, 0.3)
    assert not onlooker.look(Pose(1.5, 5), {}, edit=only(box))


def test_a_table_that_is_called_a_chair_counts_for_little(floor_plan, boxes_in):
    legs = [Thing("chair", Pose(6.8, 5 + side), (0.1, 0.1, 0.74)) for side in (-0.3, 0.3)]
    evidence = []
    for bottom_m, top_m in ((0.35, 0.5), (0.54, 0.74)):
        slab = Thing("chair", Pose(7, 5), (0.5, 0.7, top_m - bottom_m), bottom_m)
        onlooker = Onlooker(floor_plan(ROOM, things=[*legs, slab]), boxes_in)
        box = Detection("chair", 0.99, 0.36, 0.02, 0.64, 0.6)
        evidence += [item.evidence for item in onlooker.look(Pose(4.2, 5), {}, edit=only(box))]
    assert evidence == [3.5, 0.3]
