"""Files that earlier releases wrote must keep working."""

import json
import re
import shutil
import tomllib

import numpy as np
import pytest
from conftest import BUILD, ROOT, program
from runs import lines
from safetensors.numpy import load_file, save_file


@pytest.fixture(params=sorted(ROOT.glob("tests/data/version_*")), ids=lambda path: path.name)
def stored(request):
    return request.param


def flattened(path):
    tables = tomllib.loads(path.read_text())
    del tables["version"]
    return {(name, key): value for name, table in tables.items() for key, value in table.items()}


def test_a_model_gives_the_results_that_it_gave(stored, frustum, tmp_path):
    model = ["--model", stored / "model.safetensors", "--precision", "fp32"]
    frustum("infer", stored / "scenes", "--boxes", "labels", *model, "--out", tmp_path)
    boxes, labels = [], []
    for out in (tmp_path, stored / "results"):
        boxes.append(np.loadtxt(out / "boxes/000000.txt", usecols=range(1, 16)))
        labels.append(np.fromfile(out / "points/000000.label", np.uint32))
    np.testing.assert_allclose(*boxes, atol=1e-3)
    assert np.array_equal(*labels)
    assert labels[0].any()


def test_a_store_and_a_config_train_as_their_scenes_do(stored, train, tmp_path):
    start = ["--config", stored / "config.toml", "--init", stored / "model.safetensors"]
    models = []
    for source in ("store.h5", "scenes"):
        run = tmp_path / source
        train("--train", stored / source, *start, "--steps", 2, "--device", "cpu", "--out", run)
        models.append((run / "last.safetensors").read_bytes())
    assert models[0] == models[1]
    expected = flattened(stored / "config.toml") | {("train", "steps"): 2}
    assert expected.items() <= flattened(run / "config.toml").items()


def test_a_rig_file_keeps_its_values(stored, frustum, tmp_path):
    frustum("simulate", tmp_path, "--scenes", 1, "--rig", stored / "rig.toml")
    assert flattened(stored / "rig.toml").items() <= flattened(tmp_path / "rig.toml").items()


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/data/*/checkpoint.safetensors")))
def test_a_checkpoint_resumes_with_its_weights(path, train, tmp_path):
    shutil.copy(path, tmp_path)
    resume = ["--train", path.with_name("store.h5"), "--resume", "--out", tmp_path]
    train(*resume)
    stored = load_file(path)
    for name, tensor in load_file(tmp_path / "last.safetensors").items():
        assert np.array_equal(tensor, stored["average/" + name])
    train(*resume, "--steps", 5)
    assert load_file(tmp_path / path.name)["adamw.steps"] == 5


# A Mask R-CNN's tensors are too large to keep, and torchvision fixes their names and shapes.
@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/data/*/mask_metadata.json")))
def test_a_mask_models_config_and_metadata_open(path, frustum, tmp_path):
    config, scenes = path.with_name("mask_config.toml"), path.with_name("scenes")
    quick = ["--steps", 1, "--classes", "Car,Pedestrian", "--out", tmp_path]
    program(BUILD / "bin/train_mask_rcnn")("--train", scenes, "--config", config, *quick)
    own = {("train", "steps"): 1, ("model", "frozen_norm"): False, ("model", "trainable_stages"): 5}
    assert (flattened(config) | own).items() <= flattened(tmp_path / "config.toml").items()

    tensors = load_file(tmp_path / "last.safetensors")
    save_file(tensors, tmp_path / "old.safetensors", json.loads(path.read_text()))
    flags = ["--model", tmp_path / "old.safetensors", "--set", "detect.max_objects=1"]
    frustum("masks", scenes, *flags, "--out", tmp_path / "out")
    (result,) = json.loads((tmp_path / "out/results.json").read_text())
    assert result["category"] in ("Car", "Pedestrian")
    assert "segmentation" in result


def test_a_proposer_with_its_config_and_its_store_of_scans(train, tmp_path):
    stored = ROOT / "tests/data/proposer_1"
    start = ["--config", stored / "config.toml", "--init", stored / "model.safetensors"]
    data = ["--train", stored / "scans.h5", "--no-val", "--device", "cpu"]
    train("--proposer", *start, *data, "--steps", 1, "--out", tmp_path)
    now, then = (lines(folder / "metrics.jsonl")[0]["loss"] for folder in (tmp_path, stored))
    assert now == pytest.approx(then, rel=1e-3)
    assert flattened(stored / "config.toml").items() <= flattened(tmp_path / "config.toml").items()


def test_a_summary_of_version_1_says_where_its_data_is(frustum, tmp_path):
    scene = ROOT / "tests/data/version_2"
    out = shutil.copytree(scene / "results", tmp_path / "out")
    shutil.copy(ROOT / "tests/data/summary_1/summary.json", out)
    frustum("export", out, "--to", "openpcdet", "--out", tmp_path / "export", cwd=scene.parent)
    (labels,) = tmp_path.glob("export/labels/*")
    assert len(labels.read_text().splitlines()) == len(
        (out / "boxes/000000.txt").read_text().splitlines()
    )


def test_a_rig_of_version_2_and_its_exported_boxes(run):
    stored, scene = ROOT / "tests/data/rig_2", ROOT / "tests/data/version_2"
    flags = ["--rig", stored / "rig.toml", "--boxes", "labels", "--precision", "fp32"]
    flags += ["--model", scene / "model.safetensors", "--protocol", "kitti"]
    columns = {"usecols": range(1, 16)}
    expected = np.loadtxt(scene / "results/boxes/000000.txt", **columns)
    for labels in ([], ["--label-dir", stored / "lidar_boxes"]):
        out = run(scene / "scenes", *flags, *labels)
        np.testing.assert_allclose(
            np.loadtxt(out / "boxes/000000.txt", **columns), expected, atol=1e-3
        )


def test_a_drive_with_a_rig_of_version_3_and_its_results(frustum, run):
    drive = ROOT / "tests/data/rig_3"
    stored = json.loads((drive / "results/lidar_boxes/000000.json").read_text())
    out = run(drive, "--boxes", "labels", "--model", "sim", "--precision", "fp32")
    again = json.loads((out / "lidar_boxes/000000.json").read_text())
    assert [again[key] for key in ("time", "world_from_lidar")] == [
        stored[key] for key in ("time", "world_from_lidar")
    ]
    # The 2D boxes follow from the rig and the labels alone, whatever the model.
    boxes = [
        sorted(box for one in file["objects"] for box in one["cameras"].values())
        for file in (stored, again)
    ]
    np.testing.assert_allclose(*boxes, atol=1e-3)
    printed = (
        frustum("eval", drive, drive / "results", "--in-view").stdout,
        (drive / "results/eval.txt").read_text(),
    )
    now, then = (re.search(r"^all  .*", text, re.MULTILINE)[0].split()[:8] for text in printed)
    assert now == then
