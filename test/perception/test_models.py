"""Finding a model, reading its classes, and doing without the network."""

import json
import socket
import subprocess
import sys

import pytest

from meem_nav.errors import InputError
from meem_nav.perception.models import with_detector_classes
from meem_nav.settings import Settings

DETECTOR = {"architectures": ["DetrForObjectDetection"], "id2label": {"0": "chair"}}


def classes_of(model):
    return with_detector_classes(Settings(detector={"model": str(model)})).mapping.classes


@pytest.fixture
def folder(tmp_path):
    def write(files=("preprocessor_config.json", "model.safetensors"), **config):
        (tmp_path / "config.json").write_text(json.dumps(DETECTOR | config))
        for name in files:
            (tmp_path / name).touch()
        return tmp_path

    return write


def test_the_default_model_knows_the_80_classes_of_coco_and_torch_is_not_needed_to_say_so():
    program = (
        "import sys; sys.modules['torch'] = None;"
        "from meem_nav.perception.models import Settings, with_detector_classes;"
        "print(*with_detector_classes(Settings()).mapping.classes, sep='\\n')"
    )
    classes = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert len(classes) == 80
    assert {"chair", "couch", "potted plant", "bed", "toilet", "tv"} < set(classes)


def test_classes_are_in_lower_case_each_once_and_without_fillers(folder):
    names = {"10": "Door", "0": "N/A", "1": "Potted  Plant", "2": "door"}
    assert classes_of(folder(id2label=names)) == ("potted plant", "door")


def test_over_255_classes_reach_the_nodes(folder):
    model = folder(id2label={index: f"kind {index}" for index in range(365)})
    settings = with_detector_classes(Settings(detector={"model": str(model)}))
    assert len(Settings.model_validate_json(settings.model_dump_json()).mapping.classes) == 365


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"architectures": ["BertModel"]}, "not an object detector, but a BertModel"),
        ({"auto_map": {"AutoModel": "mine.Model"}}, "code of its own"),
        ({"text_config": {}}, "text prompts"),
        ({"id2label": ["chair"]}, "no readable config.json"),
        ({"files": ["model.safetensors"]}, "no preprocessor_config.json"),
        ({"files": ["preprocessor_config.json"]}, "no model.safetensors"),
    ],
)
def test_a_folder_that_will_not_do_is_explained(folder, changes, problem):
    with pytest.raises(InputError, match=problem):
        classes_of(folder(**changes))


@pytest.mark.parametrize(
    ("model", "problem"), [("./absent", "no such folder"), ("a b/c/d", "neither a folder nor")]
)
def test_a_name_that_can_be_nothing_is_refused(model, problem):
    with pytest.raises(InputError, match=problem):
        classes_of(model)


@pytest.mark.parametrize("network", ["switched off", "silent"])
def test_offline_without_the_model_up_names_the_command(meem_nav, monkeypatch, tmp_path, network):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_HUB_OFFLINE", str(int(network == "switched off")))
        (tmp_path / "baseline.yaml").write_text("search: {policy: frontier}")
        done = meem_nav("up", "--list", "--config", tmp_path / "baseline.yaml")
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert "run `meem-nav fetch" in line
