"""Corrected labels come back to their own frames, in the forms that annotation tools save."""

import json
import shutil

import numpy as np
import pytest
import yaml
from drives import camera, read_objects, stems, write_rig
from other_tools import ask


@pytest.fixture(scope="module")
def two(frustum, tmp_path_factory):
    """A set of two sequences with the same frame names, and its results."""
    folder = tmp_path_factory.mktemp("two")
    rig = write_rig(folder / "rig.toml", {"c0": camera(180), "c1": camera(0)})
    for seed, name in enumerate("ab", 2):
        drive = folder / "set" / name
        frustum("simulate", drive, "--rig", rig, "--moving", "--scenes", 4, "--seed", seed)
        (drive / "rig.toml").replace(folder / "set/rig.toml")
    frustum("infer", folder / "set", "--boxes", "labels", "--out", folder / "out")
    frustum("infer", folder / "set/a", "--boxes", "labels", "--out", folder / "a-out")
    return folder


@pytest.fixture
def export(frustum, tmp_path):
    def run(results, tool, *flags):
        frustum("export", results, "--to", tool, "--out", tmp_path / tool, *flags)
        return tmp_path / tool

    return run


@pytest.fixture
def comes_back(frustum, tmp_path):
    """Holds the labels to be the results' own boxes, and returns how many scenes have them."""

    def check(data, out, labels, *flags, least=99, cwd=tmp_path):
        scores = tmp_path / "scores.json"
        frustum("eval", data, out, "--label-dir", labels, "--json", scores, *flags, cwd=cwd)
        figures = json.loads(scores.read_text())["all"]
        assert figures["box_iou"] > least * figures["recall"] / 100
        assert figures["recall"] > 90
        assert figures["backwards"] == 0
        return figures["objects"]

    return check


def kept_of(out, stem):
    objects = read_objects(out / f"lidar_boxes/{stem}.json")
    return [one for one in objects if one["status"] == "kept"]


@pytest.mark.parametrize(
    ("tool", "of_b"),
    [
        ("cvat", "b/annotations.zip"),
        ("sustech", "data/b/label"),
        ("labelcloud", "labels"),
        ("openpcdet", "labels"),
    ],
)
def test_each_sequence_gets_its_own_labels(tool, of_b, two, export, comes_back, tmp_path):
    folder = export(two / "out", tool)
    (tmp_path / "b.txt").write_text("b\n")
    both = comes_back(two / "set", two / "out", folder)
    assert 10 < comes_back(two / "set", two / "out", folder / of_b, "--split", "b.txt") < both


def test_labels_that_name_no_sequence_need_its_folder(frustum, two, export, comes_back, tmp_path):
    labels = shutil.copytree(export(two / "a-out", "labelcloud") / "labels", tmp_path / "mine")
    said = frustum("eval", two / "set", two / "out", "--label-dir", labels, status=1).stderr
    assert "which sequence" in said
    comes_back(two / "set", two / "out", labels.rename(tmp_path / "a"))


def test_another_recordings_labels_are_refused(frustum, two, export, tmp_path):
    labels = export(two / "a-out", "labelcloud") / "labels"
    command = ["prepare", two / "set/b", "--label-dir", labels, "--out", tmp_path / "b.h5"]
    assert "labels of another recording" in frustum(*command, status=1).stderr


def test_a_dot_means_the_working_folder(frustum, two, export, comes_back):
    folder = export(two / "a-out", "labelcloud")
    comes_back(two / "set/a", two / "a-out", "./labels", cwd=folder)
    command = ["infer", two / "set/a", "--boxes", "labels", "--out", "out", "--label-dir"]
    assert "labels" in frustum(*command, "./labels", cwd=folder / "labels", status=1).stderr


def test_an_export_takes_the_corrections(two, export):
    labels = export(two / "a-out", "labelcloud") / "labels"
    (labels / "000000.json").unlink()
    (labels / "000002.json").write_text((labels / "000002.json").read_text().replace("Car", "Cab"))
    folder = export(two / "a-out", "openpcdet", "--label-dir", labels, "--class-map", "Car=Auto")
    names = [(folder / f"labels/00000{k}.txt").read_text().split()[7::8] for k in range(3)]
    assert ["Cab" in x for x in names] == [False, False, True]
    assert ["Auto" in x for x in names] == [True, True, False]


def test_supervisely_frames_episodes_and_archives(two, comes_back, tmp_path):
    drive, out = two / "set/a", two / "a-out"
    frames, objects = [], {}
    (tmp_path / "project/ds0/ann").mkdir(parents=True)
    for stem in stems(drive):
        frames.append({"index": len(frames), "figures": []})
        for one in kept_of(out, stem):
            key, (length, width, height) = f"key{one['track']}", one["size"]
            objects[key] = {"key": key, "classTitle": one["class"]}
            geometry = {
                "position": dict(zip("xyz", one["center"], strict=True)),
                "dimensions": {"x": width, "y": length, "z": height},
                "rotation": {"x": 0, "y": 0, "z": one["yaw"] - np.pi / 2},
            }
            figure = {"objectKey": key, "geometryType": "cuboid_3d", "geometry": geometry}
            frames[-1]["figures"].append(figure)
        file = {"objects": [*objects.values()], "figures": frames[-1]["figures"]}
        (tmp_path / f"project/ds0/ann/{stem}.pcd.json").write_text(json.dumps(file))
    (tmp_path / "episode").mkdir()
    episode = {"objects": [*objects.values()], "frames": frames}
    (tmp_path / "episode/annotation.json").write_text(json.dumps(episode))
    scans = {k: f"{stem}.pcd" for k, stem in enumerate(stems(drive))}
    (tmp_path / "episode/frame_pointcloud_map.json").write_text(json.dumps(scans))
    shutil.make_archive(tmp_path / "project", "zip", tmp_path / "project")
    places = "project/ds0/ann", "project", "project.zip", "episode"
    assert len({comes_back(drive, out, place) for place in places}) == 1


def test_superviselys_form_as_datumaro_writes_it_for_cvat(two, export, comes_back):
    folder = export(two / "a-out", "cvat")
    ask("datumaro_converts", folder / "annotations.zip", folder / "sly")
    comes_back(two / "set/a", two / "a-out", folder / "sly", least=93)


@pytest.mark.parametrize("saved", [[], ["000001"], ["000000", "000001", "000002", "000003"]])
def test_labelcloud_may_have_changed_its_format_for_some_files(saved, two, export, comes_back):
    labels = export(two / "a-out", "labelcloud") / "labels"
    settings = labels / "_classes.json"
    settings.write_text(settings.read_text().replace("centroid_rel", "centroid_abs"))
    for path in (labels / f"{stem}.json" for stem in saved):
        file = json.loads(path.read_text())
        for one in file["objects"]:
            one["rotations"]["z"] = np.degrees(one["rotations"]["z"]) % 360
            one["dimensions"]["width"] *= -1
        path.write_text(json.dumps(file))
    comes_back(two / "set/a", two / "a-out", labels)


def test_a_result_that_was_set_to_kept_is_a_label(frustum, two, comes_back, tmp_path):
    labels = shutil.copytree(two / "a-out/lidar_boxes", tmp_path / "labels2")
    count = comes_back(two / "set/a", two / "a-out", labels)
    for path in labels.iterdir():
        file = json.loads(path.read_text())
        file["objects"] = [one | {"points": 0} for one in file["objects"]]
        path.write_text(json.dumps(file))
    assert comes_back(two / "set/a", two / "a-out", labels) == count


def test_openpcdet_gets_classes_that_it_can_sample_and_the_grounds_height(two, export, tmp_path):
    out = shutil.copytree(two / "a-out", tmp_path / "out")
    last = out / "lidar_boxes/000003.json"
    last.write_text(last.read_text().replace('"Car"', '"Bus"'))
    folder = export(out, "openpcdet")
    training = (folder / "ImageSets/train.txt").read_text().split()
    sampled = {one["class"] for x in training for one in kept_of(out, x) if one["points"] >= 5}
    settings = yaml.safe_load((folder / "settings.yaml").read_text())
    assert settings["CLASS_NAMES"] == (folder / "classes.txt").read_text().split()
    assert {*settings["CLASS_NAMES"]} == sampled
    assert "Bus" not in sampled
    anchor = settings["ANCHOR_GENERATOR_CONFIG"][0]
    assert anchor["class_name"] == "Car"
    assert anchor["anchor_bottom_heights"] == pytest.approx([-1.8], abs=0.3)
    assert anchor["anchor_sizes"][0] == pytest.approx([4.2, 1.8, 1.6], rel=0.2)
    assert settings["POINT_CLOUD_RANGE"][2] < -2.5


def test_kitti_tracking_takes_the_camera_that_faces_forward(frustum, two, tmp_path):
    said = frustum("export", two / "a-out", "--to", "kitti-mot", "--out", tmp_path).stderr
    assert "in the camera c1" in said


@pytest.mark.parametrize(
    "words",
    [
        "infer set/a --boxes labels --track --no-track",
        "infer set/a --boxes labels --boxes labels",
        "infer set/a --boxes labels --yolo-score none",
        "infer set/a --boxes labels --export none,pcd",
        "infer set/a --boxes labels --protocol kitti --min-track-score 0.5",
        "infer set/a --boxes labels --rig set/rig.toml --calib-dir calib",
        "infer set/a --detector-set detect.min_score=0.1 --detector-set detect.min_score=0.2",
        "track a-out --point-width 5",
        "export set/a a-out --data set/b --to cvat",
        "export a-out --to cvat --protocol kitti",
        "export a-out --to cvat --label-frame lidar",
    ],
)
def test_a_flag_that_would_have_no_effect_is_refused(words, frustum, two, tmp_path):
    frustum(*words.split(), "--out", tmp_path / "out", cwd=two, status=2)


def test_one_flag_for_reading_leaves_the_runs_others_in_force(frustum, two, export, tmp_path):
    drive = shutil.copytree(two / "set/a", tmp_path / "far/drive")
    flags = ["--rig", two / "set/rig.toml", "--boxes", "labels", "--out", tmp_path / "out"]
    frustum("infer", drive, *flags)
    export(tmp_path / "out", "labelcloud", "--intensity-max", 100)


def test_a_folder_may_hold_a_zip_file_for_each_sequence(two, export, comes_back, tmp_path):
    folder, saved = export(two / "out", "cvat"), tmp_path / "saved"
    saved.mkdir()
    for path in folder.glob("*/annotations.zip"):
        shutil.copy(path, saved / f"{path.parent.name}.zip")
    data = two / "set", two / "out"
    assert comes_back(*data, saved) == comes_back(*data, folder)


def test_two_sets_of_labels_in_one_folder_are_refused(frustum, two, export):
    folder = export(two / "out", "cvat")
    path = next(folder.glob("*/annotations.zip"))
    shutil.copy(path, path.with_name("corrected.zip"))
    score = ["eval", two / "set", two / "out", "--label-dir"]
    assert "name one of them" in frustum(*score, folder, status=1).stderr
    folder = export(two / "out", "labelcloud")
    shutil.copytree(export(two / "out", "openpcdet"), folder, dirs_exist_ok=True)
    assert "remove one of them" in frustum(*score, folder / "labels", status=1).stderr
