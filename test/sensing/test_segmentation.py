import json
from types import SimpleNamespace

import numpy as np
import pytest

from meem_nav.errors import InputError
from meem_nav.sensing.images import decode_labels
from meem_nav.sensing.segmentation import Segmentation


def ids(*values):
    data = np.array(values, "<i4").tobytes()
    return SimpleNamespace(
        encoding="32SC1", height=1, width=len(values), step=len(data), is_bigendian=0, data=data
    )


def named(*messages):
    segmentation = Segmentation(("chair", "potted plant", "tv"), "/names")
    for message in messages:
        segmentation.add_names(message if isinstance(message, str) else json.dumps(message))
    return segmentation


def test_ids_become_classes_however_their_names_are_written():
    names = {
        "0": {"class": "BACKGROUND"},
        "2": {"class": "Potted_Plant"},
        "3": "TV",
        "300": {"class": "furniture,CHAIR"},
        "5": {"colour": "red"},
        "time_stamp": {"sec": 2, "nanosec": 0},
    }
    labels = named(names).decode(ids(0, 2, 3, 300, 5, 9, -1, 2**31 - 1))
    assert (labels.dtype, labels.tolist()) == (np.uint8, [[0, 2, 3, 1, 0, 0, 0, 0]])


def test_names_add_up_and_the_latest_stands():
    segmentation = named({"2": "chair", "3": "tv", "4": "tv"}, {"3": "chair", "4": "wall"})
    assert segmentation.decode(ids(2, 3, 4)).tolist() == [[1, 1, 0]]


@pytest.mark.parametrize(
    ("messages", "problem"), [([], "nothing on /names"), (["{"], "JSON"), (["[1]"], "JSON")]
)
def test_ids_without_names_are_not_taken_for_an_empty_room(messages, problem):
    with pytest.raises(InputError, match=problem):
        named(*messages).decode(ids(2))


def test_ids_on_a_plain_labels_topic_name_the_missing_setting():
    with pytest.raises(InputError, match=r"ros\.label_names_topic"):
        decode_labels(ids(2))
