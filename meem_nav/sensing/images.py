"""Decoding ROS images with NumPy alone.

The functions take anything with the message's fields, so a bag reader's messages do as well.
"""

import struct
from typing import Any

import cv2
import numpy as np

from meem_nav.errors import InputError
from meem_nav.sensing.frames import Intrinsics
from meem_nav.sensing.geometry import Array
from meem_nav.sensing.rvl import decode_rvl

_DEPTH_TYPES = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_LABEL_TYPES = {"mono8": "u1", "8UC1": "u1"}
_ID_TYPES = {"32SC1": "i4", "16UC1": "u2", "mono16": "u2", **_LABEL_TYPES}
_COLOUR_CHANNELS = {
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
}
"""How many channels each encoding has, and which are red, green and blue."""
_COLOUR_TYPES = {name: f"({count},)u1" for name, (count, _) in _COLOUR_CHANNELS.items()}
_COMPRESSION_HEADER = struct.Struct("<iff")
_MILLIMETRE = np.float32(0.001)


def decode_depth(image: Any) -> Array:
    """Return an Image, or a CompressedImage in compressedDepth format, as float32 metres."""
    if hasattr(image, "format"):
        return _decompress_depth(image)
    pixels = _pixels(image, _DEPTH_TYPES)
    return pixels.astype(np.float32) if pixels.dtype.kind == "f" else pixels * _MILLIMETRE


def decode_colour(image: Any) -> Array:
    """Return an Image, or a CompressedImage in JPEG or PNG, as rows x columns x RGB."""
    if hasattr(image, "format"):
        return _decompress_colour(image)
    return _pixels(image, _COLOUR_TYPES).take(_COLOUR_CHANNELS[image.encoding][1], axis=2)


def decode_labels(image: Any) -> Array:
    """Return an 8-bit Image as uint8."""
    if getattr(image, "encoding", "") == "32SC1":
        raise InputError("it holds 32SC1 ids: set ros.label_names_topic to their names' topic")
    return _pixels(image, _LABEL_TYPES).copy()


def decode_ids(image: Any) -> Array:
    """Return an Image of whole numbers as uint32."""
    return _pixels(image, _ID_TYPES).astype(np.uint32)


def intrinsics_of(info: Any, shape: tuple[int, ...]) -> Intrinsics:
    """Return a CameraInfo's pinhole for an image of this shape, which may have been scaled."""
    fx, _, cx, _, fy, cy = map(float, info.k[:6])
    if not (fx > 0 and fy > 0 and np.isfinite([fx, fy, cx, cy]).all() and info.width * info.height):
        raise InputError("its camera_info holds no calibration")
    across, down = shape[1] / info.width, shape[0] / info.height
    if abs(across / down - 1) > 0.02:
        raise InputError(
            f"it is {shape[1]} x {shape[0]}, but its camera_info is for"
            f" {info.width} x {info.height}"
        )
    return Intrinsics(fx, fy, cx, cy).resized((info.height, info.width), shape)


def _pixels(image: Any, types: dict[str, str]) -> Array:
    if hasattr(image, "format"):
        raise InputError("it is compressed, and labels must be raw images")
    if image.encoding not in types:
        raise InputError(f"its encoding is '{image.encoding}', not one of {', '.join(types)}")
    dtype = np.dtype(types[image.encoding]).newbyteorder(">" if image.is_bigendian else "<")
    row_bytes = image.width * dtype.itemsize
    if not (0 < row_bytes <= image.step and 0 < image.step * image.height <= len(image.data)):
        raise InputError(
            f"{len(image.data)} bytes in rows of {image.step} are not"
            f" {image.width} x {image.height} pixels of {image.encoding}"
        )
    shape, strides = (image.height, image.width), (image.step, dtype.itemsize)
    return np.ndarray(shape, dtype, image.data, strides=strides)


def _decompress_colour(image: Any) -> Array:
    data, flags = np.frombuffer(image.data, np.uint8), cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(data, flags | cv2.IMREAD_COLOR) if data.size else None
    if pixels is None:
        raise InputError(f"it does not hold a JPEG or a PNG; its format is '{image.format}'")
    # image_transport names the order in which it gave OpenCV the channels.
    return pixels if "compressed rgb" in image.format else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def _decode_png(data: Array) -> Array:
    pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if data.size else None
    if pixels is None or pixels.dtype != np.uint16 or pixels.ndim != 2:
        raise InputError("it does not hold a 16-bit PNG")
    return pixels


_CODECS = {
    "compressedDepth": _decode_png,
    "compressedDepth png": _decode_png,
    "compressedDepth rvl": decode_rvl,
}


def _decompress_depth(image: Any) -> Array:
    encoding, _, codec = (part.strip() for part in image.format.partition(";"))
    if encoding not in _DEPTH_TYPES or codec not in _CODECS:
        raise InputError(f"its format is '{image.format}', not depth in compressedDepth png or rvl")
    pixels = _CODECS[codec](np.frombuffer(image.data, np.uint8)[_COMPRESSION_HEADER.size :])
    if encoding != "32FC1":
        return pixels * _MILLIMETRE
    _, scale, offset = _COMPRESSION_HEADER.unpack_from(image.data)
    depth_m = np.full(pixels.shape, np.nan, np.float32)
    return np.divide(scale, pixels - np.float32(offset), out=depth_m, where=pixels > 0)
