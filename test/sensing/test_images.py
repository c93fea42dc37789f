import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from meem_nav.errors import InputError
from meem_nav.sensing.images import decode_colour, decode_depth, decode_labels, intrinsics_of

SHAPES = array_shapes(min_dims=2, max_dims=2)


def message(pixels, encoding, padding=0, big_endian=False, **changes):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    fields = {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "encoding": encoding,
        "is_bigendian": big_endian,
        "step": rows[0].nbytes + padding,
        "data": b"".join(row.tobytes() + b"\xff" * padding for row in rows),
    }
    return SimpleNamespace(**fields | changes)


def compressed(pixels, form, scale=0.0, offset=0.0):
    png = cv2.imencode(".png", pixels)[1].tobytes()
    return SimpleNamespace(format=form, data=struct.pack("<iff", 0, scale, offset) + png)


def calibration(fx=600.0, width=640, height=480):
    return SimpleNamespace(k=[fx, 0, 319.5, 0, 500.0, 239.5, 0, 0, 1], width=width, height=height)


@given(arrays(np.uint16, SHAPES), st.integers(0, 7), st.booleans())
def test_millimetres_become_metres_whatever_the_padding_and_byte_order(pixels, padding, big):
    depth_m = decode_depth(message(pixels, "16UC1", padding, big))
    assert depth_m.dtype == np.float32
    np.testing.assert_allclose(depth_m, pixels / 1000, rtol=1e-6)


@given(arrays(np.float32, SHAPES), st.integers(0, 7), st.booleans())
def test_float_depth_is_unchanged_even_where_it_has_no_reading(pixels, padding, big):
    depth_m = decode_depth(message(pixels, "32FC1", padding, big))
    assert depth_m.dtype == np.float32
    np.testing.assert_array_equal(depth_m, pixels)


@given(arrays(np.uint8, SHAPES), st.integers(0, 7))
def test_labels_are_unchanged(pixels, padding):
    np.testing.assert_array_equal(decode_labels(message(pixels, "mono8", padding)), pixels)


def test_compressed_millimetres_are_read():
    image = compressed(np.array([[0, 1500]], np.uint16), "16UC1; compressedDepth png")
    np.testing.assert_allclose(decode_depth(image), [[0, 1.5]], rtol=1e-6)


def test_compressed_floats_hold_inverse_depth():
    image = compressed(np.array([[0, 400, 100]], np.uint16), "32FC1; compressedDepth", 1e3, -100)
    np.testing.assert_allclose(decode_depth(image), [[np.nan, 2, 5]])


@pytest.mark.parametrize(
    ("image", "problem"),
    [
        (message(np.ones((2, 2), np.uint8), "rgb8"), "its encoding is 'rgb8'"),
        (message(np.ones((2, 2), np.uint16), "16UC1", height=3), "8 bytes in rows of 4"),
        (message(np.ones((2, 2), np.uint16), "16UC1", step=2), "in rows of 2"),
        (message(np.ones((2, 2), np.uint16), "16UC1", width=0), "0 x 2"),
        (compressed(np.ones((2, 2), np.uint16), "16UC1; jpeg compressed"), "its format"),
        (compressed(np.ones((2, 2), np.uint8), "16UC1; compressedDepth"), "16-bit PNG"),
        (SimpleNamespace(format="16UC1; compressedDepth", data=b"abc"), "16-bit PNG"),
    ],
)
def test_unusable_depth_is_refused_with_the_cause(image, problem):
    with pytest.raises(InputError, match=problem):
        decode_depth(image)


def test_compressed_labels_are_refused():
    with pytest.raises(InputError, match="must be raw"):
        decode_labels(compressed(np.ones((2, 2), np.uint8), "png"))


def test_the_calibration_is_scaled_with_the_image():
    assert intrinsics_of(calibration(), (120, 160)) == (150, 125, 79.5, 59.5)


@pytest.mark.parametrize(
    ("info", "problem"),
    [
        (calibration(fx=0.0), "no calibration"),
        (calibration(width=0), "no calibration"),
        (calibration(height=360), "is for 640 x 360"),
    ],
)
def test_a_calibration_that_does_not_fit_is_refused(info, problem):
    with pytest.raises(InputError, match=problem):
        intrinsics_of(info, (120, 160))


@pytest.mark.parametrize(
    ("dtype", "encoding", "unit_m"), [(np.uint16, "16UC1", 0.001), (np.float32, "32FC1", 1)]
)
def test_what_cv_bridge_encodes_is_read(dtype, encoding, unit_m):
    if not np.__version__.startswith("1."):
        pytest.skip("cv_bridge needs NumPy 1")
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    image = bridge.cv2_to_imgmsg(np.arange(12, dtype=dtype).reshape(3, 4), encoding)
    np.testing.assert_allclose(decode_depth(image), bridge.imgmsg_to_cv2(image) * unit_m, rtol=1e-6)


RGB = np.arange(24, dtype=np.uint8).reshape(2, 4, 3) * 10
OPAQUE = np.full((2, 4, 1), 255, np.uint8)


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize(
    ("encoding", "sent", "seen"),
    [
        ("rgb8", RGB, RGB),
        ("bgr8", RGB[..., ::-1], RGB),
        ("rgba8", np.dstack([RGB, OPAQUE]), RGB),
        ("bgra8", np.dstack([RGB[..., ::-1], OPAQUE]), RGB),
        ("mono8", RGB[..., 0], RGB[..., :1].repeat(3, axis=2)),
    ],
)
def test_colour_of_any_encoding_becomes_rgb(encoding, sent, seen, padding):
    assert np.array_equal(decode_colour(message(sent, encoding, padding)), seen)


@pytest.mark.parametrize(
    ("form", "suffix", "given"),
    [
        ("jpeg", ".jpg", (0, 50, 200)),
        ("rgb8; jpeg compressed bgr8", ".jpg", (0, 50, 200)),
        ("rgb8; jpeg compressed rgb8", ".jpg", (200, 50, 0)),
        ("bgra8; png compressed bgra8", ".png", (0, 50, 200, 255)),
    ],
)
def test_compressed_colour_becomes_rgb(form, suffix, given):
    data = cv2.imencode(suffix, np.tile(np.uint8(given), (8, 8, 1)))[1].tobytes()
    colour = decode_colour(SimpleNamespace(format=form, data=data))
    assert colour.shape == (8, 8, 3)
    assert np.abs(colour - np.array([200, 50, 0])).max() <= 2


@pytest.mark.parametrize(
    ("image", "problem"),
    [
        (message(RGB, "yuv422"), "not one of rgb8"),
        (message(RGB, "rgba8"), "are not 4 x 2 pixels"),
        (SimpleNamespace(format="h264", data=b"1234"), "h264"),
        (SimpleNamespace(format="jpeg", data=b""), "JPEG"),
    ],
)
def test_unusable_colour_is_explained(image, problem):
    with pytest.raises(InputError, match=problem):
        decode_colour(image)
