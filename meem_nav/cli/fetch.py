"""`meem-nav fetch`: download what a robot needs to start offline."""

import json

from meem_nav.cli import options


def fetch(
    detector: options.Detector = None,
    config: options.Config = None,
    as_json: options.AsJson = False,
) -> None:
    """Download the detector and ResNet-50, check that they run, and list the classes."""
    from meem_nav.perception.models import FEATURE_MODEL, model_folder, with_detector_classes
    from meem_nav.settings import load_settings

    settings = with_detector_classes(load_settings(config, options.detecting(detector)))
    from meem_nav.perception.detector import Detector
    from meem_nav.perception.features import Resnet

    Detector(settings.detector)
    Resnet()
    model, classes = settings.detector.model, sorted(settings.mapping.classes)
    folder = model_folder(model)
    if as_json:
        print(json.dumps({"model": model, "folder": str(folder), "classes": classes}))
    else:
        print(f"{FEATURE_MODEL} is ready, for image goals")
        print(f"{model} is ready in {folder}\n{len(classes)} classes: {', '.join(classes)}")
