"""The Python package's cameras against OpenCV, and its errors for wrong arguments."""

import cv2
import numpy as np
import pytest
from drives import camera as camera_keys

import frustum as fr

MATRIX = np.array([[220.0, 0, 160], [0, 225, 80], [0, 0, 1]])
TRANSFORM = np.array(camera_keys(10, pitch=3)["camera_from_lidar"])
CAMERA = fr.Camera(MATRIX, TRANSFORM, size=(320, 180))
BOX = [[100, 50, 200, 120]]
VIEW = fr.View(CAMERA, BOX, ["car"])
POINTS = np.random.default_rng(0).uniform([8, -3, -1.5], [20, 5, 1], (500, 3))
IMAGE = np.zeros((180, 320, 3), np.uint8)


@pytest.mark.parametrize(
    ("distortion", "lens"),
    [
        ([0] * 4, None),
        ([-0.2, 0.05, 0.001, -0.002, 0.01], None),
        ([0.3, -0.1, 0.001, 0.002, 0.01, 0.2, -0.05, 0.01], "pinhole"),
        ([-0.02, 0.003, 0.001, 0], "fisheye"),
    ],
)
def test_a_camera_projects_as_opencv_does(distortion, lens):
    camera = fr.Camera(MATRIX.tolist(), TRANSFORM[:3], (320, 180), [distortion], lens)
    project = cv2.fisheye.projectPoints if lens == "fisheye" else cv2.projectPoints
    pose = cv2.Rodrigues(TRANSFORM[:3, :3])[0], TRANSFORM[:3, 3].copy()
    expected = project(POINTS[None], *pose, MATRIX, np.array(distortion, float))[0]
    np.testing.assert_allclose(camera.project(POINTS), expected.reshape(-1, 2), atol=1e-2)
    np.testing.assert_allclose(camera.camera_from_lidar, TRANSFORM, atol=1e-9)
    np.testing.assert_allclose(camera.distortion[: len(distortion)], distortion)
    assert np.isnan(camera.project([[-5, 0, 0]])).all()


def segment(points=POINTS, views=VIEW, **options):
    return fr.Segmenter(**options)(points, views)


def detect(answer):
    return segment(views=fr.View(CAMERA, image=IMAGE), detector=lambda image: answer)


MISTAKES = [
    (r"points has the shape \(3, 500\)", lambda: segment(POINTS.T)),
    (r"points has the shape \(1500,\)", lambda: segment(POINTS.ravel())),
    ("points cannot be read", lambda: segment([[1, 2, 3], [1, 2]])),
    ("points must hold numbers", lambda: segment("scan.bin")),
    ("points must hold numbers", lambda: segment(None)),
    ("intensit", lambda: segment(np.c_[POINTS, np.full(500, 200)])),
    ("views must be", lambda: segment(views=[CAMERA])),
    ("no view has boxes", lambda: segment(views=fr.View(CAMERA), find="cameras")),
    ("camera_matrix .* transposed", lambda: fr.Camera(MATRIX.T, TRANSFORM, (320, 180))),
    ("camera_matrix has the shape", lambda: fr.Camera(TRANSFORM, MATRIX, (320, 180))),
    ("camera_from_lidar .* transposed", lambda: fr.Camera(MATRIX, TRANSFORM.T, (320, 180))),
    ("camera_from_lidar .* stretches", lambda: fr.Camera(MATRIX, MATRIX @ TRANSFORM[:3], (9, 9))),
    ("camera_from_lidar mirrors", lambda: fr.Camera(MATRIX, TRANSFORM * [1, -1, 1, 1], (9, 9))),
    ("must mirror", lambda: fr.Camera(MATRIX, TRANSFORM, (320, 180), left_handed=True)),
    ("size has the shape", lambda: fr.Camera(MATRIX, TRANSFORM, IMAGE.shape)),
    ("size is", lambda: fr.Camera(MATRIX, TRANSFORM, (0, 180))),
    ("need lens=", lambda: fr.Camera(MATRIX, TRANSFORM, (320, 180), [0.1, 0, 0, 0])),
    ("lens", lambda: fr.Camera(MATRIX, TRANSFORM, (320, 180), lens="wide")),
    ("distortion", lambda: fr.Camera(MATRIX, TRANSFORM, (320, 180), [0.1] * 7)),
    ("boxes has the shape", lambda: fr.View(CAMERA, BOX[0], ["car"])),
    ("boxes must hold only finite", lambda: fr.View(CAMERA, [[0, 0, 9, np.nan]], ["car"])),
    ("must be in pixels", lambda: fr.View(CAMERA, [[0.1, 0.1, 0.5, 0.5]], ["car"])),
    (r"boxes\[0\] .* ends before", lambda: fr.View(CAMERA, [[100, 50, 30, 20]], ["car"])),
    ("classes must be a list", lambda: fr.View(CAMERA, BOX, "car")),
    ("classes must hold names", lambda: fr.View(CAMERA, BOX, [2])),
    ("classes has 0 entries, but boxes has 1", lambda: fr.View(CAMERA, BOX)),
    ("scores go from", lambda: fr.View(CAMERA, BOX, ["car"], [95])),
    ("image is of type float", lambda: fr.View(CAMERA, image=IMAGE / 255)),
    ("image has the shape", lambda: fr.View(CAMERA, image=IMAGE.T)),
    ("image is 160 x 90", lambda: fr.View(CAMERA, image=IMAGE[::2, ::2])),
    ("detector must be a function", lambda: segment(detector=3)),
    ("detector must return three", lambda: detect((BOX, ["car"]))),
    ("detector returned, classes", lambda: detect((BOX, [0.9], ["car"]))),
    ("min_score is 50", lambda: segment(min_score=50)),
    ("precision", lambda: segment(precision="int3")),
    ("Forklift", lambda: segment(model="kitti", classes=["Forklift"])),
    ("threads is 0", lambda: segment(threads=0)),
    ("pose has the shape", lambda: fr.Frame(POINTS, VIEW, 0, [1, 2, 3])),
]


@pytest.mark.parametrize(("says", "mistake"), MISTAKES, ids=[says for says, _ in MISTAKES])
def test_an_error_names_the_argument(says, mistake):
    with pytest.raises(fr.OptionError, match=says) as raised:
        mistake()
    assert isinstance(raised.value, ValueError)


def test_a_bad_file_is_an_input_error_that_names_it(tmp_path):
    path = tmp_path / "modèle.safetensors"
    path.write_bytes(b"no model")
    with pytest.raises(fr.InputError, match="modèle"):
        fr.Segmenter(path)
    with pytest.raises(fr.InputError, match="nowhere"):
        fr.Drive(tmp_path / "nowhere")
    with pytest.raises(fr.InputError, match=tmp_path.name):
        fr.Results(tmp_path)


def test_likely_mistakes_in_a_calibration_are_warned_of():
    with pytest.warns(fr.InputWarning) as said:
        segment(views=fr.View(fr.Camera(MATRIX, TRANSFORM, size=(180, 320)), BOX, ["car"]))
    assert "its width and height are swapped" in str(said[0].message)
    backwards = fr.Camera(MATRIX, camera_keys(180)["camera_from_lidar"], (320, 180))
    with pytest.warns(fr.InputWarning) as said:
        segment(views=fr.View(backwards, BOX, ["car"]))
    assert "no point lands in the image" in str(said[0].message)
