"""Recordings with no poses or wrong ones, with skewed sweeps, and with several LiDARs."""

import json
import shutil

import h5py
import numpy as np
import pytest
from conftest import BUILD, ROOT, results
from drives import camera, read_poses, read_scan, stems, turn, write_rig
from runs import mpirun
from scipy.spatial.transform import Rotation

import frustum as fr

FRAMES = 16
SIDE = np.c_[turn(2, 70) @ turn(1, 6), [0.6, -0.7, -0.3]]
TIMED = np.dtype([("xyz", "3f4"), ("intensity", "u1"), ("time", "f4")])


def simulate(frustum, folder, *flags, further=False):
    rig = write_rig(folder.with_suffix(".toml"), {"a": camera(0)})
    if further:
        rig.write_text(rig.read_text() + f"[lidars.side]\nmain_from_lidar = {SIDE.tolist()}\n")
    usual = ["--world", "town", "--moving", "--speed", 20, "--scenes", FRAMES, "--seed", 4]
    frustum("simulate", folder, "--rig", rig, *usual, *flags)
    shutil.rmtree(folder / "images")
    return folder


@pytest.fixture(scope="module")
def street(frustum, tmp_path_factory):
    """A quick drive with true poses, and its results beside it."""
    drive = simulate(frustum, tmp_path_factory.mktemp("street") / "drive")
    assert (
        "poses" not in frustum("infer", drive, "--out", drive.parent / "out", "--no-report").stderr
    )
    return drive


@pytest.fixture(scope="module")
def skewed(frustum, tmp_path_factory):
    return simulate(frustum, tmp_path_factory.mktemp("skewed") / "drive", "--skew")


@pytest.fixture
def own(street, tmp_path):
    return shutil.copytree(street, tmp_path / "own street")


@pytest.fixture
def score(frustum, tmp_path):
    def run(drive, out):
        frustum("eval", drive, out, "--json", tmp_path / "scores.json")
        return json.loads((tmp_path / "scores.json").read_text())["all"]

    return run


def poses_in(folder):
    rows = np.loadtxt(folder / "poses.txt").reshape(-1, 3, 4)
    return np.array([[*row, [0, 0, 0, 1]] for row in rows])


def save_poses(drive, poses, form="%.9f"):
    np.savetxt(drive / "poses.txt", poses[:, :3].reshape(-1, 12), form)


def assert_follows(out, truth, metres=0.1):
    found = poses_in(out)
    errors = np.linalg.inv(np.linalg.inv(truth[0]) @ truth) @ np.linalg.inv(found[0]) @ found
    assert np.linalg.norm(errors[:, :3, 3], axis=1).max() < metres
    assert np.degrees(Rotation.from_matrix(errors[:, :3, :3]).magnitude().max()) < 0.3


def save_pcd(path, points, **fields):
    columns = {"x": points[:, 0], "y": points[:, 1], "z": points[:, 2]}
    columns = {name: values.astype("f4") for name, values in columns.items()} | fields
    kinds = [values.dtype for values in columns.values()]
    head = f"FIELDS {' '.join(columns)}\nSIZE {' '.join(str(k.itemsize) for k in kinds)}\n"
    head += f"TYPE {' '.join(k.kind.upper() for k in kinds)}\nPOINTS {len(points)}\nDATA binary\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(head.encode() + np.rec.fromarrays(list(columns.values())).tobytes())


def read_timed(path):
    return np.frombuffer(path.read_bytes().split(b"DATA binary\n")[1], TIMED)


def test_sound_poses_are_kept_and_written(street):
    assert poses_in(street.parent / "out") == pytest.approx(poses_in(street), abs=1e-7)


def test_odometry_stands_in_for_missing_poses(own, street, frustum, run, score, tmp_path):
    (own / "poses.txt").unlink()
    out = run(own, "--threads", 3)
    assert "The poses were found from the scans" in run.done.stderr
    assert_follows(out, poses_in(street))
    assert score(own, out)["pq"] > score(street, street.parent / "out")["pq"] - 1.5
    assert fr.Results(out).drive[5].pose == pytest.approx(poses_in(out)[5], abs=1e-6)
    assert results(run(own, "--threads", 1)) == results(out)
    again = frustum("infer", own, "--out", out, "--no-report").stderr
    assert "Finding the poses" not in again
    assert f"Keeping {FRAMES} of the {FRAMES} scenes" in again
    mpirun(2, BUILD / "bin/frustum", "infer", own, "--no-report", "--out", tmp_path / "ranks")
    assert results(tmp_path / "ranks") == results(out)


def test_python_tracks_over_the_ground_with_no_poses(street):
    drive, segmenter = fr.Drive(street), fr.Segmenter(find="lidar")
    found = [segmenter(frame) for frame in drive]
    bare = [fr.Frame(frame.points, time=frame.time) for frame in drive]
    speeds = [
        np.median([np.linalg.norm(one.velocity) for one in fr.track(frames, found)[8].objects])
        for frames in (drive, bare)
    ]
    assert speeds[0] < 5
    assert speeds[1] == pytest.approx(speeds[0], abs=0.2)


def test_results_beside_the_scans_leave_no_poses_that_pass_for_given(own, frustum):
    (own / "poses.txt").unlink()
    frustum("infer", own, "--out", own, "--no-report")
    assert not (own / "poses.txt").exists()


def test_a_tilted_lidar_and_a_lost_scan(own, street, run):
    tilt = np.eye(4)
    tilt[:3, :3] = turn(1, 15) @ turn(2, 90)
    for name in "poses.txt", "times.txt", "rig.toml", "lidar/000007.pcd":
        (own / name).unlink()
    for path in (own / "lidar").iterdir():
        save_pcd(path, read_scan(path)[:, :3] @ tilt[:3, :3])
    assert_follows(run(own), np.delete(poses_in(street), 7, axis=0) @ tilt)


def test_sixteen_beams_beside_a_fence_keep_true_poses_and_find_none_wrong(frustum, run, tmp_path):
    rig = write_rig(tmp_path / "rig.toml", {"a": camera(0)})
    lidar = "beams = 16\nelevations = [15, -15]\nazimuth_steps = 1800"
    rig.write_text(rig.read_text().replace("beams = 40\nazimuth_steps = 1000", lidar))
    drive, flags = tmp_path / "drive", ["--world", "town", "--moving", "--speed", 20, "--skew"]
    frustum("simulate", drive, "--rig", rig, *flags, "--scenes", FRAMES, "--seed", 8)
    truth = poses_in(drive)
    assert poses_in(run(drive, "--find", "lidar")) == pytest.approx(truth, abs=1e-7)
    (drive / "poses.txt").unlink()
    assert_follows(run(drive, "--find", "lidar"), truth, metres=0.4)


def test_a_mast_stands_still_while_the_traffic_passes(own, run):
    (own / "poses.txt").unlink()
    points = read_scan(own / "lidar/000000.pcd")[:, :3]
    is_traffic = (np.abs(points[:, 1]) < 5) & (points[:, 2] > -1.5) & (points[:, 2] < 1)
    random = np.random.default_rng(0)
    for k, stem in enumerate(stems(own)):
        moved = points + np.outer(is_traffic, [0.4 * k, 0, 0])
        save_pcd(own / f"lidar/{stem}.pcd", moved + random.normal(0, 0.01, points.shape))
    assert_follows(run(own), np.tile(np.eye(4), (FRAMES, 1, 1)), metres=0.03)


def test_a_tunnel_gives_no_poses_and_says_so(run, tmp_path):
    azimuths, heights = np.meshgrid(np.radians(np.arange(0, 360, 0.4)), np.linspace(-0.4, 0.2, 32))
    rays = np.stack([np.cos(azimuths), np.sin(azimuths), heights], -1).reshape(-1, 3) + 1e-9
    ranges = np.minimum(5 / np.abs(rays[:, 1]), np.where(rays[:, 2] < 0, -1.8, 4) / rays[:, 2])
    random = np.random.default_rng(0)
    for k in range(8):
        noisy = ranges + random.normal(0, 0.02, len(ranges))
        save_pcd(tmp_path / f"tunnel/{k}.pcd", (rays * noisy[:, None])[ranges < 100])
    assert not (run(tmp_path / "tunnel") / "poses.txt").exists()
    assert "do not show how the LiDAR moves" in run.done.stderr


def test_no_pose_bridges_a_hole(own, street, run):
    (own / "poses.txt").unlink()
    np.savetxt(own / "times.txt", np.arange(FRAMES) / 10 + 4 * (np.arange(FRAMES) >= 8))
    out = run(own)
    frames = [json.loads(path.read_text()) for path in sorted(out.glob("lidar_boxes/*"))]
    assert [k for k, frame in enumerate(frames) if "world_from_lidar" not in frame] == [8]
    assert not (out / "poses.txt").exists()
    assert "from 000008 on" in run.done.stderr


def placed(rotation=None, shift=0):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.eye(3) if rotation is None else rotation, shift
    return matrix


def with_w_first(poses):
    quaternions = np.roll(Rotation.from_matrix(poses[:, :3, :3]).as_quat(), 1, axis=1)
    return np.array(list(map(placed, Rotation.from_quat(quaternions).as_matrix(), poses[:, :3, 3])))


def shifted_where(is_shifted):
    return lambda poses: np.where(is_shifted[:, None, None], placed(shift=[2, 1, 0]) @ poses, poses)


FAULTS = {
    "are inverted": np.linalg.inv,
    "of a camera": lambda poses: poses @ np.linalg.inv(camera(0)["camera_from_lidar"]),
    "30 degrees away": lambda poses: poses @ placed(turn(2, 30)),
    "w of their quaternions first": with_w_first,
    "too few digits": lambda poses: placed(shift=[412_345.6, 5_412_343.2, 0]) @ poses,
    "jump by 2.2 m at the scan 000011": shifted_where(np.arange(FRAMES) >= 11),
    "two nodes": shifted_where(np.arange(FRAMES) % 3 == 1),
    "do not move as": lambda poses: np.tile(np.eye(4), (FRAMES, 1, 1)),
}


@pytest.mark.parametrize("said", FAULTS)
def test_wrong_poses_are_named_and_replaced(said, own, street, run):
    truth = placed(turn(2, 125)) @ poses_in(street)
    save_poses(own, FAULTS[said](truth), "%g" if "digits" in said else "%.9f")
    assert_follows(run(own, "--boxes", "labels"), truth)
    assert said in run.done.stderr.partition("warning: the poses")[2]


def test_trusted_poses_stay_also_when_tracked_again(own, frustum, run):
    save_poses(own, np.linalg.inv(poses_in(own)))
    out = run(own, "--trust-rig")
    frustum("track", out, "--no-report")
    assert poses_in(out) == pytest.approx(poses_in(own), abs=1e-7)


@pytest.mark.parametrize("has_poses", [True, False])
def test_skewed_sweeps_give_their_twins_results(has_poses, skewed, street, run, score, tmp_path):
    drive = shutil.copytree(skewed, tmp_path / "drive")
    if not has_poses:
        (drive / "poses.txt").unlink()
    out = run(drive)
    assert "The sweeps are deskewed" in run.done.stderr
    assert "warning" not in run.done.stderr
    assert_follows(out, poses_in(street), metres=0.15)
    # One doubtful track more or less is worth two points.
    assert score(drive, out)["pq"] > score(street, street.parent / "out")["pq"] - 4.5
    untracked = score(street, street.parent / "out/untracked")["pq"]
    assert score(drive, out / "untracked")["pq"] > untracked - 3
    twin = read_scan(street / "lidar/000005.pcd")[:, :3]
    assert np.abs(read_timed(drive / "lidar/000005.pcd")["xyz"] - twin).max() > 1.5
    points = fr.Results(out).drive[5].points
    assert np.percentile(np.linalg.norm(points[:, :3] - twin, axis=1), 95) < 0.08
    np.testing.assert_allclose(fr.Drive(drive)[5].points, points, atol=0.02)


def test_training_gets_the_deskewed_sweeps_that_the_labels_fit(skewed, street, frustum, tmp_path):
    def points_of(drive):
        frustum("prepare", drive, "--scans", "--out", tmp_path / "store.h5")
        with h5py.File(tmp_path / "store.h5") as store:
            points = store["points/xyz"][slice(*store["scenes/offset"][5:7])]
        (tmp_path / "store.h5").unlink()
        return points

    assert np.percentile(np.linalg.norm(points_of(skewed) - points_of(street), axis=1), 95) < 0.08


START = 1_700_000_000
DRIVERS = {
    "Ouster": lambda frame, delay: {"t": (delay * 1e9).astype("u4")},
    "Livox": lambda frame, delay: {"offset_time": (delay * 1e9).astype("u4")},
    "Livox 2": lambda frame, delay: {"timestamp": (START + frame + delay) * 1e9},
    "Hesai": lambda frame, delay: {"timestamp": START + frame + delay},
    "another clock": lambda frame, delay: {"timestamp": 512 + frame + delay},
}


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_drivers_times_are_read(driver, skewed, street, run, tmp_path):
    drive = shutil.copytree(skewed, tmp_path / "drive")
    np.savetxt(drive / "times.txt", START + np.arange(FRAMES) / 10, "%.6f")
    for k, stem in enumerate(stems(drive)):
        rows = read_timed(drive / f"lidar/{stem}.pcd")
        times = DRIVERS[driver](k / 10, rows["time"].astype("f8"))
        save_pcd(drive / f"lidar/{stem}.pcd", rows["xyz"], **times)
    points = fr.Results(run(drive, "--boxes", "labels", "--no-track")).drive[5].points[:, :3]
    errors = np.linalg.norm(points - read_scan(street / "lidar/000005.pcd")[:, :3], axis=1)
    assert np.percentile(errors, 95) < 0.08


@pytest.mark.parametrize("has_poses", [True, False])
def test_a_corrected_cloud_is_not_corrected_twice(has_poses, own, skewed, street, run):
    for stem in stems(own):
        times = read_timed(skewed / f"lidar/{stem}.pcd")["time"]
        save_pcd(own / f"lidar/{stem}.pcd", read_scan(own / f"lidar/{stem}.pcd"), time=times)
    if not has_poses:
        (own / "poses.txt").unlink()
    out = run(own, "--boxes", "labels")
    assert "already corrected" in run.done.stderr
    assert_follows(out, poses_in(street))
    points = fr.Results(out).drive[5].points[:, :3]
    assert points == pytest.approx(read_scan(street / "lidar/000005.pcd")[:, :3], abs=1e-5)


def split(drive, is_main, delay=0.0):
    """Gives some points to a LiDAR `side`, which records them `delay` seconds later."""
    poses, mount = read_poses(drive), np.r_[SIDE, [[0, 0, 0, 1]]]
    rig = drive / "rig.toml"
    rig.write_text(rig.read_text() + '[lidars.side]\nmain_from_lidar = "side.txt"\n')
    np.savetxt(drive / "side.txt", mount)
    masks, order = {}, stems(drive)
    for k, stem in enumerate(order):
        points = read_scan(drive / f"lidar/{stem}.pcd")[:, :3]
        masks[stem] = mask = is_main(points)
        before, after = (poses[order[n]] for n in (min(k, FRAMES - 2), min(k + 1, FRAMES - 1)))
        travel = (np.linalg.inv(before) @ after)[:3, 3] * delay * 10
        others = (points[~mask] - travel - SIDE[:, 3]) @ SIDE[:, :3]
        save_pcd(drive / f"lidar/{stem}.pcd", points[mask])
        times = {"time": np.full(len(others), delay, "f4")} if delay else {}
        save_pcd(drive / f"lidars/side/{stem}.pcd", others, **times)
    return masks


@pytest.mark.parametrize("delay", [0, 0.04])
def test_two_lidars_are_merged_and_labelled_back(delay, own, street, frustum, run, score):
    masks = split(own, lambda points: points[:, 1] > 0, delay)
    out = run(own)
    assert "warning" not in run.done.stderr
    assert score(own, out)["pq"] > score(street, street.parent / "out")["pq"] - 1.5
    whole = np.fromfile(street.parent / "out/points/000005.label", "u4") > 0
    for folder, mask in ("points", masks["000005"]), ("points/side", ~masks["000005"]):
        labels = np.fromfile(out / folder / "000005.label", "u4") > 0
        assert (labels & whole[mask]).sum() > 0.8 * (labels | whole[mask]).sum()
    assert len(fr.Results(out)) == len(fr.Results(out / "untracked")) == FRAMES
    assert score(own, out / "untracked")["pq"] > score(own, out)["pq"] - 15
    assert (
        "is part of the results"
        in frustum("infer", own, "--out", out / "untracked", status=2).stderr
    )

    (out / "untracked/points/side/000003.label").unlink()
    (own / "lidars/side/000009.pcd").unlink()
    assert "another scan" in frustum("eval", own, out, status=1).stderr
    said = frustum("infer", own, "--out", out, "--no-report", "--no-track").stderr
    assert f"Keeping {FRAMES - 2} of the {FRAMES} scenes" in said
    assert len([*out.glob("points/side/*")]) == FRAMES - 1


def test_a_simulated_second_lidar_adds_points_to_the_same_objects(frustum, run, score, tmp_path):
    drive = simulate(frustum, tmp_path / "drive", "--skew", further=True)
    out = run(drive)
    assert "warning" not in run.done.stderr
    assert score(drive, out)["pq"] > 70
    assert np.mean(np.fromfile(out / "points/side/000005.label", "u4") > 0) > 0.01


@pytest.mark.parametrize(
    ("table", "folder", "status", "said"),
    [
        ("", "side/000001", 0, "is not used, since no rig.toml"),
        ("[lidars.side]", "side/000001", 1, "main_from_lidar is needed"),
        (f"[lidars.side]\nmain_from_lidar = {SIDE.tolist()}", "side/x", 1, "must have the names"),
        (f"[lidars.side]\nmain_from_lidar = {SIDE.tolist()}", "left/000001", 0, "has no scans"),
        (f"[lidars.side]\nmain_from_lidar = {(SIDE * [1, 1, 1, 1e3]).tolist()}", "", 1, "metres"),
        ('[lidars."../up"]', "side/000001", 1, "must suit a folder"),
    ],
)
def test_a_lidar_that_cannot_be_used_is_named(table, folder, status, said, own, run):
    (own / "rig.toml").write_text((own / "rig.toml").read_text() + table)
    save_pcd(own / f"lidars/{folder}.pcd", np.ones((5, 3)))
    run(own, "--boxes", "labels", "--no-track", status=status)
    assert said in run.done.stderr


def test_stored_motion_and_lidars_of_version_1_open():
    stored = ROOT / "tests/data/motion_1"
    found = fr.Results(stored / "results", data=stored / "drive")
    entries = json.loads((stored / "results/lidar_boxes/000002.json").read_text())
    assert found.drive[2].pose[:3] == pytest.approx(np.array(entries["world_from_lidar"]))
    counts = np.bincount(found["000002"].point_instances)[1:]
    assert sorted(counts[counts > 0]) == sorted(
        o["points"] for o in entries["objects"] if o["points"]
    )
    recorded = read_timed(stored / "drive/lidar/000002.pcd")["xyz"]
    assert len(found.drive[2].points) > len(recorded)
    assert np.abs(found.drive[2].points[: len(recorded), :3] - recorded).max() > 0.3
