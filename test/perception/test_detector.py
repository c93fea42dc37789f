"""The real model on real photos, and tiny untrained models of the other families."""

import json
import socket

import cv2
import numpy as np
import pytest
import torch
import transformers as tf
from typer.testing import CliRunner

from meem_nav.cli import app
from meem_nav.errors import InputError
from meem_nav.perception.detector import Detector
from meem_nav.perception.models import model_folder
from meem_nav.settings.core import GOAL_CLASSES
from meem_nav.settings.detector import DetectorSettings

NAMES = {"id2label": {0: "N/A", 1: "Sofa"}}
NOISE = np.random.default_rng(0).integers(0, 256, (270, 484, 3), np.uint8)
_SMALL = {"d_model": 32, "decoder_layers": 2, "num_queries": 10, **NAMES}
_REAL_TIME = {"encoder_hidden_dim": 32, "decoder_in_channels": [32] * 3, **_SMALL}


def yolos():
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    return tf.YolosConfig(num_hidden_layers=1, **sizes, **NAMES), tf.YolosImageProcessor()


def rt_detr():
    stages = {"hidden_sizes": [8, 16, 32, 64], "depths": [1] * 4, "out_indices": [2, 3, 4]}
    backbone = tf.RTDetrResNetConfig(**stages)
    config = tf.RTDetrConfig(backbone_config=backbone, anchor_image_size=[192, 192], **_REAL_TIME)
    return config, tf.RTDetrImageProcessor(size={"height": 192, "width": 192})


def padded_rt_detr():
    config, padded = rt_detr()[0], {"height": 480, "width": 480}
    config.anchor_image_size = None
    size = {"max_height": 480, "max_width": 480}
    return config, tf.RTDetrImageProcessor(size=size, do_pad=True, pad_size=padded)


def d_fine():
    return tf.DFineConfig(**_REAL_TIME), tf.RTDetrImageProcessor(size={"height": 160, "width": 160})


def timm_detr():
    return tf.DetrConfig(backbone="resnet10t", encoder_layers=1, **_SMALL), tf.DetrImageProcessor()


def saved(family, folder):
    """Return the settings of a model that takes everything for a sofa, and the model."""
    torch.manual_seed(0)
    config, processor = family()
    model = tf.AutoModelForObjectDetection.from_config(config).eval()
    for name, weights in model.named_parameters():
        if name.endswith("bias") and ("class_embed" in name or "classifier" in name):
            weights.data[:2] = torch.tensor([4.0, 8.0])
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return DetectorSettings(model=str(folder), width_px=250), model


@pytest.fixture
def no_network(monkeypatch):
    """Fail a test that so much as tries, as the hub's client hides a failed attempt."""
    model_folder(DetectorSettings().model)
    attempts = []

    def refuse(*address, **_):
        attempts.append(address)
        raise OSError("no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    yield
    assert not attempts


def overlap(first, second):
    shared = np.prod(
        np.maximum(np.minimum(first[2:], second[2:]) - np.maximum(first, second)[:2], 0)
    )
    return shared / (
        sum(np.prod(np.subtract(box[2:], box[:2])) for box in (first, second)) - shared
    )


def test_photos_give_their_labelled_classes_in_the_right_places(data_dir, no_network):
    folder, detector = data_dir / "coco-indoor", Detector(DetectorSettings())
    coco = json.loads((folder / "instances.json").read_text())
    names, hits = {it["id"]: it["name"] for it in coco["categories"]}, {}
    for photo in coco["images"]:
        things = [it for it in coco["annotations"] if it["image_id"] == photo["id"]]
        colour = cv2.imread(str(folder / "images" / photo["file_name"]))[..., ::-1]
        found = detector.detect(colour)
        for thing in (it for it in things if names[it["category_id"]] in GOAL_CLASSES):
            (x, y, width, height), name = thing["bbox"], names[thing["category_id"]]
            true = np.array([x, y, x + width, y + height]) / np.tile(colour.shape[1::-1], 2)
            hit = any(box.label == name and overlap(box[2:], true) > 0.5 for box in found)
            hits.setdefault(name, []).append(hit)
    assert {name for name, each in hits.items() if any(each)} == set(GOAL_CLASSES) - {"couch"}
    # Of 20, float32 finds 16 and bfloat16 one more.
    assert sum(map(sum, hits.values())) >= 16


def test_fetch_lists_the_classes_and_needs_no_network_the_second_time(no_network):
    report = json.loads(CliRunner().invoke(app, ["fetch", "--json"]).stdout)
    assert (report["model"], len(report["classes"])) == ("facebook/detr-resnet-50", 80)


@pytest.mark.parametrize(
    ("family", "shape"),
    [
        (yolos, (128, 256)),
        (rt_detr, (192, 192)),
        (padded_rt_detr, (128, 256)),
        (d_fine, (160, 160)),
    ],
)
def test_another_family_gives_what_its_own_processor_would(family, shape, tmp_path, no_network):
    settings, model = saved(family, tmp_path)
    detector, processor = Detector(settings), family()[1]
    assert {box.label for box in detector.detect(NOISE)} == {"sofa"}

    # Flat, so that it does not matter who scales it.
    flat = np.full_like(NOISE, (200, 90, 20))
    size = dict(zip(("height", "width"), shape, strict=True))
    with torch.inference_mode():
        outputs = model(**processor(images=flat, size=size, do_pad=False, return_tensors="pt"))
    [theirs] = processor.post_process_object_detection(outputs, 0.3, [flat.shape[:2]])
    expected = (theirs["boxes"][theirs["labels"] == 1] / torch.tensor([484, 270] * 2)).clamp(0, 1)
    ours = np.array([box[2:] for box in detector.detect(flat)])
    assert np.abs(ours[:, None] - expected.numpy()).max(axis=2).min(axis=1).max() < 0.01


def test_a_detr_saved_by_an_older_transformers_loads_without_the_hub(tmp_path, no_network):
    settings, _ = saved(timm_detr, tmp_path)
    older = {"backbone": "resnet10t", "backbone_config": None, "use_timm_backbone": True}
    older["backbone_kwargs"] = {"in_chans": 3, "out_indices": [1, 2, 3, 4]}
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | older))
    assert Detector(settings).detect(NOISE)


@pytest.mark.parametrize("damage", ["cut short", "of another model"])
def test_damaged_weights_get_one_line(tmp_path, damage):
    settings, _ = saved(yolos, tmp_path)
    weights = tmp_path / "model.safetensors"
    if damage == "cut short":
        weights.write_bytes(weights.read_bytes()[:5000])
    else:
        saved(rt_detr, tmp_path / "other")
        (tmp_path / "other" / weights.name).replace(weights)
    with pytest.raises(InputError, match=r"^[^\n]*cannot be run[^\n]*$"):
        Detector(settings)
