import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from meem_nav.messages import CameraView, MapPatch, Surroundings, Task
from meem_nav.ros import topics
from meem_nav.ros.codec import decode, encode
from meem_nav.sensing.reports import Box, Report

ALL = [topic for topic in vars(topics).values() if isinstance(topic, topics.Topic)]
WITHOUT_ARRAYS = [topic for topic in ALL if topic not in (topics.SURROUNDINGS, topics.MAP_UPDATES)]
# Hypothesis does not read pydantic's limits.
st.register_type_strategy(Box, st.builds(Box, st.text(), *[st.floats(0, 1)] * 5))
st.register_type_strategy(Report, st.builds(Report, height=st.integers(1), width=st.integers(1)))
# Nor, under Python 3.10, a class that names itself.
FIELDS = dict.fromkeys(Task.__annotations__, ...)
OPTIONS = st.lists(st.builds(Task, **FIELDS | {"options": st.just(())}), max_size=2).map(tuple)
st.register_type_strategy(Task, st.builds(Task, **FIELDS | {"options": OPTIONS}))


@pytest.mark.parametrize("topic", WITHOUT_ARRAYS, ids=lambda topic: topic.name)
@given(data=st.data())
def test_every_message_arrives_as_it_was_sent(topic, data):
    value = data.draw(st.from_type(topic.kind))
    # Equal text also means equal types, and holds for NaN.
    assert repr(decode(topic.kind, encode(value))) == repr(value)


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2)))
def test_a_view_of_an_array_arrives_as_a_writable_array(cells):
    update = topics.MapUpdate("e", 1, (MapPatch(np.int64(-64), 0, cells.T),), False)
    [patch] = decode(topics.MapUpdate, encode(update)).patches
    np.testing.assert_array_equal(patch.cells, cells.T, strict=True)
    assert patch.cells.flags.writeable
    assert patch.row == -64


def test_empty_surroundings_and_infinities_survive():
    sent = Surroundings(1.0, np.empty((0, 2), np.float32), 0, CameraView(0.4, math.inf, 1), False)
    received = decode(Surroundings, encode(sent))
    np.testing.assert_array_equal(received.points, sent.points, strict=True)
    assert received.view.blind_m == math.inf


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hello",
        "{}",
        '{"row":0,"column":0,"cells":[1]}',
        '{"row":0,"column":0,"cells":{"zlib":"AAAA"}}',
    ],
)
def test_anything_else_is_a_value_error(text):
    with pytest.raises(ValueError, match=r"Expecting value|validation error|not an array"):
        decode(MapPatch, text)
