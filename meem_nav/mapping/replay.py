"""Maps a recorded bag with the code that maps a live robot."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from meem_nav.errors import InputError
from meem_nav.mapping.builder import MapBuilder, Sensors
from meem_nav.mapping.saving import MapExport
from meem_nav.mapping.stored import StoredMaps
from meem_nav.perception.labeller import Labeller
from meem_nav.perception.models import with_detector_classes
from meem_nav.sensing.bag_topics import BagTopics, find_topics
from meem_nav.sensing.bags import Bag
from meem_nav.sensing.geometry import Pose
from meem_nav.sensing.images import decode_labels
from meem_nav.sensing.reports import DETECTIONS_TOPIC, Report
from meem_nav.sensing.segmentation import Segmentation
from meem_nav.sensing.streams import CameraStream, DepthStream, DetectionStream, ScanStream
from meem_nav.settings import Settings

_DETECTION_PERIOD_S = 0.95
_REPORT = TypeAdapter(Report)


class Replay(NamedTuple):
    """The map of a bag, and how it came about."""

    topics: BagTopics
    export: MapExport
    track: list[Pose]
    problems: list[str]

    @property
    def frames(self) -> int:
        """How many depth frames are in the map."""
        return len(self.track)


def replay_bag(path: Path, settings: Settings, redetect: bool = False) -> Replay:
    """Map a bag. Where its poses change their meaning, keep the part with the most frames.

    `redetect` runs the detector even if labels were recorded.
    """
    try:
        with Bag(path) as bag:
            topics, labeller, notes = find_topics(bag.types, settings.ros, redetect), None, []
            if topics.detections:
                settings = _with_recorded_classes(settings, bag, topics.detections)
            elif topics.colour:
                try:
                    settings = with_detector_classes(settings)
                    labeller = Labeller(settings.detector, _DETECTION_PERIOD_S)
                except InputError as error:
                    if redetect:
                        raise
                    topics = topics._replace(colour="", colour_info="")
                    notes.append(f"no objects were mapped: {error}")
            result = _Player(topics, settings, labeller).play(bag)
            return result._replace(problems=notes + result.problems)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _report_in(message: Any) -> Report:
    try:
        return _REPORT.validate_json(message.data)
    except ValueError as error:
        raise InputError(f"a message on {DETECTIONS_TOPIC} is not the detector's") from error


def _with_recorded_classes(settings: Settings, bag: Bag, topic: str) -> Settings:
    """Take the classes from the boxes themselves, so that their model is not needed."""
    names = set(settings.mapping.classes)
    # The player meets the same damage, and reports it.
    with suppress(InputError):
        for _, message in bag.messages([topic]):
            names.update(box.label for box in _report_in(message).boxes)
    return settings.with_classes(sorted(names))


class _Player:
    def __init__(self, topics: BagTopics, settings: Settings, labeller: Labeller | None) -> None:
        ids = Segmentation(settings.mapping.classes, topics.label_names)
        tf = topics.tf_static or topics.tf
        self._topics, self._labeller = topics, labeller
        decode = ids.decode if topics.label_names else decode_labels
        labels = (
            CameraStream((topics.labels, topics.colour_info), tf, decode)
            if topics.labels
            else DetectionStream((topics.detections or topics.colour, topics.colour_info), tf)
        )
        self._sensors = Sensors(
            DepthStream((topics.depth, topics.depth_info), tf),
            labels,
            ScanStream(topics.scan, tf),
        )
        self._builder = MapBuilder(settings, self._sensors, StoredMaps())
        # A list, as Isaac has one camera_info for both images.
        self._handlers: list[tuple[str, Callable[[Any], object]]] = [
            (topics.odometry, self._add_odometry),
            (topics.tf, partial(self._builder.add_tf, static=False)),
            (topics.tf_static, partial(self._builder.add_tf, static=True)),
            (topics.depth, self._sensors.depth.offer),
            (topics.depth_info, self._sensors.depth.calibrate),
            (topics.labels, labels.offer),
            (topics.detections, lambda message: labels.offer(_report_in(message))),
            (topics.colour, self._detect),
            (topics.colour_info, labels.calibrate),
            (topics.label_names, lambda message: ids.add_names(message.data)),
            (topics.scan, self._sensors.scan.offer),
        ]
        self._track: list[Pose] = []
        self._best: Replay | None = None
        self._parts = 0

    def play(self, bag: Bag) -> Replay:
        # A recorder may hear the latched transforms long after its start.
        for _, message in bag.messages([self._topics.tf_static]):
            self._builder.add_tf(message, static=True)
        problems = []
        try:
            for topic, message in bag.messages(self._topics):
                self._take(topic, message)
        except InputError as error:
            if not (self._track or self._best):
                raise
            problems.append(f"the rest is {error}")
        self._end_part(self._builder.export)
        if self._best is None:
            depth = self._sensors.depth
            raise InputError(depth.problem or f"no image on {self._topics.depth} has a pose")
        if self._parts > 1:
            problems.append(
                f"restarts of the odometry or the map frame split the bag in {self._parts};"
                " the longest part was kept"
            )
        problems += filter(None, [self._builder.problem])
        # So that mapping the same bag again may replace its map.
        export = replace(self._best.export, lineage=f"bag-{bag.start_ns}")
        return self._best._replace(export=export, problems=problems)

    def _take(self, topic: str, message: Any) -> None:
        for name, handle in self._handlers:
            if name == topic:
                handle(message)
        if self._builder.update() and (state := self._builder.localiser.state):
            self._track.append(state.pose)

    def _detect(self, image: Any) -> None:
        stream = self._sensors.labels
        try:
            if self._labeller and (labelled := self._labeller.label(image)):
                stream.offer(labelled[1])
        except InputError as error:
            stream.problem = f"cannot use {self._topics.colour}: {error}"

    def _add_odometry(self, message: Any) -> None:
        mapper = self._builder.mapper
        if self._builder.add_odometry(message):
            self._end_part(mapper.export)

    def _end_part(self, export: Callable[[], MapExport]) -> None:
        self._parts += bool(self._track)
        if len(self._track) > (self._best.frames if self._best else 0):
            self._best = Replay(self._topics, export(), self._track, [])
        self._track = []
