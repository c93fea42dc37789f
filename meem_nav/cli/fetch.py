"""`meem-nav fetch`: download what a robot needs to start offline."""

import json
from typing import Annotated

import typer

from meem_nav.cli import options


def fetch(
    detector: options.Detector = None,
    config: options.Config = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Download the detector unless it is here, check that it runs, and list its classes."""
    from meem_nav.perception.models import model_folder, with_detector_classes
    from meem_nav.settings import load_settings

    settings = with_detector_classes(load_settings(config, options.detecting(detector)))
    from meem_nav.perception.detector import Detector

    Detector(settings.detector)
    model, classes = settings.detector.model, sorted(settings.mapping.classes)
    folder = model_folder(model)
    if as_json:
        print(json.dumps({"model": model, "folder": str(folder), "classes": classes}))
    else:
        print(f"{model} is ready in {folder}\n{len(classes)} classes: {', '.join(classes)}")
