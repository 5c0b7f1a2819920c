"""frustum's own reader must understand an imported drive as the bag meant it."""

import cv2
import numpy as np
import pytest
from bag_drives import (
    BASE_FROM_LIDAR,
    CAMERA_FROM_LIDAR,
    IMAGES,
    INFOS,
    MATRIX,
    changed,
    picture,
    recording,
    without,
    world_from_base,
)
from bag_recordings import at, cloud, placed

import frustum

POINT = np.array([[9.0, -1, 0.5]])
BARREL = np.array([-0.2, 0.05, 0.01, -0.02, 0.01])
RECTIFIED = np.array([[50.0, 0, 32, -25], [0, 50, 24, 0], [0, 0, 1, 0]])
TURN = placed(yaw=1, pitch=2)[:3, :3]


def pixel_of_point(drive):
    return frustum.Drive(drive.path)[0].views[0].camera.project(POINT)[0]


def projected(matrix, coefficients, project=cv2.projectPoints, shift=0, turn=None):
    seen = POINT @ CAMERA_FROM_LIDAR[:3, :3].T + CAMERA_FROM_LIDAR[:3, 3] + [shift, 0, 0]
    seen = seen if turn is None else seen @ turn.T
    return project(seen[None], np.zeros(3), np.zeros(3), matrix, coefficients)[0].ravel()


def test_times_poses_and_images(bags):
    frame = frustum.Drive(bags.imports(recording()).path)[2]
    assert frame.time == pytest.approx(1_700_000_000.2, abs=1e-6)
    np.testing.assert_allclose(frame.pose, world_from_base(0.2) @ BASE_FROM_LIDAR, 0, atol=1e-5)
    assert np.array_equal(frame.views[0].image, picture(6))


@pytest.mark.parametrize(
    ("model", "coefficients", "project"),
    [
        ("plumb_bob", BARREL, cv2.projectPoints),
        ("rational_polynomial", np.r_[BARREL, 0.3, -0.1, 0.02], cv2.projectPoints),
        ("equidistant", BARREL[:4], cv2.fisheye.projectPoints),
    ],
)
def test_a_lens_projects_as_opencv_does(bags, model, coefficients, project):
    drive = bags.imports(changed(recording(1), INFOS, distortion_model=model, d=coefficients))
    expected = projected(MATRIX, coefficients, project)
    np.testing.assert_allclose(pixel_of_point(drive), expected, atol=1e-3)


def test_a_calibration_file_is_used_as_the_flags_say(bags, tmp_path):
    matrices = {
        "camera_matrix": MATRIX,
        "distortion_coefficients": BARREL[None],
        "rectification_matrix": TURN,
        "projection_matrix": RECTIFIED,
    }
    text = "image_width: 64\nimage_height: 48\ndistortion_model: plumb_bob\n"
    for key, one in matrices.items():
        text += f"{key}: {{rows: {len(one)}, cols: {len(one.T)}, data: {one.ravel().tolist()}}}\n"
    (tmp_path / "ost.yaml").write_text(text)
    raw = without(recording(1), INFOS)
    rectified = changed(without(recording(1), INFOS), IMAGES, name="/camera/front/image_rect")
    for entries, flags, expected in [
        (raw, "ignore", projected(MATRIX, BARREL)),
        (raw, "ignore --calibrated-on rectified", projected(MATRIX, BARREL, turn=TURN.T)),
        (rectified, "ignore", projected(RECTIFIED[:, :3], None)),
        (rectified, "ignore --calibrated-on raw", projected(RECTIFIED[:, :3], None, turn=TURN)),
        (rectified, "apply", projected(RECTIFIED[:, :3], None, shift=-0.5)),
    ]:
        flags = "--calibration", tmp_path / "ost.yaml", "--baseline", *flags.split()
        drive = bags.imports(entries, *flags)
        np.testing.assert_allclose(pixel_of_point(drive), expected, atol=1e-3)


def test_a_point_keeps_its_place_in_a_cloud_with_holes_and_more_fields(bags):
    fields = [("t", "f8"), *((axis, "f4") for axis in "xyz"), ("echoes", "u2", 2)]
    points = np.zeros((2, 3), [*fields, ("intensity", "u1")])
    points["x"] = [[1, 2, np.nan], [4, 5, 6]]
    points["intensity"] = 51
    entries = [*without(recording(1), "/points"), cloud("/points", at(0), "lidar", points)]
    read = frustum.Drive(bags.imports(entries).path)[0].points
    np.testing.assert_array_equal(read[:, 0], points["x"].ravel())
    assert read[4, 3] == pytest.approx(0.2)
