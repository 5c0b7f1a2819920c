"""infer and eval name the likely cause of results that are wrong, and are silent otherwise."""

import json
import shutil

import numpy as np
import pytest
from drives import camera, read_objects, read_scan, turn, write_careless_boxes, write_rig


@pytest.fixture
def twelve(scenes, tmp_path):
    for path in sorted(scenes.glob("training/*/*")):
        if int(path.stem) < 12:
            (tmp_path / "data" / path.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, tmp_path / "data" / path.parent.name)
    return tmp_path / "data"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (np.eye(3), None),
        (100 * np.eye(3), "centimetres"),
        (np.diag([1, -1, 1]), "mirrored"),
        (turn(2, 20), "turned by about 20 degrees"),
    ],
)
def test_faults_of_scans(change, cause, frustum, run, twelve):
    for path in twelve.glob("velodyne/*"):
        scan = np.fromfile(path, "f4").reshape(-1, 4)
        np.c_[scan[:, :3] @ change.T, scan[:, 3]].astype("f4").tofile(path)
    out = run(twelve, "--boxes", "labels", "--quiet")
    scored = frustum("eval", twelve, out, "--quiet").stderr
    if cause:
        assert cause in run.done.stderr
        assert cause in scored
    else:
        assert run.done.stderr == ""
        assert "frustum check" not in scored


def test_other_frames_boxes(frustum, run, twelve, tmp_path):
    (tmp_path / "boxes").mkdir()
    for k in range(12):
        shutil.copy(twelve / f"label_2/{k:06}.txt", tmp_path / f"boxes/{(k + 1) % 12:06}.txt")
    out = run(twelve, "--boxes", tmp_path / "boxes", "--quiet")
    assert "another frame's" in run.done.stderr
    assert "of other frames" in frustum("eval", twelve, out, "--quiet").stderr


def test_results_with_no_2d_boxes(frustum, twelve, tmp_path):
    (tmp_path / "found").mkdir()
    for path in twelve.glob("label_2/*"):
        rows = [line.split() for line in path.read_text().splitlines() if "Dont" not in line]
        lines = [" ".join([*row[:4], "0 0 0 0", *row[8:], "0.9"]) for row in rows]
        (tmp_path / "found" / path.name).write_text("\n".join(lines))
    command = ["eval", twelve, tmp_path / "found", "--quiet"]
    assert "--unfiltered" in frustum(*command).stderr
    assert "--unfiltered" not in frustum(*command, "--unfiltered").stderr


def test_distortion_in_a_kitti_calibration(run, own_scenes):
    with (own_scenes / "calib/000000.txt").open("a") as calibration:
        calibration.write("D2: -0.3 0.1 0 0 0\n")
    run(own_scenes, "--boxes", "labels", "--quiet")
    assert "000000.txt:8: 'D2' is not used" in run.done.stderr


def test_a_scan_of_zeros_is_named(frustum, run, twelve, tmp_path):
    path = twelve / "velodyne/000005.bin"
    path.write_bytes(bytes(path.stat().st_size))
    out = run(twelve, "--boxes", "labels", "--quiet")
    checked = frustum("check", twelve, "--out", tmp_path / "c.png").stdout
    for said in run.done.stderr, checked:
        assert "hold only zeros, such as 000005" in said
    assert json.loads((out / "summary.json").read_text())["scenes_without_returns"] == ["000005"]


@pytest.fixture
def assert_quiet(frustum, run, tmp_path):
    def check(data, *flags):
        assert "warning:" not in frustum("check", data, *flags, "--out", tmp_path / "c.png").stdout
        run(data, *flags, "--quiet")
        assert run.done.stderr == ""

    return check


def move_frame(drive, cameras, new_from_old):
    """Gives a simulated drive's scans another frame, and states no height."""
    for path in drive.glob("lidar/*"):
        scan = read_scan(path)
        scan[:, :3] = scan[:, :3] @ new_from_old[:3, :3].T + new_from_old[:3, 3]
        scan.astype("f4").tofile(path.with_suffix(".bin"))
        path.unlink()
    shutil.rmtree(drive / "labels")
    old_from_new = np.linalg.inv(new_from_old)
    moved = {
        name: keys | {"camera_from_lidar": (keys["camera_from_lidar"] @ old_from_new).tolist()}
        for name, keys in cameras.items()
    }
    rig = write_rig(drive / "rig.toml", moved)
    rig.write_text(rig.read_text().replace("height = 1.8\n", ""))


@pytest.mark.parametrize(("height", "pitch"), [(1.8, 0), (4, 12), (7.5, 20)])
def test_a_mast_and_an_origin_on_the_road_draw_no_warning(
    height, pitch, frustum, assert_quiet, tmp_path
):
    cameras, drive = {"a": camera(0, pitch), "b": camera(180, pitch)}, tmp_path / "drive"
    rig = write_rig(tmp_path / "rig.toml", cameras)
    lidar = f"height = {height}\nelevations = [2, -35]\n"
    rig.write_text(rig.read_text().replace("height = 1.8\n", lidar))
    frustum("simulate", drive, "--rig", rig, "--scenes", 12, "--seed", 4)
    write_careless_boxes(drive, cameras)
    assert any(read_objects(path) for path in drive.glob("labels/*"))
    assert_quiet(drive, "--boxes", "yolo")
    raised = np.eye(4)
    raised[2, 3] = height
    move_frame(drive, cameras, raised)
    assert_quiet(drive, "--boxes", "yolo")


def test_scans_that_are_upside_down_are_still_named(frustum, own_drive, tmp_path):
    for path in own_drive.glob("lidar/*"):
        (read_scan(path) * [1, -1, -1, 1]).astype("f4").tofile(path.with_suffix(".bin"))
        path.unlink()
    shutil.rmtree(own_drive / "labels")
    assert "upside down" in frustum("check", own_drive, "--out", tmp_path / "c.png").stdout


@pytest.mark.parametrize("first", [0, 9, 18, 27])
def test_ten_frames_of_pandaset_draw_no_warning(first, assert_quiet, real_data, tmp_path):
    names = sorted(path.stem for path in real_data.glob("pandaset/lidar/*"))
    (tmp_path / "split.txt").write_text("\n".join(names[first : first + 10]))
    assert_quiet(real_data / "pandaset", "--boxes", "detr", "--split", tmp_path / "split.txt")


def test_nuscenes_draws_no_warning(assert_quiet, real_data):
    assert_quiet(real_data / "nuscenes", "--boxes", "labels")
