"""The messages that RViz and Foxglove show."""

import array
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Point32, Polygon, PolygonStamped, Vector3
from nav_msgs.msg import MapMetaData, OccupancyGrid, Path
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from meem_nav.drawing.boxes import with_boxes
from meem_nav.messages import MapObject
from meem_nav.ros.conversions import to_pose, to_pose_stamped
from meem_nav.ros.sensor_messages import to_image
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sensing.reports import Report
from meem_nav.settings.core import RobotSettings

_MOST_PATH_POSES = 100


def annotated(colour: Array, report: Report) -> Image:
    """Return a colour image with the detector's boxes on it."""
    picture, stamp = with_boxes(colour, report.detections), report.header.stamp
    time = Time(sec=stamp.sec, nanosec=stamp.nanosec)
    return to_image(Header(stamp=time, frame_id=report.header.frame_id), picture)


def grid(header: Header, corner: Pose, cell_m: float, values: Array) -> OccupancyGrid:
    """Return values of 0 to 100, or -1 for unknown, whose rows go along y from `corner`."""
    height, width = values.shape
    info = MapMetaData(resolution=float(cell_m), width=width, height=height, origin=to_pose(corner))
    data = array.array("b", values.astype(np.int8).tobytes())
    return OccupancyGrid(header=header, info=info, data=data)


def percentages(values: Array) -> Array:
    """Return values of 0 to 1, or NaN, on a grid's scale."""
    return np.nan_to_num(np.rint(np.clip(values, 0, 1) * 100), nan=-1)


def path(header: Header, points: Array) -> Path:
    """Return N x 2 points as a path, thinned out but with both its ends."""
    kept = np.linspace(0, len(points) - 1, min(len(points), _MOST_PATH_POSES)).astype(int)
    return Path(header=header, poses=[to_pose_stamped(header, Pose(*points[i])) for i in kept])


def footprint(header: Header, pose: Pose, robot: RobotSettings) -> PolygonStamped:
    """Return the body's outline at `pose`."""
    corners = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * (robot.length_m, robot.width_m) / 2
    points = [Point32(x=x, y=y) for x, y in pose.apply(corners).tolist()]
    return PolygonStamped(header=header, polygon=Polygon(points=points))


def markers(header: Header, objects: Sequence[MapObject]) -> MarkerArray:
    """Return each object's surface with its label above, in place of all earlier markers."""
    drawn = [Marker(header=header, action=Marker.DELETEALL)]
    orange = ColorRGBA(r=1.0, g=0.5, b=0.0, a=1.0)
    for thing in (thing for thing in objects if thing.is_likely):
        shared = {"header": header, "id": int(thing.id), "color": orange}
        surface = Marker(ns="surfaces", type=Marker.POINTS, scale=Vector3(x=0.1, y=0.1), **shared)
        surface.points = [Point(x=float(x), y=float(y)) for x, y in thing.points]
        label = Marker(ns="labels", type=Marker.TEXT_VIEW_FACING, scale=Vector3(z=0.3), **shared)
        x, y = map(fmean, zip(*thing.points, strict=True))
        label.text, label.pose.position = thing.label, Point(x=x, y=y, z=1.0)
        drawn += [surface, label]
    return MarkerArray(markers=drawn)
