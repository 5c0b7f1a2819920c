"""frustum check passes good data, and names each fault that is put into it."""

import json

import cv2
import numpy as np
import pytest
from other_rig import BARREL, TURNED, OtherRig, kitti_objects, lidar_pose, read_kitti_camera


@pytest.fixture
def check(frustum, tmp_path):
    def run(data, *arguments, status=0):
        return frustum("check", data, "--out", tmp_path / "c.png", *arguments, status=status).stdout

    return run


def change_scans(folder, change):
    for path in folder.glob("velodyne/*"):
        np.asarray(change(np.fromfile(path, "f4").reshape(-1, 4)), "f4").tofile(path)


def test_good_scenes_pass_and_are_pictured(check, own_scenes, tmp_path):
    OtherRig(TURNED, BARREL).write(own_scenes, ["000000", "000001", "000002"], tmp_path / "drive")
    for data in (own_scenes, tmp_path / "drive"):
        said = check(data)
        assert "warning" not in said
        assert abs(float(said.split("Ground")[1].split()[0]) - 1.73) < 0.15
        picture = cv2.imread(str(tmp_path / "c.png")).astype(int)
        assert picture.shape == (375, 1242, 3)
        assert (np.ptp(picture, axis=2) > 200).mean() > 0.05


def test_real_scenes_pass(check, real_data):
    for name in ("kitti", "kitti-full", "kitti-tracking", "kitti-raw"):
        assert "No problem" in check(real_data / name, "--scenes", 20)


@pytest.mark.parametrize(
    ("change", "status", "verdict"),
    [
        (
            lambda scan: scan * [1, -1, 1, 1],
            1,
            "mirrored: the calibration is for points (x, -y, z)",
        ),
        (
            lambda scan: scan[:, [1, 0, 2, 3]] * [-1, 1, 1, 1],
            1,
            "turned: the calibration is for points (y, -x, z)",
        ),
        (lambda scan: scan * [1000, 1000, 1000, 1], 1, "millimetres"),
        (lambda scan: np.c_[scan, np.arange(len(scan)) % 64], 1, "--point-width 5"),
        (lambda scan: scan * [1, 1, 1, 255], 0, "No problem was found"),
        (lambda scan: scan * [1, 1, 1, 1 / 255], 0, "intensities are unlike"),
        (lambda scan: scan[:0], 1, "hold no points"),
        (lambda scan: 0 * scan, 1, "hold no points"),
    ],
)
def test_faults_of_scans(change, status, verdict, check, own_scenes):
    change_scans(own_scenes, change)
    assert verdict in check(own_scenes, "--model", "kitti", status=status)


def test_missing_pairs_and_resized_images(check, own_scenes):
    (own_scenes / "calib/000003.txt").unlink()
    (own_scenes / "image_2/000001.png").rename(own_scenes / "image_2/spare.png")
    path = str(own_scenes / "image_2/000000.png")
    cv2.imwrite(path, cv2.resize(cv2.imread(path), None, fx=1.5, fy=1.5))
    said = check(own_scenes, status=1)
    assert "1 of 4 scans have no image, such as 000001" in said
    assert "1 of 4 scans have no calibration, such as 000003" in said
    assert "spare.png" in said
    assert "resized" in said


def test_a_transform_that_goes_the_other_way_and_a_wrong_height(check, plain):
    text = (plain / "rig.toml").read_text()
    (plain / "rig.toml").write_text(text + "height = 0.6\n")
    assert "set lidar.height = 1." in check(plain)
    (plain / "rig.toml").write_text(text.replace("camera_from_lidar", "lidar_from_camera"))
    assert "the other way" in check(plain, status=1)


def test_boxes_with_no_points(check, plain):
    for path in plain.glob("yolo/0*"):
        path.write_text("0 0.5 0.04 0.05 0.08\n0 0.6 0.04 0.05 0.08\n")
    assert "8 of 8 2D boxes hold no points" in check(plain, status=1)


def test_kitti_lines_in_the_lidar_frame(check, own_scenes):
    for path in own_scenes.glob("label_2/*"):
        rectified = read_kitti_camera(own_scenes / "calib" / path.name)[2]
        lines = [
            [name, 2, 0, 0, *box, *numbers[:3], *lidar_pose(numbers, rectified)[0], numbers[6]]
            for name, box, numbers in kitti_objects(path)
            if name != "DontCare"
        ]
        path.write_text("\n".join(" ".join(map(str, line)) for line in lines))
    said = check(own_scenes, status=1)
    assert "seem to be in the LiDAR frame" in said
    assert "truncation above 1" in said


def test_a_tilted_lidar_gets_its_up_from_the_ground(run, own_scenes, tmp_path):
    axes = cv2.Rodrigues(np.radians([0, 15, 0]))[0]
    OtherRig(axes).write(own_scenes, ["000000", "000001", "000002"], tmp_path / "drive")
    run(tmp_path / "drive", "--boxes", "yolo")
    assert "warning" not in run.done.stderr
    up = json.loads("[" + run.done.stderr.split("up is (")[1].split(")")[0] + "]")
    assert np.dot(up, axes[:, 2]) > np.cos(np.radians(2))
    with (tmp_path / "drive/rig.toml").open("a") as rig:
        rig.write('up = "z"\n')
    run(tmp_path / "drive", "--boxes", "yolo")
    assert "the ground is tilted" in run.done.stderr


def test_a_detectors_own_class_numbers_taken_for_cocos(check, plain):
    (plain / "yolo/classes.txt").unlink()
    assert "--box-classes" in check(plain, status=1)
