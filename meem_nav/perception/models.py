"""The files of the detector and of ResNet-50, and the detector's classes, without torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from meem_nav.errors import InputError
from meem_nav.settings import Settings
from meem_nav.settings.core import class_name
from meem_nav.settings.detector import is_path

CONFIG = "config.json"
FEATURE_MODEL = "timm/resnet50.a1_in1k"
"""Not a setting, as stored features mean nothing to another network."""
_PROCESSORS = ("preprocessor_config.json", "processor_config.json")
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_FILLERS = ("n/a", "")
_UNLABELLED_IN_COCO = {
    12: "street sign",
    26: "hat",
    29: "shoe",
    30: "eye glasses",
    45: "plate",
    66: "mirror",
    68: "window",
    69: "desk",
    71: "door",
    83: "blender",
}
"""DETR's config names these, but COCO has no box of any, so a search would never find one."""


def with_detector_classes(settings: Settings) -> Settings:
    """Return the settings with every class that the detector knows as `mapping.classes`."""
    return settings.with_classes(class_names(model_folder(settings.detector.model)).values())


def class_names(folder: Path) -> dict[int, str]:
    """Return a model's classes by their indices, without the fillers for unused ones."""
    return _checked_names(folder / CONFIG, str(folder))


def model_folder(model: str) -> Path:
    """Return the folder that holds a detector. Only one that is not here yet is downloaded."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        if is_path(model):
            raise InputError(f"{model}: no such folder")
        folder = _fetched(model) or _download(model)
    _checked_names(folder / CONFIG, model)
    if lack := _lack(folder):
        raise InputError(f"{model}: it has no {lack}")
    return folder


def feature_weights() -> Path:
    """Return ResNet-50's weights, which are downloaded only if they are not here yet."""
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(FEATURE_MODEL, _WEIGHTS[0]), str):
        return Path(cached)
    with _online(FEATURE_MODEL, "meem-nav fetch"):
        return Path(hub.hf_hub_download(FEATURE_MODEL, _WEIGHTS[0]))


def _checked_names(path: Path, model: str) -> dict[int, str]:
    try:
        config = json.loads(path.read_bytes())
        kinds = [str(kind) for kind in config.get("architectures") or ()]
        names = {int(i): class_name(name) for i, name in (config.get("id2label") or {}).items()}
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise InputError(f"{model}: not a Hugging Face model: no readable {CONFIG}") from error
    names = {index: name for index, name in sorted(names.items()) if name not in _FILLERS}
    if _UNLABELLED_IN_COCO.items() <= names.items():
        names = {index: name for index, name in names.items() if index not in _UNLABELLED_IN_COCO}
    if not any(kind.endswith("ForObjectDetection") for kind in kinds):
        what = f", but a {kinds[0]:.60}" if kinds else ""
        raise InputError(f"{model}: not an object detector{what}")
    if "auto_map" in config:
        raise InputError(f"{model}: it brings code of its own, which is never run")
    if "text_config" in config or not names:
        raise InputError(f"{model}: it has no classes of its own; text prompts are not supported")
    return names


def _lack(folder: Path) -> str:
    """Return what is missing beside the config, as after an interrupted download."""
    if not any((folder / name).exists() for name in _PROCESSORS):
        return _PROCESSORS[0]
    if any((folder / name).exists() for name in _WEIGHTS):
        return ""
    shards = list(folder.glob("model-*-of-*.safetensors"))
    whole = shards and shards[0].stem.endswith(f"-of-{len(shards):05}")
    return "" if whole and (folder / f"{_WEIGHTS[0]}.index.json").exists() else _WEIGHTS[0]


def _fetched(model: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(model, CONFIG)
    except ValueError as error:
        raise InputError(f"{model!r:.80}: neither a folder nor a name on the hub") from error
    folder = Path(config).parent if isinstance(config, str) else None
    return folder if folder and not _lack(folder) else None


def _download(model: str) -> Path:
    import huggingface_hub as hub

    with _online(model, f"meem-nav fetch --detector {model}"):
        _checked_names(Path(hub.hf_hub_download(model, CONFIG)), model)
        wanted = [*_PROCESSORS, "model*.safetensors", "model.safetensors.index.json"]
        # One at a time, on the connection that has just been shown to work.
        folder = Path(hub.snapshot_download(model, allow_patterns=wanted, max_workers=1))
        if _lack(folder) == _WEIGHTS[0]:
            hub.snapshot_download(model, allow_patterns=_WEIGHTS[1])
    return folder


@contextmanager
def _online(model: str, command: str) -> Iterator[None]:
    """Check that the hub has a model, and say what to do if a download fails."""
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    try:
        # One try with a short timeout, as the downloads keep trying for minutes.
        hub.get_hf_file_metadata(hub.hf_hub_url(model, CONFIG), timeout=5)
        yield
    except InputError:
        raise
    except Exception as error:  # The hub's HTTP library, and so its errors, vary by version.
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise InputError(
                f"{model}: no such folder, and no such model on the hub that you may read"
            ) from error
        raise InputError(
            f"{model}: not on this computer, and the download failed ({type(error).__name__}):"
            f" run `{command}` while online"
        ) from error
