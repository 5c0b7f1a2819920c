"""Another rig's recording of the same street gives the same objects."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import open3d
import pytest
from conftest import results
from other_rig import (
    BARREL,
    TURNED,
    YOLO_NUMBERS,
    OtherRig,
    kitti_objects,
    lidar_pose,
    read_kitti_camera,
)
from safetensors import safe_open

STEMS = [f"{number:06}" for number in range(4)]
SIDEWAYS = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])  # The camera looks along y.
RIGS = {
    "distorted and turned": OtherRig(TURNED, BARREL),
    "fisheye, sideways": OtherRig(SIDEWAYS, [0.03, -0.01, 0.002, 0], fisheye=True),
    "tilted, upside-down LiDAR": OtherRig(np.diag([1.0, -1, -1]), BARREL, tilt=(4, 0, 0)),
    "left-handed": OtherRig(np.diag([1.0, -1, 1])),
}


def compare(run, source, stems, rig, folder):
    """The mask IoU and the distance of the centres, for each whole object of 50 points or more."""
    kept = rig.write(source, stems, folder)
    split = folder / "split.txt"
    split.write_text("\n".join(stems))
    theirs = run(source, "--boxes", "labels", "--split", split, "--model", "kitti")
    ours = run(
        folder, "--boxes", folder / "yolo", "--nms", 1, "--model", "kitti", "--protocol", "kitti"
    )
    figures = []
    for stem in stems:
        matrix, _, rectified = read_kitti_camera(source / f"calib/{stem}.txt")
        size = cv2.imread(str(folder / f"images/{stem}.png")).shape[1::-1]
        before = np.fromfile(theirs / f"points/{stem}.label", "u4") >> 16
        after = np.fromfile(ours / f"points/{stem}.label", "u4") >> 16
        assert not np.delete(after, kept[stem]).any()
        found = json.loads((ours / f"lidar_boxes/{stem}.json").read_text())["objects"]
        for k, (name, box, numbers) in enumerate(kitti_objects(theirs / f"boxes/{stem}.txt"), 1):
            drawn = rig.redraw_box(box, matrix, size)
            is_whole = all(min(*b[:2], *(size - b[2:])) > 15 for b in (box, drawn))
            if (before == k).sum() < 50 or not is_whole:
                continue
            twin = min(found, key=lambda other, at=drawn: np.abs(other["box2d"] - at).sum())
            assert twin["class"] == name
            a, b = before == k, after[kept[stem]] == twin["instance"]
            center = rig.axes @ lidar_pose(numbers, rectified)[0]
            figures.append([(a & b).sum() / (a | b).sum(), np.linalg.norm(center - twin["center"])])
    return np.array(figures)


@pytest.mark.parametrize("rig", RIGS)
def test_simulated_scenes_give_the_same_objects(rig, run, own_scenes, tmp_path):
    figures = compare(run, own_scenes, STEMS, RIGS[rig], tmp_path / "drive")
    assert len(figures) >= 5
    assert figures[:, 0].mean() > 0.9
    assert np.median(figures[:, 1]) < 0.1


def test_a_real_frame_gives_the_same_objects(run, real_data, tmp_path):
    val = (real_data / "kitti/ImageSets/val.txt").read_text().split()
    source = real_data / "kitti/training"
    stems = [stem for stem in val if list(source.glob(f"image_2/{stem}.*"))]
    busiest = max(
        stems, key=lambda stem: (source / f"label_2/{stem}.txt").read_text().count("Car 0")
    )
    figures = compare(run, source, [busiest], RIGS["distorted and turned"], tmp_path / "drive")
    assert len(figures) >= 3
    assert figures[:, 0].min() > 0.9
    assert figures[:, 1].max() < 0.1


def test_exports_open_in_open3d_and_agree(run, plain):
    out = run(plain, "--boxes", plain / "yolo", "--export", "pcd,ply,json,objects")
    labels = np.fromfile(out / "points/000001.label", "u4")
    scan = open3d.t.io.read_point_cloud(str(plain / "lidar/000001.pcd")).point
    for name, start in (("000001.pcd", ""), ("000001.ply", "scalar_")):
        cloud = open3d.t.io.read_point_cloud(str(out / "labelled_clouds" / name)).point
        np.testing.assert_array_equal(cloud.positions.numpy(), scan.positions.numpy())
        np.testing.assert_allclose(
            cloud[start + "intensity"].numpy(), scan.intensity.numpy() / 255, atol=1e-6
        )
        assert np.array_equal(cloud[start + "instance"].numpy().ravel(), labels >> 16)
        assert np.array_equal(cloud[start + "class"].numpy().ravel(), labels & 0xFFFF)
        assert np.array_equal(cloud[start + "probability"].numpy().ravel() > 0.5, labels > 0)
        assert len(np.unique(cloud.colors.numpy(), axis=0)) == len(np.unique(labels))

    objects = json.loads((out / "lidar_boxes/000001.json").read_text())["objects"]
    objects = [one for one in objects if one["points"] > 0]
    assert len(objects) == len(list(out.glob("object_clouds/000001/*"))) > 0
    inside = 0
    for one in objects:
        own = open3d.io.read_point_cloud(
            str(out / f"object_clouds/000001/{one['instance']:04}.pcd")
        )
        assert len(own.points) == one["points"] == (labels >> 16 == one["instance"]).sum()
        turn = own.get_rotation_matrix_from_quaternion([one["rotation"][key] for key in "wxyz"])
        assert np.allclose(turn[:2, 0], [np.cos(one["yaw"]), np.sin(one["yaw"])], atol=1e-3)
        box = open3d.geometry.OrientedBoundingBox(one["center"], turn, np.add(one["size"], 0.1))
        inside += len(box.get_point_indices_within_bounding_box(own.points))
    assert inside > 0.95 * (labels > 0).sum()


def test_other_exports_replace_the_earlier_ones_and_never_the_inputs(frustum, plain, tmp_path):
    command = ["infer", plain, "--boxes", plain / "yolo", "--no-report", "--out"]
    frustum(*command, tmp_path / "out", "--export", "ply,objects")
    frustum(*command, tmp_path / "out", "--export", "json")
    assert {path.suffix for path in (tmp_path / "out").glob("*/**/*.*")} == {
        ".txt",
        ".label",
        ".json",
    }
    (plain / "yolo").rename(plain / "boxes")
    done = frustum("infer", plain, "--boxes", plain / "boxes", "--out", plain, status=2)
    assert "would overwrite" in done.stderr


def test_one_scan_with_its_files_named_or_found(run, plain, tmp_path):
    expected = results(run(plain, "--boxes", plain / "yolo"))
    expected = {path: data for path, data in expected.items() if path.stem == "000002"}
    assert results(run(plain / "lidar/000002.pcd", "--boxes", plain / "yolo")) == expected
    scan = shutil.copy(plain / "lidar/000002.pcd", tmp_path)
    image = shutil.copy(plain / "images/000002.png", tmp_path / "photo.png")
    boxes = shutil.copy(plain / "yolo/000002.txt", tmp_path / "found.txt")
    flags = ["--image", image, "--boxes", boxes, "--box-classes", "Car,Pedestrian,Cyclist"]
    alone = results(run(scan, "--rig", plain / "rig.toml", *flags))
    assert {k: v.replace(b'"time":0.0', b'"time":0.2') for k, v in alone.items()} == expected
    run(scan, *flags, status=1)
    assert "--rig" in run.done.stderr


def test_folders_of_any_name_or_none_and_several_drives(run, plain, tmp_path):
    boxes = ["--boxes", shutil.move(plain / "yolo", tmp_path / "yolo")]
    expected = results(run(plain, *boxes))
    (plain / "lidar").rename(plain / "os1")
    (plain / "images").rename(plain / "front")
    shutil.copy(plain / "front/000000.png", plain / "frustum-check.png")
    assert results(run(plain, *boxes)) == expected
    shutil.copytree(plain / "front", plain / "rear")
    run(plain, *boxes, status=1)
    assert "--image-dir" in run.done.stderr

    for drive in ("monday", "tuesday"):
        for part in ("os1", "front"):
            shutil.copytree(plain / part, tmp_path / "week" / drive, dirs_exist_ok=True)
        shutil.copytree(tmp_path / "yolo", tmp_path / "yolo-week" / drive)
        shutil.copytree(tmp_path / "yolo", tmp_path / "week" / drive / "found")
    for name in ("rig.toml", "camera.yaml"):
        shutil.copy(plain / name, tmp_path / "week")
    assert results(run(tmp_path / "week/monday", *boxes)) == expected
    shutil.copy(tmp_path / "yolo/classes.txt", tmp_path / "yolo-week")
    for boxes in (tmp_path / "yolo-week", "found"):
        labels = run(tmp_path / "week", "--boxes", boxes) / "points/tuesday/000001.label"
        assert labels.read_bytes() == expected[Path("points/000001.label")]


def write_lidar_labels(source, folder, axes, as_json):
    """With the classes renamed, and with no 2D boxes."""
    (folder / "labels").mkdir()
    names = {"Car": "Fork lift", "Pedestrian": "Worker"}
    for stem in STEMS:
        rectified = read_kitti_camera(source / f"calib/{stem}.txt")[2]
        objects = []
        for name, _, numbers in kitti_objects(source / f"label_2/{stem}.txt"):
            if name in names:
                center, forward = (axes @ vector for vector in lidar_pose(numbers, rectified))
                yaw = float(np.arctan2(forward[1], forward[0]))
                size = numbers[2::-1].tolist()
                objects.append(
                    {"class": names[name], "center": center.tolist(), "size": size, "yaw": yaw}
                )
        lines = [[*one["center"], *one["size"], one["yaw"], one["class"]] for one in objects]
        text = "\n".join(" ".join(map(str, line)) for line in lines)
        path = folder / "labels" / (stem + (".json" if as_json else ".txt"))
        path.write_text(json.dumps({"objects": objects}) if as_json else text)


@pytest.mark.parametrize("as_json", [True, False])
def test_own_classes_train_from_labels_in_the_lidar_frame(
    as_json, frustum, train, run, own_scenes, tmp_path
):
    drive = tmp_path / "drive"
    OtherRig(SIDEWAYS, BARREL).write(own_scenes, STEMS, drive)
    write_lidar_labels(own_scenes, drive, SIDEWAYS, as_json)
    classes = ["--classes", "Fork lift,Worker"]
    # The bundled model knows them under other names, so its boxes show that the labels are right.
    mapped = ["--class-map", "Fork lift=Car,Worker=Pedestrian"]
    frustum(
        "eval",
        drive,
        run(drive, "--boxes", "labels", *mapped),
        *mapped,
        "--json",
        tmp_path / "s.json",
    )
    assert json.loads((tmp_path / "s.json").read_text())["Car"]["mask_iou"] > 70

    train("--train", drive, *classes, "--config", "small", "--steps", 3, "--out", tmp_path / "run")
    with safe_open(tmp_path / "run/model.safetensors", "np") as model:
        assert json.loads(model.metadata()["classes"]) == ["Fork lift", "Worker"]
    out = run(drive, "--boxes", "labels", "--model", tmp_path / "run")
    assert json.loads((out / "summary.json").read_text())["classes"]["Fork lift"]["instances"] > 0


def test_the_simulator_takes_the_same_rig_file(frustum, own_scenes, tmp_path):
    RIGS["tilted, upside-down LiDAR"].write(own_scenes, STEMS[:1], tmp_path / "drive")
    frustum("simulate", tmp_path / "made", "--scenes", 1, "--rig", tmp_path / "drive/rig.toml")
    made, first = (
        read_kitti_camera(folder / "calib/000000.txt")
        for folder in (tmp_path / "made/training", own_scenes)
    )
    np.testing.assert_allclose(made[0], first[0])
    np.testing.assert_allclose(made[1], first[1], atol=1e-6)


@pytest.mark.parametrize("pairing", ["time", "list"])
def test_scans_and_images_of_other_names_are_paired(pairing, run, plain):
    expected = run(plain, "--boxes", plain / "yolo")
    lines = ["scan,image", ","]
    for k, stem in enumerate(STEMS):
        scan, image = f"1700000000.{k}00000", f"cam0_{1700000000_000 + 100 * k + 30}000000"
        (plain / f"lidar/{stem}.pcd").rename(plain / f"lidar/{scan}.pcd")
        (plain / f"images/{stem}.png").rename(plain / f"images/{image}.png")
        (plain / f"yolo/{stem}.txt").rename(plain / f"yolo/{image}.txt")
        lines.append(f'lidar\\{scan}.pcd,"images/{image}.png"')
    run(plain, "--boxes", plain / "yolo", status=1)
    assert "--max-time-gap" in run.done.stderr
    if pairing == "list":
        (plain / "pairs.csv").write_text("\r\n".join(lines), "utf-8-sig")
    out = run(plain, "--boxes", plain / "yolo", *(["--max-time-gap", 0.04] * (pairing == "time")))
    for k, stem in enumerate(STEMS):
        actual = (out / f"points/1700000000.{k}00000.label").read_bytes()
        assert actual == (expected / f"points/{stem}.label").read_bytes()


def test_cocos_people_and_bicycles_become_our_classes(run, plain):
    (plain / "yolo/classes.txt").unlink()
    car = next(
        line for line in (plain / "yolo/000001.txt").open() if line[0] == str(YOLO_NUMBERS["Car"])
    )
    for path in plain.glob("yolo/*"):
        path.unlink()
    (plain / "yolo/000001.txt").write_text(
        f"7{car[1:].rstrip()} 0.9\n"
        "0 0.2 0.6 0.03 0.3 0.8\n0 0.7 0.6 0.03 0.3 0.7\n1 0.7 0.7 0.08 0.2 0.6\n"
    )
    out = run(plain, "--boxes", plain / "yolo", "--class-map", "truck=Car")
    assert [name for name, *_ in kitti_objects(out / "boxes/000001.txt")] == [
        "Car",
        "Pedestrian",
        "Cyclist",
    ]
    assert "COCO's 80 classes" in run.done.stderr


def test_a_new_class_starts_as_the_one_of_its_size(train, run, own_scenes, tmp_path):
    renamed = ["--class-map", "Car=Forklift"]
    still = ["--set", "train.learning_rate=0", "--steps", 1, "--simulated", 4]
    start = ["--init", "sim", "--config", "finetune", "--classes", "Pedestrian,Forklift"]
    train("--train", own_scenes, *renamed, *start, *still, "--out", tmp_path / "run")
    after = run(own_scenes, "--boxes", "labels", *renamed, "--model", tmp_path / "run")
    before = run(own_scenes, "--boxes", "labels", "--model", "sim", "--classes", "Car,Pedestrian")
    a, b = (
        np.concatenate([np.fromfile(out / f"points/{stem}.label", "u4") >> 16 for stem in STEMS])
        for out in (after, before)
    )
    assert ((a == b) & (a > 0)).sum() > 0.98 * (a + b > 0).sum()
    a, b = (kitti_objects(out / "boxes/000001.txt") for out in (after, before))
    assert "Forklift" in [name for name, *_ in a]
    assert np.median([np.abs(p[2] - q[2]).max() for p, q in zip(a, b, strict=True)]) < 0.15


@pytest.mark.parametrize("name", ["boxes/000001.txt", "summary.json", "labelled_clouds/000001.ply"])
def test_a_users_own_files_in_the_output_folder_are_kept(name, frustum, plain, tmp_path):
    mine = tmp_path / "out" / name
    mine.parent.mkdir(parents=True)
    mine.write_text("0 0.5 0.5 0.1 0.1\n")
    done = frustum("infer", plain, "--boxes", "yolo", "--out", tmp_path / "out", status=2)
    assert "would overwrite" in done.stderr
    assert mine.read_text() == "0 0.5 0.5 0.1 0.1\n"


def test_exported_boxes_as_labels(frustum, run, plain):
    for path in plain.glob("yolo/0*"):  # Weak duplicates, which are no objects.
        lines = path.read_text().splitlines()
        path.write_text("\n".join([*lines, *(line + " 0.1" for line in lines)]))
    out = run(plain, "--boxes", "yolo")
    shutil.copytree(out / "lidar_boxes", plain / "labels")
    path = plain / "labels/000001.json"
    stored = json.loads(path.read_text())
    real = [one for one in stored["objects"] if one["points"] > 0]
    assert len(kitti_objects(run(plain, "--boxes", "labels") / "boxes/000001.txt")) == len(real) > 0
    assert "would overwrite" in frustum("eval", plain, out, "--json", path, status=2).stderr
    real[0]["yaw"] += 1
    path.write_text(json.dumps(stored))
    assert "yaw and its rotation disagree" in frustum("eval", plain, out, status=1).stderr
