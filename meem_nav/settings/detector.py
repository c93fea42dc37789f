"""Settings of the object detector."""

from pathlib import Path

from pydantic import Field

from meem_nav.settings.group import Group


class DetectorSettings(Group):
    """Which model names the things in the colour image, and how it is run."""

    model: str = Field("facebook/detr-resnet-50", min_length=1)
    """A Hugging Face object detector: its name on the hub, or its folder."""
    width_px: int = Field(448, ge=160, le=1920)
    """The width that images are scaled to, unless the model has a fixed size."""
    threads: int = Field(1, ge=1, le=64)
    """How many cores it may use. More than are free make it many times slower."""


def is_path(model: str) -> bool:
    """Return whether a model is written as only a folder can be."""
    return model.startswith((".", "/", "~"))


def anchored(model: str, start: Path) -> str:
    """Return a model's folder, counted from `start`, or else its name on the hub."""
    folder = start / Path(model).expanduser()
    return str(folder) if is_path(model) or folder.is_dir() else model
