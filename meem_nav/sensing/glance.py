"""A depth image at the size that NGU's embedding takes."""

import cv2
import numpy as np

from meem_nav.sensing.geometry import Array

ROWS, COLUMNS = 8, 16
_FARTHEST_M = 6.0


def glance(depth_m: Array) -> Array:
    """Return ROWS x COLUMNS from 0, at the camera, to 1, out of range or with no reading."""
    shares = np.where(depth_m > 0, np.minimum(depth_m / _FARTHEST_M, 1), 1).astype(np.float32)
    return cv2.resize(shares, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA)
