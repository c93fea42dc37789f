"""The real detector on MuJoCo's colour images."""

import functools

import numpy as np

from meem_nav.perception.detector import Detector
from meem_nav.sensing.frames import Detection, Detections, Frame
from meem_nav.settings.detector import DetectorSettings
from meem_nav.sim.mjcf.simulator import MujocoSimulator
from meem_nav.sim.simulator import Simulator

load_detector = functools.lru_cache(maxsize=1)(Detector)


class DetectorCamera:
    """Keeps its last picture, for drawing."""

    def __init__(self, simulator: Simulator, settings: DetectorSettings) -> None:
        assert isinstance(simulator, MujocoSimulator)
        self._simulator, self._settings = simulator, settings
        self.latest: tuple[Frame, Detections] | None = None

    def __call__(self) -> Detections:
        """Return the boxes in the present view."""
        colour = self._simulator.colour()
        shape = colour.image.shape[0], colour.image.shape[1]
        boxes = _detect(self._settings, colour.image.tobytes(), shape)
        found = Detections(colour.stamp_s, boxes, shape, colour.intrinsics, colour.map_from_camera)
        self.latest = colour, found
        return found


@functools.lru_cache(maxsize=128)
def _detect(
    settings: DetectorSettings, pixels: bytes, shape: tuple[int, int]
) -> tuple[Detection, ...]:
    """Remembered, as policies see the same pictures until their ways part."""
    return load_detector(settings).detect(np.frombuffer(pixels, np.uint8).reshape(*shape, 3))
