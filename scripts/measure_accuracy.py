"""Measure models on labelled scenes, with intervals, and with poorer sensors and 2D boxes.

    python3 scripts/measure_accuracy.py SCENES SPLIT MODEL... [--detections PATH] [--drives FILE]

SCENES is a folder in the object layout, such as KITTI's `training`, and SPLIT names the scenes.
Every figure comes from `frustum infer` and `frustum eval`. It needs NumPy.

Intervals hold 95% of 10,000 resamples of the vehicles, or people. KITTI gives each one size for a
whole drive, so labels of equal size count as one. With --drives, a table whose first column is the
scene and whose last is its drive, there is a second interval from resampling the drives.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FRUSTUM = Path(
    os.environ.get("FRUSTUM_BUILD_DIR", Path(__file__).parents[1] / "build"), "bin/frustum"
)
FIGURES = ("point_accuracy", "mask_iou", "box_accuracy")

Scan = NDArray[np.float32]
Record = dict[str, Any]


def without_intensity(scan: Scan) -> Scan:
    return scan * np.array([1, 1, 1, 0], np.float32)


def every_other_beam(scan: Scan) -> Scan:
    """KITTI stores a scan beam by beam, each from straight ahead round to the left."""
    azimuth = np.arctan2(scan[:, 1], scan[:, 0])
    starts = np.concatenate([[False], (azimuth[:-1] < 0) & (azimuth[1:] >= 0)])
    kept: Scan = scan[np.cumsum(starts) % 2 == 0]
    return kept


def degrade(
    source: Path, target: Path, stems: list[str], change: Callable[[Scan], Scan], images: bool
) -> Path:
    (target / "velodyne").mkdir(parents=True)
    for folder in ("calib", "label_2", *["image_2"] * images):
        (target / folder).symlink_to((source / folder).resolve())
    for stem in stems:
        scan = np.fromfile(source / f"velodyne/{stem}.bin", np.float32).reshape(-1, 4)
        change(scan).tofile(target / f"velodyne/{stem}.bin")
    return target


def imitate_detector(source: Path, target: Path, stems: list[str]) -> Path:
    """Each true box, moved by 3% of its size a side, and a weaker duplicate moved by 12%."""
    target.mkdir()
    random = np.random.default_rng(0)
    for stem in stems:
        lines = []
        for name, *words in map(
            str.split, (source / f"label_2/{stem}.txt").read_text().splitlines()
        ):
            box = np.array(words[3:7], float)
            for deviation, low, high in ((0.03, 0.6, 1), (0.12, 0, 0.7)):
                moved = box + random.normal(0, deviation, 4) * np.tile(box[2:] - box[:2], 2)
                sides, score = " ".join(map(str, moved)), random.uniform(low, high)
                lines.append(f"{name} -1 -1 -10 {sides} -1 -1 -1 -1000 -1000 -1000 -10 {score}\n")
        (target / f"{stem}.txt").write_text("".join(lines))
    return target


@dataclass
class Bench:
    split: Path
    scratch: Path

    def run(self, scenes: Path, model: str, *flags: object) -> tuple[Record, list[Record]]:
        """The figures by class, and those of each object."""
        out, scores, objects = (self.scratch / name for name in ("out", "scores", "objects"))
        for arguments in (
            ["infer", scenes, "--model", model, "--out", out, "--no-report", *flags],
            ["eval", scenes, out, "--json", scores, "--objects", objects],
        ):
            command = [str(word) for word in (FRUSTUM, *arguments, "--split", self.split)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                raise SystemExit(done.stderr)
        return json.loads(scores.read_text()), [*map(json.loads, objects.read_text().splitlines())]


def interval(values: list[float], groups: list[Hashable]) -> str:
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    members = [numbers[group] for group in groups]
    sums, counts = np.bincount(members, values), np.bincount(members)
    random = np.random.default_rng(0)
    draws = (random.integers(len(sums), size=len(sums)) for _ in range(10_000))
    low, high = np.percentile([sums[k].sum() / counts[k].sum() for k in draws], [2.5, 97.5])
    return f"{low:.0f} to {high:.0f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_classes(model: str, objects: list[Record], drives: dict[str, str]) -> None:
    for name in sorted({record["class"] for record in objects}):
        own = [record for record in objects if record["class"] == name]
        vehicles: list[Hashable] = [tuple(record["size"]) for record in own]
        cells = []
        for figure in FIGURES:
            values = [record[figure] for record in own]
            spans = [interval(values, vehicles)]
            if drives:
                spans.append(interval(values, [drives[record["scene"]] for record in own]))
            cells.append(f"{np.mean(values):.1f} ({'; '.join(spans)})")
        print_row(model, name, f"{len(own)} ({len(set(vehicles))})", *cells)


def print_sensors(bench: Bench, source: Path, models: list[str]) -> None:
    stems = bench.split.read_text().split()
    variants = {
        "As recorded": source,
        "No image, no intensity": degrade(
            source, bench.scratch / "bare", stems, without_intensity, images=False
        ),
        "Every other beam": degrade(
            source, bench.scratch / "thin", stems, every_other_beam, images=True
        ),
    }
    print_head("Model", "Scenes", "Cars", "Point accuracy", "Mask IoU", "Box accuracy")
    for model in models:
        for title, scenes in variants.items():
            car = bench.run(scenes, model, "--boxes", "labels")[0]["Car"]
            print_row(model, title, car["objects"], *(f"{car[name]:.1f}" for name in FIGURES))


def print_precision(bench: Bench, source: Path, models: list[str], detections: Path) -> None:
    print_head("Model", "Class", "3D AP, 40 points", "3D AP, 11 points", "Bird's-eye AP, 40 points")
    for model in models:
        for name, scores in bench.run(source, model, "--boxes", detections)[0].items():
            triples = (scores["3d"]["r40"], scores["3d"]["r11"], scores["bev"]["r40"])
            print_row(model, name, *(" / ".join(f"{ap:.1f}" for ap in aps) for aps in triples))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="SCENES", type=Path)
    parser.add_argument("split", metavar="SPLIT", type=Path)
    parser.add_argument("models", metavar="MODEL", nargs="+")
    parser.add_argument("--detections", type=Path, help="for AP; by default, imitated from labels")
    parser.add_argument("--drives", type=Path)
    options = parser.parse_args()
    rows = map(str.split, options.drives.read_text().splitlines() if options.drives else [])
    drives = {row[0]: row[-1] for row in rows if row}

    with tempfile.TemporaryDirectory() as name:
        bench, source = Bench(options.split, Path(name)), options.source
        print_head(
            "Model", "Class", "Objects (distinct)", "Point accuracy", "Mask IoU", "Box accuracy"
        )
        for model in options.models:
            print_classes(model, bench.run(source, model, "--boxes", "labels")[1], drives)
        print_sensors(bench, source, options.models)
        detections = options.detections or imitate_detector(
            source, bench.scratch / "detections", options.split.read_text().split()
        )
        print_precision(bench, source, options.models, detections)


if __name__ == "__main__":
    main()
