"""Reads depth and TF, and gives the others the map, the objects and the pose."""

import math
from functools import partial

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from meem_nav.mapping.builder import MapBuilder
from meem_nav.mapping.cells import CELL_M
from meem_nav.mapping.replica import MapReplica
from meem_nav.mapping.stored import load_stored
from meem_nav.messages import MapObject, MapPatch
from meem_nav.ros import drawing, topics
from meem_nav.ros.backlog import Backlog
from meem_nav.ros.camera_feed import subscribe_sensors
from meem_nav.ros.channels import Inbox, Outbox, latched
from meem_nav.ros.drivers import UNBROKEN
from meem_nav.ros.map_export import EXPORT_REPLIES, EXPORT_REQUESTS, ExportReply
from meem_nav.ros.node import StackNode, run
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.warm_up import warm_mapper

_SHORTEST_POSE_PERIOD_S = 0.035
_SHOWN_RADIUS_M = 20.0
_SETTLING_S = 3.0


class SemanticMapperNode(StackNode):
    """Wraps `MapBuilder`."""

    def __init__(self, settings: Settings) -> None:
        warm_mapper()
        stored = load_stored(settings)
        super().__init__("semantic_mapper", settings)
        self._readings, self._transforms = Backlog(wakes=True), Backlog()
        self._stirred_s = math.inf
        self._sensors = subscribe_sensors(self, self._readings, self._map_readings)
        self._builder = builder = MapBuilder(settings, self._sensors, stored)
        self._localisations = Outbox(self, topics.LOCALISATION)
        self._surroundings = Outbox(self, topics.SURROUNDINGS)
        self._map_updates = Outbox(self, topics.MAP_UPDATES)
        self._exports = Outbox(self, EXPORT_REPLIES)
        self._pose_sent_s = -math.inf
        self._announce_map()

        subscribe = self.create_subscription
        for topic, qos in (("tf", 200), ("tf_static", latched(100))):
            add_tf = partial(builder.add_tf, static=topic == "tf_static")
            subscribe(TFMessage, topic, add_tf, qos, callback_group=self._transforms)
        odometry = settings.ros.odometry_topic
        subscribe(Odometry, odometry, self._add_odometry, UNBROKEN, callback_group=self._readings)
        # Not latched: a pose that was given earlier may be from before the robot moved.
        subscribe(PoseWithCovarianceStamped, "initialpose", self._add_initial_pose, 1)
        Inbox(self, topics.MAP_REQUESTS, lambda _: self._send_whole_map())
        Inbox(self, EXPORT_REQUESTS, self._export)
        self.show("meem/map", OccupancyGrid, self._draw_map)
        self.show("meem/objects", MarkerArray, self._draw_objects)
        if plan := stored.plan or stored.mask:
            header = self.header(settings.ros.map_frame)
            publisher = self.create_publisher(OccupancyGrid, "meem/stored_map", latched())
            publisher.publish(drawing.grid(header, plan.origin, plan.cell_m, plan.values))
        self.beat(self._update)

    def is_busy(self) -> bool:
        """Return whether there is a goal, or something else has just moved the robot."""
        return super().is_busy() or self.now_s - self._stirred_s < _SETTLING_S

    def set_pace(self) -> None:
        """At rest, let the sensors' messages wait for the next turn."""
        super().set_pace()
        self._readings.wakes = not self.is_resting

    def _announce_map(self) -> None:
        self._shown, self._sequence = MapReplica(), 0
        self._objects: tuple[MapObject, ...] = self._builder.mapper.objects
        for patch in self._send_whole_map():
            self._shown.apply(patch)

    def _send_whole_map(self) -> tuple[MapPatch, ...]:
        patches = tuple(self._builder.mapper.snapshot())
        self._send_map(patches, self._objects, complete=True)
        return patches

    def _send_map(
        self,
        patches: tuple[MapPatch, ...],
        objects: tuple[MapObject, ...],
        gone: tuple[int, ...] = (),
        complete: bool = False,
    ) -> None:
        self._sequence += 1
        self._map_updates.send(
            topics.MapUpdate(self._builder.epoch, self._sequence, patches, complete, objects, gone)
        )

    def _export(self, request: str) -> None:
        if self._exports.last is None or self._exports.last.request != request:
            self._exports.send(ExportReply(request, self._builder.export()))

    def _add_initial_pose(self, message: PoseWithCovarianceStamped) -> None:
        # The pose is for the next reading, and not for one that has been waiting.
        self._readings.drain()
        self._builder.add_initial_pose(message)
        self._stirred_s = self.now_s
        self.set_pace()

    def _add_odometry(self, message: Odometry) -> None:
        self._transforms.drain()
        restarted = self._builder.add_odometry(message)
        state, names = self._builder.localiser.state, self._builder.localiser.frames
        if state is None:
            return
        if restarted:
            which = "from the stored map" if self._builder.has_stored_map else "a map"
            self.get_logger().info(f"starting {which} in the frame '{names.map}'")
            self._announce_map()
        if restarted or not state.velocity.is_still:
            self._stirred_s = self.now_s
        self._map_readings()
        is_due = abs(state.stamp_s - self._pose_sent_s) >= _SHORTEST_POSE_PERIOD_S
        if restarted or (is_due and not self.is_resting):
            self._send_pose()

    def _send_pose(self) -> None:
        builder, localiser = self._builder, self._builder.localiser
        if state := localiser.state:
            names, self._pose_sent_s = localiser.frames, state.stamp_s
            frames = {names.base: state.pose, names.odom: state.map_from_odom, names.map: Pose()}
            labels, lineage = self._sensors.labels.taken, builder.mapper.lineage
            self._localisations.send(
                topics.Localisation(
                    builder.epoch, state, names.map, names.base, frames, labels, lineage
                )
            )

    def _map_readings(self) -> None:
        if not any(sensor.is_waiting for sensor in self._sensors):
            return
        self._transforms.drain()
        self._surroundings.send_if_new(self._builder.update())
        mapper, sent = self._builder.mapper, self._objects
        patch, self._objects = mapper.take_patch(), mapper.objects
        changed, gone = _changes(sent, mapper.objects)
        if patch or changed or gone:
            self._send_map((patch,) if patch else (), changed, gone)
        if patch:
            self._shown.apply(patch)

    def _update(self) -> None:
        if self.is_resting:
            self._readings.drain()
            self._send_pose()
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


def _changes(
    before: tuple[MapObject, ...], now: tuple[MapObject, ...]
) -> tuple[tuple[MapObject, ...], tuple[int, ...]]:
    """Return the objects that are new or different, and the ids of those that have gone."""
    if now is before:
        return (), ()
    left = {item.id: item for item in before}
    changed = tuple(item for item in now if left.pop(item.id, None) != item)
    return changed, tuple(left)


if __name__ == "__main__":
    run(SemanticMapperNode)
