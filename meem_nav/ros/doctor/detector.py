"""Checks of what object goals need: the colour image, and the model."""

import time
from collections.abc import Iterator

import numpy as np

from meem_nav.errors import InputError
from meem_nav.perception.models import model_folder
from meem_nav.ros.doctor.finding import Finding
from meem_nav.ros.doctor.listening import Recording
from meem_nav.sensing.images import decode_colour, intrinsics_of
from meem_nav.sensing.transforms import TransformError
from meem_nav.settings import Settings

_SLOWEST_S = 3.0
"""Half of the time for which the mapper keeps depth, as the stack will share the cores."""


def check_colour(recording: Recording) -> Iterator[Finding]:
    """Check that a box in the colour image could be placed, if the streams were heard."""
    if recording.ros.labels_topic:
        return
    odometry, image, info = (
        recording.streams[name].last for name in ("odometry", "colour", "colour camera_info")
    )
    if odometry is None or image is None or info is None:
        return
    try:
        rows, columns, _ = decode_colour(image).shape
        intrinsics_of(info, (rows, columns))
        recording.tree.lookup(odometry.child_frame_id, image.header.frame_id)
    except InputError as error:
        fix = (
            "set ros.colour_topic and ros.colour_info_topic to a colour stream and its calibration"
        )
        yield Finding("colour image", str(error), fix)
    except TransformError as error:
        yield Finding("colour image", str(error), "publish the colour camera's frame in TF")
    else:
        yield Finding("colour image", f"{columns} x {rows}, in '{image.header.frame_id}'")


def check_detector(settings: Settings) -> Finding:
    """Load the model as the stack would, and time it."""
    if settings.ros.labels_topic:
        return Finding("detector", f"none, as labels come from {settings.ros.labels_topic}")
    try:
        model_folder(settings.detector.model)
        from meem_nav.perception.detector import Detector

        detector = Detector(settings.detector)
    except InputError as error:
        return Finding("detector", str(error), "correct detector.model, or run `meem-nav fetch`")
    started_s = time.monotonic()
    detector.detect(np.zeros((480, 640, 3), np.uint8))
    frame_s = time.monotonic() - started_s
    detail = f"{settings.detector.model} takes {frame_s:.2f} s a frame on {detector.device}"
    fix = "lower detector.width_px, or choose a smaller model"
    return Finding("detector", detail, fix if frame_s > _SLOWEST_S else "")
