"""Which of a bag's topics are which."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from meem_nav.errors import InputError
from meem_nav.sensing.reports import DETECTIONS_TOPIC
from meem_nav.settings.ros import LABELS_TOPIC, RosSettings

_IMAGES = ("Image", "CompressedImage")
_COLOUR_ENDINGS = (
    "color/image",
    "color/image_raw",
    "color/compressed",
    "color/image_raw/compressed",
    "rgb",
)
_DEFAULTS = RosSettings()


class BagTopics(NamedTuple):
    """Full names; empty for what the bag lacks and can do without."""

    odometry: str
    tf: str
    tf_static: str
    depth: str
    depth_info: str
    labels: str
    detections: str
    colour: str
    colour_info: str
    label_names: str
    scan: str


def find_topics(types: Mapping[str, str], ros: RosSettings, redetect: bool = False) -> BagTopics:
    """Choose among topics, given with short type names. Settings that were given come first.

    Objects come from labels, else detections, else colour; with `redetect`, from colour alone.
    """
    finder = _Finder(types, ros)
    odometry = finder.choose("odometry", ["Odometry"], [_DEFAULTS.odometry_topic, "filtered", ""])
    depth_endings = [_DEFAULTS.depth_topic, "depth/image", "depth", "depth/compressedDepth", ""]
    depth = finder.choose("depth", _IMAGES, depth_endings, word="depth")
    label_endings = [LABELS_TOPIC, "semantic_segmentation"]
    labels = "" if redetect else finder.choose("labels", ["Image"], label_endings, needed=False)
    names = labels and finder.choose("label_names", ["String"], ["semantic_labels"], needed=False)
    # Our own labels belong to the colour camera, and Isaac's to the camera beside them.
    beside = labels if names else depth.rpartition("/depth")[0] + "/color/image"
    detections = colour = ""
    if not (labels or redetect):
        detections = finder.choose("detections", ["String"], [DETECTIONS_TOPIC], needed=False)
    if not (labels or detections):
        # The depth camera's own colour, where there are several cameras.
        camera = depth.rpartition("/depth")[0].lstrip("/")
        endings = [*(f"{camera}/{end}" for end in _COLOUR_ENDINGS), *_COLOUR_ENDINGS]
        colour = finder.choose("colour", _IMAGES, endings, needed=redetect)
    colour_info = (labels or detections or colour) and finder.calibration(
        "colour_info", colour or beside, needed=redetect or not colour
    )
    tf, tf_static = (_above(odometry, name, types, "TFMessage") for name in ("tf", "tf_static"))
    if not (tf or tf_static):
        raise InputError(f"it has no tf or tf_static for {odometry}, so the camera has no place")
    return BagTopics(
        odometry,
        tf,
        tf_static,
        depth,
        finder.calibration("depth_info", depth),
        labels,
        detections,
        colour_info and colour,
        colour_info,
        names,
        finder.choose("scan", ["LaserScan"], [""], needed=False),
    )


def _above(topic: str, name: str, types: Mapping[str, str], kind: str) -> str:
    """Return the nearest topic of this name beside or above another."""
    places = (str(folder / name) for folder in PurePosixPath(topic).parents)
    return next((place for place in places if types.get(place) == kind), "")


class _Finder:
    def __init__(self, types: Mapping[str, str], ros: RosSettings) -> None:
        self._types, self._ros = types, ros
        self._prefix = f"/{ros.namespace}/" if ros.namespace else "/"

    def choose(
        self,
        role: str,
        kinds: Sequence[str],
        endings: Sequence[str],
        word: str = "",
        needed: bool = True,
    ) -> str:
        """Return the only topic with the first ending that any has."""
        setting = f"{role}_topic"
        typed = sorted(name for name, kind in self._types.items() if kind in kinds)
        wanted = f"{' or '.join(kinds)} topic for {role.replace('_', ' ')}"
        if setting in self._ros.model_fields_set:
            given = getattr(self._ros, setting)
            if given is None:
                return ""
            inside = [name for name in typed if name.startswith(self._prefix)]
            exact = given if given.startswith("/") else self._prefix + given
            found = [exact] if exact in typed else [n for n in inside if n.endswith(f"/{given}")]
            wanted, needed = f"{' or '.join(kinds)} topic {exact} (ros.{setting})", True
        else:
            inside = [n for n in typed if n.startswith(self._prefix) and word in n.lower()]
            groups = ([n for n in inside if n.endswith(f"/{end}") or not end] for end in endings)
            found = next(filter(None, groups), [])
        if len(found) > 1:
            raise InputError(
                f"{role} could be {' or '.join(found)}: choose with ros.{setting} or ros.namespace"
                " in --config"
            )
        if needed and not found:
            others = f"set ros.{setting} to one of {', '.join(typed)}" if typed else "record one"
            raise InputError(f"it has no {wanted}: {others}")
        return found[0] if found else ""

    def calibration(self, role: str, images: str, needed: bool = True) -> str:
        """Return the camera_info of an image topic. Another camera's is never a guess."""
        near = _above(images, "camera_info", self._types, "CameraInfo")
        if near and f"{role}_topic" not in self._ros.model_fields_set:
            return near
        return self.choose(
            role, ["CameraInfo"], [getattr(_DEFAULTS, f"{role}_topic")], needed=needed
        )
