"""Reads depth and TF, and gives the others the map, the objects and the pose."""

import math

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from meem_nav.mapping.builder import MapBuilder
from meem_nav.mapping.cells import CELL_M
from meem_nav.mapping.replica import MapReplica
from meem_nav.mapping.stored import load_stored
from meem_nav.messages import MapPatch
from meem_nav.ros import drawing, topics
from meem_nav.ros.camera_feed import subscribe_sensors
from meem_nav.ros.channels import Inbox, Outbox, latched
from meem_nav.ros.drivers import BEST_EFFORT
from meem_nav.ros.map_export import EXPORT_REPLIES, EXPORT_REQUESTS, ExportReply
from meem_nav.ros.node import StackNode, run
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.warm_up import warm_mapper

_SHORTEST_POSE_PERIOD_S = 0.035
_SHOWN_RADIUS_M = 20.0


class SemanticMapperNode(StackNode):
    """Wraps `MapBuilder`."""

    def __init__(self, settings: Settings) -> None:
        warm_mapper()
        stored = load_stored(settings)
        super().__init__("semantic_mapper", settings)
        self._sensors = subscribe_sensors(self, self._map_readings)
        self._builder = builder = MapBuilder(settings, self._sensors, stored)
        self._localisations = Outbox(self, topics.LOCALISATION)
        self._surroundings = Outbox(self, topics.SURROUNDINGS)
        self._map_updates = Outbox(self, topics.MAP_UPDATES)
        self._objects = Outbox(self, topics.OBJECTS)
        self._exports = Outbox(self, EXPORT_REPLIES)
        self._pose_sent_s = -math.inf
        self._announce_map()

        subscribe = self.create_subscription
        subscribe(TFMessage, "tf", lambda tf: builder.add_tf(tf, static=False), 100)
        subscribe(TFMessage, "tf_static", lambda tf: builder.add_tf(tf, static=True), latched(100))
        subscribe(Odometry, settings.ros.odometry_topic, self._add_odometry, BEST_EFFORT)
        # Not latched: a pose that was given earlier may be from before the robot moved.
        subscribe(PoseWithCovarianceStamped, "initialpose", builder.add_initial_pose, 1)
        Inbox(self, topics.MAP_REQUESTS, lambda _: self._send_map(builder.mapper.snapshot(), True))
        Inbox(self, EXPORT_REQUESTS, self._export)
        self.show("meem/map", OccupancyGrid, self._draw_map)
        self.show("meem/objects", MarkerArray, self._draw_objects)
        if plan := stored.plan or stored.mask:
            header = self.header(settings.ros.map_frame)
            publisher = self.create_publisher(OccupancyGrid, "meem/stored_map", latched())
            publisher.publish(drawing.grid(header, plan.origin, plan.cell_m, plan.values))
        self.beat(self._report_problem)

    def _announce_map(self) -> None:
        patches, self._shown, self._sequence = self._builder.mapper.snapshot(), MapReplica(), 0
        for patch in patches:
            self._shown.apply(patch)
        self._send_map(patches, complete=True)
        self._objects.send(self._builder.mapper.objects)

    def _send_map(self, patches: list[MapPatch], complete: bool = False) -> None:
        self._sequence += 1
        update = topics.MapUpdate(self._builder.epoch, self._sequence, tuple(patches), complete)
        self._map_updates.send(update)

    def _export(self, request: str) -> None:
        if self._exports.last is None or self._exports.last.request != request:
            self._exports.send(ExportReply(request, self._builder.export()))

    def _add_odometry(self, message: Odometry) -> None:
        restarted = self._builder.add_odometry(message)
        state, names = self._builder.localiser.state, self._builder.localiser.frames
        if state is None:
            return
        if restarted:
            which = "from the stored map" if self._builder.has_stored_map else "a map"
            self.get_logger().info(f"starting {which} in the frame '{names.map}'")
            self._announce_map()
        self._map_readings()
        if restarted or abs(state.stamp_s - self._pose_sent_s) >= _SHORTEST_POSE_PERIOD_S:
            self._pose_sent_s, labels_mapped = state.stamp_s, self._sensors.labels.taken
            frames = {names.base: state.pose, names.odom: state.map_from_odom, names.map: Pose()}
            epoch, lineage = self._builder.epoch, self._builder.mapper.lineage
            self._localisations.send(
                topics.Localisation(
                    epoch, state, names.map, names.base, frames, labels_mapped, lineage
                )
            )

    def _map_readings(self) -> None:
        self._surroundings.send_if_new(self._builder.update())
        if patch := self._builder.mapper.take_patch():
            self._send_map([patch])
            self._shown.apply(patch)
        self._objects.send_if_new(self._builder.mapper.objects)

    def _report_problem(self) -> None:
        self.problem = self._builder.problem
        if self.problem:
            self.get_logger().warning(self.problem, throttle_duration_sec=5)

    def _draw_map(self) -> OccupancyGrid | None:
        localiser = self._builder.localiser
        if localiser.state is None:
            return None
        window = self._shown.occupancy(localiser.state.pose, _SHOWN_RADIUS_M)
        corner = Pose(window.column * CELL_M, window.row * CELL_M)
        return drawing.grid(self.header(localiser.frames.map), corner, CELL_M, window.values)

    def _draw_objects(self) -> MarkerArray:
        header = self.header(self._builder.localiser.frames.map)
        return drawing.markers(header, self._builder.mapper.objects)


if __name__ == "__main__":
    run(SemanticMapperNode)
