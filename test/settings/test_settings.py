from importlib.resources import files

import pytest
import yaml

from meem_nav.errors import InputError
from meem_nav.settings import Settings, load_settings

TEMPLATE = files("meem_nav") / "config" / "meem_nav.yaml"


@pytest.fixture
def written(tmp_path):
    def write(text):
        path = tmp_path / "settings.yaml"
        path.write_text(text)
        return path

    return write


def test_the_template_holds_every_setting_at_its_default():
    assert yaml.safe_load(TEMPLATE.read_text()) == Settings().model_dump(mode="json")
    assert load_settings(TEMPLATE) == Settings()


def test_the_template_explains_each_setting_as_it_is_declared():
    words = " ".join(TEMPLATE.read_text().replace("#", " ").split())
    for group in Settings.model_fields.values():
        for field in group.annotation.model_fields.values():
            assert field.description in words


@pytest.mark.parametrize("text", ["", "# nothing\n", "robot:\n  # max_speed_mps: 1\n"])
def test_a_file_that_sets_nothing_gives_the_defaults(written, text):
    assert load_settings(written(text)) == Settings()


def test_an_override_beats_the_file_and_the_file_beats_the_default(written):
    path = written("robot: {max_speed_mps: 1, width_m: 0.7}")
    robot = load_settings(path, {"robot.max_speed_mps": "0.3"}).robot
    assert (robot.max_speed_mps, robot.width_m, robot.length_m) == (0.3, 0.7, 0.99)


def test_weights_are_found_beside_the_file_that_names_them(written):
    path = written("search: {weights: mine.safetensors}")
    assert load_settings(path).search.weights == path.parent / "mine.safetensors"


@pytest.mark.parametrize(("given", "kept"), [("/a200_0000/", "a200_0000"), ("/", "")])
def test_slashes_round_a_namespace_do_not_matter(given, kept):
    assert load_settings(None, {"ros.namespace": given}).ros.namespace == kept


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("robot: {max_speed_mps: 50}", "'robot.max_speed_mps' is 50"),
        ("robot: {max_speed_mps: .nan}", "finite"),
        ("robot: {max_speed_mps: '0,5'}", "'robot.max_speed_mps' is '0,5'"),
        ("robto: {}", "did you mean 'robot'"),
        ("robot: 3", "'robot' is 3"),
        ("search: {policy: best}", "'eem', 'meem-paper'"),
        ("ros: {namespace: a200-0000}", "a ROS name is letters"),
        ("ros: {stop_topics: [a//b]}", "ros.stop_topics.0"),
        ("ros: {map_frame: ''}", "ros.map_frame"),
        ("safety: {stale_s: 0.5}\nsafety: {}", "given twice"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line_with_its_file(written, text, problem):
    path = written(text)
    with pytest.raises(InputError) as error:
        load_settings(path)
    [line] = str(error.value).splitlines()
    assert line.startswith(str(path))
    assert problem in line


def test_a_frame_is_named_as_tf_names_it():
    assert load_settings(None, {"ros.map_frame": "/map"}).ros.map_frame == "map"


def test_an_override_needs_its_group():
    with pytest.raises(InputError, match=r"group\.name"):
        load_settings(None, {"policy": "random"})


def test_settings_reach_a_node_unchanged(written):
    settings = load_settings(written("search: {weights: a.st}\nmapping: {classes: [Fire Door]}"))
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


def test_a_detectors_folder_is_found_beside_the_file_and_a_hub_name_is_left_alone(written):
    path = written("detector: {model: models/mine}")
    assert load_settings(path).detector.model == "models/mine"
    (path.parent / "models/mine").mkdir(parents=True)
    assert load_settings(path).detector.model == str(path.parent / "models/mine")
    assert load_settings(written("detector: {model: ./a}")).detector.model == str(path.parent / "a")


def test_only_label_images_limit_the_number_of_classes():
    many = {"mapping.classes": [f"kind {number}" for number in range(256)]}
    assert len(load_settings(None, many).mapping.classes) == 256
    with pytest.raises(InputError, match="only 255"):
        load_settings(None, many | {"ros.labels_topic": "labels"})
