import itertools
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from meem_nav.errors import InputError
from meem_nav.sensing.images import decode_depth


def message(width, height, words, encoding="16UC1", scale=0, offset=0):
    data = struct.pack(f"<iffII{len(words)}I", 0, scale, offset, width, height, *words)
    return SimpleNamespace(format=f"{encoding}; compressedDepth rvl", data=data)


def words_of(pixels):
    rest, numbers, level = pixels.ravel().tolist(), [], 0
    while rest:
        zeros = len(list(itertools.takewhile(lambda pixel: not pixel, rest)))
        readings = list(itertools.takewhile(bool, rest[zeros:]))
        numbers += [zeros, len(readings)]
        for pixel in readings:
            numbers.append(2 * abs(pixel - level) - (pixel < level))
            level = pixel
        rest = rest[zeros + len(readings) :]
    text = ""
    for number in numbers:
        *low, high = (int(digit) for digit in reversed(f"{number:o}"))
        text += "".join(f"{digit + 8:x}" for digit in low) + f"{high:x}"
    return [int(text[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(text), 8)]


def test_a_word_worked_out_by_hand():
    # One zero; two readings, +5 (10, as a then 1) and -2 (3); one zero; no readings.
    assert decode_depth(message(2, 2, [0x12A13100])) * 1000 == pytest.approx(
        np.array([[0, 5], [3, 0]])
    )


def test_floats_are_inverse_depth():
    depth_m = decode_depth(message(2, 2, [0x12A13100], "32FC1", scale=8, offset=1))
    np.testing.assert_array_equal(depth_m, [[np.nan, 2], [4, np.nan]])


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_any_image_comes_back(pixels):
    depth_m = decode_depth(message(*pixels.shape[::-1], words_of(pixels)))
    np.testing.assert_allclose(depth_m, pixels / 1000, rtol=1e-6)


@given(st.lists(st.integers(0, 2**32 - 1), max_size=6))
def test_damaged_data_is_refused_or_fills_the_image(words):
    try:
        assert decode_depth(message(3, 2, words)).shape == (2, 3)
    except InputError as error:
        assert "RVL" in str(error)


@pytest.mark.parametrize("image", [message(9, 9, [0x12A13100]), message(60_000, 60_000, [0])])
def test_short_or_huge_images_are_refused(image):
    with pytest.raises(InputError, match="RVL"):
        decode_depth(image)
