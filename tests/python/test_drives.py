"""Drives: a LiDAR and any number of cameras."""

import json
import shutil

import numpy as np
import pytest
from conftest import BUILD, results
from drives import (
    SIZE,
    camera,
    kept,
    read_instances,
    read_objects,
    read_scan,
    reference_figures,
    ring,
    stems,
    write_rig,
)
from runs import mpirun

LABELS = ["--boxes", "labels", "--model", "sim"]


@pytest.fixture
def scores(frustum, tmp_path):
    def score(drive, out, *flags):
        frustum("eval", drive, out, "--json", tmp_path / "scores.json", *flags)
        return json.loads((tmp_path / "scores.json").read_text())

    return score


@pytest.fixture
def simulate(frustum, tmp_path):
    def make(cameras, scenes=2):
        rig = write_rig(tmp_path / "rig.toml", cameras)
        frustum("simulate", tmp_path / "made", "--rig", rig, "--scenes", scenes)
        return tmp_path / "made"

    return make


def write_yolo(drive, out):
    """Writes the 2D boxes of a run as a detector's files, and returns their folder."""
    names = ["Car", "Pedestrian", "Cyclist"]
    folder = drive / "yolo"
    for name in ring(6):
        (folder / name).mkdir(parents=True)
        for stem in stems(drive):
            lines = []
            for one in read_objects(out / f"lidar_boxes/{stem}.json"):
                if name in one["cameras"]:
                    low, high = np.reshape(one["cameras"][name], (2, 2)) / SIZE
                    numbers = [names.index(one["class"]), *(low + high) / 2, *(high - low), 0.9]
                    lines.append(" ".join(map(str, numbers)))
            (folder / name / f"{stem}.txt").write_text("\n".join(lines))
    (folder / "classes.txt").write_text("\n".join(names))
    return folder


def test_an_object_is_one_instance_and_eval_agrees_with_sets(drive, run, scores):
    out = run(drive, *LABELS)
    assert {path.name for path in out.iterdir() if path.is_dir()} == {"points", "lidar_boxes"}
    objects = []
    for stem in stems(drive):
        counts = np.bincount(read_instances(out, stem), minlength=1000)
        for one in read_objects(out / f"lidar_boxes/{stem}.json"):
            assert one["points"] == counts[one["instance"]]
            assert one["status"] == "kept" or one["points"] == 0
            objects.append(one)
    assert sum(len(one["cameras"]) == 2 for one in objects) > 5
    count = sum(one["status"] == "kept" for one in objects)
    assert f": {count} instances in 4 scenes" in run.done.stdout
    classes = json.loads((out / "summary.json").read_text())["classes"].values()
    assert sum(one["kept"] for one in classes) == count
    assert sum(one["instances"] for one in classes) == len(objects)

    figures = scores(drive, out)
    for name, expected in reference_figures(drive, out, ring(6)).items():
        assert {key: figures[name][key] for key in expected} == pytest.approx(expected, abs=0.01)
    assert figures["Car"]["pq"] > 80
    assert sum(band["objects"] for band in figures["all"]["ranges"]) == figures["all"]["objects"]


@pytest.mark.parametrize("count", [1, 2, 6, 12])
def test_the_cameras_order_and_a_twin_change_nothing(count, simulate, run, scores):
    cameras = ring(count, odd=True)
    drive = simulate(cameras)
    out = run(drive, *LABELS)
    assert (out / "boxes").exists() == (count == 1)
    assert scores(drive, out, "--in-view")["Car"]["mask_iou"] > 75

    write_rig(drive / "rig.toml", dict(reversed(cameras.items())))
    assert results(run(drive, *LABELS)) == results(out)

    # Cameras are sorted by name, so other names are what gives them another order inside.
    names = {name: f"d{99 - k}" for k, name in enumerate(cameras)}
    for old, new in names.items():
        shutil.copytree(drive / "images" / old, drive / "images" / new)
    write_rig(drive / "rig.toml", {names[name]: keys for name, keys in cameras.items()})
    assert kept(run(drive, *LABELS)) == kept(out)

    write_rig(drive / "rig.toml", cameras | {"d99": cameras["c00"]})
    assert kept(run(drive, *LABELS)) == kept(out)


def test_an_object_is_followed_past_the_last_images_edge(simulate, run):
    drive = simulate({"left": camera(60)}, scenes=4)
    out = run(drive, *LABELS)
    cut, beyond = 0, 0
    for stem in stems(drive):
        points = read_scan(drive / f"lidar/{stem}.pcd")[:, :3]
        pose = np.array(camera(60)["camera_from_lidar"])
        seen = points @ pose[:3, :3].T + pose[:3, 3]
        is_outside = 220 * abs(seen[:, 0]) > 160 * seen[:, 2]
        beyond += np.count_nonzero(read_instances(out, stem)[is_outside])
        for one in read_objects(out / f"lidar_boxes/{stem}.json"):
            cut += one["box2d"][0] <= 0 or one["box2d"][2] >= SIZE[0] - 1
    assert cut > 0
    assert beyond > 50


def test_a_missing_image_or_box_file_is_a_note(own_drive, run):
    boxes = write_yolo(own_drive, run(own_drive, *LABELS))
    flags = ["--boxes", "yolo", "--model", "sim"]
    whole = run(own_drive, *flags)
    seers = [one["cameras"] for one in read_objects(whole / "lidar_boxes/000001.json")]
    assert any("c00" in cameras for cameras in seers)

    (own_drive / "images/c03/000002.png").unlink()
    (boxes / "c00/000001.txt").unlink()
    holed = run(own_drive, *flags)
    assert "1 of 4 scenes have no image of the camera c03" in run.done.stderr
    assert "c00" in run.done.stderr
    assert all(
        "c00" not in one["cameras"] for one in read_objects(holed / "lidar_boxes/000001.json")
    )
    assert len(kept(holed)["000002"]) >= len(kept(whole)["000002"]) - 1
    assert kept(holed)["000000"] == kept(whole)["000000"]


def test_times_and_poses_reach_the_results_and_a_change_is_done_again(own_drive, frustum, tmp_path):
    def infer(**options):
        return frustum("infer", own_drive, *LABELS, "--out", tmp_path / "out", **options).stderr

    def third():
        return json.loads((tmp_path / "out/lidar_boxes/000002.json").read_text())

    (own_drive / "times.txt").unlink(missing_ok=True)
    assert "10 scans a second" in infer()
    assert third()["time"] == 0.2
    (own_drive / "times.txt").write_text("5\n6\n7.5\n9\n")
    (own_drive / "poses.txt").write_text("".join(f"{k} {k} 0 0 0 0 0 1\n" for k in range(4)))
    infer()
    assert third()["time"] == 7.5
    assert np.array(third()["world_from_lidar"])[0].tolist() == [1, 0, 0, 2]
    (own_drive / "poses.txt").write_text("0 0 0 0 0 0 0 1\n")
    assert "poses.txt: has no pose for any scan" in infer(status=1)
    (own_drive / "poses.txt").write_text("1 0 0 0 0 1 0 0 0 0 1 0\n")
    assert "poses.txt: has 1 lines, but needs one for each of the 4 scans" in infer(status=1)


def test_export_and_no_points_win_over_the_defaults(drive, frustum, tmp_path):
    frustum("infer", drive, *LABELS, "--no-points", "--export", "ply", "--out", tmp_path)
    assert {path.name for path in tmp_path.iterdir() if path.is_dir()} == {
        "labelled_clouds",
        "lidar_boxes",
    }


def test_results_serve_as_labels_of_own_classes(own_drive, run, scores):
    out = run(own_drive, *LABELS)
    for path in (out / "lidar_boxes").iterdir():
        path.write_text(path.read_text().replace('"Car"', '"Forklift"'))
        shutil.copy(path, own_drive / "labels")
    assert scores(own_drive, out)["Forklift"]["recall"] > 80
    assert set(scores(own_drive, out, "--classes", "Forklift")) == {"Forklift", "all"}


def test_check_names_the_camera_that_is_wrong(own_drive, frustum, run, tmp_path):
    write_yolo(own_drive, run(own_drive, *LABELS))
    flags = ["--boxes", "yolo", "--model", "sim", "--out", tmp_path / "check.png"]
    frustum("check", own_drive, *flags)
    write_rig(own_drive / "rig.toml", ring(6) | {"c03": camera(180, pitch=-90)})
    said = frustum("check", own_drive, *flags, status=1).stdout
    problems = [line for line in said.splitlines() if line.startswith("problem")]
    assert problems
    assert all("c03" in line for line in problems)


def test_a_model_trains_from_a_drive_or_its_store(drive, frustum, train, run, tmp_path):
    frustum("prepare", drive, "--out", tmp_path / "drive.h5")
    for name, source in (("a", drive), ("b", tmp_path / "drive.h5")):
        flags = ["--config", "small", "--steps", 20, "--threads", 1, "--out", tmp_path / name]
        done = train("--train", source, *flags)
    assert "Car" in done.stderr
    models = [(tmp_path / name / "model.safetensors").read_bytes() for name in "ab"]
    assert models[0] == models[1]

    # After so few steps it doubts every box.
    flags = ["--boxes", "labels", "--model", tmp_path / "a"]
    assert not kept(run(drive, *flags))["000000"]
    assert "--min-score 0" in run.done.stderr
    assert kept(run(drive, *flags, "--min-score", 0))["000000"]


def test_ranks_share_a_drive(drive, run, tmp_path):
    mpirun(2, BUILD / "bin/frustum", "infer", drive, *LABELS, "--out", tmp_path / "shared")
    assert kept(tmp_path / "shared") == kept(run(drive, *LABELS))


def test_flags_that_cannot_work_on_a_drive_are_explained(drive, frustum, run):
    run(drive, *LABELS, "--camera", 2, status=2)
    assert "a drive uses every camera" in run.done.stderr
    assert "without" in frustum("eval", drive, run(drive, *LABELS, "--no-points"), status=1).stderr


def test_mmdetections_folders_give_what_yolo_lines_give(moving, run, tmp_path):
    for path in moving.glob("yolo/*/*.txt"):
        rows = np.loadtxt(path, ndmin=2)
        middle, half = rows[:, 1:3] * SIZE, rows[:, 3:5] * SIZE / 2
        file = {"labels": rows[:, 0].astype(int).tolist(), "scores": rows[:, 5].tolist()}
        file["bboxes"] = np.c_[middle - half, middle + half].tolist()
        folder = tmp_path / "outputs" / path.parent.name / "preds"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{path.stem}.json").write_text(json.dumps(file))
    classes = ["--box-classes", moving / "yolo/classes.txt"]
    found = run(moving, "--boxes", tmp_path / "outputs", *classes)
    expected = run(moving, "--boxes", "yolo")
    for stem in stems(moving):
        assert np.mean(read_instances(found, stem) != read_instances(expected, stem)) < 1e-3
        assert read_instances(found, stem).any()


def test_a_broken_image_costs_only_its_own_view(own_drive, run):
    path = own_drive / "images/c01/000002.png"
    path.write_bytes(path.read_bytes()[:500])
    broken = run(own_drive, *LABELS, status=3)
    assert f"skipped the image {path}" in run.done.stderr
    path.unlink()
    assert kept(broken) == kept(run(own_drive, *LABELS))
