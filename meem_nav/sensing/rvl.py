"""RVL, the lossless depth format of Wilson, "Fast Lossless Depth Image Compression" (2017)."""

import struct

import numpy as np
from numba import njit

from meem_nav.errors import InputError
from meem_nav.sensing.geometry import Array

MAX_PIXELS = 4096 * 4096
_SIZE = struct.Struct("<II")


def decode_rvl(data: Array) -> Array:
    """Return the uint16 image in bytes that start with its width and height."""
    width, height = _SIZE.unpack_from(data.data) if len(data) >= _SIZE.size else (0, 0)
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"it does not hold an RVL image of up to {MAX_PIXELS:,} pixels")
    words = np.frombuffer(data, "<u4", (len(data) - _SIZE.size) // 4, _SIZE.size)
    pixels = np.zeros(width * height, np.uint16)
    if not _expand(_numbers(words.astype(np.int64)), pixels):
        raise InputError("its RVL data is cut short or damaged")
    return pixels.reshape(height, width)


@njit(cache=True)
def _numbers(words: Array) -> Array:
    """Each nibble, high ones first, has three more bits of a number and a flag for "not done"."""
    numbers = np.empty(8 * len(words), np.int64)
    count = number = shift = 0
    for word in words:
        for place in range(28, -1, -4):
            nibble = (word >> place) & 15
            number |= (nibble & 7) << min(shift, 32)
            shift += 3
            if nibble < 8:
                numbers[count] = number
                count, number, shift = count + 1, 0, 0
    return numbers[:count]


@njit(cache=True)
def _expand(numbers: Array, pixels: Array) -> bool:
    """Each run is a count of zeros, a count of readings, and the readings' zigzag differences."""
    read = written = level = 0
    while written < len(pixels):
        if read + 2 > len(numbers):
            return False
        written += numbers[read]
        readings = numbers[read + 1]
        read += 2
        if written + readings > len(pixels) or read + readings > len(numbers):
            return False
        for index in range(readings):
            zigzag = numbers[read + index]
            level += -(zigzag + 1) // 2 if zigzag & 1 else zigzag // 2
            pixels[written + index] = level & 0xFFFF
        read, written = read + readings, written + readings
    return True
