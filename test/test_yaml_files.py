import pytest
from pydantic import BaseModel, ConfigDict, Field

from meem_nav.errors import InputError
from meem_nav.yaml_files import MAX_BYTES, read_mapping, validate


class Wheels(BaseModel):
    model_config = ConfigDict(extra="forbid")
    radius_m: float = Field(gt=0)


class Robot(BaseModel):
    model_config = ConfigDict(extra="forbid")
    wheels: Wheels


@pytest.fixture
def read(tmp_path):
    def write_and_read(content):
        (tmp_path / "robot.yaml").write_bytes(content)
        return read_mapping(tmp_path / "robot.yaml")

    return write_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_from_any_usual_editor_read_alike(read, encoding, newline):
    text = newline.join(["# Küche", "name: Büro", "wheels:", "  radius_m: 0.1", ""])
    assert read(text.encode(encoding)) == {"name": "Büro", "wheels": {"radius_m": 0.1}}


@pytest.mark.parametrize("content", [b"", b"# nothing yet\n"])
def test_an_empty_file_has_no_values(read, content):
    assert read(content) == {}


def test_a_merged_value_may_be_overridden(read):
    assert read(b"a: &a {x: 1, y: 1}\nb: {<<: *a, x: 2}")["b"] == {"x": 2, "y": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\nb:\n  c: 1\n  c: 2\n", "line 4: not valid YAML: 'c' is given twice"),
        (b"a:\n\tb: 1\n", "line 2: not valid YAML"),
        ("a:\xa01\nb: 2\n".encode(), "non-breaking space"),
        (b"a: [1, 2\n", "line 2: not valid YAML"),
        (b"a: 1\n---\nb: 2\n", "line 2: not valid YAML"),
        (b"a: !!python/name:os.getcwd\n", "line 1: not valid YAML"),
        (b"saved: 2024-13-45\n", "not valid YAML: month"),
        (b"- " * 2000, "not valid YAML"),
        (b"- a\n- b\n", "expected lines of 'name: value'"),
        (b"a = 1\n", "expected lines of 'name: value'"),
        ("name: Büro".encode("latin-1"), "not a text file in UTF-8"),
        (b"\x89PNG\r\n\x1a\n\0", "not a text file in UTF-8"),
        (b"#" * (MAX_BYTES + 1), "over 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line_with_its_name_and_fault(read, content, message):
    with pytest.raises(InputError, match=r"\A.*robot\.yaml.*\Z") as caught:
        read(content)
    assert message in str(caught.value)


@pytest.mark.parametrize(("name", "message"), [("absent.yaml", "No such file"), ("", "directory")])
def test_a_path_that_is_no_file_is_named(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read_mapping(tmp_path / name)


@pytest.mark.parametrize(
    ("wheels", "message"),
    [
        ({}, "'wheels.radius_m' is missing"),
        ({"radius_m": None}, "'wheels.radius_m' has no value"),
        ({"radius_m": -1}, "'wheels.radius_m' is -1: input should be greater than 0"),
        (
            {"radius": 1},
            "'wheels.radius_m' is missing; "
            "'wheels.radius' is not a setting (did you mean 'radius_m'?)",
        ),
    ],
)
def test_each_wrong_value_is_named_with_its_source(wheels, message):
    with pytest.raises(InputError) as caught:
        validate(Robot, {"wheels": wheels}, "robot.yaml")
    assert str(caught.value) == f"robot.yaml: {message}"
