"""Compare frustum's DETR with the transformers package's, in its boxes and its speed on a CPU.

    python3 scripts/compare_transformers.py IMAGES... [--most N] [--threads N] [--save FOLDER]

Each of IMAGES is a folder of images, of which the first N are used. frustum's time is that of the
whole command `frustum masks`, with its start. The package's time leaves out its import and the
loading of the model. --save writes the package's boxes as YOLO files, which `--boxes` reads.
The exit status is 1 if a box that scores over 0.5 on either side has no match on the other.
"""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt
import torch
import transformers
from measure_scaling import measure
from PIL import Image

# A row for each box: its corners, its score and its class.
Boxes = npt.NDArray[np.float64]

DEFAULT_MODEL = "facebook/detr-resnet-50"  # frustum calls it detr.
COMPARED_SCORE = 0.5
LISTED_SCORE = 0.4  # So that a box at the threshold finds its match just below it.
MOST_PIXELS, MOST_SCORE = 1.0, 0.01


class Reference:
    def __init__(self, model: str) -> None:
        self.processor = transformers.DetrImageProcessor.from_pretrained(model)
        self.net = transformers.DetrForObjectDetection.from_pretrained(model)

    @torch.inference_mode()
    def find(self, path: Path) -> Boxes:
        image = Image.open(path).convert("RGB")
        outputs = self.net(**self.processor(image, return_tensors="pt"))
        [found] = self.processor.post_process_object_detection(
            outputs, LISTED_SCORE, [(image.height, image.width)]
        )
        corners = found["boxes"].numpy().clip(0, image.size * 2)
        return np.column_stack([corners, found["scores"], found["labels"]])

    def save(self, folder: Path, images: Sequence[Path], found: Sequence[Boxes]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        names = sorted((self.net.config.id2label or {}).items())
        (folder / "classes.txt").write_text("".join(f"{name}\n" for _, name in names))
        for path, boxes in zip(images, found, strict=True):
            boxes = boxes[boxes[:, 4] > COMPARED_SCORE]
            low, high = np.hsplit(boxes[:, :4] / (Image.open(path).size * 2), 2)
            rows = np.column_stack([boxes[:, 5], (low + high) / 2, high - low, boxes[:, 4]])
            np.savetxt(folder / f"{path.stem}.txt", rows, "%.7g")


def run_frustum(images: Sequence[Path], model: str, threads: int) -> tuple[list[Boxes], float]:
    with tempfile.TemporaryDirectory() as scratch:
        links, out = Path(scratch, "images"), Path(scratch, "out")
        links.mkdir()
        for number, path in enumerate(images):
            (links / f"{number}{path.suffix}").symlink_to(path.resolve())
        flags = ["--no-overlays", "--device", "cpu", "--precision", "fp32", "--threads", threads]
        flags += ["--set", f"detect.min_score={LISTED_SCORE}"]
        name = "detr" if model == DEFAULT_MODEL else model
        cost = measure("masks", links, "--model", name, "--out", out, *flags)
        rows: list[list[list[float]]] = [[] for _ in images]
        for one in json.loads((out / "results.json").read_text()):
            x, y, width, height = one["bbox"]
            row = [x, y, x + width, y + height, one["score"], one["category_id"]]
            rows[int(one["image_id"])].append(row)
    return [np.reshape(of_image, (-1, 6)) for of_image in rows], cost.seconds


def differences(boxes: Boxes, others: Boxes) -> list[tuple[float, float]]:
    """In pixels and in score, from each box that counts to the nearest other one of its class."""
    found = []
    for box in boxes[boxes[:, 4] > COMPARED_SCORE]:
        gaps = abs(others[others[:, 5] == box[5]] - box)
        found.append(min(((gap[:4].max(), gap[4]) for gap in gaps), default=(np.inf, np.inf)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", metavar="IMAGES", type=Path, nargs="+")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--most", type=int)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--save", metavar="FOLDER", type=Path)
    options = parser.parse_args()

    torch.set_num_threads(options.threads)
    reference = Reference(options.model)
    images = [
        path
        for folder in options.folders
        for path in sorted([*folder.glob("*.jpg"), *folder.glob("*.png")])[: options.most]
    ]
    reference.find(images[0])  # The first call is slower.
    start = time.perf_counter()
    theirs = [reference.find(path) for path in images]
    their_seconds = time.perf_counter() - start
    ours, our_seconds = run_frustum(images, options.model, options.threads)
    if options.save:
        reference.save(options.save, images, theirs)

    pairs = list(zip(ours, theirs, strict=True))
    gaps = [gap for a, b in pairs for gap in differences(a, b) + differences(b, a)]
    pixels, score = np.max(gaps, axis=0, initial=0)
    count = sum((boxes[:, 4] > COMPARED_SCORE).sum() for boxes in theirs)
    print(f"{count} boxes in {len(images)} images: within {pixels:.3f} pixels and {score:.4f}")
    print(f"frustum: {our_seconds / len(images):.2f} s an image")
    print(f"transformers {transformers.__version__}: {their_seconds / len(images):.2f} s an image")
    print(f"frustum is {their_seconds / our_seconds:.2f} times as fast")
    if pixels > MOST_PIXELS or score > MOST_SCORE:
        raise SystemExit("the boxes differ")


if __name__ == "__main__":
    main()
