"""From a robot's messages to a map: what the mapper node and replay share.

The methods take anything with the fields of the ROS message that they name.
"""

import math
import uuid
from typing import Any, NamedTuple

from meem_nav.mapping.mapper import SemanticMapper
from meem_nav.mapping.saving import MapExport
from meem_nav.mapping.stored import StoredMaps
from meem_nav.messages import Surroundings
from meem_nav.sensing.geometry import Pose
from meem_nav.sensing.localiser import Localiser
from meem_nav.sensing.streams import CameraStream, DetectionStream, ScanStream
from meem_nav.sensing.transforms import Sample
from meem_nav.settings import Settings

_STALE_CORRECTION_S = 5.0


class Sensors(NamedTuple):
    """What is mapped."""

    depth: CameraStream
    labels: CameraStream | DetectionStream
    scan: ScanStream


class MapBuilder:
    """Starts a new map whenever poses change their meaning, from the stored one if it can."""

    def __init__(self, settings: Settings, sensors: Sensors, stored: StoredMaps) -> None:
        self._settings, self._sensors, self._stored = settings, sensors, stored
        self.localiser = Localiser(settings, stored.sidecar.odometry if stored.sidecar else None)
        self._refusal = ""
        self._start_map()

    @property
    def problem(self) -> str:
        """What the user should know, if anything."""
        problems = [next((sensor.problem for sensor in self._sensors if sensor.problem), "")]
        frame, localiser = self._settings.ros.map_frame, self.localiser
        if localiser.state and not self._placed and (lost := self._stored.unplaced_problem()):
            advice = f"publish its pose on initialpose, or start a localiser for '{frame}'"
            if localiser.is_placed:
                advice = f"TF puts it far outside, in '{frame}'"
            problems.append(f"{lost}: {advice}")
        if localiser.correction_age_s > _STALE_CORRECTION_S:
            problems.append(f"'{frame}' has gone stale in TF, so the pose drifts with the odometry")
        return "; ".join(filter(None, [*problems, self._refusal]))

    @property
    def has_stored_map(self) -> bool:
        """Whether this map began as the stored one."""
        return self._placed and self._stored.plan is not None

    def add_tf(self, message: Any, static: bool) -> None:
        """Take a TFMessage."""
        self.localiser.tree.add_message(message, static)

    def add_odometry(self, message: Any) -> bool:
        """Take an Odometry, and return whether it started a new map."""
        localiser, restarts = self.localiser, self.localiser.restarts
        localiser.add_odometry_message(message)
        restarted = localiser.restarts != restarts or (not self._placed and self._can_place())
        if restarted:
            self._start_map()
        if localiser.state:
            self.mapper.follow(localiser.state)
        return restarted

    def add_initial_pose(self, message: Any) -> None:
        """Take a PoseWithCovarianceStamped that says where the robot stands now."""
        frame, given = self._settings.ros.map_frame, message.pose.pose
        sample = Sample.of(message.header, given.position, given.orientation)
        pose = Pose.from_matrix(sample.matrix()) if sample.is_valid else Pose(math.nan)
        if message.header.frame_id.lstrip("/") != frame:
            self._refusal = f"initialpose was ignored: its frame is not '{frame}'"
        elif not (sample.is_valid and self._stored.is_near(pose)):
            self._refusal = "initialpose was ignored: it is not a pose in or near the map"
        else:
            self._refusal = ""
            self.localiser.place(pose)

    def update(self) -> Surroundings | None:
        """Map the readings that can be placed, and return new surroundings to drive by."""
        sensors, surroundings = self._sensors, None
        if scan := sensors.scan.take(self.localiser):
            self.mapper.add_scan(*scan)
        if depth := sensors.depth.take(self.localiser):
            surroundings = self.mapper.add_depth(*depth)
        if labels := sensors.labels.take(self.localiser):
            self.mapper.add_labels(labels[0])
        return surroundings if self._placed or not self._stored.mask else None

    def export(self) -> MapExport:
        """Return the map as it is saved."""
        return self.mapper.export(self.localiser.bookmark() if self.localiser.state else None)

    def _can_place(self) -> bool:
        state = self.localiser.state
        return state is not None and self.localiser.is_placed and self._stored.is_near(state.pose)

    def _start_map(self) -> None:
        self._placed, self.epoch = self._can_place(), uuid.uuid4().hex
        self.mapper = SemanticMapper(self._settings, self._stored if self._placed else None)
