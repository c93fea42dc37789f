import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from meem_nav.mapping.objects import ObjectMap
from meem_nav.messages import MapObject

CHAIR, TV = 1, 2


def seen(*frames, eye=(0.0, 0.0), objects=None):
    objects = objects or ObjectMap(("chair", "tv"))
    for cells in frames:
        cells = np.array(cells, np.int32).reshape(-1, 3)
        objects.add(cells, (cells[:, ::-1] + 0.5) * 0.1, eye)
    return objects


def plain(objects):
    return tuple(MapObject(item.id, item.label, item.points) for item in objects.objects)


def test_classes_in_the_same_place_are_separate_objects():
    assert plain(seen([(CHAIR, 2, -10), (TV, 2, -10)])) == (
        MapObject(1, "chair", ((-0.95, 0.25),)),
        MapObject(2, "tv", ((-0.95, 0.25),)),
    )


def test_two_parts_that_meet_keep_the_older_id():
    objects = seen([(CHAIR, 0, 0)], [(CHAIR, 0, 4)])
    assert [item.id for item in objects.objects] == [1, 2]
    (chair,) = plain(seen([(CHAIR, 0, 2)], objects=objects))
    assert chair == MapObject(1, "chair", ((0.05, 0.05), (0.25, 0.05), (0.45, 0.05)))


def test_a_close_look_replaces_the_smear_of_a_far_one():
    objects = seen([(CHAIR, 0, column) for column in range(48, 53)])
    assert len(objects.objects[0].points) == 5
    seen([(CHAIR, 0, 50)], eye=(4.0, 0.0), objects=objects)
    assert plain(objects) == (MapObject(1, "chair", ((5.05, 0.05),)),)


def test_seeing_the_same_again_or_an_unlisted_class_changes_nothing():
    objects = seen([(CHAIR, 0, 0)])
    before = objects.objects
    assert seen([(CHAIR, 0, 0), (3, 5, 5)], [], objects=objects).objects is before


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9)), min_size=1, unique=True))
def test_objects_are_the_connected_groups_in_any_order_of_sighting(cells):
    apart = np.abs(np.array(cells)[:, None] - np.array(cells)).max(axis=2)
    _, groups = connected_components(apart <= 2)
    objects = seen(*([(CHAIR, *cell)] for cell in cells)).objects
    assert sorted(len(item.points) for item in objects) == sorted(np.bincount(groups))
