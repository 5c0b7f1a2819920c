"""Training, inference and scoring, from the command line."""

import json
import shutil
import subprocess
import tomllib

import numpy as np
import pytest
from conftest import BUILD, results
from reference_kitti import Scene, read_labels
from safetensors import safe_open

SHORT_RUN = ["--config", "small", "--steps", 4, "--device", "cpu"]


def test_a_trained_model_scores_well_and_as_the_reference_scores_it(
    infer, frustum, scenes, tmp_path
):
    split = scenes / "ImageSets/val.txt"
    infer(scenes, tmp_path, "--split", split)
    files = ["--json", tmp_path / "s.json", "--objects", tmp_path / "o.jsonl"]
    table = frustum("eval", scenes, tmp_path, "--split", split, *files).stdout
    assert "Scenes scored: 8\n2D boxes from: the labels" in table

    rows = []
    for stem in split.read_text().split():
        scene = Scene(scenes / "training", stem)
        found = read_labels(tmp_path / f"boxes/{stem}.txt")
        written = np.fromfile(tmp_path / f"points/{stem}.label", np.uint32)
        assert len(written) == len(scene.points)
        for truth in (label for label in scene.objects() if label.name == "Car"):
            line = next(
                k for k, box in enumerate(found) if (box.rectangle == truth.rectangle).all()
            )
            on_object = truth.contains(scene.points[scene.inside(truth)])
            mask = written[scene.inside(truth)] == ((line + 1) << 16 | 10)
            mask_iou = (mask & on_object).sum() / (mask | on_object).sum()
            rows.append([(mask == on_object).mean(), mask_iou, truth.iou(found[line]) >= 0.7])

    car = json.loads((tmp_path / "s.json").read_text())["Car"]
    figures = ["point_accuracy", "mask_iou", "box_accuracy"]
    objects = map(json.loads, (tmp_path / "o.jsonl").read_text().splitlines())
    cars = [[line[name] for name in figures] for line in objects if line["class"] == "Car"]
    np.testing.assert_allclose(cars, 100 * np.array(rows))
    scores = [car[name] for name in figures]
    np.testing.assert_allclose(scores, 100 * np.mean(rows, 0))
    assert (np.array(scores) > [85, 65, 35]).all()


def test_results_repeat_for_any_threads_and_selection(infer, own_scenes, tmp_path):
    (tmp_path / "two.txt").write_text("000001\n000003\n")
    infer(own_scenes, tmp_path / "a", "--device", "cpu", "--threads", 1)
    infer(own_scenes, tmp_path / "b", "--device", "cpu", "--threads", 4)
    infer(own_scenes, tmp_path / "c", "--device", "cpu", "--split", tmp_path / "two.txt")
    assert results(tmp_path / "a") == results(tmp_path / "b")
    assert len(results(tmp_path / "c")) == 6
    assert results(tmp_path / "c").items() <= results(tmp_path / "a").items()


def test_labels_give_away_nothing_but_class_and_2d_box(infer, own_scenes, tmp_path):
    infer(own_scenes, tmp_path / "a")
    for path in own_scenes.glob("label_2/*"):
        rows = [line.split() for line in path.read_text().splitlines()]
        lines = [" ".join([row[0].lower(), "0 0 0", *row[4:8], "0 0 0 9 9 9 1"]) for row in rows]
        path.write_text("\r\n".join(lines), encoding="utf-8-sig")
    infer(own_scenes, tmp_path / "b")
    assert results(tmp_path / "a") == results(tmp_path / "b")


def test_points_that_are_no_returns_keep_their_places(infer, own_scenes, tmp_path):
    infer(own_scenes, tmp_path / "a")
    path = own_scenes / "velodyne/000000.bin"
    junk = np.array([[np.nan] * 4, [0] * 4, [np.inf, 0, 0, 0], [1e30, 0, 0, 0]], np.float32)
    path.write_bytes(junk.tobytes() + path.read_bytes())
    infer(own_scenes, tmp_path / "b")
    before, after = ((tmp_path / out / "points/000000.label").read_bytes() for out in "ab")
    assert after == bytes(16) + before


def test_bad_scenes_are_named_and_the_rest_written(infer, own_scenes, tmp_path):
    (own_scenes / "calib/000001.txt").unlink()
    (own_scenes / "label_2/000002.txt").write_text("\nCar 0 0 0 1 2\n")
    (own_scenes / "image_2/000003.png").unlink()
    done = infer(own_scenes, tmp_path / "out", "--no-points", "--no-report", status=3)
    assert "skipped scene 000001" in done.stderr
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    reasons = [scene["reason"] for scene in summary["skipped_scenes"]]
    assert "calib/000001.txt: cannot read" in reasons[0]
    assert "label_2/000002.txt:2: expected" in reasons[1]
    assert summary["scenes_without_image"] == 1
    files = sorted(path.name for path in (tmp_path / "out").rglob("[!.]*.*"))
    assert files == ["000000.json", "000000.txt", "000003.json", "000003.txt", "summary.json"]


def test_a_rerun_replaces_a_damaged_summary_and_removes_only_its_own_report(
    infer, own_scenes, tmp_path
):
    out = tmp_path / "out"
    infer(own_scenes, out)
    (out / "summary.json").write_text("{")
    infer(own_scenes, out, "--no-report")
    assert json.loads((out / "summary.json").read_text())["scenes"] == 4
    assert not (out / "index.html").exists()
    (out / "index.html").write_text("mine")
    infer(own_scenes, out, "--no-report")
    assert (out / "index.html").read_text() == "mine"


def test_a_detectors_boxes_are_all_written_but_only_good_ones_claim(
    infer, frustum, own_scenes, tmp_path
):
    car = next(label for label in Scene(own_scenes, "000000").objects() if label.name == "Car")
    boxes = [(0.1, car.rectangle), (0.9, car.rectangle + 1), (0.8, [-9, -9, -1, -1])]
    (tmp_path / "kitti").mkdir()
    with open(tmp_path / "kitti/000000.txt", "w") as kitti, open(tmp_path / "rgb.txt", "w") as rgb:
        for score, corners in boxes:
            print("Car -1 -1 -10", *corners, "-1 -1 -1 -1000 -1000 -1000 -10", score, file=kitti)
            print("image_2/000000.png 2", score, *corners, file=rgb)
    infer(own_scenes, tmp_path / "a", boxes=tmp_path / "kitti")
    infer(own_scenes, tmp_path / "b", boxes=tmp_path / "rgb.txt")

    assert results(tmp_path / "a") == results(tmp_path / "b")
    lines = np.loadtxt(tmp_path / "a/boxes/000000.txt", usecols=range(1, 16))
    infer(own_scenes, tmp_path / "c", "--nms", 1, boxes=tmp_path / "rgb.txt")
    joined = np.loadtxt(tmp_path / "c/boxes/000000.txt", usecols=15)
    assert ((joined > 0) & (joined < [0.9, 0.1])).all()
    np.testing.assert_allclose(lines[:, -1], joined * [1, 0.01])
    alphas = lines[:, 13] - np.arctan2(lines[:, 10], lines[:, 12])
    np.testing.assert_allclose(np.cos(lines[:, 2] - alphas), 1, atol=1e-6)
    assert set(np.fromfile(tmp_path / "a/points/000000.label", np.uint32) >> 16) == {0, 1}
    assert (tmp_path / "a/boxes/000001.txt").read_text() == ""
    table = frustum("eval", own_scenes, tmp_path / "b", "--json", tmp_path / "s.json").stdout
    assert f"2D boxes from: {tmp_path / 'rgb.txt'}" in table
    assert json.loads((tmp_path / "s.json").read_text())["Car"]["box_accuracy"] is None


def test_a_store_a_folder_and_a_saved_config_train_the_same_model(train, frustum, scenes, tmp_path):
    frustum("prepare", scenes, "--out", tmp_path / "all.h5")
    done = train("--train", scenes, *SHORT_RUN, "--seed", 3, "--out", tmp_path / "a")
    assert "Training on 32 of the 40 scenes" in done.stderr
    config = tmp_path / "a/config.toml"
    assert tomllib.loads(config.read_text())["train"]["seed"] == 3
    train(
        "--train",
        tmp_path / "all.h5",
        "--config",
        config,
        "--device",
        "cpu",
        "--out",
        tmp_path / "b",
    )
    train("--train", scenes, *SHORT_RUN, "--out", tmp_path / "c")
    a, b, c = ((tmp_path / run / "last.safetensors").read_bytes() for run in "abc")
    assert a == b != c
    lines = [json.loads(line) for line in (tmp_path / "a/metrics.jsonl").read_text().splitlines()]
    assert lines[0]["loss"] > 0
    assert lines[-1]["val/Car/point_accuracy"] > 0


def test_a_model_trains_further_with_its_own_architecture(train, model, own_scenes, tmp_path):
    train(
        "--train",
        own_scenes,
        "--init",
        model,
        "--steps",
        2,
        "--batch",
        2,
        "--out",
        tmp_path / "run",
    )
    with safe_open(model, "np") as old, safe_open(tmp_path / "run/model.safetensors", "np") as new:
        assert new.metadata()["steps_trained"] == "302"
        assert new.metadata()["size_templates"] == old.metadata()["size_templates"]
        assert 0 < abs(new.get_tensor("conv1.weight") - old.get_tensor("conv1.weight")).max() < 0.02


def test_own_classes_go_from_labels_to_results(train, frustum, own_scenes, tmp_path):
    for path in own_scenes.glob("label_2/*"):
        path.write_text(path.read_text().replace("Car", "Fork lift"))
    classes = ["--classes", "Fork lift,Van"]
    train("--train", own_scenes, *classes, *SHORT_RUN, "--out", tmp_path / "run")
    frustum(
        "infer",
        own_scenes,
        "--boxes",
        "labels",
        "--model",
        tmp_path / "run",
        "--out",
        tmp_path / "out",
    )
    assert (
        json.loads((tmp_path / "out/summary.json").read_text())["classes"]["Fork lift"]["id"]
        == 1000
    )
    assert "\nFork lift  " in frustum("eval", own_scenes, tmp_path / "out", *classes).stdout


def test_sequences_go_from_scans_to_scores(infer, frustum, own_scenes, tmp_path):
    drive = tmp_path / "drive"
    for old, new in (("velodyne", "velodyne"), ("image_2", "image_02")):
        shutil.copytree(own_scenes / old, drive / new / "0007")
    (drive / "calib").mkdir()
    shutil.copy(own_scenes / "calib/000000.txt", drive / "calib/0007.txt")
    (drive / "label_02").mkdir()
    with open(drive / "label_02/0007.txt", "w") as file:
        for path in sorted(own_scenes.glob("label_2/*")):
            for line in path.read_text().splitlines():
                print(int(path.stem), 0, line, file=file)

    infer(own_scenes, tmp_path / "a")
    infer(drive, tmp_path / "b")
    assert (tmp_path / "b/boxes/0007/000002.txt").read_text() == (
        tmp_path / "a/boxes/000002.txt"
    ).read_text()
    assert (
        frustum("eval", drive, tmp_path / "b").stdout
        == frustum("eval", own_scenes, tmp_path / "a").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "train.step=5"], "unknown key 'train.step'"),
        (["--steps", "0"], "train.steps is 0, but must be between 1 and"),
        (["--config", "tiny"], "one of default, finetune, plain, road, small, v1"),
        (["--threads", "0"], "--threads is 0"),
        (["--point-width", "2"], "--point-width is 2"),
        (["--frobnicate"], "--frobnicate"),
    ],
)
def test_wrong_usage_exits_with_2(arguments, message, train, scenes, tmp_path):
    assert message in train("--train", scenes, "--out", tmp_path, *arguments, status=2).stderr


def test_inference_never_falls_back_on_labels(frustum, no_detr, model, scenes, tmp_path):
    done = frustum("infer", scenes, "--model", model, "--out", tmp_path, env=no_detr, status=1)
    assert "detr" in done.stderr


def test_installed_programs_run_and_show_an_example(tmp_path):
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", tmp_path], check=True, capture_output=True
    )
    for command in (
        "train_frustum",
        "train_mask_rcnn",
        *(
            f"frustum {name}"
            for name in ("simulate", "prepare", "infer", "masks", "eval", "bench", "doctor")
        ),
    ):
        name, *words = command.split()
        text = subprocess.check_output(
            [tmp_path / "bin" / name, *words, "--help"], env={}, text=True
        )
        assert f"Example: {command} " in text
