#!/usr/bin/env python3
"""Compares the frustums of two or more stores, in a table of statistics and in pictures.

Example: scripts/compare_frustums.py kitti.h5 simulated.h5 --pictures compared
"""

import argparse
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Array = NDArray[np.float64]

RANGES = (0, 15, 30, 80)  # The limits of the bands, in metres.
FEWEST_POINTS = 5  # For a gap or a share to be measured.
ABOVE_GROUND = 0.25  # Lower points may be the road's.
REACH = 0.25  # How far outside its box a point may still be the object's.
CELL = (240, 170)  # One view of one object, in pixels.
PIXELS_A_METRE = 36


@dataclass
class Frustum:
    """The points of one 2D box, in the frame of its 3D box: forward, up from its floor, left."""

    xyz: Array
    intensity: Array
    foreground: NDArray[np.bool_]
    size: Array  # Along the same axes.
    sensor: Array

    @property
    def range(self) -> float:
        return math.hypot(self.sensor[0], self.sensor[2])

    def body(self) -> NDArray[np.bool_]:
        """The points in or just outside the box, without the ground."""
        x, y, z = self.xyz.T
        length, height, width = self.size
        beside = (abs(x) < length / 2 + REACH) & (abs(z) < width / 2 + REACH)
        return np.asarray(beside & (y > ABOVE_GROUND) & (y < height + REACH))


def in_box_frame(points: Array, box: Array) -> Array:
    x, y, z = (points - box[:3]).T
    cos, sin = math.cos(box[6]), math.sin(box[6])
    return np.stack([x * cos - z * sin, -y, x * sin + z * cos], axis=-1)


def read_store(path: Path, class_name: str, most: int) -> list[Frustum]:
    """Up to `most` objects of a class, spread evenly through the store."""
    with h5py.File(path, "r") as store:
        classes = [str(name) for name in store.attrs["classes"]]
        if class_name not in classes:
            raise ValueError(f"has no class {class_name}, only {', '.join(classes)}")
        objects = {name: column[:] for name, column in store["objects"].items()}
        chosen = np.flatnonzero(objects["class"] == classes.index(class_name))
        channels, foreground = store["points/channels"], store["points/foreground"]
        frustums = []
        for i in chosen[:: max(1, math.ceil(len(chosen) / most))]:
            rows = slice(objects["offset"][i], objects["offset"][i] + objects["inside_count"][i])
            points, box = channels[rows].astype(np.float64), objects["box3d"][i]
            xyz, sensor = in_box_frame(points[:, :3], box), in_box_frame(np.zeros(3), box)
            frustums.append(
                Frustum(xyz, points[:, 3], foreground[rows] > 0, box[[3, 5, 4]], sensor)
            )
    if not frustums:
        raise ValueError(f"holds no {class_name}")
    return frustums


def face_gap(frustum: Frustum, axis: int, sign: int) -> float:
    """From a face that the sensor sees in to the outermost points but 3%, in centimetres."""
    along = sign * frustum.xyz[frustum.body(), axis]
    if len(along) < FEWEST_POINTS or sign * frustum.sensor[axis] < frustum.size[axis] / 2:
        return math.nan
    return 100 * float(frustum.size[axis] / 2 - np.percentile(along, 97))


def top_gap(frustum: Frustum) -> float:
    heights = frustum.xyz[frustum.body(), 1]
    if len(heights) < FEWEST_POINTS:
        return math.nan
    return 100 * float(frustum.size[1] - heights.max())


def ground_gap(frustum: Frustum) -> float:
    """From the ground beside the box up to its bottom, in centimetres."""
    x, y, z = frustum.xyz.T
    outside = np.maximum(abs(x) - frustum.size[0] / 2, abs(z) - frustum.size[2] / 2)
    ground = y[(outside > 0.1) & (outside < 1.5) & (abs(y) < 0.4)]
    return -100 * float(np.percentile(ground, 30)) if len(ground) >= FEWEST_POINTS else math.nan


def dark_share(frustum: Frustum) -> float:
    intensity = frustum.intensity[frustum.body()]
    return 100 * float(np.mean(intensity == 0)) if len(intensity) >= FEWEST_POINTS else math.nan


Measure = Callable[[Frustum], float]
OVERALL: dict[str, Measure] = {
    "Range, m": lambda f: f.range,
    "Length, cm": lambda f: 100 * f.size[0],
    "Width, cm": lambda f: 100 * f.size[2],
    "Height, cm": lambda f: 100 * f.size[1],
    "Points of intensity 0, %": dark_share,
}
BY_RANGE: dict[str, Measure] = {
    "Frustum points": lambda f: len(f.xyz),
    "Object points": lambda f: int(f.foreground.sum()),
    "Foreground, %": lambda f: 100 * float(f.foreground.mean()),
    "Front gap, cm": lambda f: face_gap(f, 0, 1),
    "Rear gap, cm": lambda f: face_gap(f, 0, -1),
    "Side gap, cm": lambda f: face_gap(f, 2, 1 if f.sensor[2] > 0 else -1),
    "Top gap, cm": top_gap,
    "Ground gap, cm": ground_gap,
}


def quartiles(frustums: list[Frustum], measure: Measure) -> str:
    values = [value for value in map(measure, frustums) if not math.isnan(value)]
    if not values:
        return "none"
    low, median, high = (round(value) for value in np.percentile(values, [25, 50, 75]))
    return f"{median} ({low} to {high})"


def bands(frustums: list[Frustum]) -> list[list[Frustum]]:
    return [[f for f in frustums if near <= f.range < far] for near, far in pairwise(RANGES)]


def format_table(names: list[str], stores: list[list[Frustum]]) -> str:
    """Markdown: the median over the objects, with the quartiles."""
    rows = [["", "Range, m", *names], ["---"] * (2 + len(names))]
    rows += [[name, "all", *(quartiles(s, of) for s in stores)] for name, of in OVERALL.items()]
    limits = [f"{near}-{far}" for near, far in pairwise(RANGES)]
    banded = list(zip(limits, zip(*map(bands, stores), strict=True), strict=True))
    rows += [["Objects", band, *(str(len(s)) for s in parts)] for band, parts in banded]
    for name, of in BY_RANGE.items():
        rows += [[name, band, *(quartiles(s, of) for s in parts)] for band, parts in banded]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def draw_view(frustum: Frustum, up_axis: int) -> Image.Image:
    """From above or from the side: the box green, its points warm by intensity, others blue."""
    image = Image.new("RGB", CELL)
    draw = ImageDraw.Draw(image)
    middle = np.array(CELL) / 2
    scale = np.array([PIXELS_A_METRE, -PIXELS_A_METRE])
    half = frustum.size[[0, up_axis]] / 2 * PIXELS_A_METRE
    draw.rectangle([*(middle - half), *(middle + half)], outline=(0, 130, 0))
    centered = frustum.xyz - [0, frustum.size[1] / 2, 0]
    for i in np.flatnonzero(abs(centered[:, 2]) < 2.5):
        u, v = middle + scale * centered[i, [0, up_axis]]
        warm = (255, 120 + int(135 * frustum.intensity[i]), int(255 * frustum.intensity[i]))
        draw.rectangle([u, v, u + 1, v + 1], fill=warm if frustum.foreground[i] else (80, 130, 255))
    return image


def draw_sheet(names: list[str], stores: list[list[Frustum]], columns: int = 7) -> Image.Image:
    """For each store, objects from near to far: a row from above, then one from the side."""
    sheet = Image.new("RGB", (columns * CELL[0], 2 * len(stores) * CELL[1]))
    for row, (name, frustums) in enumerate(zip(names, stores, strict=True)):
        ordered = sorted(frustums, key=lambda f: f.range)
        for column in range(min(columns, len(ordered))):
            frustum = ordered[int((column + 0.5) * len(ordered) / min(columns, len(ordered)))]
            left, top = column * CELL[0], 2 * row * CELL[1]
            sheet.paste(draw_view(frustum, 2), (left, top))
            sheet.paste(draw_view(frustum, 1), (left, top + CELL[1]))
            ImageDraw.Draw(sheet).text((left + 4, top + 2), f"{name}, {frustum.range:.0f} m")
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("stores", nargs="+", type=Path, metavar="STORE.h5")
    parser.add_argument("--class", dest="class_name", default="Car", help="default: Car")
    parser.add_argument("--most", type=int, default=3000, help="objects read from each store")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="one for each range band")
    args = parser.parse_args()
    if len(args.stores) < 2 or args.most < 1:
        parser.error("give two or more stores, and a --most of at least 1")

    stores = []
    for path in args.stores:
        try:
            stores.append(read_store(path, args.class_name, args.most))
        except (OSError, KeyError, ValueError) as error:
            sys.exit(f"error: {path}: {error}")
    names = [path.stem for path in args.stores]
    print(format_table(names, stores))
    if args.pictures:
        args.pictures.mkdir(parents=True, exist_ok=True)
        for band, (near, far) in enumerate(pairwise(RANGES)):
            path = args.pictures / f"{args.class_name}_{near}-{far}m.png"
            temporary = path.with_name(f".{path.name}")
            draw_sheet(names, [bands(store)[band] for store in stores]).save(temporary)
            temporary.replace(path)


if __name__ == "__main__":
    main()
