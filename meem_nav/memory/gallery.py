"""One task's views: which are new enough to keep, and what they say of a photo."""

from dataclasses import replace

import cv2
import numpy as np
import torch

from meem_nav.memory.novelty import EpisodicNovelty
from meem_nav.memory.store import GoalStore, StoredGoal, StoredView
from meem_nav.messages import Lead, Recall
from meem_nav.perception.features import shared_resnet
from meem_nav.perception.locator import PhotoLocator, warm_locator
from meem_nav.perception.photos import decode_photo, encode_photo
from meem_nav.perception.relief import register_depth
from meem_nav.policy.weights import load_weights
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Pose
from meem_nav.sensing.glance import glance

_LEAST_NOVELTY = 8.0
"""NGU gives about 30 for a view as far from the others as is usual, and 1 for a repeat."""
_WIDTH_PX = 640
_MOST_STORED, _AT_ONCE = 250, 10
"""How many of the stored views, the most similar first, are examined: in all, and in one call."""
_LEADS = 4


class Gallery:
    """Without a `goal`, it only collects."""

    def __init__(self, store: GoalStore, lineage: str, goal: StoredGoal | None) -> None:
        self._store, self._lineage, self.goal = store, lineage, goal
        self._resnet, self._embed = shared_resnet(), load_weights(None, "ngu-embedding")
        self._novelty = EpisodicNovelty()
        self._examined: list[tuple[float, ...]] = []
        self._locator = goal and PhotoLocator(decode_photo(goal.jpeg), self._resnet.patches)
        if goal:
            warm_locator()
        stored = store.views(lineage) if goal else []
        self._waiting = sorted(stored, key=self._similarity)[-_MOST_STORED:]

    @property
    def pending(self) -> int:
        """How many stored views are left to examine."""
        return len(self._waiting)

    def examine_stored(self, recall: Recall) -> Recall:
        """Return `recall` after a few more of the stored views."""
        views, self._waiting = self._waiting[-_AT_ONCE:], self._waiting[:-_AT_ONCE]
        return self._examine(recall, views)

    def examine_new(self, recall: Recall, colour: Frame, depth: Frame, pose: Pose) -> Recall:
        """Return `recall` after what the robot sees now, which is kept if NGU finds it new."""
        depth_mm, colour = register_depth(depth, colour), _shrunk(colour)
        view = StoredView(
            name="",
            jpeg=encode_photo(colour.image),
            feature=self._resnet.feature(colour.image),
            pose=pose,
            lineage=self._lineage,
            depth_mm=depth_mm,
            intrinsics=colour.intrinsics,
            map_from_camera=colour.map_from_camera,
        )
        with torch.no_grad():
            novelty = self._novelty(self._embed(torch.from_numpy(glance(depth_mm / 1000))[None]))
        # It is 0 while there are too few views to compare with.
        if not 0 < novelty.item() < _LEAST_NOVELTY:
            self._store.add_view(view)
        return replace(self._examine(recall, [view]), last_view=pose, failure=None)

    def _examine(self, recall: Recall, views: list[StoredView]) -> Recall:
        leads: tuple[Lead, ...] = ()
        self._examined += [(*(view.pose or Pose()), self._similarity(view)) for view in views]
        if self._locator:
            for view in views:
                self._locator.add(view.relief(self._resnet.patches))
            if not self.pending:
                leads = tuple(Lead(*lead) for lead in self._locator.leads()[:_LEADS])
        return replace(recall, views=np.array(self._examined), leads=leads, pending=self.pending)

    def _similarity(self, view: StoredView) -> float:
        return float(view.feature @ self.goal.feature) if self.goal else 0.0


def _shrunk(colour: Frame) -> Frame:
    shape = colour.image.shape[:2]
    small = tuple(round(side * min(_WIDTH_PX / max(shape), 1)) for side in shape)
    image = cv2.resize(colour.image, small[::-1], interpolation=cv2.INTER_AREA)
    return replace(colour, image=image, intrinsics=colour.intrinsics.resized(shape, small))
