"""Habitat's observations in, its actions out."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from meem_nav.errors import InputError
from meem_nav.habitat import conventions as habitat
from meem_nav.habitat.walker import Walker
from meem_nav.policy.rules import make_policy
from meem_nav.sensing.frames import Detection, Detections, Frame, Intrinsics, Labels
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings import load_settings
from meem_nav.settings.core import class_name
from meem_nav.words import readings, vocabulary

Observations = Mapping[str, Any]
Detect = Callable[[Observations], Sequence[Detection]]
_FLOOR_FROM_CAMERA = np.array(
    [[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, habitat.CAMERA_HEIGHT_M], [0, 0, 0, 1]]
)


class HabitatAgent:
    """An ObjectNav agent. It needs no import from Habitat."""

    def __init__(
        self,
        policy: str = "eem",
        labels: str | Detect = "detector",
        radius_m: float = 0.18,
        weights: str | Path | None = None,
        categories: Sequence[str] = habitat.CATEGORIES,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        """Set up for any number of episodes.

        Args:
            policy: What orders the search, as `search.policy`.
            labels: `detector` reads `rgb`, and `sensor` reads `semantic`. Or a function that
                returns the boxes in some observations.
            radius_m: The room to keep round the agent's centre.
            weights: A file from `meem-nav train`, in place of the shipped one.
            categories: The names that `objectgoal` and `semantic` count through.
            settings: Any others, by their dotted names, such as `detector.model`.
        """
        if isinstance(labels, str) and labels not in ("detector", "sensor"):
            raise InputError(f"labels is {labels!r:.60}: give 'detector', 'sensor' or a function")
        if not (0 < radius_m <= 1 and categories):
            raise InputError("give a radius_m above 0 and up to 1, and at least one category")
        self._categories = tuple(class_name(name.replace("_", " ")) for name in categories)
        given: dict[str, object] = {
            "robot.length_m": 2 * radius_m,
            "robot.width_m": 2 * radius_m,
            "mapping.max_range_m": habitat.FARTHEST_M,
            "mapping.classes": self._categories,
            "search.policy": policy,
            "search.weights": weights,
            "search.belief": "first-detection" if policy == "meem-paper" else "evidence",
        }
        self._settings = load_settings(None, given | dict(settings or {}))
        self.policy = make_policy(self._settings.search)
        self._recognised = set(self._categories)
        self._detect = labels if callable(labels) else None
        if labels == "detector":
            self._detect = self._load_detector()
        self.reset()

    @property
    def has_found(self) -> bool:
        """Whether it has stopped at what it takes for the goal, and has not given up."""
        return bool(self._walker and self._walker.is_at_goal)

    def reset(self) -> None:
        """Forget the last episode."""
        self._walker: Walker | None = None
        self._frames = 0

    def act(self, observations: Observations) -> dict[str, int]:
        """Return 0 to stop, 1 to step forward, 2 to turn left or 3 to turn right."""
        walker = self.perceive(observations)
        if situation := walker.offer():
            walker.choose(situation, self.policy(situation))
        return {"action": int(walker.move())}

    def perceive(self, observations: Observations) -> Walker:
        """Map the observations, and return the search for a caller that picks the sub-goals."""
        share = _read(observations, "depth", "H x W x 1", lambda shape: shape[2:] == (1,))[..., 0]
        if share.max() > 1:
            raise InputError("depth is above 1: turn on Habitat's normalize_depth")
        forward_m, right_m = _read(observations, "gps", "2", lambda shape: shape == (2,)).tolist()
        yaw = _read(observations, "compass", "1", lambda shape: shape == (1,)).item()
        if not np.isfinite([forward_m, right_m, yaw]).all():
            raise InputError("gps or compass is not finite")
        pose, self._frames = Pose(forward_m, -right_m, yaw), self._frames + 1
        self._walker = self._walker or Walker(self._settings, self._goal_in(observations))
        if not self._walker.arrive(pose):
            return self._walker

        # Both ends of the range are saturated, and no readings.
        depth_m = habitat.NEAREST_M + share * np.float32(habitat.FARTHEST_M - habitat.NEAREST_M)
        depth_m *= (share > 0) & (share < 1)
        (rows, columns), stamp_s = share.shape, float(self._frames)
        view_deg = habitat.ACROSS_DEG, habitat.down_deg(columns, rows)
        camera = Intrinsics.from_view(columns, rows, *view_deg), pose.matrix() @ _FLOOR_FROM_CAMERA
        if self._detect:
            boxes = tuple(self._detect(observations))
            labels: Labels = Detections(stamp_s, boxes, (rows, columns), *camera)
        else:
            kinds = _read(observations, "semantic", "depth's", lambda s: s == (rows, columns, 1))
            if not 0 <= kinds.min() <= kinds.max() <= len(self._categories):
                raise InputError(
                    f"semantic holds {kinds.min()} to {kinds.max()}, with {len(self._categories)}"
                    " categories: map Habitat's instance ids to a category's index plus one"
                )
            labels = Frame(stamp_s, kinds[..., 0], *camera)
        self._walker.mapper.add_depth(Frame(stamp_s, depth_m, *camera), pose)
        self._walker.mapper.add_labels(labels)
        self._walker.glimpses.look(pose, labels, share == 1)
        return self._walker

    def _goal_in(self, observations: Observations) -> str:
        index = int(_read(observations, "objectgoal", "1", lambda shape: shape == (1,)).item())
        if not 0 <= index < len(self._categories):
            raise InputError(f"objectgoal is {index}, with {len(self._categories)} categories")
        if (goal := self._categories[index]) not in self._recognised:
            raise InputError(f"the detector knows no {goal}")
        return goal

    def _load_detector(self) -> Detect:
        from meem_nav.perception.detector import Detector

        detector, words = Detector(self._settings.detector), vocabulary(self._categories)
        category_of = {
            name: words[word] for name in detector.classes if (word := readings(name)[0]) in words
        }
        self._recognised = set(category_of.values())

        def detect(observations: Observations) -> list[Detection]:
            colour = _read(observations, "rgb", "H x W x 3", lambda s: len(s) == 3 and s[2] >= 3)
            return [
                box._replace(label=category_of[box.label])
                for box in detector.detect(np.ascontiguousarray(colour[..., :3]))
                if box.label in category_of
            ]

        return detect


def _read(
    observations: Observations, key: str, shape: str, fits: Callable[[tuple[int, ...]], bool]
) -> Array:
    if key not in observations:
        raise InputError(f"the observations have no {key!r}: add that sensor to Habitat's config")
    values = np.asarray(observations[key])
    if not fits(values.shape):
        raise InputError(f"{key}: expected the shape {shape}, found {values.shape}")
    return values
