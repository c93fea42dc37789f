"""The only reader of images and TF: it gives the others the map, the objects and the pose."""

import math
import uuid
from functools import partial

from nav_msgs.msg import OccupancyGrid, Odometry
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from meem_nav.mapping.cells import CELL_M
from meem_nav.mapping.mapper import SemanticMapper
from meem_nav.mapping.replica import MapReplica
from meem_nav.messages import MapPatch
from meem_nav.ros import drawing, topics
from meem_nav.ros.camera_feed import CameraFeed
from meem_nav.ros.channels import Inbox, Outbox, latched
from meem_nav.ros.drivers import BEST_EFFORT
from meem_nav.ros.node import StackNode, run
from meem_nav.ros.sensor_messages import from_odometry, from_transform
from meem_nav.sensing.geometry import Pose
from meem_nav.sensing.images import decode_depth, decode_labels
from meem_nav.sensing.localiser import Localiser
from meem_nav.sensing.segmentation import Segmentation
from meem_nav.settings import Settings
from meem_nav.warm_up import warm_mapper

_SHORTEST_POSE_PERIOD_S = 0.035
_SHOWN_RADIUS_M = 20.0


class SemanticMapperNode(StackNode):
    """Wraps `SemanticMapper`."""

    def __init__(self, settings: Settings) -> None:
        warm_mapper()
        super().__init__("semantic_mapper", settings)
        ros = settings.ros
        self._localiser = Localiser(settings)
        self._localisations = Outbox(self, topics.LOCALISATION)
        self._surroundings = Outbox(self, topics.SURROUNDINGS)
        self._map_updates = Outbox(self, topics.MAP_UPDATES)
        self._objects = Outbox(self, topics.OBJECTS)
        self._labels_mapped, self._pose_sent_s = 0, -math.inf
        self._start_map()

        self.create_subscription(TFMessage, "tf", partial(self._add_tf, False), 100)
        self.create_subscription(TFMessage, "tf_static", partial(self._add_tf, True), latched(100))
        self._depth = CameraFeed(
            self, (ros.depth_topic, ros.depth_info_topic), decode_depth, self._map_frames
        )
        decode = decode_labels
        if ros.label_names_topic:
            names = self.resolve_topic_name(ros.label_names_topic)
            ids = Segmentation(settings.mapping.classes, names)
            self.create_subscription(String, names, lambda m: ids.add_names(m.data), BEST_EFFORT)
            decode = ids.decode
        self._labels = CameraFeed(
            self, (ros.labels_topic, ros.labels_info_topic), decode, self._map_frames
        )
        self.create_subscription(Odometry, ros.odometry_topic, self._add_odometry, BEST_EFFORT)
        Inbox(self, topics.MAP_REQUESTS, lambda _: self._send_map(self._mapper.snapshot(), True))
        self.show("meem/map", OccupancyGrid, self._draw_map)
        self.show("meem/objects", MarkerArray, self._draw_objects)
        self.beat(self._report_problem)

    def _start_map(self) -> None:
        self._mapper, self._shown = SemanticMapper(self.settings), MapReplica()
        self._epoch, self._sequence = uuid.uuid4().hex, 0
        self._send_map([], complete=True)
        self._objects.send(())

    def _send_map(self, patches: list[MapPatch], complete: bool = False) -> None:
        self._sequence += 1
        update = topics.MapUpdate(self._epoch, self._sequence, tuple(patches), complete)
        self._map_updates.send(update)

    def _add_tf(self, static: bool, message: TFMessage) -> None:
        for entry in message.transforms:
            parent, child = entry.header.frame_id, entry.child_frame_id
            self._localiser.tree.add(parent, child, from_transform(entry), static)

    def _add_odometry(self, message: Odometry) -> None:
        localiser = self._localiser
        restarts, correction = localiser.restarts, localiser.map_from_odom
        localiser.add_odometry(
            message.header.frame_id, message.child_frame_id, from_odometry(message)
        )
        state, names, map_from_odom = localiser.state, localiser.frames, localiser.map_from_odom
        if state is None:
            return
        if localiser.restarts != restarts:
            self.get_logger().info(f"starting a map in the frame '{names.map}'")
            self._start_map()
        elif map_from_odom != correction:
            before = correction.compose(map_from_odom.inverse().compose(state.pose))
            self._mapper.follow_jump(before, state.pose)
        self._map_frames()
        if abs(state.stamp_s - self._pose_sent_s) >= _SHORTEST_POSE_PERIOD_S:
            self._pose_sent_s = state.stamp_s
            frames = {names.base: state.pose, names.odom: map_from_odom, names.map: Pose()}
            self._localisations.send(
                topics.Localisation(
                    self._epoch, state, names.map, names.base, frames, self._labels_mapped
                )
            )

    def _map_frames(self) -> None:
        if depth := self._depth.take(self._localiser):
            self._surroundings.send(self._mapper.add_depth(*depth))
        if labels := self._labels.take(self._localiser):
            self._mapper.add_labels(labels[0])
            self._labels_mapped += 1
        if patch := self._mapper.take_patch():
            self._send_map([patch])
            self._shown.apply(patch)
        self._objects.send_if_new(self._mapper.objects)

    def _report_problem(self) -> None:
        self.problem = self._depth.problem or self._labels.problem
        if self.problem:
            self.get_logger().warning(self.problem, throttle_duration_sec=5)

    def _draw_map(self) -> OccupancyGrid | None:
        if self._localiser.state is None:
            return None
        window = self._shown.occupancy(self._localiser.state.pose, _SHOWN_RADIUS_M)
        corner = Pose(window.column * CELL_M, window.row * CELL_M)
        return drawing.grid(self.header(self._localiser.frames.map), corner, CELL_M, window.values)

    def _draw_objects(self) -> MarkerArray:
        return drawing.markers(self.header(self._localiser.frames.map), self._mapper.objects)


if __name__ == "__main__":
    run(SemanticMapperNode)
