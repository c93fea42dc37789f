import io
import struct
import zlib

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from meem_nav.errors import InputError
from meem_nav.mapping.map_files import read_map
from meem_nav.sensing.geometry import Pose

HEADER = {
    "image": "floor.png",
    "resolution": 0.05,
    "origin": [-1.5, 2.0, 0.25],
    "negate": 0,
    "occupied_thresh": 0.65,
    "free_thresh": 0.196,
}
# Width, height and metres a pixel, as their publishers give them.
REAL_MAPS = {
    "aws_small_house": (500, 500, 0.05),
    "aws_warehouse_005": (286, 423, 0.05),
    "carter_hospital": (1532, 836, 0.05),
    "carter_warehouse": (480, 776, 0.05),
    "ekumen_room_309": (313, 127, 0.05),
    "ipa_kitchen": (320, 320, 0.05),
    "ipa_production_plant": (1985, 1536, 0.05),
    "izs_campus": (1668, 1332, 0.25),
    "mit_stata_basement": (1730, 1300, 0.0504),
    "nav2_depot": (604, 307, 0.05),
    "nav2_depot_keepout": (604, 307, 0.05),
    "nav2_tb3_sandbox": (384, 384, 0.05),
    "nav2_warehouse": (1006, 1674, 0.03),
    "willow_garage": (566, 608, 0.1),
}


def save(folder, pixels=((0, 254),), dtype=np.uint8, **changes):
    header = {key: value for key, value in (HEADER | changes).items() if value is not None}
    if isinstance(pixels, bytes):
        (folder / header["image"]).write_bytes(pixels)
    elif pixels is not None:
        cv2.imwrite(str(folder / header["image"]), np.array(pixels, dtype))
    (folder / "floor.yaml").write_text(yaml.safe_dump(header))
    return folder / "floor.yaml"


def row_of(folder, pixels, **changes):
    return read_map(save(folder, [pixels], **changes)).values[0].tolist()


def refusal(path):
    with pytest.raises(InputError) as caught:
        read_map(path)
    assert "\n" not in str(caught.value)
    assert str(path.parent) in str(caught.value)
    return str(caught.value)


def noisy_png():
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (400, 400), np.uint8)).save(
        file, "PNG"
    )
    return file.getvalue()


@pytest.mark.parametrize("image", ["floor.pgm", "floor.png", "floor.bmp", "Büro 2.png"])
def test_the_bottom_row_of_the_image_is_the_lowest_y(tmp_path, image):
    plan = read_map(save(tmp_path, [[0, 205, 254], [254, 254, 0]], image=image))
    assert plan.values.tolist() == [[0, 0, 100], [100, -1, 0]]
    assert (plan.cell_m, plan.origin) == (0.05, Pose(-1.5, 2.0, 0.25))


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([0.196, 0.25]), st.integers(0, 999))
def test_a_saved_map_comes_back_exactly_with_either_savers_threshold(
    tmp_path_factory, rows, columns, free_thresh, seed
):
    kinds = np.random.default_rng(seed).integers(3, size=(rows, columns))
    pixels = np.array([205, 254, 0])[kinds[::-1]]
    path = save(tmp_path_factory.mktemp("map"), pixels, free_thresh=free_thresh)
    np.testing.assert_array_equal(read_map(path).values, np.array([-1, 0, 100])[kinds])


@pytest.mark.parametrize(
    ("changes", "pixels", "expected"),
    [
        ({}, [89, 90, 204, 206], [100, -1, -1, 0]),
        ({"free_thresh": 0.25}, [191, 192, 205], [-1, 0, -1]),
        ({"free_thresh": 0.2, "occupied_thresh": 0.6}, [102, 103, 203, 204], [100, -1, -1, 0]),
        ({"negate": 1}, [0, 49, 50, 166, 205], [0, 0, -1, 100, 100]),
        ({"negate": True}, [0, 255], [0, 100]),
        ({"mode": "scale", "free_thresh": 0.25}, [0, 128, 205], [100, -1, 0]),
        ({"mode": "raw"}, [0, 19, 50, 65, 100, 101, 255], [0, 0, -1, 100, 100, -1, -1]),
        ({"mode": "Scale"}, [0, 255], [100, 0]),
        ({"saved_by": "slam_toolbox"}, [0, 255], [100, 0]),
    ],
)
def test_grey_is_read_by_the_mode_and_thresholds(tmp_path, changes, pixels, expected):
    assert row_of(tmp_path, pixels, **changes) == expected


@pytest.mark.parametrize("mode", ["trinary", "scale"])
def test_colours_are_averaged_and_transparency_is_unknown(tmp_path, mode):
    pixels = [(255, 0, 0, 255), (255, 255, 0, 255), (255,) * 4, (255, 255, 255, 254), (0,) * 4]
    assert row_of(tmp_path, pixels, mode=mode) == [100, -1, 0, -1, -1]


@pytest.mark.parametrize("image", ["floor.png", "floor.pgm"])
def test_sixteen_bit_grey_is_scaled(tmp_path, image):
    pixels = [300, 205 * 257, 65535]
    assert row_of(tmp_path, pixels, dtype=np.uint16, image=image, free_thresh=0.25) == [100, -1, 0]


def test_a_text_pgm_with_comments_and_its_own_white_is_read(tmp_path):
    path = save(tmp_path, b"P2\n# from GIMP\n3 1\n15\n0 8 15\n", image="floor.pgm")
    assert read_map(path).values.tolist() == [[100, -1, 0]]


def test_the_image_may_be_named_by_an_absolute_path(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    assert row_of(tmp_path / "elsewhere", [0, 254], image=str(tmp_path / "a.png")) == [100, 0]


@pytest.mark.parametrize("key", HEADER)
def test_a_missing_key_is_named(tmp_path, key):
    assert f"'{key}' is missing" in refusal(save(tmp_path, None, **{key: None}))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("image", ""),
        ("resolution", 0),
        ("resolution", "0,05"),
        ("resolution", float("nan")),
        ("origin", [0, 0]),
        ("origin", [0, 0, 0, 0]),
        ("origin", [float("inf"), 0, 0]),
        ("negate", 2),
        ("occupied_thresh", 65),
        ("free_thresh", 0.7),
        ("mode", "binary"),
    ],
)
def test_a_wrong_value_is_named(tmp_path, key, value):
    assert f"'{key}" in refusal(save(tmp_path, None, **{key: value}))


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"version https://git-lfs.github.com/spec/v1\n",
        b"P5\n40 40\n255\nshort",
        b"P5\n0 0\n255\n",
        b"P2\n2 1\n255\n0 x\n",
        noisy_png()[:500],
        b"\0\0\0\0".join(noisy_png().rsplit(b"IDAT", 1)),
    ],
    ids=["empty", "lfs-pointer", "cut-pgm", "no-pixels", "word", "cut-png", "damaged-png"],
)
def test_a_broken_image_is_named(tmp_path, content):
    assert "floor.png: not a complete" in refusal(save(tmp_path, content))


def test_a_missing_image_is_named(tmp_path):
    assert "floor.png: No such file" in refusal(save(tmp_path, None))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [8001, 10_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header_alone(tmp_path, side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    png = noisy_png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + noisy_png()[33:]
    assert "64,000,000 pixels" in refusal(save(tmp_path, png, resolution=0.001))


def test_the_longest_side_is_500_metres(tmp_path):
    assert len(row_of(tmp_path, [254] * 500, resolution=1)) == 500
    assert "500 m a side" in refusal(save(tmp_path, [[254] * 501], resolution=1))


@pytest.mark.parametrize("name", REAL_MAPS)
def test_real_maps_have_their_published_size_and_their_black_and_white(data_dir, name):
    (path,) = (data_dir / "ros-maps" / name).glob("*.yaml")
    plan = read_map(path)
    assert (*plan.values.shape[::-1], plan.cell_m) == REAL_MAPS[name]
    grey = cv2.imread(str(path.parent / yaml.safe_load(path.read_text())["image"]))[::-1].mean(2)
    assert set(plan.values[grey < 80]) == {100}
    assert set(plan.values[grey >= 254]) == {0}
    assert set(plan.values[grey == 205]) <= {-1}
