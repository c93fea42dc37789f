"""A Hugging Face object detector: a colour image in, boxes out."""

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from transformers import AutoConfig, AutoImageProcessor, AutoModelForObjectDetection
from transformers.utils import logging

from meem_nav.errors import InputError
from meem_nav.perception.models import CONFIG, class_names, model_folder
from meem_nav.sensing.frames import Detection
from meem_nav.sensing.geometry import Array
from meem_nav.settings.detector import DetectorSettings

LEAST_CONFIDENCE = 0.3
"""Low, because a faint box is only a reason to go and look."""
_STRIDE_PX = 32
"""Feature pyramids and patches need sides that are multiples of this."""
_AS_GIVEN: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


class Detector:
    """Runs on CUDA where there is one."""

    def __init__(self, settings: DetectorSettings) -> None:
        folder = model_folder(settings.model)
        torch.set_num_threads(settings.threads)
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self._names, self._width_px = class_names(folder), settings.width_px
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            self._load(folder)
            # The first frame is the slowest, and shows a model that cannot be run this way.
            self.detect(np.zeros((48, 64, 3), np.uint8))
        except Exception as error:  # Damage shows as the errors of several libraries.
            cause = " ".join(str(error).split())
            raise InputError(f"{settings.model}: cannot be run: {cause:.200}") from error

    @property
    def classes(self) -> tuple[str, ...]:
        """Every label that a box can have."""
        return tuple(self._names.values())

    @property
    def dtype(self) -> torch.dtype:
        """The precision that it runs in."""
        return self._model.dtype

    def detect(self, colour: Array) -> tuple[Detection, ...]:
        """Return the boxes in a rows x columns x (red, green, blue) image."""
        scaled = cv2.resize(colour, self.size_px(*colour.shape[:2]), interpolation=cv2.INTER_AREA)
        # Without padding, the model's shares of its input are shares of the image too.
        inputs = self._processor(images=scaled, do_resize=False, do_pad=False, return_tensors="pt")
        with torch.inference_mode():
            outputs = self._model(**inputs.to(self.device, self._model.dtype))
        outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
        found = self._processor.post_process_object_detection(outputs, LEAST_CONFIDENCE, [(1, 1)])
        indices, scores, boxes = (found[0][key] for key in ("labels", "scores", "boxes"))
        return tuple(
            Detection(self._names[index], confidence, left, top, right, bottom)
            for index, confidence, (left, top, right, bottom) in zip(
                indices.tolist(), scores.tolist(), boxes.clamp(0, 1).tolist(), strict=True
            )
            if index in self._names and left < right and top < bottom
        )

    def _load(self, folder: Path) -> None:
        config = _config_of(folder)
        # Only DETR is known to keep its accuracy in bfloat16.
        halved = self.device == "cpu" and config.model_type == "detr" and _has_native_bfloat16()
        self._processor = AutoImageProcessor.from_pretrained(folder, **_AS_GIVEN)
        model, report = AutoModelForObjectDetection.from_pretrained(
            folder,
            config=config,
            dtype=torch.bfloat16 if halved else torch.float32,
            output_loading_info=True,
            **_AS_GIVEN,
        )
        if missing := report["missing_keys"]:
            raise ValueError(f"its weights lack {min(missing)}")
        self._model = model.to(self.device, memory_format=torch.channels_last).eval()

    def size_px(self, rows: int, columns: int) -> tuple[int, int]:
        """Return the width and height that an image is scaled to: the model's own, if fixed."""
        size = self._processor.size
        if size.get("width") and size.get("height"):
            return size["width"], size["height"]
        width, height = (
            _STRIDE_PX * max(round(side * self._width_px / columns / _STRIDE_PX), 1)
            for side in (columns, rows)
        )
        return width, height


def _config_of(folder: Path) -> Any:
    values = json.loads((folder / CONFIG).read_bytes())
    # Given a timm backbone in this older form, transformers asks the hub about its name.
    if values.get("use_timm_backbone") and values.get("backbone_kwargs"):
        named = {"model_type": "timm_backbone", "backbone": values.pop("backbone", None)}
        values["backbone_config"] = values.get("backbone_config") or (
            named | values.pop("backbone_kwargs")
        )
    return AutoConfig.for_model(**values)


def _has_native_bfloat16() -> bool:
    """Emulated, it is slower than float32. An older torch cannot tell."""
    cpu = torch.cpu
    return hasattr(cpu, "get_capabilities") and bool(cpu.get_capabilities().get("avx512_bf16"))
