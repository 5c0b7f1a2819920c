"""frustum check convicts a calibration only on evidence, and its advice works when followed."""

import json
import re
import shutil
import tomllib

import cv2
import numpy as np
import pytest
from drives import AHEAD, turn
from other_rig import OtherRig


def motion(rotation=None, shift=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3] = np.eye(3) if rotation is None else rotation
    matrix[:3, 3] = shift
    return matrix


def transposed(matrix):
    return motion(matrix[:3, :3].T, matrix[:3, 3])


@pytest.fixture(scope="module")
def recording(scenes, tmp_path_factory):
    """Ten scenes of a LiDAR that is turned against the camera, so that no two mistakes agree."""
    folder = tmp_path_factory.mktemp("recording")
    OtherRig(turn(2, 25)).write(scenes / "training", [f"{k:06}" for k in range(10)], folder)
    return folder


@pytest.fixture
def check(frustum, recording, tmp_path):
    def run(matrix, status, more=""):
        (tmp_path / "rig.toml").write_text(
            f"[camera]\ncalibration = '{recording}/camera.yaml'\n"
            f"camera_from_lidar = {np.asarray(matrix).tolist()}\n{more}"
        )
        flags = ["--rig", tmp_path / "rig.toml", "--out", tmp_path / "c.png"]
        return frustum("check", recording, *flags, status=status).stdout

    return run


@pytest.fixture
def truth(recording):
    rig = tomllib.loads((recording / "rig.toml").read_text())
    return np.array(rig["camera"]["camera_from_lidar"])


def advised(said):
    return np.array(json.loads(re.search(r"camera_from_lidar = (\[\[.*\]\])", said)[1]))


@pytest.mark.parametrize(
    ("mistake", "verdict", "tolerance"),
    [
        (np.linalg.inv, "go the other way.", 1e-5),
        (lambda true: motion(AHEAD) @ true, "to be for a camera frame with x forward", 1e-5),
        (lambda true: np.linalg.inv(motion(AHEAD) @ true), "other way, and to be for", 1e-5),
        (transposed, "transposed", 1e-5),
        (lambda true: true @ motion(turn(2, 90)), "the scans seem turned", 1e-5),
        (lambda true: motion(turn(1, 10)) @ true, "10 degrees about the vertical", 0.06),
        (lambda true: motion(turn(0, -6)) @ true, "6 degrees up or down", 0.06),
    ],
)
def test_the_advised_transform_is_the_true_one(mistake, verdict, tolerance, check, truth):
    said = check(mistake(truth), 1, "[lidar]\nup = 'z'")
    assert verdict in said
    np.testing.assert_allclose(advised(said), truth[:3], atol=tolerance)
    assert "No problem was found" in check(advised(said), 0)


def test_a_wrong_left_handed_is_advised_against(check, truth):
    said = check(truth @ np.diag([1, -1, 1, 1]), 1, "[lidar]\nleft_handed = true")
    assert "mirrored" in said
    assert "lidar.left_handed = false" in said
    np.testing.assert_allclose(advised(said), truth[:3], atol=1e-5)


def test_advice_is_for_the_frame_before_the_rectification(frustum, recording, truth, tmp_path):
    rectification = turn(1, 7)
    matrix = re.search(r"data: (.*)", (recording / "camera.yaml").read_text())[1]
    projection = np.c_[np.reshape(json.loads(matrix), (3, 3)), np.zeros(3)]
    camera = {"K": json.loads(matrix), "P": projection.tolist(), "R": rectification.tolist()}
    (tmp_path / "camera.json").write_text(json.dumps(camera))
    stated = motion(rectification.T) @ truth
    (tmp_path / "rig.toml").write_text(
        "[camera]\ncalibration = 'camera.json'\nrectified = true\n"
        f"lidar_from_camera = {stated.tolist()}\n[lidar]\nup = 'z'"
    )
    flags = ["--rig", tmp_path / "rig.toml", "--out", tmp_path / "c.png"]
    said = frustum("check", recording, *flags, status=1).stdout
    np.testing.assert_allclose(advised(said), stated[:3], atol=1e-5)


def test_one_box_convicts_nothing(frustum, recording, tmp_path):
    (tmp_path / "yolo").mkdir()
    (tmp_path / "yolo/000001.txt").write_text("2 0.5 0.1 0.2 0.15")
    flags = ["--boxes", tmp_path / "yolo", "--out", tmp_path / "c.png"]
    assert "too few 2D boxes to judge" in frustum("check", recording, *flags).stdout


def test_other_frames_boxes_get_no_transform(frustum, recording, tmp_path):
    boxes = shutil.copytree(recording / "yolo", tmp_path / "yolo")
    for k in range(10):
        shutil.copy(recording / f"yolo/{k:06}.txt", boxes / f"{(k + 1) % 10:06}.txt")
    flags = ["--boxes", boxes, "--out", tmp_path / "c.png"]
    said = frustum("check", recording, *flags, status=1).stdout
    assert "another frame's" in said
    assert "camera_from_lidar" not in said


def test_the_picture_has_a_legend(check, truth, tmp_path):
    check(truth, 0)
    blue, green, red = cv2.imread(str(tmp_path / "c.png"))[-1, :700].T.astype(int)
    assert (red - blue > 200).sum() > 30
    assert (green - red > 150).sum() > 30
    assert (blue - red > 200).sum() > 30


def test_pandaset_with_a_detectors_boxes(frustum, real_data, tmp_path):
    drive = real_data / "pandaset"
    flags = ["--boxes", drive / "detr", "--out", tmp_path / "c.png"]
    assert "No problem was found" in frustum("check", drive, *flags).stdout
    cameras = tomllib.loads((drive / "rig.toml").read_text())["cameras"]
    text = "version = 3\n[lidar]\nheight = 2.05\n"
    for name, keys in cameras.items():
        keys["camera_from_lidar"] = (motion(turn(1, 10)) @ keys["camera_from_lidar"]).tolist()
        text += f"[cameras.{name}]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items())
    (tmp_path / "rig.toml").write_text(text)
    said = frustum("check", drive, *flags, "--rig", tmp_path / "rig.toml", status=1).stdout
    for name in cameras:
        assert re.search(f"problem: camera {name}: the camera seems turned by about (9|10) ", said)
