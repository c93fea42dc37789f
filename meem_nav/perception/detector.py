"""A Hugging Face object detector: a colour image in, boxes out."""

import cv2
import torch
from transformers import AutoImageProcessor, AutoModelForObjectDetection

from meem_nav.sensing.frames import Detection
from meem_nav.sensing.geometry import Array
from meem_nav.settings.detector import DetectorSettings

LEAST_CONFIDENCE = 0.3
"""Low, because a faint box is only a reason to go and look."""


class Detector:
    """Runs on CUDA where there is one, and in bfloat16 on a CPU that has it natively."""

    def __init__(self, settings: DetectorSettings) -> None:
        torch.set_num_threads(settings.threads)
        self._width_px = settings.width_px
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        halved = self._device == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self._dtype = torch.bfloat16 if halved else torch.float32
        self._processor = AutoImageProcessor.from_pretrained(settings.model)
        model = AutoModelForObjectDetection.from_pretrained(settings.model, dtype=self._dtype)
        self._model = model.to(self._device, memory_format=torch.channels_last).eval()

    def detect(self, colour: Array) -> tuple[Detection, ...]:
        """Return the boxes in a rows x columns x (red, green, blue) image."""
        rows, columns = colour.shape[:2]
        size = self._width_px, round(rows * self._width_px / columns)
        scaled = cv2.resize(colour, size, interpolation=cv2.INTER_AREA)
        inputs = self._processor(images=scaled, do_resize=False, return_tensors="pt")
        with torch.inference_mode():
            outputs = self._model(**inputs.to(self._device, self._dtype))
        outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
        found = self._processor.post_process_object_detection(outputs, LEAST_CONFIDENCE)[0]
        names = self._model.config.id2label
        return tuple(
            Detection(names[index], confidence, *box)
            for index, confidence, box in zip(
                found["labels"].tolist(),
                found["scores"].tolist(),
                found["boxes"].clamp(0, 1).tolist(),
                strict=True,
            )
        )
