"""Exports for other tools, read by those tools' own code, and the way back from them."""

import json
import shutil
import zipfile
from collections import defaultdict

import h5py
import numpy as np
import pytest
from drives import camera, read_objects, read_poses, read_scan, stems, turn, write_rig
from other_tools import ask
from PIL import Image
from reviews import listed
from scipy.spatial.transform import Rotation

ODD_CLASS = 'fork "lift"/é <b>'
SIGNS = np.array(np.meshgrid(*[[-0.5, 0.5]] * 3)).reshape(3, -1).T


def corners(center, size, axes):
    return center + SIGNS * size @ axes.T


def same_points(a, b, tolerance):
    distances = np.linalg.norm(np.array(a)[:, None] - np.array(b), axis=2)
    return max(distances.min(0).max(), distances.min(1).max()) < tolerance


def boxes_of(out):
    """The kept objects by frame, each with its axes and corners."""
    frames = {}
    for path in sorted((out / "lidar_boxes").iterdir()):
        frames[path.stem] = [one for one in read_objects(path) if one["status"] == "kept"]
        for one in frames[path.stem]:
            one["axes"] = Rotation.from_quat([one["rotation"][k] for k in "xyzw"]).as_matrix()
            one["corners"] = corners(one["center"], one["size"], one["axes"])
    return frames


def pairs(ours, theirs):
    assert theirs.keys() == ours.keys()
    assert sum(map(len, ours.values())) > 10
    return [pair for stem in ours for pair in zip(ours[stem], theirs[stem], strict=True)]


def read_pcd(data):
    return np.frombuffer(data.split(b"DATA binary\n", 1)[1], "f4").reshape(-1, 4)


@pytest.fixture(scope="module")
def tilted(frustum, tmp_path_factory):
    """A drive whose LiDAR is tilted and turned, and its results, with an odd class name."""
    folder = tmp_path_factory.mktemp("tilted")
    mount = np.eye(4)
    mount[:3, :3] = turn(0, 17) @ turn(1, -24) @ turn(2, 100)
    cameras = {"back": camera(180), "front": camera(0), "left": camera(60)}
    for keys in cameras.values():
        keys["camera_from_lidar"] = (keys["camera_from_lidar"] @ mount.T).tolist()
    rig = write_rig(folder / "rig.toml", cameras)
    rig.write_text(rig.read_text().replace("[lidar]", f"[lidar]\nup = {mount[:3, 2].tolist()}"))
    drive, out = folder / "my drïve", folder / "out"
    frustum("simulate", drive, "--rig", rig, "--moving", "--scenes", 4, "--seed", 4)
    frustum("infer", drive, "--boxes", "labels", "--model", "sim", "--track", "--out", out)
    for path in out.glob("lidar_boxes/*"):
        file = json.loads(path.read_text())
        for one, name in zip(file["objects"], [ODD_CLASS, "Cyclist"], strict=False):
            one["class"] = name
        path.write_text(json.dumps(file))
    assert abs(boxes_of(out)["000000"][0]["axes"][2, 2]) < 0.9
    return drive, out


@pytest.fixture
def export(frustum, tilted, tmp_path):
    def run(tool, *flags, results=tilted[1], status=0):
        folder = tmp_path / tool
        run.done = frustum("export", results, "--to", tool, "--out", folder, *flags, status=status)
        return folder

    return run


@pytest.fixture
def read_back(frustum, tilted, tmp_path):
    """Scores the results against corrected labels, and holds them to be the same boxes."""

    def check(labels, least_iou=99.9):
        drive, out = tilted
        flags = ["--label-dir", labels.relative_to(tmp_path), "--objects", "objects.jsonl"]
        table = frustum("eval", drive, out, *flags, cwd=tmp_path).stdout
        rows = [*map(json.loads, (tmp_path / "objects.jsonl").read_text().splitlines())]
        matched = [row for row in rows if row["label"] and row["instance"]]
        assert len(matched) > 10
        ours = boxes_of(out)
        for row in matched:
            one = ours[row["scene"]][row["label"] - 1]
            assert (row["instance"], row["class"]) == (one["instance"], one["class"])
            assert row["box_iou"] > least_iou
        assert table.split("\nall ")[1].split()[4] == "0.0"  # None is backwards.
        return table

    return check


def test_datumaro_reads_the_cvat_export_and_its_own_copy_comes_back(export, read_back, tilted):
    drive, out = tilted
    folder = export("cvat")
    theirs = ask("datumaro_reads", folder / "annotations.zip", folder / "saved")
    for one, read in pairs(boxes_of(out), theirs):
        assert read["class"] == one["class"]
        assert read["attributes"]["track_id"] == one["track"]
        assert read["attributes"]["filled"] == one.get("filled", False)
        assert read["center"] + read["size"] == pytest.approx(
            one["center"] + one["size"], abs=0.006
        )
        assert Rotation.from_euler("XYZ", read["angles"]).as_matrix() == pytest.approx(
            one["axes"], abs=0.02
        )
    assert ODD_CLASS in [
        label["name"] for label in json.loads((folder / "labels.json").read_text())
    ]
    with zipfile.ZipFile(folder / "task.zip") as task:
        assert task.testzip() is None
        assert len(task.namelist()) == 4 * len(stems(drive))
        scan = read_scan(drive / "lidar/000002.pcd")
        assert read_pcd(task.read("pointcloud/000002.pcd")) == pytest.approx(scan, abs=1e-6)
        picture = task.read("related_images/000002_pcd/back.png")
        assert picture == (drive / "images/back/000002.png").read_bytes()
    assert "HOTA" in read_back(folder / "annotations.zip")
    read_back(folder / "saved", least_iou=93)
    shutil.make_archive(folder / "from cvat", "zip", folder / "saved")
    read_back(folder / "from cvat.zip", least_iou=93)


def interpolated_as_in_cvat(frames):
    """Datumaro's cuboids, with those between a track's key frames made again from these alone."""
    keys = defaultdict(list)
    for number, cuboids in enumerate(frames.values()):
        for one in cuboids:
            if one["attributes"]["keyframe"]:
                keys[one["attributes"]["track_id"]].append((number, one))
    for number, cuboids in enumerate(frames.values()):
        for one in cuboids:
            numbers, own = zip(*keys[one["attributes"]["track_id"]], strict=True)
            values = np.array([[*key["center"], *key["size"], *key["angles"]] for key in own])
            assert numbers[0] <= number <= numbers[-1]
            center, size, angles = np.split(
                np.r_[[np.interp(number, numbers, x) for x in values.T]], 3
            )
            one["corners"] = corners(center, size, Rotation.from_euler("XYZ", angles).as_matrix())
            one["shown"] = own[np.searchsorted(numbers, number, side="right") - 1]["attributes"]
    return frames


@pytest.mark.parametrize("recording", ["simulated", "pandaset"])
def test_cvat_interpolates_our_boxes_from_few_key_frames(recording, request, export, tmp_path):
    out = request.getfixturevalue("tracked" if recording == "simulated" else "labelled_pandaset")
    folder = export("cvat", results=out)
    theirs = ask("datumaro_reads", folder / "annotations.zip", tmp_path / "saved")
    both = pairs(boxes_of(out), interpolated_as_in_cvat(dict(sorted(theirs.items()))))
    confidences = {one["track"]: one["confidence"] for one in listed(out)}
    errors = [np.linalg.norm(read["corners"] - one["corners"], axis=1).max() for one, read in both]
    for one, read in both:
        assert read["shown"]["filled"] == one.get("filled", False)
        assert read["shown"]["confidence"] == pytest.approx(confidences[one["track"]], abs=0.0101)
    keys = sum(read["attributes"]["keyframe"] for _, read in both)
    print(f"{keys} key frames for {len(both)} boxes, at most {max(errors):.4f} m off")
    assert max(errors) < 0.0501
    assert keys <= len(both) / 2
    label = json.loads((folder / "labels.json").read_text())[0]
    assert [one["name"] for one in label["attributes"]] == ["confidence", "filled"]


def test_labelcloud_reads_our_boxes_and_its_own_copy_comes_back(export, read_back, tilted):
    folder = export("labelcloud")
    read_back(folder / "labels")
    for one, read in pairs(boxes_of(tilted[1]), ask("labelcloud_reads", cwd=folder)):
        assert read["class"] == one["class"]
        assert same_points(read["corners"], one["corners"], 1e-4)
    read_back(folder / "labels")


def test_sustech_has_boxes_clouds_and_cameras(export, read_back, tilted):
    drive, out = tilted
    scene = export("sustech") / "data" / drive.name
    theirs = {path.stem: json.loads(path.read_text()) for path in scene.glob("label/*")}
    for one, read in pairs(boxes_of(out), theirs):
        center, angles, size = (
            [*read["psr"][key].values()] for key in ("position", "rotation", "scale")
        )
        axes = Rotation.from_euler("XYZ", angles).as_matrix()
        assert corners(center, size, axes) == pytest.approx(one["corners"], abs=1e-4)
        assert read["obj_id"] == str(one["track"])
        assert read["obj_attr"].startswith("confidence ")
        assert read["obj_attr"].endswith(", filled") == ("annotator" in read) == ("filled" in one)
        assert read["obj_type"] == one["class"].replace("Cyclist", "BicycleRider")
        for name, (left, top, right, bottom) in one["cameras"].items():
            calibration = json.loads((scene / f"calib/camera/{name}.json").read_text())
            seen = np.reshape(calibration["extrinsic"], (4, 4)) @ [*center, 1]
            u, v, depth = np.reshape(calibration["intrinsic"], (3, 3)) @ seen[:3]
            assert left < u / depth < right or left == 0 or right == 320
            assert top < v / depth < bottom or bottom == 180
    scan = read_scan(drive / "lidar/000001.pcd") * [1, 1, 1, 255]
    assert read_pcd((scene / "lidar/000001.pcd").read_bytes()) == pytest.approx(scan, abs=1e-3)
    assert "HOTA" in read_back(scene / "label")
    for stem, pose in read_poses(drive).items():  # As the tool's world.js puts it together.
        read = json.loads((scene / f"ego_pose/{stem}.json").read_text())
        vehicle = turn(2, -read["azimuth"]) @ turn(0, read["pitch"]) @ turn(1, read["roll"])
        place = [read[key] for key in "xyz"] + vehicle @ [0, 0, 0.4]
        assert np.c_[vehicle @ turn(2, 180), place] == pytest.approx(pose[:3], abs=1e-4)


def test_sustech_gets_one_kind_of_image(export, tilted, tmp_path):
    drive = shutil.copytree(tilted[0], tmp_path / "mixed")
    Image.open(drive / "images/back/000001.png").save(drive / "images/back/000001.jpg")
    (drive / "images/back/000001.png").unlink()
    images = list(export("sustech", "--data", drive).glob("data/mixed/camera/*/*"))
    assert len(images) == 12
    assert {(path.suffix, Image.open(path).format) for path in images} == {(".jpg", "JPEG")}


def test_openpcdet_gets_an_upright_scan_with_the_same_boxes(export, tilted):
    drive, out = tilted
    folder = export("openpcdet")
    for stem, objects in boxes_of(out).items():
        level = np.loadtxt(folder / f"level_from_lidar/{stem}.txt").reshape(3, 3)
        scan, points = (
            read_scan(drive / f"lidar/{stem}.pcd"),
            np.load(folder / f"points/{stem}.npy"),
        )
        assert np.c_[points[:, :3] @ level, points[:, 3]] == pytest.approx(scan, abs=1e-4)
        lines = (folder / f"labels/{stem}.txt").read_text().splitlines()
        for one, line in zip(objects, lines, strict=True):
            *numbers, name = line.split(" ")
            x, y, z, *size, heading = map(float, numbers)
            assert name == one["class"].replace(" ", "_")
            upright = corners([x, y, z], size, turn(2, np.degrees(heading)))
            assert upright @ level == pytest.approx(one["corners"], abs=1e-3)
    lists = [(folder / f"ImageSets/{name}.txt").read_text().split() for name in ("train", "val")]
    assert lists == [stems(drive)[:3], stems(drive)[3:]]


def test_the_nuscenes_devkit_reads_both_files(export, tilted):
    drive, out = tilted
    theirs, poses = ask("nuscenes_reads", export("nuscenes")), read_poses(drive)
    assert "left out" in export.done.stderr
    names = {"Car": "car", "Cyclist": "bicycle", "Pedestrian": "pedestrian"}
    ours = {
        stem: sorted(
            (one for one in objects if one["class"] in names), key=lambda one: -one["score"]
        )
        for stem, objects in boxes_of(out).items()
    }
    for kind in ("detection", "tracking"):
        for one, read in pairs(ours, theirs[kind]):
            pose = poses[read["sample_token"]]
            assert same_points(read["corners"], one["corners"] @ pose[:3, :3].T + pose[:3, 3], 1e-3)
            assert read["velocity"] == pytest.approx((pose[:3, :3] @ one["velocity"])[:2], abs=1e-4)
            assert read[f"{kind}_name"] == names[one["class"]]
            assert read.get("tracking_id", str(one["track"])) == str(one["track"])


def test_trackeval_reads_kitti_tracks_and_they_are_our_boxes(frustum, export, tilted, tmp_path):
    folder = export("kitti-mot", "--camera", "front")
    theirs = ask("trackeval_scores", folder, folder)["Car"]
    frustum("eval", folder, folder, "--json", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["Car"] == pytest.approx(theirs)
    assert theirs["objects"] > 5
    assert theirs["hota"] > 50
    rows = dict(row.split(":") for row in (folder / "calib/0000.txt").read_text().splitlines())
    pose = np.array(rows["Tr_velo_to_cam"].split(), float).reshape(3, 4)
    ours = boxes_of(tilted[1])
    for row in map(str.split, (folder / "data/0000.txt").read_text().splitlines()):
        (one,) = (one for one in ours[f"{int(row[0]):06}"] if one["track"] == int(row[1]))
        height, width, length, x, y, z, heading = map(float, row[10:17])
        axes = turn(1, np.degrees(heading))
        seen = corners([x, y - height / 2, z], [length, height, width], axes)
        assert same_points(seen, one["corners"] @ pose[:, :3].T + pose[:, 3], 2e-3)
        assert row[2] == ("Misc" if one["class"] == ODD_CLASS else one["class"])
    export("kitti-mot", "--camera", "side", status=2)
    assert "one of back, front, left" in export.done.stderr


@pytest.mark.parametrize(
    "tool", ["cvat", "sustech", "labelcloud", "openpcdet", "nuscenes", "kitti-mot"]
)
def test_every_export_takes_untracked_scenes_and_never_overwrites_an_edit(
    export, run, own_scenes, tool
):
    out = run(own_scenes, "--boxes", "labels")
    folder = export(tool, results=out)
    files = {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}
    export(tool, results=out)
    assert all(path.read_bytes() == data for path, data in files.items())

    for path in out.glob("lidar_boxes/*"):
        path.write_text(path.read_text().replace('"Car"', '"Truck"'))
    export(tool, results=out)
    changed = [path for path, data in files.items() if path.read_bytes() != data]
    assert changed
    edited = changed[-1].read_bytes() + b" "
    changed[-1].write_bytes(edited)
    export(tool, results=out, status=3)
    assert f"{changed[-1]} was edited" in export.done.stderr
    assert changed[-1].read_bytes() == edited


def test_an_export_does_not_go_into_the_drive_or_the_results(frustum, tilted):
    for folder in tilted:
        done = frustum("export", tilted[1], "--to", "labelcloud", "--out", folder, status=2)
        assert "choose another --out" in done.stderr


def test_corrected_labels_fill_a_training_store(frustum, export, tilted, tmp_path):
    for labels in (export("cvat") / "annotations.zip", export("labelcloud") / "labels"):
        store = tmp_path / f"{labels.stem}.h5"
        frustum("prepare", tilted[0], "--label-dir", labels, "--out", store)
        with h5py.File(store) as opened:
            classes = [*opened["objects/class"][:]]
            sizes = opened["objects/box3d"][:, 3:6]
        assert classes.count(0) > 20
        ours = np.array([one["size"] for frame in boxes_of(tilted[1]).values() for one in frame])
        assert abs(sizes[:, None] - ours).max(2).min(1).max() < 1e-4


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"label_id":0', '"label_id":99', "label_id is 99"),
        ('"scale":[', '"scale":[1,', "scale must be three numbers"),
        ('"id":"000001"', '"id":"a/000000"', "the same frame"),
        ('"items"', '"things"', "Datumaro 3D"),
    ],
)
def test_bad_cvat_annotations_are_named(frustum, export, tilted, tmp_path, old, new, said):
    text = zipfile.ZipFile(export("cvat") / "annotations.zip").read("annotations/default.json")
    (tmp_path / "bad.json").write_text(text.decode().replace(old, new))
    done = frustum("eval", *tilted, "--label-dir", tmp_path / "bad.json", status=1)
    assert "bad.json" in done.stderr
    assert said in done.stderr


def test_a_damaged_or_wrong_zip_file_is_named(frustum, export, tilted):
    folder = export("cvat")
    whole = (folder / "annotations.zip").read_bytes()
    (folder / "cut.zip").write_bytes(whole[:-30])
    (folder / "changed.zip").write_bytes(whole.replace(b"cuboid_3d", b"cuboid_4d", 1))
    for name, said in {"cut": "cannot read", "changed": "damaged", "task": "Datumaro 3D"}.items():
        done = frustum("eval", *tilted, "--label-dir", folder / f"{name}.zip", status=1)
        assert said in done.stderr
