"""Images: from Image, CompressedImage or a video's picture to a JPEG or PNG file."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from . import pixels, video
from .errors import BagError

DEPTH = "it holds depth images"

_DEPTH = re.compile(r"compresseddepth|^(16[us]|32f|32s|64f)c1", re.I)
_BAYER = re.compile(r"bayer_(rggb|bggr|gbrg|grbg)")
_OTHER_VIDEO = re.compile(r"av1|vp[89]|theora", re.I)
# What Pillow raises for a file that it cannot read.
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError)
_SUFFIXES = {"JPEG": "jpg", "MPO": "jpg", "PNG": "png"}
_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"


@dataclass(frozen=True)
class ImageForm:
    """What a topic's images are like."""

    encoding: str
    size: tuple[int, int] | None = None
    """Width and height. Unset if they cannot be told."""
    fault: str | None = None
    """Why they cannot be a camera's images."""
    codec: str | None = None
    """Set for video, whose size only its decoded pictures tell."""


@dataclass(frozen=True)
class ImageFile:
    suffix: str
    content: bytes


def form_of(image: Any, topic: str) -> ImageForm:
    """Refuses a broken image."""
    is_raw = hasattr(image, "step")
    encoding = (image.encoding if hasattr(image, "encoding") else image.format).strip()
    if codec := video.codec_of(encoding):
        return ImageForm(encoding, codec=codec)
    is_video = hasattr(image, "pts") or hasattr(image, "timestamp") or _OTHER_VIDEO.search(encoding)
    size = (image.width, image.height) if is_raw else None
    if _DEPTH.search(encoding) or (encoding.startswith("mono16") and "depth" in topic):
        return ImageForm(encoding, size, DEPTH)
    if is_video or (is_raw and not pixels.is_known(encoding)):
        return ImageForm(encoding, size, f"its encoding {encoding!r} is not supported")
    return ImageForm(encoding, size_of(image))


def size_of(image: Any) -> tuple[int, int]:
    """The width and height. Refuses what can be seen to be broken without decoding the pixels."""
    if hasattr(image, "encoding"):
        pixels.require_whole(image)
        return image.width, image.height
    content = image.data.tobytes()
    with _opened(content, image.format) as opened:
        is_jpeg = _SUFFIXES.get(opened.format or "") == "jpg"
        if is_jpeg and content.rfind(_END_OF_IMAGE) < content.rfind(_START_OF_SCAN):
            raise EOFError
        opened.verify()
        return opened.size


def to_file(image: Any, image_format: str | None) -> ImageFile:
    """A JPEG or PNG that shows the right colours is kept byte for byte, unless it must change."""
    if isinstance(image, video.Picture):
        return _encode(image.pixels(), image_format or "jpg")
    if hasattr(image, "encoding"):
        return _encode(pixels.decode(image), image_format)
    content = image.data.tobytes()
    with _opened(content, image.format) as opened:
        is_deep, suffix = opened.mode.startswith("I"), _SUFFIXES.get(opened.format or "")
        if suffix == "jpg":
            _require_all_blocks(content, opened)
        if (is_deep or opened.mode == "L") and (bayer := _BAYER.match(image.format.lower())):
            mosaic = pixels.to_eight_bits(np.asarray(opened))
            return _encode(pixels.demosaic(mosaic, bayer[1]), image_format)
        if is_deep:
            return _encode(pixels.to_eight_bits(np.asarray(opened)), image_format)
        if suffix and image_format in (None, suffix):
            return ImageFile(f".{suffix}", content)
        return _encode(np.asarray(opened.convert("RGB")), image_format)


@contextmanager
def _opened(content: bytes, stated: str) -> Iterator[Image.Image]:
    try:
        yield Image.open(io.BytesIO(content), formats=["JPEG", "PNG", "TIFF", "WEBP", "BMP"])
    except _DAMAGE as error:
        raise BagError(f"the {stated.strip()!r} image is cut off or damaged") from error


def _require_all_blocks(jpeg: bytes, opened: Image.Image) -> None:
    """Finds a JPEG that has lost data before its end marker, as those of USB cameras do.

    libjpeg fills in grey when it meets the marker early. With the marker taken off, it runs out of
    data instead. That works for a file of one scan, and a few zeros serve its reading ahead.
    """
    scan = jpeg.rfind(_START_OF_SCAN)
    has_all_bands = jpeg[scan + 4 : scan + 5] == bytes([len(opened.getbands())])
    if has_all_bands and not opened.info.get("progressive"):
        jpeg = jpeg[: jpeg.find(_END_OF_IMAGE, scan)] + bytes(16)
    probe = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    probe.draft("L", (1, 1))
    probe.load()


def _encode(values: pixels.Pixels, image_format: str | None) -> ImageFile:
    picture, content = Image.fromarray(values), io.BytesIO()
    if image_format == "jpg":
        picture.save(content, "JPEG", quality=95)
    else:
        picture.save(content, "PNG", compress_level=1)
    return ImageFile(f".{image_format or 'png'}", content.getvalue())
