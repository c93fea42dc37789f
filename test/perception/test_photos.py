import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from meem_nav.errors import InputError
from meem_nav.perception.photos import decode_photo, encode_photo
from meem_nav.perception.relief import register_depth
from meem_nav.perception.resection import guess_vantage, project
from meem_nav.sensing.frames import Frame, Intrinsics
from meem_nav.sensing.geometry import Pose
from meem_nav.sim.camera import CameraModel

GREY = np.kron([[40, 90, 140], [190, 240, 10]], np.ones((48, 48))).astype(np.uint8)
UPRIGHT = Image.fromarray(GREY).convert("RGB")
TURN = Image.Transpose


def saved(picture, kind, **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, TURN.FLIP_LEFT_RIGHT), (3, TURN.ROTATE_180), (6, TURN.ROTATE_90), (8, TURN.ROTATE_270)],
)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_photo_is_turned_as_its_exif_says(orientation, stored, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    photo = decode_photo(saved(UPRIGHT.transpose(stored), kind, exif=exif))
    assert np.abs(photo - np.asarray(UPRIGHT, int)).mean() < 3


@pytest.mark.parametrize(
    "content",
    [
        saved(UPRIGHT.convert("CMYK"), "JPEG"),
        saved(UPRIGHT.convert("RGBA"), "PNG"),
        saved(UPRIGHT.quantize(), "PNG"),
        saved(Image.fromarray(GREY.astype(np.uint16) * 257), "PNG"),
    ],
    ids=["cmyk", "alpha", "palette", "16-bit"],
)
def test_any_kind_of_pixel_gives_the_same_picture(content):
    assert np.abs(decode_photo(content) - np.asarray(UPRIGHT, int)).mean() < 3


def test_a_large_photo_is_shrunk_and_its_place_on_earth_is_dropped():
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    photo = decode_photo(saved(UPRIGHT.resize((4032, 1816)), "JPEG", exif=exif))
    assert photo.shape == (461, 1024, 3)
    assert not Image.open(io.BytesIO(encode_photo(photo))).getexif()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 99 99\n", "not a JPEG"),
        (saved(UPRIGHT, "JPEG")[:700], "damaged"),
        (saved(UPRIGHT.resize((40, 30)), "PNG"), "too small"),
        (b"P5 15000 15000 255 ", "210 million pixels"),
    ],
    ids=["empty", "postscript", "cut", "tiny", "huge"],
)
def test_what_is_no_usable_photo_is_refused(content, message):
    with pytest.raises(InputError, match=f"dock.jpg: .*{message}"):
        decode_photo(content, "dock.jpg")


def test_a_vantage_projects_as_the_simulators_camera_does():
    lens, pose = CameraModel(forward_m=0, height_m=1.4, tilt_deg=20), Pose(3, -1, 2)
    point = pose.matrix() @ lens.floor_from_camera @ (0.5, -0.25, 2, 1)
    seen = project(np.array([*pose, 1.4, np.radians(20), 0, np.log(0.8)]), point[None, :3].copy())
    assert seen[0] == pytest.approx([0.2, -0.1, 2])


@given(st.integers(0, 999))
def test_a_camera_is_found_although_half_of_the_matches_are_wrong(seed):
    random = np.random.default_rng(seed)
    pose = Pose(*random.uniform(-3, 3, 3))
    points = random.uniform((2, -1.5, 0), (6, 1.5, 1.2), (50, 3))
    points[:, :2] = pose.apply(points[:, :2])
    pixels = project(np.array([*pose, 1.4, 0.25, 0, -0.3]), points)[:, :2]
    pixels[::2] = random.uniform(-0.5, 0.5, (25, 2))
    assert Pose(*guess_vantage(points, pixels)[0][:3]).is_near(pose, 0.5, 0.1)


def test_depth_is_moved_to_the_colour_camera():
    post = np.full((200, 200), 4, np.float32)
    post[:, 100:150] = 1
    lens, beside = Intrinsics(100, 100, 99.5, 99.5), np.eye(4)
    beside[:3, 3] = 0.2, 0, 0.1
    depth_mm = register_depth(Frame(0, post, lens, np.eye(4)), Frame(0, post, lens, beside))
    # From there the post is 0.9 m away, in columns 77 to 133.
    assert depth_mm[100, [20, 110, 130, 170]] == pytest.approx([3900, 900, 900, 3900], abs=1)
