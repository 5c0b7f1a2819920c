"""Measure how a detector's 2D boxes differ from KITTI's labels, for the simulator to imitate.

    python3 scripts/measure_detector.py SCENES DETECTIONS [--min-score S]

SCENES is a folder in the object layout, such as KITTI's `training`. DETECTIONS is the folder
`detections` that `frustum infer` wrote for some of its scenes, with a detector trained on COCO.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Box = NDArray[np.float64]
ROAD_USERS = {"person", "bicycle", "car", "motorcycle", "bus", "truck", "train"}
LEAST_HEIGHT = 25


@dataclass
class Tally:
    # For each class and level of occlusion: how far outside the label each side of its best box is.
    errors: dict[tuple[str, int], list[Box]] = field(default_factory=lambda: defaultdict(list))
    names: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    kinds: Counter[str] = field(default_factory=Counter)


def area(box: Box) -> float:
    return float(np.prod(np.maximum(box[2:] - box[:2], 0)))


def shared(a: Box, b: Box) -> float:
    return area(np.concatenate([np.maximum(a[:2], b[:2]), np.minimum(a[2:], b[2:])]))


def iou(a: Box, b: Box) -> float:
    return shared(a, b) / (area(a) + area(b) - shared(a, b))


def read_detections(path: Path, size: tuple[int, int], min_score: float) -> list[tuple[str, Box]]:
    names = (path.parent / "classes.txt").read_text().splitlines()
    found = []
    for line in path.read_text().splitlines()[1:]:
        number, x, y, width, height, score = map(float, line.split())
        box = np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2]) * (size * 2)
        if names[int(number)] in ROAD_USERS and score >= min_score:
            found.append((names[int(number)], box))
    return found


def tally_scene(labels: list[list[str]], found: list[tuple[str, Box]], tally: Tally) -> None:
    truths = [np.array(words[4:8], float) for words in labels]
    best = set()
    for words, truth in zip(labels, truths, strict=True):
        if words[0] == "DontCare" or truth[3] - truth[1] < LEAST_HEIGHT or not found:
            continue
        k = int(np.argmax([iou(truth, box) for _, box in found]))
        name, box = found[k]
        if iou(truth, box) < 0.3:
            continue
        best.add(k)
        tally.names[words[0]][name] += 1
        outwards = (box - truth) * [-1, -1, 1, 1] / np.tile(truth[2:] - truth[:2], 2)
        if float(words[1]) == 0:
            tally.errors[words[0], int(words[2])].append(outwards)
    for k, (_, box) in enumerate(found):
        if k in best:
            tally.kinds["the best of an object"] += 1
        elif box[3] - box[1] >= LEAST_HEIGHT:
            pairs = [(w[0], t) for w, t in zip(labels, truths, strict=True)]
            is_on = [name for name, truth in pairs if shared(box, truth) > area(box) / 2]
            if any(name != "DontCare" and iou(box, truth) > 0.5 for name, truth in pairs):
                tally.kinds["a repeat"] += 1
            elif set(is_on) - {"DontCare"}:
                tally.kinds["a part of an object"] += 1
            elif not is_on:
                tally.kinds["on no label"] += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", metavar="SCENES", type=Path)
    parser.add_argument("detections", metavar="DETECTIONS", type=Path)
    parser.add_argument("--min-score", type=float, default=0.25)
    options = parser.parse_args()

    tally = Tally()
    for path in sorted(options.detections.glob("[0-9]*.txt")):
        with Image.open(next((options.scenes / "image_2").glob(path.stem + ".*"))) as image:
            found = read_detections(path, image.size, options.min_score)
        lines = (options.scenes / "label_2" / path.name).read_text().splitlines()
        tally_scene([line.split() for line in lines], found, tally)

    print("How far each side lies outside the label's, in % of its size: median (deviation)")
    for (name, occlusion), errors in sorted(tally.errors.items()):
        low, middle, high = 100 * np.percentile(errors, [16, 50, 84], axis=0)
        sides = zip(("left", "top", "right", "bottom"), middle, (high - low) / 2, strict=True)
        text = ", ".join(f"{side} {median:.1f} ({spread:.1f})" for side, median, spread in sides)
        print(f"  {len(errors)} {name}, occlusion {occlusion}: {text}")
    print("What the objects are called")
    for name, names in sorted(tally.names.items()):
        print(f"  {name}:", ", ".join(f"{count} {other}" for other, count in names.most_common()))
    print("What the boxes are")
    for kind, count in tally.kinds.most_common():
        print(f"  {count} {kind}")


if __name__ == "__main__":
    main()
