"""The viewer plugin, under the real Rerun and by itself. No test needs a display."""

import io
import os
import resource
import shutil
import socket
import subprocess
import sys

import cv2
import numpy as np
import pytest
from conftest import BUILD, ROOT, program
from drives import read_objects, read_poses
from PIL import Image
from recordings import BLUEPRINT, RECORDING, Recording

PLUGIN = BUILD / "bin/rerun-loader-frustum"
SCENE_VIEWS = ["2D boxes and masks", "3D boxes", "Cloud", "Log", "Scene"]


def install(function):
    script = f'set -e; . scripts/lib/environment.sh; . scripts/lib/viewer.sh; {function} "$@"'
    return program("bash")("-c", script, "-", PLUGIN, sys.executable, cwd=ROOT).stdout.strip()


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    """Runs Rerun with the plugin on PATH, a home of its own, and no analytics."""
    sys.path.extend(install("rerun_python_path").split(":"))
    run = program(install("viewer_program"))
    environment = {"HOME": str(tmp_path_factory.mktemp("home")), "PATH": str(PLUGIN.parent)}
    run("analytics", "disable", env=environment)

    def run_viewer(*arguments, variables=None, **options):
        return run(*arguments, env=environment | (variables or {}), timeout=300, **options)

    return run_viewer


@pytest.fixture
def rerun(viewer, tmp_path):
    """`rerun PATH`. Returns what it received, and what it printed."""

    def run(path, **variables):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        out = tmp_path / "received.rrd"
        flags = ["--bind", "127.0.0.1", "--port", port, "--threads", 2, "--save", out]
        variables = {f"FRUSTUM_VIEW_{key.upper()}": str(one) for key, one in variables.items()}
        printed = viewer(*flags, path, variables=variables).stderr
        return Recording(out.read_bytes()), printed

    return run


@pytest.fixture
def save(viewer, tmp_path):
    """The plugin with --out. Returns the recording, and what it printed."""

    def run(*arguments, **options):
        out = tmp_path / "saved.rrd"
        printed = program(PLUGIN)(*arguments, "--out", out, **options).stderr
        return Recording(out.read_bytes()), printed

    return run


def read_scan(path):
    return np.fromfile(path, np.float32).reshape(-1, 4)


def read_lines(path):
    return [line.split() for line in path.read_text().splitlines() if "DontCare" not in line]


def read_calibration(path):
    """The camera's projection, and camera_from_lidar."""
    rows = {row[0]: np.array(row[1:], float) for row in read_lines(path) if row}
    pose = rows["R0_rect:"].reshape(3, 3) @ rows["Tr_velo_to_cam:"].reshape(3, 4)
    return rows["P2:"].reshape(3, 4), pose


def moved(transform, points):
    return points @ transform[:3, :3].T + transform[:3, 3]


def corners(center, half_size, quaternion):
    angle = 2 * np.arctan2(np.linalg.norm(quaternion[:3]), quaternion[3])
    axes = cv2.Rodrigues(quaternion[:3] * angle / (np.linalg.norm(quaternion[:3]) + 1e-12))[0]
    signs = np.array(np.meshgrid(*[[-1, 1]] * 3)).reshape(3, -1).T
    return center + signs * half_size @ axes.T


def boxes_of(recording, entity):
    parts = [recording.array(entity, name) for name in ("centers", "half_sizes", "quaternions")]
    return [corners(*box) for box in zip(*parts, strict=True)]


def kitti_corners(line):
    height, width, length, *bottom, heading = map(float, line[8:15])
    turn = np.array([0, np.sin(heading / 2), 0, np.cos(heading / 2)])
    center = np.array(bottom) - [0, height / 2, 0]
    return corners(center, np.array([length, height, width]) / 2, turn)


def farthest(points, others):
    """The largest distance from one of `points` to the nearest of `others`."""
    return max(np.linalg.norm(others - point, axis=1).min() for point in points)


def test_rerun_opens_a_scan_and_shows_what_infer_finds(rerun, frustum, own_scenes, tmp_path):
    scan = own_scenes / "velodyne/000001.bin"
    shown, printed = rerun(scan)
    assert "ERROR" not in printed
    assert sorted(shown.views) == SCENE_VIEWS
    assert shown.has_active_layout
    for kind in (RECORDING, BLUEPRINT):
        assert [application for _, application in shown.stores[kind]] == [scan.name]
    assert "Objects from: the labels' 2D boxes\nModel: road" in shown.status()
    assert not any("non-commercial" in line for line in shown.log("INFO"))

    points = read_scan(scan)[:, :3]
    assert np.array_equal(shown.array("world/lidar/points", "positions"), points)
    picture = Image.open(io.BytesIO(bytes(shown.get("image/picture", "blob")[0])))
    original = Image.open(own_scenes / "image_2/000001.png")
    assert np.abs(np.array(picture, float) - np.array(original)).mean() < 4

    frustum("infer", own_scenes, "--boxes", "labels", "--out", tmp_path / "out", "--no-report")
    lines = read_lines(tmp_path / "out/boxes/000001.txt")
    numbers = np.fromfile(tmp_path / "out/points/000001.label", np.uint32) >> 16
    lines = {k: one for k, one in enumerate(lines, 1) if k in numbers or float(one[15]) >= 0.25}
    assert len(lines) > 1
    captions = [f"{line[0]} {float(line[15]):.2f}" for line in lines.values()]
    assert shown.get("world/lidar/captions", "labels") == captions
    assert np.array_equal(shown.array("world/lidar/instances", "positions"), points[numbers > 0])
    colors = dict(zip(lines, shown.get("world/lidar/boxes", "colors"), strict=True))
    assert len(set(colors.values())) == len(lines)
    for entity in ("world/lidar/instances", "image/masks"):
        assert shown.get(entity, "colors") == [colors[k] for k in numbers[numbers > 0]]

    projection, pose = read_calibration(own_scenes / "calib/000001.txt")
    pixels = moved(projection, moved(pose, points[numbers > 0]))
    masks = shown.array("image/masks", "positions")
    assert masks == pytest.approx(pixels[:, :2] / pixels[:, 2:], abs=0.01)
    edges = np.array([line[4:8] for line in lines.values()], float)
    centers = shown.array("image/boxes_2d", "centers")
    assert centers == pytest.approx((edges[:, :2] + edges[:, 2:]) / 2, abs=0.01)
    truth = read_lines(own_scenes / "label_2/000001.txt")
    for entity, expected in (("boxes", lines.values()), ("truth", truth)):
        for box, line in zip(boxes_of(shown, f"world/lidar/{entity}"), expected, strict=True):
            assert farthest(moved(pose, box), kitti_corners(line)) < 0.02
    assert len(shown.get("world/lidar/frustums", "strips")) == 5 * len(lines)


def rotation(*degrees):
    transform = np.eye(4)
    transform[:3, :3] = cv2.Rodrigues(np.radians(degrees))[0]
    return transform


@pytest.mark.parametrize(
    ("lens", "distortion"),
    [("plumb_bob", [-0.25, 0.06, 0.002, -0.001, 0]), ("equidistant", [0.05, -0.02, 0.003, 0])],
)
def test_any_lidar_axes_a_tilted_camera_and_a_lens(save, tmp_path, lens, distortion):
    # The world has z up, and the road at z = 0. The LiDAR's own up is its -y.
    lidar_from_world = np.array([[0, 1, 0, 0], [0, 0, -1, 2], [-1, 0, 0, 0], [0, 0, 0, 1.0]])
    level_from_world = np.array([[0, -1, 0, 0], [0, 0, -1, 1.8], [1, 0, 0, 0], [0, 0, 0, 1.0]])
    camera_from_world = rotation(0, 0, 6) @ rotation(14, 0, 0) @ level_from_world
    camera_from_lidar = camera_from_world @ np.linalg.inv(lidar_from_world)
    matrix = np.array([[500, 0, 480], [0, 500, 300], [0, 0, 1.0]])

    def project(in_camera):
        model = cv2.fisheye if lens == "equidistant" else cv2
        pose = np.zeros(3), np.zeros(3)
        return model.projectPoints(in_camera[:, None], *pose, matrix, np.array(distortion))[0][:, 0]

    turn = np.array([0, 0, np.sin(0.2), np.cos(0.2)])
    car = corners(np.array([8, 3.5, 0.75]), np.array([2, 0.9, 0.75]), turn)
    pixels = project(moved(camera_from_world, car))
    box = [*pixels.min(0), *pixels.max(0)]
    bottom = moved(camera_from_world, np.array([8, 3.5, 0]))
    line = ["Car", 0, 0, 0, *box, 1.5, 1.8, 4, *bottom, -np.pi / 2 - 0.4, 0.9]
    for folder in ("own", "out/boxes", "out/points"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "out/boxes/a.txt").write_text(" ".join(map(str, line)))
    np.full(8, 1 << 16 | 10, np.uint32).tofile(tmp_path / "out/points/a.label")
    write_pcd(tmp_path / "own/a.pcd", moved(lidar_from_world, car))
    Image.new("RGB", (960, 600)).save(tmp_path / "own/a.png")
    (tmp_path / "own/rig.toml").write_text(
        f'version = 2\n[lidar]\nup = "-y"\nheight = 2\n[camera]\nlens = "{lens}"\n'
        f"focal_length = [500, 500]\nprincipal_point = [480, 300]\ndistortion = {distortion}\n"
        f"camera_from_lidar = {camera_from_lidar.tolist()}\n"
    )

    shown, _ = save(tmp_path / "own/a.pcd", "--results", tmp_path / "out")
    world_from_lidar = np.eye(4)
    world_from_lidar[:3, :3] = shown.array("world/lidar", "mat3x3").reshape(3, 3).T
    world_from_lidar[:3, 3] = shown.array("world/lidar", "translation")[0]
    assert world_from_lidar @ lidar_from_world == pytest.approx(np.eye(4), abs=1e-4)
    [drawn] = boxes_of(shown, "world/lidar/boxes")
    assert farthest(car, moved(world_from_lidar, drawn)) < 1e-3
    assert shown.array("image/masks", "positions") == pytest.approx(pixels, abs=0.01)

    pairs = [(a, b) for a in range(8) for b in range(a) if (a ^ b).bit_count() == 1]
    edges = np.concatenate([np.linspace(car[a], car[b], 2000) for a, b in pairs])
    lines = np.concatenate(shown.get("image/boxes_3d", "strips"))
    assert farthest(pixels, lines) < 0.1
    assert farthest(lines, project(moved(camera_from_world, edges))) < 0.2
    rim = np.array(shown.get("world/lidar/frustums", "strips")[-1])
    beyond = np.abs(project(moved(camera_from_lidar, rim)) - np.mean([box[:2], box[2:]], 0))
    assert (beyond - np.subtract(box[2:], box[:2]) / 2).max(1) == pytest.approx(0, abs=0.1)


def write_pcd(path, points):
    path.write_text(
        "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
        f"WIDTH {len(points)}\nHEIGHT 1\nPOINTS {len(points)}\nDATA ascii\n"
        + "".join(f"{x} {y} {z}\n" for x, y, z in points)
    )


@pytest.mark.parametrize("name", ["notes.xyz", "rig.toml", "weights.bin", "folder"])
def test_a_foreign_file_is_left_to_other_plugins(tmp_path, name):
    (tmp_path / name).mkdir() if name == "folder" else (tmp_path / name).write_text("hello")
    flags = ["--application-id", name, "--recording-id", "r"]
    done = program(PLUGIN)(tmp_path / name, *flags, status=66)
    assert done.stdout + done.stderr == ""


def test_reruns_other_flags_are_ignored(viewer, own_scenes):
    flags = [
        "--recording-id",
        "r",
        "--static",
        "--entity-path-prefix",
        "p",
        "--time_sequence",
        "a=1",
    ]
    done = subprocess.run([PLUGIN, own_scenes / "velodyne/000000.bin", *flags], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert Recording(done.stdout).stores[RECORDING] == {("r", "frustum")}


@pytest.mark.parametrize("name", ["cut.bin", "cut.pcd", "cut.frustum"])
def test_a_broken_file_is_named_in_the_viewer(rerun, tmp_path, name):
    (tmp_path / name).write_bytes(bytes(30) if name == "cut.bin" else b"VERSION 0.7\nFIE")
    shown, _ = rerun(tmp_path / name)
    assert f"{tmp_path / name}:" in shown.status()
    assert "world/lidar/points" not in shown.rows
    failed = program(PLUGIN)(tmp_path / name, "--out", tmp_path / "out/a.rrd", status=1)
    assert f"{tmp_path / name}:" in failed.stderr
    assert not list((tmp_path / "out").iterdir())


def test_a_scan_with_nothing_beside_it_is_searched_for_objects(rerun, tmp_path):
    write_pcd(tmp_path / "alone.pcd", [(1, 2, 3), (np.nan, 0, 0), (4, 5, 6)])
    shown, printed = rerun(tmp_path / "alone.pcd")
    assert "ERROR" not in printed
    assert shown.get("world/lidar/points", "positions") == [[1, 2, 3], [4, 5, 6]]
    assert "Instances: 0\nObjects from: the scans" in shown.status()
    assert sorted(shown.views) == ["Cloud", "Log", "Scene"]


def test_a_bare_scan_needs_no_intensity_scale(save, tmp_path):
    np.array([[1, 2, 3, 20], [4, 5, 6, 250]], np.float32).tofile(tmp_path / "bright.bin")
    shown, _ = save(tmp_path / "bright.bin")
    dark, light = shown.get("world/lidar/points", "colors")
    assert dark < light


def test_a_scan_shows_as_much_as_can_be_read(rerun, own_scenes):
    scan = own_scenes / "velodyne/000000.bin"
    shown, _ = rerun(scan, model="absent")
    assert "Failed: absent: no such file" in shown.status()
    assert shown.scenes("world/lidar/truth") == shown.scenes("image/picture") == [0]

    shutil.rmtree(own_scenes / "label_2")
    shutil.rmtree(own_scenes / "image_2")
    shown, _ = rerun(scan)
    assert "no image" in shown.status()
    assert "Objects from: the scans" in shown.status()
    assert shown.scenes("image/frame") == [0]

    (own_scenes / "calib/000000.txt").write_text("P2: 1 2 3")
    shown, _ = rerun(scan)
    assert "Only the cloud is shown" in shown.status()
    assert "calib/000000.txt" in shown.status()
    assert shown.scenes("world/lidar/points") == [0]


def test_a_view_file_opens_a_sequence_and_skips_a_bad_scene(rerun, save, viewer, own_scenes):
    (own_scenes / "velodyne/000002.bin").write_bytes(b"cut")
    (own_scenes / "all.frustum").write_text('version = 1\nmodel = "sim"\n')
    shown, printed = rerun(own_scenes / "all.frustum")
    assert "ERROR" not in printed
    assert shown.scenes("world/lidar/points") == shown.scenes("image/masks") == [0, 1, 3]
    assert shown.status(2).startswith("Scene 000002\nSkipped: ")
    assert shown.get("world/lidar", "is_recursive", 2) == shown.get("image", "is_recursive", 2)
    assert "Scene 000003" in shown.status(3)
    assert "Model: sim" in shown.status(3)
    [warning] = shown.log("WARN")
    assert warning.startswith("skipped scene 000002: ")

    saved, printed = save(own_scenes / "all.frustum", status=3)
    assert warning in printed
    assert saved.get("image/masks", "positions", 3) == shown.get("image/masks", "positions", 3)
    viewer("rrd", "verify", own_scenes.parent / "saved.rrd")


def test_an_opened_folder_is_one_recording(rerun, own_scenes):
    shown, _ = rerun(own_scenes)
    assert [scene for scene, _ in shown.rows["world/lidar/points"]] == [0, 1, 2, 3]


def test_one_sequence_of_a_data_set_and_several_scans(save, own_scenes, tmp_path):
    for sequence, frame, scene in (("0000", 0, 0), ("0001", 0, 1), ("0001", 1, 2)):
        for folder, suffix in (("velodyne", "bin"), ("image_2", "png"), ("calib", "txt")):
            target = tmp_path / "drives" / folder / sequence / f"{frame:06}.{suffix}"
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(own_scenes / folder / f"{scene:06}.{suffix}", target)
    shown, _ = save(tmp_path / "drives/velodyne/0001", own_scenes / "velodyne/000003.bin")
    names = [shown.status(k).split()[1] for k in shown.scenes("image/picture")]
    assert names == ["0001/000000", "0001/000001", "000003"]


def test_a_long_sequence_stays_one_recording(rerun, tmp_path):
    (tmp_path / "scans").mkdir()
    for k in range(510):
        np.array([k, 1, 2, 0], np.float32).tofile(tmp_path / f"scans/{k:04}.bin")
    (tmp_path / "long.frustum").write_text('version = 1\ndata = "scans"')
    shown, printed = rerun(tmp_path / "long.frustum")
    assert "ERROR" not in printed
    assert len(shown.stores[RECORDING]) == 1
    assert shown.scenes("world/lidar/points") == list(range(510))
    assert shown.get("world/lidar/points", "positions", 509) == [[509, 1, 2]]


def test_finished_results_look_like_the_model_run(save, frustum, own_scenes, tmp_path):
    out, split = tmp_path / "out", tmp_path / "split.txt"
    split.write_text("000001\n000002\n000003\n")
    frustum("infer", own_scenes, "--boxes", "labels", "--out", out, "--split", split, "--no-report")
    np.full_like(np.fromfile(out / "points/000003.label", np.uint32), 999 << 16).tofile(
        out / "points/000003.label"
    )
    stored, printed = save(own_scenes, "--results", out, status=3)
    live, _ = save(own_scenes, "--split", split)
    assert "Left out: 1 scenes with no result" in printed
    assert "has points of instance 999" in stored.status(2)
    assert "Objects from: the labels' 2D boxes" in stored.status(1)
    for entity, component in (("image/masks", "positions"), ("world/lidar/boxes", "centers")):
        expected = live.array(entity, component, 1)
        assert stored.array(entity, component, 1) == pytest.approx(expected, abs=0.01)


def test_detections_beside_the_scenes_come_before_the_labels(save, own_scenes):
    car = max(read_lines(own_scenes / "label_2/000001.txt"), key=lambda line: -float(line[13]))
    sky = ["Car", *car[1:4], "0", "0", "9", "9", *car[8:]]
    (own_scenes / "detections").mkdir()
    rows = [[*car, "0.9"], [*car, "0.1"], [*sky, "0.8"]]
    (own_scenes / "detections/000001.txt").write_text("\n".join(map(" ".join, rows)))
    shown, _ = save(own_scenes / "velodyne/000001.bin")
    assert f"Objects from: {own_scenes / 'detections'}" in shown.status()
    assert len(shown.get("world/lidar/boxes", "centers")) == 1
    assert len(shown.get("world/lidar/weak_boxes", "centers")) == 1
    assert shown.get("image/unused_boxes_2d", "labels") == ["Car 0.80"]


def test_flags_come_before_the_view_file_and_that_before_variables(save, own_scenes, tmp_path):
    scan = own_scenes / "velodyne/000000.bin"
    points = read_scan(scan)
    np.column_stack([points * [1, 1, 1, 255], points[:, 0]]).astype(np.float32).tofile(scan)
    view = tmp_path / "wide.frustum"
    view.write_text(
        'version = 1\ndata = ["own/velodyne/000000.bin"]\npoint_width = 5\nmodel = "sim"\n'
        'boxes = "own/label_2"\nno_level = true\n'
    )
    variables = {"MODEL": "absent", "INTENSITY_MAX": "255", "DEVICE": "cpu", "RESULTS": "absent"}
    environment = os.environ | {f"FRUSTUM_VIEW_{key}": one for key, one in variables.items()}
    shown, _ = save(view, env=environment)
    assert np.array_equal(shown.array("world/lidar/points", "positions"), points[:, :3])
    assert f"Objects from: {own_scenes / 'label_2'}\nModel: sim, on cpu" in shown.status()
    assert "Model: kitti" in save(view, "--model", "kitti", env=environment)[0].status()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('model = "sim"', "needs the line: version = 1"),
        ("version = 2", "needs a later frustum"),
        ('version = 1\nout = "a.rrd"', "bad.frustum:2: unknown key"),
        ('version = 1\npoint_width = "wide"', "bad.frustum:2: point_width cannot be"),
        ('version = 1\nmodel = "sim"\nresults = "out"', "results excludes model"),
        ('version = 1\ndata = "absent"', "absent: no such file or folder"),
    ],
)
def test_a_bad_view_file_is_explained(rerun, tmp_path, text, message):
    (tmp_path / "bad.frustum").write_text(text)
    shown, _ = rerun(tmp_path / "bad.frustum")
    assert message in shown.status()
    assert message in shown.log("ERROR")[0]


def test_names_stay_text(save, own_scenes):
    plain, _ = save(own_scenes / "velodyne/000001.bin")
    stem = os.fsdecode(b"# [a](b) *c* \x1b\xff")
    for path in list(own_scenes.glob("*/000001.*")):
        path.rename(path.with_stem(stem))
    labels = own_scenes / "label_2" / f"{stem}.txt"
    labels.write_text(labels.read_text() + "../![x](y)/** 0 0 0 1 1 90 90 1 1 1 0 1 9 0\n")
    shown, _ = save(own_scenes / "velodyne" / f"{stem}.bin")
    assert shown.rows.keys() == plain.rows.keys()
    assert shown.get("status", "media_type") == ["text/plain"]
    assert shown.status().startswith("Scene # [a](b) *c* ?\N{REPLACEMENT CHARACTER}\n")
    assert shown.get("world/lidar/truth", "labels")[-1] == "../![x](y)/**"


def test_a_full_disk_is_an_error_and_keeps_the_earlier_file(own_scenes, tmp_path):
    out = tmp_path / "out/scenes.rrd"
    out.parent.mkdir()
    out.write_text("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    failed = program(PLUGIN)(own_scenes, "--out", out, status=1, preexec_fn=limit, timeout=300)
    assert f"cannot write to {out}" in failed.stderr
    assert [path.read_text() for path in out.parent.iterdir()] == ["earlier"]
    scan = own_scenes / "velodyne/000000.bin"
    assert "an .rrd file" in program(PLUGIN)(scan, "--out", scan, status=2).stderr


def test_only_the_plugin_links_rerun():
    assert "librerun" in program("ldd")(PLUGIN).stdout
    libraries = program("ldd")(BUILD / "bin/frustum").stdout
    assert "librerun" not in libraries
    assert "libarrow" not in libraries


def test_a_drive_shows_an_object_in_one_colour_in_all_its_cameras(save, frustum, drive, tmp_path):
    frustum("infer", drive, "--boxes", "labels", "--model", "sim", "--out", tmp_path / "out")
    objects = read_objects(tmp_path / "out/lidar_boxes/000000.json")
    objects = [one for one in objects if one["status"] == "kept"]
    seers = [len(one["cameras"]) for one in objects]
    assert max(seers) > 1
    for flags in (["--model", "sim"], ["--results", tmp_path / "out"]):
        recording, _ = save(drive, *flags)
        assert sorted(recording.views) == sorted([*SCENE_VIEWS, "From above"])
        centers = recording.array("world/lidar/boxes", "centers")
        np.testing.assert_allclose(centers, [one["center"] for one in objects], atol=1e-3)
        colors = np.repeat(recording.array("world/lidar/boxes", "colors"), seers)
        assert recording.get("image/boxes_2d", "colors") == colors.tolist()
        assert recording.get("image/frame", "labels") == [f"c0{k}" for k in range(6)]


def test_a_detector_finds_what_it_finds_for_infer(save, frustum, detr, drive, tmp_path):
    flags = ["--model", "sim", "--find", "cameras", "--detector", detr, "--min-score", 0]
    frustum("infer", drive, *flags, "--out", tmp_path / "out")
    objects = read_objects(tmp_path / "out/lidar_boxes/000000.json")
    expected = [one["center"] for one in objects if one["status"] == "kept"]
    assert expected
    recording, _ = save(drive, *flags)
    np.testing.assert_allclose(recording.array("world/lidar/boxes", "centers"), expected, atol=1e-3)


def test_tracks_play_by_time_with_steady_colours_trails_and_velocities(save, moving, tracked):
    shown, _ = save(moving, "--results", tracked)
    seconds = [values["time"].total_seconds() for _, values in shown.rows["world/lidar/boxes"]]
    assert seconds == pytest.approx(np.arange(16) / 10)
    colors = {}
    for scene in range(16):
        boxes = [shown.get("world/lidar/boxes", part, scene) for part in ("labels", "colors")]
        for caption, color in zip(*boxes, strict=True):
            assert colors.setdefault(caption.split()[1], color) == color
    assert len(set(colors.values())) > 10

    objects = [
        one for one in read_objects(tracked / "lidar_boxes/000015.json") if one["status"] == "kept"
    ]
    trails = [np.array(trail) for trail in shown.get("world/lidar/trails", "strips", 15)]
    first = [
        one for one in read_objects(tracked / "lidar_boxes/000000.json") if one["status"] == "kept"
    ]
    starts = {one["track"]: [*one["center"], 1] for one in first}
    last_from_first = np.linalg.inv(read_poses(moving)["000015"]) @ read_poses(moving)["000000"]
    for one, trail in zip(objects, trails, strict=True):
        assert trail[-1] == pytest.approx(one["center"], abs=1e-3)
        if one["track"] in starts:
            assert trail[0] == pytest.approx(
                (last_from_first @ starts.pop(one["track"]))[:3], abs=1e-3
            )
    assert len(starts) < len(first) - 5
    moves = [one["velocity"] for one in objects if np.linalg.norm(one["velocity"]) >= 0.2]
    assert moves
    assert shown.array("world/lidar/velocities", "vectors", 15) == pytest.approx(
        np.array(moves), abs=1e-4
    )
