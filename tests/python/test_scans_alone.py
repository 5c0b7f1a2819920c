"""Objects from the scans alone, through every front end."""

import json
import shutil

import numpy as np
import pytest
from bag_drives import as_recording
from bag_recordings import write
from conftest import BUILD, program, results
from drives import (
    camera,
    kept,
    read_instances,
    read_objects,
    read_scan,
    reference_figures,
    stems,
    turn,
    write_rig,
)

import frustum as fr


@pytest.fixture(scope="module")
def town(frustum, tmp_path_factory):
    """A moving drive with two cameras in `seen`, and its scans alone in `scans`, with results."""
    folder = tmp_path_factory.mktemp("town")
    rig = write_rig(folder / "two.toml", {"a": camera(0), "b": camera(60)})
    flags = ["--rig", rig, "--world", "town", "--moving", "--scenes", 6, "--seed", 4]
    frustum("simulate", folder / "seen", *flags)
    shutil.copytree(
        folder / "seen", folder / "scans", ignore=shutil.ignore_patterns("images", "rig.toml")
    )
    assert "warning" not in frustum("infer", folder / "scans", "--out", folder / "out").stderr
    return folder


@pytest.fixture
def score(frustum, tmp_path):
    def run(drive, out, *flags):
        frustum("eval", drive, out, "--json", tmp_path / "scores.json", *flags)
        return json.loads((tmp_path / "scores.json").read_text())["all"]

    return run


def moved(drive, target, rotation, shift=0):
    """The drive's scans and labels in another LiDAR frame, with no poses."""
    from scipy.spatial.transform import Rotation

    for name in "lidar", "labels":
        (target / name).mkdir(parents=True)
    for stem in stems(drive):
        points = read_scan(drive / f"lidar/{stem}.pcd")[:, :3] @ rotation.T + shift
        np.save(target / f"lidar/{stem}.npy", points.astype("f4"))
        labels = [
            {
                "class": one["class"],
                "size": one["size"],
                "center": (rotation @ one["center"] + shift).tolist(),
                "rotation": dict(zip("xyzw", Rotation.from_matrix(axes).as_quat(), strict=True)),
            }
            for one in read_objects(drive / f"labels/{stem}.json")
            for axes in [rotation @ turn(2, np.degrees(one["yaw"]))]
        ]
        (target / f"labels/{stem}.json").write_text(json.dumps({"objects": labels}))
    return target


def test_a_folder_of_scans_needs_no_flag_and_every_label_counts(town, score):
    figures = score(town / "scans", town / "out")
    expected = reference_figures(town / "scans", town / "out")["all"]
    assert {key: figures[key] for key in expected} == pytest.approx(expected, abs=0.05)
    assert figures["pq"] > 70
    assert 50 < figures["ready"] < figures["recall"]
    objects = read_objects(town / "out/lidar_boxes/000002.json")
    assert all(one["cameras"] == {} for one in objects)
    assert all("track" in one for one in objects if one["status"] == "kept")
    assert min(one["center"][0] for one in objects) < -15
    assert "from above" in (town / "out/index.html").read_text()


def test_in_view_counts_only_what_a_camera_faces(town, score):
    figures = score(town / "seen", town / "out", "--in-view")
    expected = reference_figures(town / "seen", town / "out", {"a": camera(0), "b": camera(60)})
    assert figures["objects"] == expected["all"]["objects"]
    assert figures["objects"] < score(town / "seen", town / "out")["objects"]


def test_the_labels_themselves_are_all_ready_and_flipped_cars_are_not(town, run, score, tmp_path):
    out = run(town / "scans", "--no-track")
    labels = tmp_path / "own"
    shutil.copytree(out / "lidar_boxes", labels)
    figures = score(town / "scans", out, "--label-dir", labels, "--classes", "Car")
    assert figures["ready"] == pytest.approx(100 * figures["recall"] / 100, abs=5)
    for path in labels.iterdir():
        objects = read_objects(path)
        for one in objects:
            one["yaw"] += np.pi
            del one["rotation"]
        path.write_text(json.dumps({"objects": objects}))
    assert score(town / "scans", out, "--label-dir", labels, "--classes", "Car")["ready"] == 0


def test_find_lidar_ignores_the_cameras_and_threads_change_nothing(town, run):
    assert kept(run(town / "seen", "--find", "lidar", "--threads", 1)) == kept(town / "out")
    assert results(run(town / "scans", "--threads", 3)) == results(town / "out")


@pytest.mark.parametrize(
    ("rotation", "shift"),
    [(turn(1, 15), 0), (turn(0, 180), 0), (np.eye(3), [0, 0, 1.8]), (turn(0, -20), [0, 0, -6])],
    ids=["pitched", "upside down", "origin on the road", "rolled on a mast"],
)
def test_the_scan_says_where_the_ground_is(rotation, shift, town, run, score, tmp_path):
    level = score(town / "scans", run(town / "scans", "--no-track"))
    drive = moved(town / "scans", tmp_path / "moved", rotation, shift)
    assert score(drive, run(drive, "--no-track"))["pq"] > level["pq"] - 4
    assert "warning" not in run.done.stderr


def test_one_scan_and_python_give_the_folders_objects(town, run, tmp_path):
    scan = shutil.copy(town / "scans/lidar/000002.pcd", tmp_path)
    expected = read_instances(town / "out/untracked", "000002")
    assert np.array_equal(read_instances(run(scan), "000002"), expected)
    found = fr.Segmenter()(read_scan(tmp_path / "000002.pcd"))
    assert np.array_equal(found.point_instances > 0, expected > 0)
    frame = fr.Drive(town / "seen")[2]
    assert np.array_equal(fr.Segmenter(find="lidar")(frame).point_instances > 0, expected > 0)
    near = fr.Segmenter(reach=15)(frame.points)
    assert 0 < len(near.objects) < len(found.objects)


def test_python_tracks_draws_and_reads_them(town):
    drive, segmenter = fr.Drive(town / "scans"), fr.Segmenter()
    tracked = fr.track(drive, [segmenter(frame) for frame in drive])
    stored = fr.Results(town / "out")["000003"]
    assert len(tracked[3].objects) == len(stored.objects)
    assert fr.picture(drive[3], stored).width == 1200
    assert fr.Segmenter()(np.zeros((0, 3))).objects == []
    with pytest.warns(fr.InputWarning, match="must be in metres"):
        segmenter(drive[0].points[:, :3] * 100)


def test_both_sources_give_each_object_once(town, run, score):
    def figures(*flags):
        return score(town / "seen", run(town / "seen", "--boxes", "labels", "--no-track", *flags))

    both = figures("--find", "both")
    assert both["recall"] > figures()["recall"] + 10
    assert both["pq"] > score(town / "scans", town / "out/untracked")["pq"] - 2


def test_another_detectors_boxes_are_labelled_and_a_changed_one_again(
    frustum, town, score, tmp_path
):
    boxes, out = shutil.copytree(town / "scans/labels", tmp_path / "boxes"), tmp_path / "out"
    command = ["infer", town / "scans", "--boxes-3d", boxes, "--no-track", "--out", out]
    frustum(*command)
    assert score(town / "scans", out)["pq"] > score(town / "scans", town / "out/untracked")["pq"]
    (boxes / "000001.json").write_text('{"objects": []}')
    frustum(*command)
    assert read_objects(out / "lidar_boxes/000001.json") == []
    assert json.loads((out / "summary.json").read_text())["scenes_resumed"] == 5


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        ("--boxes labels", 1, "has no camera"),
        ("--find lidar --boxes labels", 2, "takes no 2D boxes"),
        ("--find cameras --reach 20", 2, "takes no --proposer"),
        ("--reach 1000", 2, "between 1 and 300"),
        ("--proposer road", 1, "is a Frustum-PointNet"),
        ("--model scan", 1, "is a proposer"),
    ],
)
def test_flags_that_do_not_fit_are_refused(flags, status, said, town, run):
    run(town / "scans", *flags.split(), status=status)
    assert said in run.done.stderr


def test_images_with_no_calibration_are_not_passed_over_in_silence(town, run, tmp_path):
    drive = shutil.copytree(town / "seen", tmp_path / "drive")
    (drive / "rig.toml").unlink()
    run(drive)
    assert "images is not used" in run.done.stderr


@pytest.mark.parametrize("tool", ["cvat", "sustech", "labelcloud", "openpcdet"])
def test_exports_come_back_as_labels(tool, frustum, town, score, tmp_path):
    frustum("export", town / "out", "--to", tool, "--out", tmp_path / tool)
    assert score(town / "scans", town / "out", "--label-dir", tmp_path / tool)["box_iou"] > 90


def test_check_and_the_viewer_need_no_camera(frustum, town, tmp_path):
    said = frustum("check", town / "scans", cwd=tmp_path).stdout
    assert "1.8" in said.split("Ground")[1][:15]
    assert said.endswith("No problem was found.\n")
    export = ["export", town / "out", "--to", "kitti-mot", "--out", tmp_path / "mot"]
    assert "this drive has none" in frustum(*export, status=2).stderr
    plugin = program(BUILD / "bin/rerun-loader-frustum")
    plugin(town / "scans/lidar/000002.pcd", "--out", tmp_path / "a.rrd")
    assert b"world/lidar/boxes" in (tmp_path / "a.rrd").read_bytes()


def test_a_bag_with_only_a_lidar(frustum, town, tmp_path):
    entries = [one for one in as_recording(town / "seen") if "camera" not in one.topic]
    frustum("infer", write(tmp_path / "lidar.bag", entries), "--out", tmp_path / "out")
    assert np.array_equal(
        read_instances(tmp_path / "out", "000002") > 0, read_instances(town / "out", "000002") > 0
    )
