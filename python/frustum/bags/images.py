"""Images: from Image or CompressedImage to a JPEG or PNG file."""

from __future__ import annotations

import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from . import pixels
from .errors import BagError

_DEPTH = re.compile(r"compresseddepth|^(16[us]|32f|32s|64f)c1", re.I)
_BAYER = re.compile(r"bayer_(rggb|bggr|gbrg|grbg)")
_VIDEO = re.compile(r"h\.?26[45]|hevc|av1|vp[89]|theora", re.I)
# What Pillow raises for a file that it cannot read.
_DAMAGE = (OSError, SyntaxError, ValueError, Image.DecompressionBombError)


@dataclass(frozen=True)
class ImageForm:
    """What a topic's images are like."""

    encoding: str
    size: tuple[int, int] | None = None
    """Width and height. Unset if they cannot be told."""
    fault: str | None = None
    """Why they cannot be a camera's images."""


@dataclass(frozen=True)
class ImageFile:
    suffix: str
    content: bytes
    size: tuple[int, int]


def form_of(image: Any, topic: str) -> ImageForm:
    is_raw = hasattr(image, "encoding")
    encoding = (image.encoding if is_raw else image.format).strip()
    size = (image.width, image.height) if is_raw else None
    if _DEPTH.search(encoding) or (encoding.startswith("mono16") and "depth" in topic):
        return ImageForm(encoding, size, "it holds depth images")
    if _VIDEO.search(encoding) or (is_raw and not pixels.is_known(encoding)):
        return ImageForm(encoding, size, f"its encoding {encoding!r} is not supported")
    try:
        return ImageForm(encoding, size or Image.open(io.BytesIO(image.data)).size)
    except _DAMAGE:
        return ImageForm(encoding)


def to_file(image: Any, image_format: str) -> ImageFile:
    """A JPEG or PNG that shows the right colours is kept byte for byte."""
    if hasattr(image, "encoding"):
        return _encode(pixels.decode(image), image_format)
    try:
        return _convert(image.data.tobytes(), image.format.lower(), image_format)
    except _DAMAGE as error:
        raise BagError(f"the {image.format.strip()!r} image is cut off or damaged") from error


def _convert(content: bytes, stated: str, image_format: str) -> ImageFile:
    opened = Image.open(io.BytesIO(content), formats=["JPEG", "PNG", "TIFF", "WEBP", "BMP"])
    is_deep = opened.mode.startswith("I")
    if opened.mode == "L" or is_deep:
        if bayer := _BAYER.match(stated):
            mosaic = pixels.to_eight_bits(np.asarray(opened))
            return _encode(pixels.demosaic(mosaic, bayer[1]), image_format)
        if is_deep:
            return _encode(pixels.to_eight_bits(np.asarray(opened)), image_format)
    if opened.format == "PNG":
        opened.verify()
        return ImageFile(".png", content, opened.size)
    if opened.format in ("JPEG", "MPO"):
        if content.rfind(b"\xff\xd9") < content.rfind(b"\xff\xda"):
            raise ValueError("the last scan of the JPEG has no end")
        return ImageFile(".jpg", content, opened.size)
    return _encode(np.asarray(opened.convert("RGB")), image_format)


def _encode(values: pixels.Pixels, image_format: str) -> ImageFile:
    picture, content = Image.fromarray(values), io.BytesIO()
    if image_format == "png":
        picture.save(content, "PNG", compress_level=1)
    else:
        picture.save(content, "JPEG", quality=95)
    return ImageFile(f".{image_format}", content.getvalue(), picture.size)
