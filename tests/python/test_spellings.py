"""The same scenes, as other tools, editors and systems store them, give the same results."""

import json
import re
import shutil

import cv2
import numpy as np
import open3d
import pytest
from conftest import results
from other_rig import BARREL, pcd_bytes, ply_bytes, read_kitti_camera, table

SAVINGS = {
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old Mac": lambda text: text.replace("\n", "\r").rstrip().encode(),
    "untidy": lambda text: ("\n" + text.replace("\n", " \t\n\n")).encode(),
}


def by_name(out):
    """Whichever sequence they are in."""
    sequence = re.compile(rb'(?<="scene":")[^"]*/')
    return {path.name: sequence.sub(b"", path.read_bytes()) for path in out.glob("*/**/*.*")}


def read_export(out):
    (path,) = out.glob("labelled_clouds/**/*.pcd")
    data = path.read_bytes()
    return np.frombuffer(data[data.index(b"DATA binary\n") + 12 :], "f4").reshape(-1, 7)[:, :4]


@pytest.fixture
def read(run, tmp_path):
    """A scan's positions and intensities, as frustum reads them."""
    (tmp_path / "none.txt").touch()
    flags = ["--rig", "beams64", "--boxes", tmp_path / "none.txt", "--export", "pcd"]
    return lambda path, *more: read_export(run(path, *flags, *more))


@pytest.mark.parametrize("saving", SAVINGS)
def test_text_files_as_editors_save_them(saving, run, plain, own_scenes):
    (plain / "split.txt").write_text("000001\n000002\n")
    commands = [[plain, "--boxes", plain / "yolo"], [own_scenes, "--boxes", "labels"]]
    commands = [[*command, "--split", plain / "split.txt"] for command in commands]
    expected = [results(run(*command)) for command in commands]
    for path in [*plain.rglob("*"), *own_scenes.rglob("*")]:
        if path.suffix in {".txt", ".toml", ".yaml"}:
            path.write_bytes(SAVINGS[saving](path.read_text()))
    (plain / "lidar/._000001.pcd").write_text("junk")
    assert [results(run(*command)) for command in commands] == expected


def test_clouds_in_every_encoding_and_type(run, tmp_path):
    random = np.random.default_rng(0)
    xyz = random.normal(0, 20, (3, 60)).astype("f4")
    xyz[:, 7] = np.nan
    level = random.integers(0, 256, 60)
    kinds = {
        "Intensity": level.astype("u1"),
        "i": (level * 257).astype("u2"),
        "reflectivity": level / 255,
        "remission": (level / 255).astype("f4"),
        "scalar_Intensity": (level / 255).astype("f4"),
    }
    files = {}
    for k, (name, values) in enumerate(kinds.items()):
        x, y, z = xyz.astype("f8" if k % 2 else "f4")
        rows = table(ring=level.astype("u2"), **{name: values}, z=z, x=x, y=y, t=level / 7)
        for encoding in ("ascii", "binary", "binary_compressed"):
            files[f"{name}-{encoding}.pcd"] = pcd_bytes(rows, encoding, height=4)
        for encoding in ("ascii", "binary_little_endian", "binary_big_endian"):
            files[f"{name}-ply-{encoding}.ply"] = ply_bytes(rows, encoding)
    files["padded.pcd"] = files["i-binary.pcd"].replace(b"ring", b"_") + bytes(4096)
    for k, save in enumerate(SAVINGS.values()):
        files[f"saved-{k}.pcd"] = save(files["i-ascii.pcd"].decode())
        files[f"saved-ply-{k}.PLY"] = save(files["i-ply-ascii.ply"].decode())
    for name, last in (
        ("i-binary.pcd", b"binary\n"),
        ("i-ply-binary_big_endian.ply", b"_header\n"),
    ):
        end = files[name].index(last) + len(last)
        files[f"crlf-{name}"] = files[name][:end].replace(b"\n", b"\r\n") + files[name][end:]
    (tmp_path / "scans").mkdir()
    (tmp_path / "none.json").write_text("[]")
    for name, data in files.items():
        (tmp_path / "scans" / name).write_bytes(data)
    flags = ["--boxes", tmp_path / "none.json", "--export", "pcd", "--no-track"]
    out = run(tmp_path / "scans", "--rig", "beams64", *flags)
    exports = list(out.glob("labelled_clouds/*"))
    assert len(exports) == len(files)
    for path in exports:
        cloud = open3d.t.io.read_point_cloud(str(path)).point
        np.testing.assert_array_equal(cloud.positions.numpy(), xyz.T, path.name)
        np.testing.assert_allclose(cloud.intensity.numpy().ravel(), level / 255, atol=1e-6)


def test_the_sample_clouds_read_as_open3d_and_numpy_read_them(read, real_data):
    paths = sorted((real_data / "clouds").iterdir())
    assert len(paths) >= 8
    for path in paths:
        if path.suffix == ".bin":
            expected = np.fromfile(path, "f4").reshape(-1, 5)[:, :4] / [1, 1, 1, 255]
            np.testing.assert_allclose(read(path), expected, rtol=1e-6)
            continue
        cloud = open3d.t.io.read_point_cloud(str(path)).point
        stored = [
            cloud[key].numpy().ravel() for key in ("intensity", "scalar_intensity") if key in cloud
        ]
        scale = 255 if stored and stored[0].max() > 1 else 1
        actual = read(path, "--intensity-max", scale)
        np.testing.assert_allclose(actual[:, :3], cloud.positions.numpy(), rtol=1e-6)
        np.testing.assert_allclose(actual[:, 3], stored[0] / scale if stored else 0, rtol=1e-6)


def test_the_raw_sample_projects_as_its_files_say(run, real_data, tmp_path):
    (day,) = (real_data / "kitti-raw").iterdir()
    entries = {}
    for name in ("calib_cam_to_cam.txt", "calib_velo_to_cam.txt"):
        for line in (day / name).read_text().splitlines()[1:]:
            entries[line.split(":")[0]] = np.array(line.split()[1:], float)
    scan = np.fromfile(next(day.glob("*/velodyne_points/data/*.bin")), "f4").reshape(-1, 4)
    rectified = (scan[:, :3] @ entries["R"].reshape(3, 3).T + entries["T"]) @ entries[
        "R_rect_00"
    ].reshape(3, 3).T
    pixels = np.c_[rectified, np.ones(len(scan))] @ entries["P_rect_02"].reshape(3, 4).T
    u, v = (pixels[:, :2] / pixels[:, 2:]).T
    inside = (rectified[:, 2] > 1.7) & (u >= 313) & (u < 407) & (v >= 170) & (v < 236)
    (tmp_path / "boxes").mkdir()
    (tmp_path / "boxes/0000000000.txt").write_text("Car 0 0 0 313 170 407 236" + " -1" * 7)
    for data in (day.parent, day, next(day.glob("*_sync")), next(day.glob("*/*/*/*.bin"))):
        out = run(data, "--boxes", tmp_path / "boxes", "--export", "pcd")
        summary = json.loads((out / "summary.json").read_text())
        assert (summary["points"], summary["scenes_without_image"]) == (len(scan), 0)
        np.testing.assert_array_equal(read_export(out), scan)
        labels = np.fromfile(next(out.glob("points/**/*.label")), "u4")
        assert np.count_nonzero(labels) > 0.3 * inside.sum()
        assert not labels[~inside].any()
        grown = (rectified[:, 2] > 1.7) & (u >= 294) & (u < 426) & (v >= 156) & (v < 250)
        assert inside.sum() <= summary["frustum_points"] <= grown.sum()


def numbers(matrix):
    return " ".join(map(repr, np.ravel(matrix).tolist()))


def as_raw(source, root, projection, transform):
    day = root / "2011_09_26"
    shutil.copytree(source / "velodyne", day / "drive_0001_sync/velodyne_points/data")
    shutil.copytree(source / "image_2", day / "drive_0001_sync/image_02/data")
    turn = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
    (day / "calib_cam_to_cam.txt").write_text(
        f"calib_time: 09-Jan-2012 13:57:47\nR_rect_00: {numbers(turn)}\n"
        f"R_rect_02: {numbers(np.eye(3))}\nP_rect_02: {numbers(projection)}\n"
    )
    before = turn.T @ transform
    (day / "calib_velo_to_cam.txt").write_text(
        f"R: {numbers(before[:, :3])}\nT: {numbers(before[:, 3])}"
    )


def as_odometry(source, root, projection, transform):
    sequence = root / "dataset/sequences/08"
    for name in ("velodyne", "image_2"):
        shutil.copytree(source / name, sequence / name)
    (sequence / "calib.txt").write_text(f"P2: {numbers(projection)}\nTr: {numbers(transform)}\n")


def as_waymo(source, root, projection, transform):
    shutil.copytree(source / "image_2", root / "image_0")
    for name in ("velodyne", "calib", "image_2"):
        (root / name).mkdir()
    for path in source.glob("velodyne/*"):
        scan = np.fromfile(path, "f4").reshape(-1, 4)
        np.c_[scan, np.zeros((len(scan), 2), "f4")].tofile(root / "velodyne" / path.name)
        (root / f"image_2/{path.stem}.png").write_text("another camera's")
        (root / f"calib/{path.stem}.txt").write_text(
            f"P0: {numbers(projection)}\nP2: {numbers(2 * projection)}\n"
            f"R0_rect: {numbers(np.eye(3))}\n"
            f"Tr_velo_to_cam_0: {numbers(transform)}\nTr_velo_to_cam_2: {numbers(np.zeros(12))}\n"
        )
    return ["--point-width", 6]


@pytest.mark.parametrize("rewrite", [as_raw, as_odometry, as_waymo])
def test_kitti_layouts(rewrite, run, own_scenes, tmp_path):
    matrix, camera, _ = read_kitti_camera(own_scenes / "calib/000000.txt")
    flags = rewrite(own_scenes, tmp_path / "data", np.c_[matrix, np.zeros(3)], camera[:3]) or []
    boxes = ["--boxes", own_scenes / "label_2"]
    assert by_name(run(tmp_path / "data", *boxes, *flags)) == by_name(run(own_scenes, *boxes))


def test_the_odometry_calibration_with_no_transform_is_named(run, own_scenes, tmp_path):
    as_odometry(own_scenes, tmp_path / "data", np.eye(3, 4) * [700, 700, 1, 0], np.eye(3, 4))
    path = tmp_path / "data/dataset/sequences/08/calib.txt"
    path.write_text(path.read_text().splitlines()[0])
    run(tmp_path / "data", "--boxes", own_scenes / "label_2", status=1)
    assert f"{path}: has no Tr" in run.done.stderr


def test_labels_with_no_2d_box_get_their_projection(run, own_scenes):
    path = own_scenes / "label_2/000001.txt"
    rows = [line.split() for line in path.read_text().splitlines() if line.startswith("Car 0.00")]
    behind = [*rows[0][:13], "-20", "0"]
    path.write_text("\n".join(" ".join([*row[:4], "0 0 0 0", *row[8:]]) for row in [*rows, behind]))
    found = np.loadtxt(
        run(own_scenes, "--boxes", "labels") / "boxes/000001.txt", usecols=range(4, 8), ndmin=2
    )
    matrix = read_kitti_camera(own_scenes / "calib/000001.txt")[0]
    assert len(found) == len(rows) > 0
    for row, box in zip(rows, found, strict=True):
        height, width, length, *bottom, heading = map(float, row[8:15])
        corners = np.array(
            np.meshgrid([-length / 2, length / 2], [-height, 0], [-width / 2, width / 2])
        )
        turn = np.array([0, heading, 0])
        pixels = cv2.projectPoints(corners.reshape(3, -1).T, turn, np.array(bottom), matrix, None)[
            0
        ]
        expected = np.r_[pixels.min((0, 1)), pixels.max((0, 1))].clip(0, [1242, 375] * 2)
        np.testing.assert_allclose(box, expected, atol=1e-6)


def test_calibrations_of_other_tools(run, plain, own_scenes, tmp_path):
    matrix, camera, _ = read_kitti_camera(own_scenes / "calib/000000.txt")
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    inverse = np.linalg.inv(camera)
    for name in ("opencv.yml", "opencv.json"):
        storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
        storage.write("camera_matrix", matrix)
        storage.write("dist_coeffs", np.array(BARREL))
        storage.write("T_lidar_camera", inverse)
        storage.release()
    np.savetxt(tmp_path / "pose.csv", inverse, delimiter=",")
    shift = dict(zip("xyz", inverse[:3, 3].tolist(), strict=True))
    files = {
        "plain.json": json.dumps({"K": matrix.tolist(), "D": BARREL, "lidar2cam": camera.tolist()}),
        "named.json": json.dumps(
            {
                "intrinsics": {"fx": fx, "fy": fy, "cx": cx, "cy": cy},
                "distortion": dict(zip(["k1", "k2", "p1", "p2", "k3"], BARREL, strict=True)),
                "lidar_to_camera": {"R": camera[:3, :3].tolist(), "t": camera[:3, 3].tolist()},
            }
        ),
        "echo.yaml": f"height: 375\nwidth: 1242\ndistortion_model: plumb_bob\nd: {BARREL}\n"
        f"k: {matrix.ravel().tolist()}\nroi:\n  height: 0\n  width: 0\n---\n",
        "tf.yaml": f"transform:\n  translation: {shift}\n"
        "  rotation: {x: -0.5, y: 0.5, z: -0.5, w: 0.5}\n",
        "kalibr.yaml": "cam0:\n  intrinsics: [1, 1, 1, 1]\n"
        f"cam1:\n  intrinsics: {[fx, fy, cx, cy]}\n"
        f"  distortion_model: radtan\n  distortion_coeffs: {BARREL}\n  resolution: [1242, 375]\n",
        "ros.toml": '[camera]\ncalibration = "echo.yaml"\nlidar_from_camera = "tf.yaml"',
        "kalibr.toml": '[camera]\ncalibration = "kalibr.yaml"\nname = "cam1"\n'
        'lidar_from_camera = "pose.csv"',
        "inline.toml": f"[camera]\nfocal_length = {[fx, fy]}\nprincipal_point = {[cx, cy]}\n"
        f"distortion = {BARREL}\nposition = {inverse[:3, 3].tolist()}\n[lidar]\nup = 'z'",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = [plain / "lidar/000001.pcd", "--boxes", plain / "yolo"]
    expected = results(run(*command))
    for name in (
        "opencv.yml",
        "opencv.json",
        "plain.json",
        "named.json",
        "ros.toml",
        "kalibr.toml",
        "inline.toml",
    ):
        assert results(run(*command, "--rig", tmp_path / name)) == expected, name


def test_2d_boxes_in_every_format(run, own_scenes, tmp_path):
    # Multiples of a 64th of the image are exact in every format.
    boxes = [(8, 32, 20, 48, 0.75), (30, 28, 36, 40, 0.5)]
    scale = np.array([1242, 375] * 2) / 64
    pixels = [((box[:4] * scale).tolist(), box[4]) for box in boxes]
    shares = [
        (np.array([a + c, b + d, 2 * (c - a), 2 * (d - b)]) / 128, s) for a, b, c, d, s in boxes
    ]
    coco = [{"bbox": [a, b, c - a, d - b], "score": score} for (a, b, c, d), score in pixels]
    files = {
        "kitti/000001.txt": "".join(
            f"Car 0 0 0 {numbers(box)}{' -1' * 7} {s}\n" for box, s in pixels
        ),
        "rerun/labels/000001.txt": 2 * "".join(f"2 {numbers(box)} {s}\n" for box, s in shares),
        "tracked/000001.txt": "".join(f"2 {numbers(box)} {s} 17\n" for box, s in shares),
        "second/000001.txt": "".join(f"2 {s} {numbers(box)}\n" for box, s in shares),
        "own/data.yaml": "nc: 2\nnames:\n  0: cone\n  1: 'car'\n",
        "own/val/000001.txt": "".join(f"1 {numbers(box)} {s}\n" for box, s in shares),
        "polygons/000001.txt": "".join(
            f"2 {numbers(np.array([a, b, c, b, c, d, a, d]) / 64)} {s}\n" for a, b, c, d, s in boxes
        ),
        "results.json": json.dumps([{"image_id": 1, "category_id": 3, **one} for one in coco]),
        "listed.json": json.dumps(
            [{"image_id": "000001", "category_id": 2, **one} for one in coco]
        ),
        "annotations.json": json.dumps(
            {
                "images": [{"id": 2, "file_name": "image_2/000001.png"}],
                "categories": [{"id": 9, "name": "car"}],
                "annotations": [{"image_id": 2, "category_id": 9, **one} for one in coco],
            }
        ),
    }
    for name, text in files.items():
        (tmp_path / "b" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "b" / name).write_text(text)
    expected = results(run(own_scenes, "--boxes", tmp_path / "b/kitti"))
    assert sum(data.count(b'"Car"') for data in expected.values()) == 2
    for name, *flags in [
        ["kitti/000001.txt"],
        ["rerun"],
        ["tracked"],
        ["second", "--yolo-score", "second"],
        ["own/val"],
        ["polygons"],
        ["results.json"],
        ["listed.json", "--box-classes", "cone,car"],
        ["annotations.json"],
    ]:
        found = results(run(own_scenes, "--boxes", tmp_path / "b" / name, *flags))
        ids = b',"input_tracks":{"camera":17}' if name == "tracked" else b""
        assert {path: data.replace(ids, b"") for path, data in found.items()} == expected, name
