import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from meem_nav.drawing.boxes import with_boxes
from meem_nav.sensing.frames import Detection

BLACK = np.zeros((180, 320, 3), np.uint8)
EDGES = st.lists(st.floats(0, 1), min_size=2, max_size=2).map(sorted)


def lettering(*boxes, goal=None):
    """Only the letters are white enough to have this much blue."""
    return with_boxes(BLACK, boxes, goal)[..., 2] > 150


@given(EDGES, EDGES)
def test_a_name_is_written_whole_wherever_its_box_is(across, down):
    anywhere = Detection("potted plant", 0.9, across[0], down[0], across[1], down[1])
    middle = Detection("potted plant", 0.9, 0.2, 0.4, 0.6, 0.8)
    assert lettering(anywhere).sum() == lettering(middle).sum() > 0
    assert not BLACK.any()


def test_of_two_names_in_one_place_the_goals_is_written_or_else_the_surer():
    chair, couch = (Detection(*said, 0.2, 0.4, 0.6, 0.8) for said in [("chair", 0.8), ("couch", 1)])
    assert (lettering(chair, couch) == lettering(couch)).all()
    assert (lettering(couch, chair, goal="chair") == lettering(chair, goal="chair")).all()
