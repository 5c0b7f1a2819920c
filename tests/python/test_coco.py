"""COCO's AP and masks against pycocotools."""

import json

import numpy as np
import pytest
from coco_files import write_shapes
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

FIGURES = {"ap": 0, "ap50": 1, "ap75": 2, "ap_small": 3, "ap_medium": 4, "ap_large": 5, "recall": 8}


def imitate_results(coco, random):
    """Each object several times, moved, and sometimes of the wrong class. Many scores tie."""
    for entry in coco.anns.values():
        mask = coco.annToMask(entry)
        for _ in range(random.integers(4)):
            shift = random.normal(0, 0.06, 2) * entry["bbox"][2:]
            runs = rle.encode(np.asfortranarray(np.roll(mask, shift.round().astype(int), (1, 0))))
            wrong = int(random.choice(list(coco.cats)))
            yield {
                "image_id": entry["image_id"],
                "category_id": wrong if random.random() < 0.1 else entry["category_id"],
                "score": round(random.random(), 1),
                "bbox": (np.add(entry["bbox"], [*shift, 0, 0])).tolist(),
                "segmentation": runs | {"counts": runs["counts"].decode()},
            }


def assert_same_scores(frustum, annotations, folder):
    coco = COCO(annotations)
    results = list(imitate_results(coco, np.random.default_rng(0)))
    results += [results[0] | {"score": 0.5}] * 120
    (folder / "results.json").write_text(json.dumps(results))
    frustum("eval", annotations, folder / "results.json", "--json", folder / "scores.json")
    ours = json.loads((folder / "scores.json").read_text())
    for shape, kind in (("box", "bbox"), ("mask", "segm")):
        theirs = COCOeval(coco, coco.loadRes(str(folder / "results.json")), kind)
        theirs.evaluate()
        theirs.accumulate()
        theirs.summarize()
        assert 0.05 < theirs.stats[0] < 0.95
        for name, index in FIGURES.items():
            expected = theirs.stats[index]
            assert ours[shape][name] == (None if expected < 0 else pytest.approx(100 * expected))


def test_ap_agrees_on_drawn_shapes_with_crowds(frustum, tmp_path):
    path = write_shapes(tmp_path, 40)
    content = json.loads(path.read_text())
    for entry in content["annotations"][::7]:
        entry["iscrowd"] = 1
    path.write_text(json.dumps(content))
    assert_same_scores(frustum, path, tmp_path)


def test_ap_agrees_on_coco(frustum, real_data, tmp_path):
    assert_same_scores(frustum, real_data / "coco/instances_val2017.json", tmp_path)
