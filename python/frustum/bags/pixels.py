"""ROS's image encodings, turned into 8-bit grey or RGB."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import BagError

Pixels = NDArray[np.uint8]

_PLAIN = re.compile(r"(mono|rgba?|bgra?|bayer_(?:rggb|bggr|gbrg|grbg))(8|16)")
# cv_bridge takes OpenCV's bare types to be in OpenCV's order.
_ALIASES = {
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
}


def _usual_name(encoding: str) -> str:
    name = encoding.strip().lower()
    return _ALIASES.get(name, name)


def is_known(encoding: str) -> bool:
    name = _usual_name(encoding)
    return name in ("uyvy", "yuyv", "nv12", "nv21") or bool(_PLAIN.fullmatch(name))


def require_whole(image: Any) -> None:
    _rows(image)


def decode(image: Any) -> Pixels:
    """The pixels of a sensor_msgs/Image."""
    name, height, width = _usual_name(image.encoding), image.height, image.width
    rows = np.ascontiguousarray(_rows(image))
    if match := _PLAIN.fullmatch(name):
        layout, depth = match[1], int(match[2]) // 8
        values = rows.view(f"{'>' if image.is_bigendian else '<'}u{depth}")
        values = values.reshape(height, width, -1)
        if values.shape[2] > 1:
            return to_eight_bits(values[..., [layout.index(color) for color in "rgb"]])
        grey = to_eight_bits(values[..., 0])
        return grey if layout == "mono" else demosaic(grey, layout[-4:])
    if name.startswith("nv"):
        chroma = [rows[height:, start::2].repeat(2, axis=0) for start in (0, 1)]
        return _rgb_from_yuv(rows[:height], *(chroma if name == "nv12" else chroma[::-1]))
    luma, u, v = (name.index(letter) for letter in "yuv")
    return _rgb_from_yuv(rows[:, luma::2], rows[:, u::4], rows[:, v::4])


def _layout(image: Any) -> tuple[int, int]:
    """How many rows of bytes the image has, and how many bytes of each are pixels."""
    name, height, width = _usual_name(image.encoding), image.height, image.width
    if match := _PLAIN.fullmatch(name):
        channels = len(match[1]) if match[1].startswith(("rgb", "bgr")) else 1
        return height, width * channels * int(match[2]) // 8
    if not is_known(name):
        raise BagError(f"the encoding {image.encoding!r} is not supported")
    if width % 2 or (height % 2 and name.startswith("nv")):
        raise BagError(f"an image of {width} x {height} cannot be {image.encoding}")
    return (height * 3 // 2, width) if name.startswith("nv") else (height, 2 * width)


def _rows(image: Any) -> Pixels:
    """The rows without their padding. Some drivers give a `step` of 0, or one in pixels."""
    count, used_bytes = _layout(image)
    step = image.step if len(image.data) != count * used_bytes else used_bytes
    if step < used_bytes or len(image.data) < count * step or count * used_bytes == 0:
        raise BagError(
            f"{len(image.data):,} bytes with a step of {image.step} are no {image.encoding} image "
            f"of {image.width} x {image.height}"
        )
    return np.asarray(image.data[: count * step].reshape(count, step)[:, :used_bytes])


def to_eight_bits(values: NDArray[Any]) -> Pixels:
    """Cameras put 10, 12 or 14 bits into 16. The fewest that hold the brightest pixel are taken."""
    if values.itemsize == 1:
        return values
    bits = next(bits for bits in (10, 12, 14, 16) if int(values.max()) < 1 << bits)
    return (values >> (bits - 8)).astype(np.uint8)


def demosaic(mosaic: Pixels, pattern: str) -> Pixels:
    """Bilinear. `pattern` has the colours of the top left four pixels, row by row, as in ROS."""
    padded = np.pad(mosaic, 1, mode="reflect").astype(np.uint16)
    planes = []
    for color in "rgb":
        plane = np.zeros_like(padded)
        for place, found in enumerate(pattern):
            if found == color:
                cells = slice(1 - place // 2, None, 2), slice(1 - place % 2, None, 2)
                plane[cells] = padded[cells]
        if color == "g":
            total = plane[:-2, 1:-1] + plane[2:, 1:-1] + plane[1:-1, :-2] + plane[1:-1, 2:]
            total += 4 * plane[1:-1, 1:-1]
        else:
            across = plane[:, :-2] + 2 * plane[:, 1:-1] + plane[:, 2:]
            total = across[:-2] + 2 * across[1:-1] + across[2:]
        planes.append(((total + 2) >> 2).astype(np.uint8))
    return np.dstack(planes)


def _rgb_from_yuv(luma: Pixels, *chroma: Pixels) -> Pixels:
    """By BT.601 with video range, as cv_bridge does. U and V have half the width."""
    y = 1.164 * (np.maximum(luma, 16).astype(np.float32) - 16)
    u, v = (plane.repeat(2, axis=1).astype(np.float32) - 128 for plane in chroma)
    rgb = np.dstack([y + 1.596 * v, y - 0.813 * v - 0.391 * u, y + 2.018 * u])
    return np.asarray(np.clip(np.rint(rgb), 0, 255), np.uint8)
