"""Photos as people bring them, and the small upright JPEGs that they are kept as."""

import io
import warnings
from pathlib import Path

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageOps

from meem_nav.errors import InputError
from meem_nav.sensing.frames import PICTURE_FORMATS
from meem_nav.sensing.geometry import Array

MAX_BYTES, MAX_PIXELS = 100 << 20, 210_000_000
"""A phone's largest photo has 200 million pixels."""
SIDE_PX, LEAST_SIDE_PX = 1024, 64
_FORMATS = (*PICTURE_FORMATS, "HEIF")

register_heif_opener()


def read_photo(path: Path | str) -> Array:
    """Return the photo in a file, as `decode_photo` does."""
    with Path(path).expanduser().open("rb") as file:
        return decode_photo(file.read(MAX_BYTES + 1), str(path))


def decode_photo(content: bytes, source: str = "the photo") -> Array:
    """Return rows x columns x RGB, upright and at most SIDE_PX long."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{source}: over {MAX_BYTES >> 20} MiB, too large for a photo")
    usual_limit = Image.MAX_IMAGE_PIXELS
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            Image.MAX_IMAGE_PIXELS = MAX_PIXELS
            return _upright(Image.open(io.BytesIO(content), formats=_FORMATS), source)
    except InputError:
        raise
    except (Image.DecompressionBombWarning, Image.DecompressionBombError) as error:
        raise InputError(f"{source}: over {MAX_PIXELS // 10**6} million pixels") from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{source}: not a JPEG, PNG, HEIC, WebP, TIFF or BMP picture") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"{source}: damaged: {' '.join(str(error).split()):.100}") from error
    finally:
        Image.MAX_IMAGE_PIXELS = usual_limit


def encode_photo(colour: Array) -> bytes:
    """Return a JPEG of at most SIDE_PX, with none of a photo's metadata, such as its GPS place."""
    picture = Image.fromarray(colour)
    picture.thumbnail((SIDE_PX, SIDE_PX))
    picture.save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def _upright(picture: Image.Image, source: str) -> Array:
    width, height = picture.size
    if min(width, height) < LEAST_SIDE_PX * max(1, max(width, height) / SIDE_PX):
        raise InputError(f"{source}: {width} x {height} pixels is too small or too narrow to match")
    picture.draft("RGB", (SIDE_PX, SIDE_PX))
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):
        # Pillow would clip 16-bit grey to white.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGB")
    picture.thumbnail((SIDE_PX, SIDE_PX))
    return np.asarray(picture)
