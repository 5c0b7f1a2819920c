"""The road model: when it is the default, and what it does with classes and with false boxes."""

import json
import shutil
from collections import Counter

import h5py
import numpy as np
import pytest
from conftest import results
from drives import read_objects
from safetensors import safe_open

CLASSES = [
    "Car",
    "Van",
    "Truck",
    "Bus",
    "Pedestrian",
    "Cyclist",
    "Motorcycle",
    "Bicycle",
    "Cone",
    "Barrier",
]
NOVEL = ["Forklift", "Horse", "Pram", "Stall", "Tractor"]


@pytest.fixture(scope="module")
def streets(frustum, tmp_path_factory):
    folder = tmp_path_factory.mktemp("novel") / "scenes"
    frustum("simulate", folder, "--world", "novel", "--scenes", 60, "--camera-view", "--seed", 77)
    return folder


def summary(out):
    return json.loads((out / "summary.json").read_text())


def scores(frustum, data, out, *flags):
    frustum("eval", data, out, "--json", out / "scores.json", *flags)
    return json.loads((out / "scores.json").read_text())


def lines(folder):
    return [line.split() for path in sorted(folder.iterdir()) for line in path.open()]


def rewrite(streets, target, change):
    """A folder of 2D boxes, of the labels for which `change` gives a class and a box."""
    target.mkdir()
    for path in (streets / "training/label_2").iterdir():
        rows = (
            change(words[0], np.array(words[4:8], float)) for words in map(str.split, path.open())
        )
        (target / path.name).write_text(
            "".join(
                f"{name} -1 -1 -10 {' '.join(map(str, box))} -1 -1 -1 -1000 -1000 -1000 -10 0.9\n"
                for name, box in filter(None, rows)
            )
        )
    return target


def test_it_is_the_default_everywhere(run, own_scenes, drive, detr):
    def model(*arguments):
        return summary(run(*arguments))["model"].rsplit("/")[-1].removesuffix(".safetensors")

    assert model(own_scenes, "--boxes", "labels") == "road"
    assert model(own_scenes, "--detector", detr, "--detector-size", 320) == "road"
    assert model(drive, "--boxes", "labels") == "road"
    assert "non-commercial" not in run.done.stderr


def test_each_run_says_how_to_get_the_classes_that_it_left_out(run, streets):
    run(streets, "--boxes", "labels", "--model", "kitti")
    assert (
        "--model road knows Barrier, Bicycle, Bus, Cone, Motorcycle, Truck, Van" in run.done.stderr
    )
    assert list(summary(run(streets, "--boxes", "labels", "--model", "road"))["classes"]) == CLASSES
    assert "--classes all takes them too" in run.done.stderr
    run(streets, "--boxes", "labels", "--model", "kitti", "--classes", "Horse", status=2)
    assert "The road model takes any class" in run.done.stderr
    run(streets, "--boxes", "labels", "--model", "kitti", "--classes", "all")
    assert "warning: this model takes only its own classes" in run.done.stderr


def test_it_segments_its_own_classes_and_kinds_that_it_has_never_seen(frustum, run, streets):
    out = run(streets, "--boxes", "labels", "--classes", "all")
    assert summary(out)["other_classes"] == {}
    figures = scores(frustum, streets, out)
    for names, floor in ((CLASSES, 80), (NOVEL, 70)):
        counts, ious = ([figures[name][key] for name in names] for key in ("objects", "mask_iou"))
        assert np.average(ious, weights=counts) > floor
        assert min(ious) > 50
    some = run(streets, "--boxes", "labels", "--classes", "Car,Horse")
    assert {words[0] for words in lines(some / "boxes")} == {"Car", "Horse"}
    ids = {0, 10, summary(some)["classes"]["Horse"]["id"]}
    labels = np.concatenate([np.fromfile(path, "u4") for path in (some / "points").iterdir()])
    assert set(labels & 0xFFFF) == ids


def test_it_corrects_a_detectors_class_but_never_a_labels(run, streets, tmp_path):
    def named(truth, given, *flags):
        boxes = tmp_path / f"{truth} as {given}"
        if not boxes.exists():
            rewrite(streets, boxes, lambda name, box: name == truth and (given, box))
        out = run(streets, "--boxes", boxes, "--model", "road", *flags)
        counts = Counter(words[0] for words in lines(out / "boxes"))
        return {name: count / counts.total() for name, count in counts.items()}

    assert named("Van", "Truck")["Van"] > 0.4
    assert named("Car", "Truck")["Car"] > 0.4
    assert named("Car", "Car")["Car"] > 0.95
    assert named("Van", "Truck", "--keep-classes") == {"Truck": 1}
    assert named("Van", "Truck", "--classes", "Truck") == {"Truck": 1}
    wrong = shutil.copytree(streets, tmp_path / "wrong")
    for path in (wrong / "training/label_2").iterdir():
        path.write_text(path.read_text().replace("Van", "Truck"))
    assert (
        summary(run(wrong, "--boxes", "labels", "--model", "road"))["classes"]["Van"]["kept"] == 0
    )


def test_a_box_on_nothing_scores_low(run, streets, tmp_path):
    def median_score(name, change):
        out = run(streets, "--boxes", rewrite(streets, tmp_path / name, change), "--model", "road")
        return np.median([float(words[-1]) for words in lines(out / "boxes")])

    def on_the_road_below(name, box):
        return name == "Car" and ("Car", box + np.array([0, 1.5, 0, 1.5]) * (box[3] - box[1]))

    assert median_score("true", lambda name, box: name == "Car" and (name, box)) > 0.6
    assert median_score("false", on_the_road_below) < 0.1


def test_it_uses_no_colour_and_gives_the_same_without_the_engine(run, drive):
    out = run(drive, "--boxes", "labels", "--device", "cpu")
    assert results(run(drive, "--boxes", "labels", "--device", "cpu", "--no-color")) == results(out)
    plain = run(drive, "--boxes", "labels", "--device", "cpu", "--no-fused")
    centers = [
        [
            one["center"]
            for one in read_objects(path / "lidar_boxes/000000.json")
            if one["points"] > 50
        ]
        for path in (out, plain)
    ]
    assert (
        np.median(np.linalg.norm(np.array(centers[0])[:, None] - centers[1], axis=2).min(1)) < 0.001
    )


def test_its_stores_repeat_on_any_threads_and_train_it_further(frustum, train, tmp_path):
    for threads in (1, 3):
        frustum(
            "simulate",
            tmp_path / f"{threads}.h5",
            "--world",
            "road",
            "--scenes",
            24,
            "--threads",
            threads,
        )
    assert (tmp_path / "1.h5").read_bytes() == (tmp_path / "3.h5").read_bytes()
    with h5py.File(tmp_path / "1.h5") as store:
        counts = np.add.reduceat(
            store["points/foreground"][:].astype(int), store["objects/offset"][:-1].astype(int)
        )
    assert 0.03 < (counts == 0).mean() < 0.3
    flags = ["--train", tmp_path / "1.h5", "--init", "road", "--config", "finetune", "--steps", 2]
    train(*flags, "--simulated", 4, "--out", tmp_path / "same")
    with safe_open(tmp_path / "same/model.safetensors", "np") as model:
        assert json.loads(model.metadata()["classes"]) == [*CLASSES, "Object"]


def test_it_is_trained_further_on_a_new_class(frustum, train, run, streets, tmp_path):
    flags = ["--init", "road", "--config", "finetune", "--steps", 2, "--classes", "Horse,Car"]
    train("--train", streets, *flags, "--simulated", 0, "--out", tmp_path / "run")
    figures = scores(
        frustum, streets, run(streets, "--boxes", "labels", "--model", tmp_path / "run")
    )
    assert figures["Car"]["mask_iou"] > 75
    assert figures["Horse"]["objects"] > 0
