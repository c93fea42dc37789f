"""A run as a GIF: the camera on the left, the map on the right."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from meem_nav.agent import Agent
from meem_nav.drawing import plan
from meem_nav.drawing.boxes import with_boxes
from meem_nav.drawing.plan import PlanView, Snapshot
from meem_nav.sensing.frames import Detections, Frame
from meem_nav.sensing.geometry import Pose
from meem_nav.sim.simulator import Simulator

_MOST_FRAMES = 100
_FRAME_MS, _LAST_FRAME_MS = 100, 3000
_CAMERA_PX, _PLAN_PX = (320, 240), 480
_FAR_M = 7.0
_SHOWN_CONFIDENCE, _SHOWN_SHARE = 0.7, 0.01
"""Only the goal's boxes are drawn when smaller, as a shelf has one for each book."""
_LEGEND = (
    (plan.VALUE, "exploration value"),
    (plan.PLAN, "plan and sub-goal"),
    (plan.TRACK, "path driven"),
    (plan.GOAL, "goal object"),
    (plan.CANDIDATE, "candidate"),
    (plan.OTHER_OBJECT, "other objects"),
    (plan.OBSTACLE_INK, "obstacles"),
    (plan.UNSEEN, "not seen yet"),
)


class _Moment(NamedTuple):
    steps: int
    stamp_s: float
    camera: Image.Image
    snapshot: Snapshot


class Animation:
    """Keeps evenly spaced moments, however long the run turns out to be."""

    def __init__(self, agent: Agent, simulator: Simulator, classes: tuple[str, ...]) -> None:
        self._caption = (
            "Colour, with the detector's boxes"
            if simulator.scenario.scene
            else "Depth, with the simulator's true labels"
        )
        self._agent, self._simulator = agent, simulator
        goal = simulator.scenario.goal
        inks = [plan.GOAL if name == goal else plan.OTHER_OBJECT for name in classes]
        self._goal = goal if isinstance(goal, str) else None
        self._label_inks = np.array([plan.SEEN, *inks], np.float32)
        self._track: list[Pose] = []
        self._moments: list[_Moment] = []
        self._stride = 2
        self._font = ImageFont.load_default(15)

    def record(self, depth: Frame, labels: Frame | tuple[Frame, Detections]) -> None:
        """Take one control period, with its true labels or the last colour image and its boxes."""
        self._track.append(self._simulator.pose)
        if (len(self._track) - 1) % self._stride == 0 or self._agent.outcome:
            if len(self._moments) == _MOST_FRAMES:
                self._moments, self._stride = self._moments[::2], 2 * self._stride
            snapshot = Snapshot.of(self._agent, self._simulator)
            camera = (
                self._labelled(depth, labels) if isinstance(labels, Frame) else self._boxed(*labels)
            )
            self._moments.append(_Moment(len(self._track), depth.stamp_s, camera, snapshot))

    def save(self, path: Path, title: str, ending: str) -> None:
        """Write the GIF, whose last frame says how the run ended."""
        view = PlanView(self._simulator.scenario, self._track, _PLAN_PX)
        frames = [self._draw(view, moment, title) for moment in self._moments[:-1]]
        frames.append(self._draw(view, self._moments[-1], f"{title}: {ending}"))
        # One palette for all frames lets the file hold only what changes between them.
        sample = np.vstack([np.asarray(f) for f in frames[:: -max(len(frames) // 4, 1)]])
        palette = Image.fromarray(sample).quantize(255, Image.Quantize.FASTOCTREE)
        first, *rest = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f in frames)
        durations = [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
        first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)

    def _draw(self, view: PlanView, moment: _Moment, title: str) -> Image.Image:
        width, height = _CAMERA_PX
        frame = Image.new("RGB", (width + _PLAN_PX, _PLAN_PX), plan.SEEN)
        frame.paste(moment.camera, (0, 0))
        frame.paste(view.draw(moment.snapshot, self._track[: moment.steps]), (width, 0))
        pen = ImageDraw.Draw(frame)
        lines = f"{self._caption}\n{title}\n{moment.stamp_s:.0f} s"
        pen.text((14, height + 10), lines, plan.OBSTACLE_INK, self._font, spacing=8)
        for row, (ink, meaning) in enumerate(_LEGEND):
            top = height + 84 + 19 * row
            pen.rectangle((14, top + 2, 28, top + 16), ink)
            pen.text((38, top), meaning, plan.OBSTACLE_INK, self._font)
        return frame

    def _labelled(self, depth: Frame, labels: Frame) -> Image.Image:
        depth_m = depth.image
        brightness = np.where(depth_m > 0, 1 - np.round(depth_m / _FAR_M * 24) / 28, 0.15)
        pixels = self._label_inks[labels.image] * brightness[..., None]
        return Image.fromarray(pixels.astype(np.uint8)).resize(_CAMERA_PX, Image.Resampling.NEAREST)

    def _boxed(self, colour: Frame, found: Detections) -> Image.Image:
        small = ImageOps.contain(Image.fromarray(colour.image), _CAMERA_PX)
        boxes = [
            box
            for box in found.boxes
            if box.confidence >= _SHOWN_CONFIDENCE
            and (
                box.label == self._goal
                or (box.right - box.left) * (box.bottom - box.top) >= _SHOWN_SHARE
            )
        ]
        boxed = Image.fromarray(with_boxes(np.asarray(small), boxes, self._goal))
        return ImageOps.pad(boxed, _CAMERA_PX, color=plan.SEEN)
