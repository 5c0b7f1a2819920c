"""A simulated drive, rewritten in nuScenes' schema, must give what the drive gives."""

import json
import shutil
from collections import defaultdict

import cv2
import numpy as np
import pytest
from drives import SIZE, read_instances, read_objects, read_scan, ring, stems, turn

LABELS = ["--boxes", "labels", "--model", "sim"]
CATEGORIES = {"Car": "vehicle.car", "Pedestrian": "human.pedestrian.adult"}
CATEGORIES |= {"Cyclist": "vehicle.bicycle", "Van": "movable_object.debris"}


def rigid(axes, place):
    return np.block([[axes, np.c_[place]], [np.zeros(3), 1]])


def pose_fields(pose):
    vector = cv2.Rodrigues(pose[:3, :3])[0].ravel()
    angle = np.linalg.norm(vector)
    rotation = [np.cos(angle / 2), *vector / 2 * np.sinc(angle / 2 / np.pi)]
    return {"translation": pose[:3, 3].tolist(), "rotation": rotation}


# nuScenes' LiDAR has y forward.
NEW_FROM_OLD = rigid(turn(2, 90), [0, 0, 0])
EGO_FROM_OLD = rigid(np.eye(3), [0.9, 0, 1.8])


class Tables:
    def __init__(self, root):
        self.root, self.rows = root, defaultdict(list)

    def add(self, table, **fields):
        token = f"{table}{len(self.rows[table])}"
        self.rows[table].append({"token": token} | fields)
        return token

    def capture(self, sample, channel, name, ego, mount, **fields):
        modality = "camera" if "camera_intrinsic" in fields else "lidar"
        sensor = self.add("sensor", channel=channel, modality=modality)
        mounted = self.add("calibrated_sensor", sensor_token=sensor, **pose_fields(mount), **fields)
        row = {
            "sample_token": sample,
            "calibrated_sensor_token": mounted,
        }
        row["timestamp"] = 15 * 10**14 + 500_000 * len(self.rows["sample"])
        row |= {"ego_pose_token": self.add("ego_pose", **pose_fields(ego))}
        row |= {"width": SIZE[0], "height": SIZE[1]}
        self.add("sample_data", **row, is_key_frame=False, filename=f"sweeps/{channel}/{name}")
        self.add("sample_data", **row, is_key_frame=True, filename=f"samples/{channel}/{name}")
        (self.root / "samples" / channel).mkdir(parents=True, exist_ok=True)
        return self.root / "samples" / channel / name

    def annotate(self, sample, label, world_from_old, rider):
        category = self.add("category", name=CATEGORIES.get(label["class"], "animal"))
        pose = world_from_old @ rigid(turn(2, np.degrees(label["yaw"])), label["center"])
        length, width, height = label["size"]
        row = {"sample_token": sample, "size": [width, length, height], **pose_fields(pose)}
        row["instance_token"] = self.add("instance", category_token=category)
        self.add("sample_annotation", **row, attribute_tokens=[rider])


@pytest.fixture
def root(drive, tmp_path):
    tables = Tables(tmp_path / "nuscenes")
    rider = tables.add("attribute", name="cycle.with_rider")
    scenes = [tables.add("scene", name=name) for name in ("scene-0061", "scene-0103")]
    for number, stem in enumerate(stems(drive)):
        sample = tables.add("sample", scene_token=scenes[number // 2])
        ego = rigid(turn(2, 70 * number) @ turn(0, 3), [400 + number, 1100, 2])
        scan = read_scan(drive / f"lidar/{stem}.pcd")
        mount = EGO_FROM_OLD @ NEW_FROM_OLD.T
        rows = np.c_[-scan[:, 1], scan[:, 0], scan[:, 2], 255 * scan[:, 3], np.zeros(len(scan))]
        rows.astype("f4").tofile(tables.capture(sample, "LIDAR_TOP", f"{stem}.pcd.bin", ego, mount))
        for k, (name, keys) in enumerate(ring(6).items()):
            # Each image is taken from another place, which its mount makes up for.
            moved = rigid(turn(2, k), [0.3 * k, 0, 0])
            mount = np.linalg.inv(moved) @ EGO_FROM_OLD @ np.linalg.inv(keys["camera_from_lidar"])
            lens = {"camera_intrinsic": [[220, 0, 160], [0, 220, 80], [0, 0, 1]]}
            path = tables.capture(sample, name, f"{stem}.png", ego @ moved, mount, **lens)
            shutil.copy(drive / f"images/{name}/{stem}.png", path)
        for label in read_objects(drive / f"labels/{stem}.json"):
            tables.annotate(sample, label, ego @ EGO_FROM_OLD, rider)
    (tables.root / "v1.0-mini").mkdir()
    for name, rows in tables.rows.items():
        (tables.root / f"v1.0-mini/{name}.json").write_text(json.dumps(rows, indent=0))
    return tables.root


def test_a_root_gives_what_its_drive_gives(root, drive, run, frustum, tmp_path):
    ours, theirs = run(drive, *LABELS), run(root, *LABELS)
    for stem in stems(drive):
        expected, found = (read_objects(out / f"lidar_boxes/{stem}.json") for out in (ours, theirs))
        assert [one["class"] for one in found] == [one["class"] for one in expected]
        centers = np.array([one["center"] for one in expected]) @ turn(2, 90).T
        np.testing.assert_allclose([one["center"] for one in found], centers, atol=0.02)
        assert np.mean(read_instances(ours, stem) != read_instances(theirs, stem)) < 1e-3
    figures = []
    for data, out in ((drive, ours), (root, theirs)):
        frustum("eval", data, out, "--json", tmp_path / "scores.json")
        figures.append(json.loads((tmp_path / "scores.json").read_text())["Car"])
    for key in ("objects", "pq", "box_iou"):
        assert figures[1][key] == pytest.approx(figures[0][key], abs=0.2)


def test_splits_and_absent_files(root, run):
    def written(*flags):
        return sorted(path.stem for path in (run(root, *LABELS, *flags) / "points").iterdir())

    assert written("--split", "mini_train") == ["000000", "000001"]
    assert written("--split", "val") == written("--split", "scene-0103") == ["000002", "000003"]
    (root / "samples/LIDAR_TOP/000001.pcd.bin").unlink()
    (root / "samples/c02/000002.png").unlink()
    assert written() == ["000000", "000002", "000003"]
    assert "Left out: 1 of the 4 samples" in run.done.stderr
    assert "no image of the camera c02" in run.done.stderr


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        ("sample", "scene1", "gone", "its scene_token 'gone' is in no table"),
        ("ego_pose", '"ego_pose3"', '"other"', "has no pose 'ego_pose3'"),
        ("sample_annotation", '"size"', '"extent"', "size"),
        ("sample_data", "}\n]", "", "sample_data.json"),
    ],
)
def test_a_broken_table_is_named(root, run, table, old, new, message):
    path = root / f"v1.0-mini/{table}.json"
    path.write_text(path.read_text().replace(old, new))
    run(root, *LABELS, status=1)
    assert path.name in run.done.stderr
    assert message in run.done.stderr


def test_an_export_has_the_samples_tokens_and_a_task_for_each_scene(root, run, frustum, tmp_path):
    out = run(root, *LABELS, "--track")
    for tool in ("nuscenes", "cvat"):
        frustum("export", out, "--to", tool, "--out", tmp_path / tool / "export")
    results = json.loads((tmp_path / "nuscenes/export/tracking.json").read_text())["results"]
    assert list(results) == [f"sample{number}" for number in range(4)]
    annotations = json.loads((root / "v1.0-mini/sample_annotation.json").read_text())
    misses = [
        min(
            np.linalg.norm(np.subtract(box["translation"], label["translation"]))
            for label in annotations
            if label["sample_token"] == token
        )
        for token, boxes in results.items()
        for box in boxes
    ]
    assert np.median(misses) < 0.5
    tasks = sorted(path.parent.name for path in tmp_path.glob("cvat/export/*/task.zip"))
    assert tasks == ["scene-0061", "scene-0103"]


def test_samples_with_one_time_are_not_tracked_together(root, run):
    table = root / "v1.0-mini/sample_data.json"
    table.write_text(json.dumps([x | {"timestamp": 0} for x in json.loads(table.read_text())]))
    run(root, *LABELS, "--track")
    assert "such as 000001 have the time of the scene before them" in run.done.stderr


@pytest.mark.parametrize("tool", ["cvat", "sustech", "labelcloud", "openpcdet"])
def test_corrected_labels_replace_the_tables(tool, root, run, frustum, tmp_path):
    out = run(root, *LABELS)
    frustum("export", out, "--to", tool, "--out", tmp_path / tool)
    figures = []
    for flags in [], ["--label-dir", tmp_path / tool]:
        frustum("eval", root, out, "--json", tmp_path / "scores.json", *flags)
        figures.append(json.loads((tmp_path / "scores.json").read_text())["all"])
    assert figures[0]["box_iou"] < 90 < figures[1]["box_iou"]
