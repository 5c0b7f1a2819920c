"""Draws a result, as a Pillow image that a notebook shows."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from frustum import _core
from frustum._arrays import Doubles, Pixels
from frustum.errors import OptionError
from frustum.frame import Frame, View
from frustum.objects import Found, Object, instances_of

if TYPE_CHECKING:
    from PIL import Image

_PAPER = (16, 18, 22)
_BACKGROUND_POINT = (88, 92, 100)
_EDGES = [(k, (k + 1) % 4) for k in range(4)]
_EDGES += [(a + 4, b + 4) for a, b in _EDGES] + [(k, k + 4) for k in range(4)]


def picture(frame: Frame, found: Found, *, width: int = 1200) -> Image.Image:
    """Draws the objects in each camera's image, and in the scan from above.

    Args:
        frame: The frame. Make one from arrays with `Frame(points, views)`.
        found: The frame's objects.
        width: The picture's width, in pixels.
    """
    from PIL import Image  # Here, so that the package imports quickly.

    if not isinstance(frame, Frame):
        raise OptionError("frame must be a frustum.Frame, such as Frame(points, views)")
    if not isinstance(found, Found):
        raise OptionError("found must be one frame's result, such as tracked[0]")
    if width not in range(200, 10_001):
        raise OptionError(f"width is {width}, but must be from 200 to 10,000")
    instances = instances_of(found)
    if len(instances) != len(frame.points):
        raise OptionError("found does not have an object or 0 for each of this frame's points")
    colors = np.array([_BACKGROUND_POINT, *(one.color for one in found.objects)], np.uint8)
    labelled = frame.points[instances > 0], colors[instances[instances > 0]]

    views = [view for view in frame.views if view.image is not None]
    columns = 2 if len(views) == 4 else min(len(views), 3)
    tiles = [_camera_tile(view, *labelled, found.objects, width // columns) for view in views]
    tile_height = max((tile.height for tile in tiles), default=0)
    top = tile_height * math.ceil(len(tiles) / columns) if tiles else 0
    above = _from_above(frame, colors[instances], instances > 0, found.objects, width)
    whole = Image.new("RGB", (width, top + above.height), _PAPER)
    for place, tile in enumerate(tiles):
        whole.paste(tile, (place % columns * tile.width, place // columns * tile_height))
    whole.paste(above, (0, top))
    return whole


def _dot(canvas: Pixels, pixels: Doubles, colors: Pixels, side: int) -> None:
    limits = np.array(canvas.shape[1::-1]) - side
    inside = ((pixels >= 0) & (pixels <= limits)).all(axis=1)
    columns, rows = pixels[inside].astype(int).T
    for down, right in np.ndindex(side, side):
        canvas[rows + down, columns + right] = colors[inside]


def _caption(one: Object) -> str:
    return one.class_name if one.track is None else f"{one.class_name} {one.track}"


def _camera_tile(
    view: View, points: NDArray[np.floating], colors: Pixels, objects: list[Object], width: int
) -> Image.Image:
    from PIL import Image, ImageDraw

    assert view.image is not None
    scale = width / view.image.shape[1]
    height = max(round(view.image.shape[0] * scale), 1)
    canvas = np.array(Image.fromarray(view.image).resize((width, height)))
    _dot(canvas, view.camera.project(points) * scale, colors, 1 if width < 600 else 2)
    tile = Image.fromarray(canvas)
    pen = ImageDraw.Draw(tile)
    steps = np.linspace(0, 1, 9)[:, None]  # A lens bends an edge, or sees only a part of it.
    for one in objects:
        corners = one.corners
        for start, end in _EDGES:
            edge = corners[start] + steps * (corners[end] - corners[start])
            pixels = view.camera.project(edge) * scale
            pixels = pixels[(np.abs(pixels) < 4 * max(width, height)).all(axis=1)]
            if len(pixels) > 1:
                pen.line(pixels.ravel().tolist(), one.color)
    pen.text((4, 2), view.name, "white", stroke_width=1, stroke_fill="black")
    return tile


def _from_above(
    frame: Frame, colors: Pixels, is_object: NDArray[np.bool_], objects: list[Object], width: int
) -> Image.Image:
    """The LiDAR's forward direction points to the right."""
    from PIL import Image, ImageDraw

    size = np.array([width, width // 2])
    ground = _core.upright_axes(frame.up)[:, :2] * [1, -1]
    shown = np.vstack([[-10, -10], [10, 10], *(one.corners @ ground for one in objects)])
    low, high = shown.min(axis=0) - 4, shown.max(axis=0) + 4
    scale = (size / (high - low)).min()

    def to_pixels(points: NDArray[np.floating]) -> Doubles:
        with np.errstate(invalid="ignore"):  # A scan may have infinite points.
            return np.asarray((points[:, :3] @ ground - (low + high) / 2) * scale + size / 2)

    canvas = np.full((size[1], size[0], 3), _PAPER, np.uint8)
    pixels = to_pixels(frame.points)
    _dot(canvas, pixels[~is_object], colors[~is_object], 1)
    _dot(canvas, pixels[is_object], colors[is_object], 2)
    image = Image.fromarray(canvas)
    pen = ImageDraw.Draw(image)
    for one in objects:
        outline = to_pixels(one.corners[:4])
        heading = np.array([outline.mean(axis=0), (outline[0] + outline[3]) / 2])
        pen.polygon(outline.ravel().tolist(), outline=one.color)
        pen.line(heading.ravel().tolist(), one.color)
        pen.text((outline[:, 0].min(), outline[:, 1].min() - 12), _caption(one), one.color)
    return image
