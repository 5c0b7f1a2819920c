"""Objects from the scans and the cameras together, and the test of the rig that they make."""

import json
import shutil
import tomllib

import cv2
import numpy as np
import pytest
from conftest import BUILD, ROOT, results
from drives import kept, read_objects, ring, stems, turn, write_rig
from imitated_boxes import write_imitated_boxes
from PIL import Image
from runs import mpirun

import frustum as fr

FRAMES = 20
CAMERAS = ring(4)


@pytest.fixture(scope="module")
def street(frustum, tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    flags = ["--rig", write_rig(folder / "four.toml", CAMERAS), "--world", "town", "--moving"]
    frustum("simulate", folder / "drive", *flags, "--scenes", FRAMES, "--seed", 23)
    write_imitated_boxes(folder / "drive")
    return folder / "drive"


@pytest.fixture
def own(street, tmp_path):
    return shutil.copytree(street, tmp_path / "own street")


@pytest.fixture
def score(frustum, street, tmp_path):
    def run(out):
        frustum("eval", street, out, "--json", tmp_path / "scores.json")
        return json.loads((tmp_path / "scores.json").read_text())["all"]

    return run


def objects_of(out):
    """The kept objects of each frame."""
    paths = sorted(out.glob("lidar_boxes/*"))
    return [[one for one in read_objects(path) if one["status"] == "kept"] for path in paths]


def near(objects, center, reach=1.0):
    return [one for one in objects if np.linalg.norm(np.subtract(one["center"], center)) < reach]


def given_boxes(street, folder, change):
    """The labels as another detector's 3D boxes of score 0.9, after `change(stem, objects)`."""
    folder.mkdir()
    for stem in stems(street):
        objects = [one | {"score": 0.9} for one in read_objects(street / f"labels/{stem}.json")]
        (folder / f"{stem}.json").write_text(json.dumps({"objects": change(stem, objects)}))
    return folder


def nearest_car(street):
    """Its track, among the cars that are in every frame."""
    places = {}
    for stem in stems(street):
        for one in read_objects(street / f"labels/{stem}.json"):
            if one["class"] == "Car" and np.hypot(*one["velocity"][:2]) < 0.1:
                places.setdefault(one["track"], []).append(one["center"])
    whole = [(track, path) for track, path in places.items() if len(path) == FRAMES]
    return min(whole, key=lambda entry: abs(np.linalg.norm(entry[1], axis=1).mean() - 12))


def test_both_sources_give_each_object_once_with_its_evidence(street, run, score):
    out = run(street, "--boxes", "coco", "--look-every", 1)
    assert "warning" not in run.done.stderr
    assert score(out)["pq"] > score(run(street, "--find", "lidar"))["pq"] - 1
    frames = objects_of(out)
    assert all(len(near(objects, one["center"], 0.2)) == 1 for objects in frames for one in objects)
    cars = [one for objects in frames for one in objects if one["class"] == "Car"]
    assert np.mean([one["found_by"] == "scan" and one.get("backed", False) for one in cars]) > 0.5
    assert 0 < np.mean([bool(one["cameras"]) for one in cars]) < 0.3
    stored = fr.Results(out)[stems(street)[3]].objects
    assert {(one.found_by, one.is_backed) for one in stored} >= {("scan", True)}


def test_what_only_a_camera_found_is_followed_through_the_scans(street, run, tmp_path):
    track, path = nearest_car(street)
    boxes = given_boxes(
        street, tmp_path / "3d", lambda _, objects: [o for o in objects if o["track"] != track]
    )
    out = run(street, "--boxes-3d", boxes, "--boxes", "coco", "--look-every", 1, "--no-track")
    found = [one for pair in zip(objects_of(out), path, strict=True) for one in near(*pair)]
    assert len(found) > 0.8 * FRAMES
    assert {(one["found_by"], one["backed"]) for one in found} == {("camera", True)}
    assert sum(bool(one["cameras"]) for one in found) <= 8


def test_only_a_clear_view_of_a_known_class_refutes(own, street, run):
    """No camera has a box for the nearest car, nor for any cone."""
    labels = [read_objects(street / f"labels/{stem}.json") for stem in stems(street)]
    cars = [one for objects in labels for one in objects if one["class"] == "Car"]
    track = min(cars, key=lambda one: np.linalg.norm(one["center"]))["track"]
    for stem, objects in zip(stems(street), labels, strict=True):
        others = [one for one in objects if one["track"] != track]
        (own / f"labels/{stem}.json").write_text(json.dumps({"objects": others}))
    write_imitated_boxes(own)

    def everything(*flags):
        out = run(own, *flags, "--no-track", "--trust-rig")
        frames = [read_objects(file) for file in sorted(out.glob("lidar_boxes/*"))]
        return frames, [
            found
            for objects, truths in zip(frames, labels, strict=True)
            for truth in truths
            if truth["track"] == track
            for found in near(objects, truth["center"])
            if found["class"] == "Car"
        ]

    frames, doubted = everything("--boxes", "coco", "--find", "both")
    assert len(doubted) > FRAMES / 2
    assert all(one.get("backed") is False for one in doubted)
    _, sure = everything("--find", "lidar")
    assert sum(one["score"] for one in doubted) < 0.9 * sum(one["score"] for one in sure)
    cones = [one for objects in frames for one in objects if one["class"] == "Cone"]
    assert cones
    assert not any(one.get("backed") is False for one in cones)


def test_a_detector_searches_few_images_once_and_the_same_on_any_threads(street, detr, run):
    flags = ["--detector", detr, "--detector-set", "detect.min_score=0.9999", "--look-every", 1]
    out = run(street, *flags, "--threads", 1)
    searched = sorted(out.glob("detections/*/*"))
    assert len(CAMERAS) <= len(searched) <= 2 * len(CAMERAS)
    assert all(" from row " in file.read_text() for file in searched)
    other = run(street, *flags, "--threads", 3)
    assert results(other) == results(out)
    again = run(street, "--boxes", out / "detections")
    assert kept(again) == kept(out)


def test_a_standing_vehicle_searches_each_camera_about_once(own, detr, run):
    for folder in own / "lidar", *own.glob("images/*"):
        first, *others = sorted(folder.iterdir())
        for file in others:
            shutil.copy(first, file)
    poses = (own / "poses.txt").read_text().splitlines()
    (own / "poses.txt").write_text((poses[0] + "\n") * FRAMES)
    out = run(own, "--detector", detr, "--look-every", 0.2, "--trust-rig")
    assert len([*out.glob("detections/*/*")]) <= 3 * len(CAMERAS)


def test_black_images_do_no_harm(own, detr, run):
    for file in own.glob("images/*/*"):
        Image.new("RGB", Image.open(file).size).save(file)
    out = run(own, "--detector", detr, "--detector-set", "detect.min_score=0.9999")
    assert kept(out) == kept(run(own, "--find", "lidar"))


def turned_by(rig, name):
    pose = np.array(tomllib.loads(rig.read_text())["cameras"][name]["camera_from_lidar"])
    error = pose[:3, :3] @ np.array(CAMERAS[name]["camera_from_lidar"])[:3, :3].T
    return np.degrees(np.linalg.norm(cv2.Rodrigues(error)[0]))


def test_a_turned_camera_is_named_and_corrected(own, frustum, run, tmp_path):
    assert not (run(own, "--boxes", "coco") / "rig.toml").exists()
    wrong = np.array(CAMERAS["c00"]["camera_from_lidar"])
    wrong[:3] = turn(1, 2) @ wrong[:3]
    (own / "pose.json").write_text(json.dumps({"camera_from_lidar": wrong.tolist()}))
    write_rig(
        own / "rig.toml", CAMERAS | {"c00": CAMERAS["c00"] | {"camera_from_lidar": "pose.json"}}
    )
    given = (own / "rig.toml").read_bytes()

    out = run(own, "--boxes", "coco")
    assert "the camera c00 is turned by" in run.done.stderr
    assert "clock" not in run.done.stderr
    assert turned_by(out / "rig.toml", "c00") < 0.6
    assert turned_by(out / "rig.toml", "c02") < 1e-3
    assert (own / "rig.toml").read_bytes() == given
    assert kept(run(own, "--boxes", "coco", "--rig", out / "rig.toml")) == kept(out)
    assert "warning" not in run.done.stderr
    command = ["infer", own, "--boxes", "coco", "--out", out, "--no-report"]
    assert f"Keeping {FRAMES} of the {FRAMES} scenes" in frustum(*command).stderr
    frustum(*command, "--trust-rig")
    assert not (out / "rig.toml").exists()
    said = frustum("check", own, "--boxes", "coco", cwd=tmp_path).stdout
    assert "warning: the camera c00 is turned by" in said


@pytest.mark.parametrize(("frames", "find"), [(3, "cameras"), (-2, "both")])
def test_late_cameras_get_their_clock_and_keep_their_transform(
    frames, find, own, street, frustum, run, score, tmp_path
):
    for file in own.glob("coco/*/*"):
        later = street / "coco" / file.parent.name / f"{int(file.stem) + frames:06}.txt"
        shutil.copy(later, file) if later.exists() else file.unlink()
    flags = ["--boxes", "coco", "--find", find]
    out = run(own, *flags)
    assert "clock offset" in run.done.stderr
    assert "turned" not in run.done.stderr
    for keys in tomllib.loads((out / "rig.toml").read_text())["cameras"].values():
        assert keys["time_offset"] == pytest.approx(frames / 10, abs=0.045)
    assert score(out)["pq"] > score(run(street, *flags))["pq"] - 3
    said = frustum("check", own, "--boxes", "coco", cwd=tmp_path).stdout
    assert "clock offset" in said
    assert "replace the transform" not in said


def test_ranks_write_what_one_process_does(street, run, tmp_path):
    flags = ["--boxes", "coco", "--look-every", 1]
    mpirun(
        2, BUILD / "bin/frustum", "infer", street, *flags, "--no-report", "--out", tmp_path / "o"
    )
    assert results(tmp_path / "o") == results(run(street, *flags))


def test_a_rig_of_version_4_pairs_each_scan_with_an_earlier_frames_image(own, run):
    shutil.copy(ROOT / "tests/data/rig_4/rig.toml", own)
    for file in own.glob("coco/*/*"):
        if file.stem != "000004":
            file.unlink()
    out = run(own, "--boxes", "coco", "--trust-rig", "--no-track")
    assert [k for k, objects in enumerate(objects_of(out)) if objects] == [7]


@pytest.mark.parametrize("flags", ["--find lidar", "--find cameras", ""])
def test_a_pace_needs_both_sources_and_a_sense(flags, street, run):
    run(street, "--look-every", "1" if flags else "-1", *flags.split(), status=2)
    assert "--look-every" in run.done.stderr
