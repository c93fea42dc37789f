"""Checks of the camera's place: TF, the blind zone, and the floor that it sees."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.stats import siegelslopes

from meem_nav.errors import InputError
from meem_nav.mapping.cloud import MAX_BLIND_M, cloud_of, view_of
from meem_nav.ros.doctor.finding import Finding
from meem_nav.ros.doctor.listening import Recording
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Pose
from meem_nav.sensing.images import decode_depth, intrinsics_of
from meem_nav.sensing.transforms import TransformError
from meem_nav.settings import Settings

_LONGEST_BLIND_M = 1.5
_FLOOR_SHOWN_M = 0.6
"""How much floor is fitted, from where it comes into view."""
_MOUNT = "the camera's mount (xyz and rpy in robot.yaml)"


def check_camera(recording: Recording, settings: Settings) -> Iterator[Finding]:
    """Check what can be checked with the streams that were heard."""
    odometry, image, info = (
        recording.streams[name].last for name in ("odometry", "depth", "camera_info")
    )
    if odometry is None or image is None:
        return
    base, camera = odometry.child_frame_id, image.header.frame_id
    try:
        base_from_camera = recording.tree.lookup(base, camera)
    except TransformError as error:
        tf = recording.node.resolve_topic_name("tf")
        fix = f"publish the link on {tf} or {tf}_static; in robot.yaml, set urdf_enabled: true"
        yield Finding("tf", str(error), fix)
        return
    yield Finding("tf", f"'{camera}' is connected to '{base}'")
    yield _check_height(recording, base, settings)
    if info is None:
        return
    try:
        depth_m = decode_depth(image)
        floor_from_camera = Pose().matrix(settings.robot.base_height_m) @ base_from_camera
        frame = Frame(0.0, depth_m, intrinsics_of(info, depth_m.shape), floor_from_camera)
    except InputError as error:
        fix = "set ros.depth_topic and ros.depth_info_topic to a depth stream and its calibration"
        yield Finding("depth image", str(error), fix)
        return
    blind_zone = _check_blind_zone(frame, settings)
    yield blind_zone
    if not blind_zone.fix:
        yield _check_floor(frame, settings)


def _check_height(recording: Recording, base: str, settings: Settings) -> Finding:
    heights_m, robot = {}, settings.robot
    for frame in sorted(recording.frames):
        with suppress(TransformError):
            x, y, z = recording.tree.lookup(base, frame)[:3, 3]
            if math.hypot(x, y) <= robot.corner_radius_m:
                heights_m[frame] = z + robot.base_height_m
    top = max(heights_m, key=heights_m.__getitem__, default=base)
    top_m = heights_m.get(top, robot.base_height_m)
    detail = (
        f"the highest frame, '{top}', is {top_m:.2f} m up; robot.height_m is {robot.height_m:g}"
    )
    fix = "raise robot.height_m to the top of the payload, or it is driven into overhangs"
    return Finding("height", detail, fix if top_m > robot.height_m else "")


def _check_blind_zone(frame: Frame, settings: Settings) -> Finding:
    view = view_of(frame, Pose())
    if frame.map_from_camera[0, 2] < 0.5:
        fix = f"point it forward, and check {_MOUNT} and that the image's frame is optical"
        return Finding("blind zone", "by TF, the camera does not look ahead", fix)
    ahead_m = view.blind_m - settings.robot.length_m / 2
    more = " or more" if view.blind_m >= MAX_BLIND_M else ""
    detail = f"the floor comes into view {ahead_m:.2f} m{more} ahead of the bumper"
    fix = f"tilt the camera down or lower it, and update {_MOUNT}"
    return Finding("blind zone", detail, fix if ahead_m > _LONGEST_BLIND_M else "")


def _check_floor(frame: Frame, settings: Settings) -> Finding:
    cloud, start_m = cloud_of(frame, settings.mapping.max_range_m), view_of(frame, Pose()).blind_m
    columns = cloud.depth_m.shape[1]
    middle = slice(columns // 3, 2 * columns // 3)
    profile = []
    for points, depth_m in zip(
        cloud.points[::-1, middle], cloud.depth_m[::-1, middle], strict=True
    ):
        if (depth_m > 0).mean() < 0.25:
            continue
        x_m, _, z_m = np.median(points[depth_m > 0], axis=0)
        # Rows are chosen by where their rays should meet the floor, not by what they do meet.
        drop_m, run_m = cloud.origin[2] - z_m, x_m - cloud.origin[0]
        if run_m * cloud.origin[2] > drop_m * (start_m + _FLOOR_SHOWN_M - cloud.origin[0]):
            break
        profile.append((x_m, z_m))
    clear = f"face {start_m + _FLOOR_SHOWN_M:.1f} m of bare, level floor"
    if len(profile) < 3 or np.ptp(np.array(profile)[:, 0]) < 0.1:
        return Finding("floor", "the camera sees no floor", f"uncover the lens, and {clear}")
    ahead_m, heights_m = np.array(profile).T
    slope, intercept = siegelslopes(heights_m, ahead_m)
    near_m, far_m = intercept + slope * ahead_m[[0, -1]]
    detail = (
        f"seen {round(100 * near_m):+d} cm from where the settings put it,"
        f" sloping {math.degrees(math.atan(slope)):+.1f} degrees"
    )
    wrong = max(abs(near_m), abs(far_m)) > 0.75 * settings.mapping.step_height_m
    fix = f"{clear}; if it stays, correct {_MOUNT} or robot.base_height_m"
    return Finding("floor", detail, fix if wrong else "")
