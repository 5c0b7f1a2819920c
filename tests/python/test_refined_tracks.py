"""The track refiner: what it makes of a drive, and how it is trained."""

import json

import numpy as np
import pytest
from conftest import ROOT
from drives import camera, read_instances, read_objects, stems, write_rig
from runs import fault, lines, models
from safetensors.numpy import load_file, save_file

import frustum as fr

BUNDLED = ROOT / "data/models/track.safetensors"
TINY = ["--track-refiner", "--set", "data.drives=2", "data.val_drives=1", "train.warmup_steps=5"]


@pytest.fixture(scope="module")
def town(frustum, tmp_path_factory):
    """A moving drive in `drive`, and the results from its scans in `out`."""
    folder = tmp_path_factory.mktemp("refined")
    rig = write_rig(folder / "rig.toml", {"a": camera(0)})
    flags = ["--rig", rig, "--world", "town", "--moving", "--scenes", 10, "--seed", 12]
    frustum("simulate", folder / "drive", *flags)
    frustum("infer", folder / "drive", "--find", "lidar", "--no-report", "--out", folder / "out")
    return folder


def objects_of(town, out):
    for stem in stems(town / "drive"):
        yield stem, read_objects(out / f"lidar_boxes/{stem}.json")


def test_it_does_better_than_a_refiner_that_changes_nothing(frustum, town, tmp_path):
    idle = {name: 0 * values for name, values in load_file(BUNDLED).items()}
    idle["track_output.fc1.bias"][3:5] = [-9, 9]  # No track is flipped, and each is an object.
    metadata = {"kind": "frustum-track-refiner", "format_version": "1"}
    save_file(idle, tmp_path / "idle.safetensors", metadata)
    flags = ["--find", "lidar", "--no-report", "--track-refiner", tmp_path / "idle.safetensors"]
    frustum("infer", town / "drive", *flags, "--out", tmp_path / "idle")

    def scores(out):
        frustum("eval", town / "drive", out, "--json", tmp_path / "scores.json")
        return json.loads((tmp_path / "scores.json").read_text())["all"]

    refined, plain = scores(town / "out"), scores(tmp_path / "idle")
    assert refined["ready"] > max(plain["ready"], scores(town / "out/untracked")["ready"]) + 2

    drive, found = fr.Drive(town / "drive"), fr.Results(town / "out/untracked")
    own = fr.track(drive, found, track_refiner=tmp_path / "idle.safetensors")
    sizes = [sorted(one.size[0] for one in x[5].objects) for x in (own, fr.track(drive, found))]
    assert sizes[0] != sizes[1]


def test_the_confidence_tells_which_tracks_need_an_edit(frustum, town, tmp_path):
    frustum("eval", town / "drive", town / "out", "--objects", tmp_path / "objects.jsonl")
    objects = dict(objects_of(town, town / "out"))
    found = [one for one in lines(tmp_path / "objects.jsonl") if one["instance"]]
    said = np.array([objects[one["scene"]][one["instance"] - 1]["confidence"] for one in found])
    right = np.array([one["right"] for one in found])
    assert ((said >= 0) & (said < 1)).all()
    assert said[right].mean() > said[~right].mean() + 0.2
    assert said.mean() == pytest.approx(right.mean(), abs=0.1)


def test_a_class_map_that_does_not_do_what_it_says_draws_a_warning(frustum, town, tmp_path):
    flags = ["--find", "lidar", "--no-report", "--no-track", "--class-map", "car=Auto"]
    said = frustum("infer", town / "drive", *flags, "--out", tmp_path / "out").stderr
    assert "the results have objects of the class 'car'" in said

    for name, is_misspelt in ("car", False), ("Cars", True):
        flags = ["--class-map", f"{name}=Auto", "--out"]
        exported = tmp_path / name
        said = frustum("export", town / "out", "--to", "labelcloud", *flags, exported).stderr
        assert ("--class-map renames" in said) == is_misspelt
    said = frustum("correct", town / "out", "--with", exported, *flags, tmp_path / "new").stderr
    assert "--class-map renames 'Cars', but the classes are" in said


def test_a_rejected_track_is_listed_with_no_points(town):
    listed = json.loads((town / "out/tracks.json").read_text())["tracks"]
    kept = {one["track"] for one in listed if one["status"] == "kept"}
    rejected = {one["track"] for one in listed} - kept
    assert kept == set(range(1, len(kept) + 1))
    assert rejected
    for stem, objects in objects_of(town, town / "out"):
        instances = read_instances(town / "out", stem)
        for one in objects:
            if one.get("track") in rejected:
                assert one["status"] == "weak"
                assert one["confidence"] < 0.4
                assert one["instance"] not in instances


def test_another_kind_of_model_is_refused_before_any_work(frustum, town, tmp_path):
    words = ["infer", town / "drive", "--find", "lidar", "--out", tmp_path / "out"]
    assert "is a proposer" in frustum(*words, "--track-refiner", "scan", status=1).stderr
    assert "is a refiner for tracks" in frustum(*words, "--model", "track", status=1).stderr
    assert (
        "--no-track" in frustum(*words, "--track-refiner", "track", "--no-track", status=2).stderr
    )
    assert not (tmp_path / "out").exists()


def test_the_first_version_of_its_file_still_refines(frustum, town, tmp_path):
    stored = ROOT / "tests/data/track_refiner_1/model.safetensors"
    flags = ["--find", "lidar", "--no-report", "--track-refiner", stored]
    frustum("infer", town / "drive", *flags, "--out", tmp_path)
    frustum("eval", town / "drive", tmp_path, "--json", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["all"]["ready"] > 65


def test_it_learns_and_a_crashed_run_ends_as_an_unbroken_one(train, tmp_path):
    flags = [*TINY, "train.log_every=20", "--train", tmp_path / "tracks", "--steps", 80]
    flags += ["--batch", 8, "--checkpoint-every", 30, "--out"]
    assert "Step 80: ready" in train(*flags, tmp_path / "a").stderr
    first, *_, last = (row["loss"] for row in lines(tmp_path / "a/metrics.jsonl") if "loss" in row)
    assert last < 0.92 * first
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "tracks").iterdir()}
    assert len(written) == 3
    assert "Resuming from step 60" in train(*flags, tmp_path / "b", env=fault("crash@70")).stderr
    assert models(tmp_path / "a") == models(tmp_path / "b")
    assert written == {path: path.stat().st_mtime_ns for path in written}
