"""ResNet-50 features: one for a whole picture, and one for each patch of it."""

import functools

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torchvision.models import resnet50

from meem_nav.errors import InputError
from meem_nav.perception.models import feature_weights
from meem_nav.sensing.geometry import Array

_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_WHOLE_PX = 224
_STRIDE_PX = 16


class Resnet:
    """torchvision's network with ImageNet weights. Runs on CUDA where there is one."""

    def __init__(self) -> None:
        path = feature_weights()
        torch.set_num_threads(1)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        with torch.device("meta"):
            net = resnet50()
        try:
            net.load_state_dict(load_file(path), assign=True)
        except (SafetensorError, RuntimeError) as error:
            raise InputError(f"{path}: damaged; delete it, and run `meem-nav fetch`") from error
        net = net.to(self._device, memory_format=torch.channels_last).eval()
        stem = net.conv1, net.bn1, net.relu, net.maxpool
        # Halfway through the third stage, patches match best across viewpoints.
        self._early = torch.nn.Sequential(*stem, net.layer1, net.layer2, net.layer3[:3])
        self._late = torch.nn.Sequential(net.layer3[3:], net.layer4, net.avgpool)

    @torch.inference_mode()
    def feature(self, colour: Array) -> Array:
        """Return the 2,048 numbers that GOME compares, scaled to length 1."""
        pooled = self._late(self._early(self._input(colour, _WHOLE_PX / max(colour.shape[:2]))))
        return torch.nn.functional.normalize(pooled.flatten(), dim=0).cpu().numpy()

    @torch.inference_mode()
    def patches(self, colour: Array, scale: float) -> tuple[Array, Array]:
        """Return rows x columns x (x, y), a grid of pixels, and the 1,024 features at each."""
        batch = self._input(colour, scale)
        features = self._early(batch)[0].permute(1, 2, 0).cpu().numpy()
        cells = np.indices(features.shape[:2]).transpose(1, 2, 0)
        pixels = (_STRIDE_PX * cells + 0.5) * colour.shape[:2] / tuple(batch.shape[2:]) - 0.5
        return pixels[..., ::-1].clip(0), features

    def _input(self, colour: Array, scale: float) -> torch.Tensor:
        rows, columns = (max(round(side * scale), _STRIDE_PX) for side in colour.shape[:2])
        scaled = cv2.resize(colour, (columns, rows), interpolation=cv2.INTER_AREA)
        values = (scaled * np.float32(1 / 255) - _MEAN) / _SPREAD
        return torch.from_numpy(values).permute(2, 0, 1)[None].to(self._device)


shared_resnet = functools.cache(Resnet)
