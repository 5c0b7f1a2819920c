"""frustum-bag with each kind of bag file, whole or damaged, and the folder that it writes."""

import fcntl
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from bag_drives import (
    BASE_FROM_LIDAR,
    CAMERA_FROM_LIDAR,
    IMAGES,
    drive_files_in,
    files_in,
    picture,
    recording,
    scan,
    without,
    world_from_base,
)
from bag_recordings import FORMS, at, cloud, compressed, encoded, write
from conftest import ROOT
from mcap.writer import IndexType

from frustum.bags import drive_files
from frustum.bags.cli import main
from frustum.bags.record import read_record, write_record


@pytest.fixture
def bag(tmp_path):
    return write(tmp_path / "my bäg.bag", recording())


def test_a_bag_becomes_a_drive(bags, bag):
    drive = bags.imports(bag)
    assert drive.times == [f"1700000000.{k}00000000" for k in range(6)]
    assert all(np.array_equal(points, scan(k)) for k, points in enumerate(drive.scans))
    assert drive.reds() == {k: 3 * k for k in range(6)}
    transform = drive.camera.pop("camera_from_lidar")
    np.testing.assert_allclose(transform, CAMERA_FROM_LIDAR, atol=1e-9)
    lens = {"width": 64, "height": 48, "focal_length": [60, 62], "principal_point": [31, 25]}
    assert drive.rig == {"version": 3, "cameras": {"front": lens}}
    expected = [(world_from_base(k / 10) @ BASE_FROM_LIDAR)[:3] for k in range(6)]
    np.testing.assert_allclose(drive.poses, expected, rtol=0, atol=1e-6)
    assert f"camera front: {IMAGES}, 6 images, at most 4 ms" in drive.said.stdout
    assert not drive.said.stderr


@pytest.mark.parametrize(
    ("form", "compression"),
    [
        ("ros1", "LZ4"),
        ("ros1", "BZ2"),
        ("ros2", None),
        ("ros2", "FILE"),
        ("ros2", "MESSAGE"),
        ("ros2-mcap", "STORAGE"),
        ("mcap", None),
        ("ros1-mcap", None),
    ],
)
def test_every_format_gives_the_same_drive(bags, bag, tmp_path, form, compression):
    write(tmp_path / "plain" / FORMS[form], recording(), form, compression)
    other = (tmp_path / "plain").rename(tmp_path / "what? 100%") / FORMS[form]
    for flags in ([], ["--start", 0.25, "--end", 0.55]):
        drives = [drive_files_in(bags.imports(one, *flags).path) for one in (bag, other)]
        assert drives[0] == drives[1]


@pytest.mark.parametrize(
    "layout",
    [
        {"use_chunking": False},
        {"use_statistics": False},
        {"index_types": IndexType.NONE},
        {"index_types": IndexType.CHUNK},
    ],
    ids=["no chunks", "no statistics", "no index", "no message index"],
)
def test_a_ros2_mcap_needs_no_index(bags, bag, tmp_path, layout):
    expected = drive_files_in(bags.imports(bag).path)
    folder = write(tmp_path / "a", recording(), "ros2-mcap")
    file = write(folder / "a.mcap", recording(), "mcap", **layout)
    for named in (file, folder):
        assert drive_files_in(bags.imports(named).path) == expected


@pytest.mark.parametrize("form", ["ros1", "ros2", "mcap"])
def test_damage_anywhere_never_gives_a_traceback(tmp_path, capsys, form):
    entries = without(recording(2), IMAGES)
    entries += [
        compressed(IMAGES, at(k / 10), "front_optical", encoded(picture(k))) for k in (0, 1)
    ]
    bag = write(tmp_path / FORMS[form], entries, form)
    file = next(bag.glob("a.*")) if bag.is_dir() else bag
    whole, random = np.fromfile(file, np.uint8), np.random.default_rng(1)
    used = np.flatnonzero((whole != 0) & (whole != 32))
    for trial in range(25):
        damaged = whole.copy()
        damaged[random.choice(used, 3)] = random.integers(256, size=3)
        damaged.tofile(file)
        out = tmp_path / f"drive {trial}"
        status = main(["import", str(bag), "--out", str(out)])
        assert (status, out.exists()) in [(0, True), (1, False)]
        assert status == 0 or f"error: {bag}" in capsys.readouterr().err


def test_what_is_no_bag_is_refused(bags, tmp_path):
    bags.refuses(tmp_path / "absent.bag", says="absent.bag: there is no such file")
    (tmp_path / "folder").mkdir()
    bags.refuses(tmp_path / "folder", says="folder: is no bag")
    for content, cause in [(b"", "is empty"), (b"hello", "is neither a ROS 1 bag")]:
        (tmp_path / "text.bag").write_bytes(content)
        bags.refuses(tmp_path / "text.bag", says=f"text.bag: {cause}")
    bags.refuses([], says="holds no messages")


def test_a_second_run_changes_nothing(bags, bag, tmp_path, monkeypatch):
    flags = ["--max-time-gap", 0.06, "--every", 2, "--world-frame", "base_link"]
    drive = bags.imports(bag, *flags, warns="does not move").path
    with (drive / "rig.toml").open("a") as rig:
        rig.write("# corrected\n")
    (drive / "labels").mkdir()
    (drive / "labels/000000.json").write_text("{}")
    before = files_in(drive)
    monkeypatch.setattr("frustum.bags.importing.open_bag", None)
    said = bags("import", bag.rename(tmp_path / "run 1" / bag.name), "--out", drive, *flags[2:])
    assert "already holds the 3 frames" in said.stdout
    assert "does not move" in said.stderr
    assert files_in(drive) == before


def test_nothing_else_is_overwritten(bags, bag, tmp_path):
    def refused(*flags):
        before = files_in(drive)
        said = bags("import", bag, "--out", drive, *flags, status=1)
        assert files_in(drive) == before
        return said.stderr

    transform = tmp_path / "transform.txt"
    np.savetxt(transform, CAMERA_FROM_LIDAR)
    flags = "--camera-from-lidar", transform
    drive = bags.imports(bag, *flags).path
    assert "a different --every" in refused(*flags, "--every", 2)
    assert "a different --camera-from-lidar" in refused()
    (drive / "images/front/000002.png").unlink()
    assert "lacks files in images/front" in refused(*flags)
    np.savetxt(transform, np.eye(4))
    assert "a different --camera-from-lidar" in refused(*flags)
    os.utime(bag, (1, 1))
    assert "another bag" in refused(*flags)
    for text, cause in [("[", "is damaged"), ('{"format_version": 3}', "a later frustum")]:
        (drive / "bag.json").write_text(text)
        assert cause in refused()
    (drive / "bag.json").unlink()
    assert "was not made from a bag" in refused()
    assert "exists" in bags("import", bag, "--out", bag, status=1).stderr
    assert "Not a directory" in bags("import", bag, "--out", bag / "drive", status=1).stderr


def test_an_empty_folder_is_filled(bags, bag, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    bags("import", bag, "--out", ".")
    expected = ["bag.json", "images", "lidar", "poses.txt", "rig.toml", "times.txt"]
    assert sorted(os.listdir()) == expected


def test_a_killed_runs_files_are_cleared_but_not_a_living_runs(bags, bag, tmp_path):
    left = tmp_path / ".drive.frustum-bag-partial"
    (left / "lidar").mkdir(parents=True)
    (left / "lidar/000099.pcd").touch()
    handle = os.open(left, os.O_RDONLY)
    fcntl.flock(handle, fcntl.LOCK_EX)
    assert "another run" in bags("import", bag, "--out", tmp_path / "drive", status=1).stderr
    assert (left / "lidar/000099.pcd").exists()
    os.close(handle)
    bags("import", bag, "--out", tmp_path / "drive")
    assert len([*tmp_path.glob("drive/lidar/*")]) == 6
    assert not left.exists()


def test_a_later_run_clears_what_killed_runs_left_anywhere(bags, bag, tmp_path, monkeypatch):
    packed = write(tmp_path / "a", recording(), "ros2", "FILE")
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr("tempfile.tempdir", None)
    killer = (
        "import os; from frustum.bags import cli, drive_files;"
        "drive_files.write_poses = lambda *_: os.kill(os.getpid(), 9); cli.main()"
    )
    killed = subprocess.run(
        [sys.executable, "-c", killer, "import", packed, "--out", tmp_path / "one"]
    )
    assert killed.returncode == -signal.SIGKILL
    assert files_in(tmp_path / "tmp")
    assert files_in(tmp_path / ".one.frustum-bag-partial")
    bags("import", bag, "--out", tmp_path / "other")
    assert sorted(os.listdir(tmp_path)) == ["a", bag.name, "other", "tmp"]
    assert not os.listdir(tmp_path / "tmp")


@pytest.mark.parametrize(
    ("failure", "says", "status"),
    [(OSError(28, "No space left"), "drive: No space left", 1), (KeyboardInterrupt, "interr", 130)],
)
def test_a_failed_run_leaves_nothing(bags, bag, monkeypatch, failure, says, status):
    def fail(*_):
        raise failure

    monkeypatch.setattr(drive_files, "write_pcd", fail)
    bags.refuses(bag, says=says, status=status)


def test_a_terminated_run_leaves_nothing(bags, bag, monkeypatch):
    monkeypatch.setattr(drive_files, "write_poses", lambda *_: signal.raise_signal(signal.SIGTERM))
    bags.refuses(bag, says=[], status=128 + signal.SIGTERM)


def test_a_slow_run_shows_its_progress_unless_it_is_quiet(bags, bag, monkeypatch):
    monkeypatch.setattr("tqdm.std.time", itertools.count(step=11).__next__)
    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)
    said = bags.imports(bag).said.stderr
    assert "\nreading: 50%, " in said
    assert "\nwriting: 50%, " in said
    assert "\r" not in said
    assert not bags.imports(bag, "--quiet").said.stderr


def test_a_record_of_version_1_opens(tmp_path):
    record = read_record(ROOT / "tests/data/bag_1")
    assert (record.lidar_frame, record.world_frame) == ("lidar", "odom")
    assert (record.flags, record.images) == ({"--every": 2}, {"front": 3})
    assert record.scans["000001"] == (at(0.2), at(0.3))
    write_record(tmp_path, record)
    assert read_record(tmp_path) == record


def test_a_record_of_version_2_opens():
    record = read_record(ROOT / "tests/data/bag_2")
    assert record.flags == {"--lidar": ["/points", "/left/points"]}
    assert record.lidars == {"left": 2}


def test_a_drive_with_a_record_of_version_1_is_recognised(bags, tmp_path):
    bag = write(tmp_path / "recording.bag", recording())
    flags = "--every", 2, "--lidar", "/points"
    drive = bags.imports(bag, *flags).path
    stored = json.loads((ROOT / "tests/data/bag_1/bag.json").read_text())
    stored["flags"]["--lidar"] = "/points"
    stored["bag"][0] |= {"bytes": bag.stat().st_size, "changed": bag.stat().st_mtime_ns}
    (drive / "bag.json").write_text(json.dumps(stored))
    assert "already holds the 3 frames" in bags("import", bag, "--out", drive, *flags).stdout


@pytest.mark.parametrize("form", ["ros1", "ros2", "mcap"])
def test_memory_stays_flat_for_a_bag_ten_times_as_long(bags, tmp_path, monkeypatch, form):
    monkeypatch.setattr(drive_files, "_MOST_THREADS", 1)
    points, peaks = np.tile(scan(0), 700), []
    for scans in (2, 6, 60):  # The first run fills the caches.
        entries = without(recording(scans), "/points")
        entries += [cloud("/points", at(k / 10), "lidar", points) for k in range(scans)]
        bag = write(tmp_path / str(scans) / FORMS[form], entries, form)
        tracemalloc.start()
        bags("import", bag, "--out", bag.with_name("drive"))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        shutil.rmtree(bag.parent)
    assert peaks[2] - peaks[1] < 5 * points.nbytes


def test_info_lists_topics_and_frames(bags, bag):
    said = " ".join(bags("info", bag).stdout.split())
    assert "/points 6 PointCloud2 50 points (x y z intensity), frame lidar" in said
    assert f"{IMAGES} 18 Image 64 x 48, rgb8, frame front_optical" in said
    assert "odom base_link (moves) front_link front_optical lidar" in said
    assert "would take the scans of /points, and these cameras: front" in said


@pytest.mark.parametrize(
    "flags",
    [
        "--every 0",
        "--start -1",
        "--start nan",
        "--start 2 --end 1",
        "--end inf",
        "--max-time-gap -1",
        "--camera ../up=/image",
        "--images front=flat",
        "--images raw --images rectified",
        "--time-offset 0.1",
        "--time-offset /points=nan",
        "--transform a b 0 0 0 0 0 0 0",
        "--transform a b 0 0 zero 0 0 0 1",
        "--poses /odom --no-poses",
        "--no-such-flag",
        "--time-offset points=1 --time-offset /points=2",
    ],
)
def test_bad_usage_exits_with_2(bags, tmp_path, flags):
    bags.refuses(tmp_path / "a.bag", *flags.split(), says=flags.split()[0], status=2)


@pytest.mark.parametrize(
    "flag",
    [
        *("--lidar a", "--start 0", "--end 9", "--every 1", "--image-format png", "--up z"),
        *("--max-time-gap 1", "--clock bag", "--world-frame a", "--poses a", "--pose-frame a"),
        "--out other",
    ],
)
def test_a_flag_with_one_value_is_given_once(bags, tmp_path, flag):
    says = f"{flag.split()[0]}: is given twice"
    bags.refuses(tmp_path / "a.bag", *flag.split() * 2, says=says, status=2)


def test_a_second_or_an_empty_value_is_refused(bags, tmp_path):
    assert "twice" in bags("export", "a", "b", *["--out", "a.mcap"] * 2, status=2).stderr
    bags.refuses(tmp_path / "a.bag", "--lidar=", says="--lidar: is empty", status=2)


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (f"--images front=raw --images {IMAGES}=rectified", "twice for one camera"),
        ("--images raw --images front=rectified", "but also for each of them"),
        ("--calibration FILE --camera-info /camera/front/camera_info", "not both"),
        ("--camera-from-lidar FILE --camera-axes body", "not both"),
        ("--lidar-from-camera FILE --calibrated-on raw", "not both"),
        ("--transform base_link lidra 0 0 0 0 0 0 1", "base_link lidra has no effect"),
        ("--transform base_link lidar 0 0 0 0 0 0 1 " * 2, "joins base_link and lidar twice"),
        ("--time-offset /tf_static=1", "for /tf_static has no effect"),
        ("--time-offset /tf=1 --no-poses", "for /tf has no effect"),
    ],
)
def test_a_flag_that_would_have_no_effect_is_refused(bags, bag, flags, says):
    bags.refuses(bag, *(bag if word == "FILE" else word for word in flags.split()), says=says)


def test_each_command_has_help_with_an_example(bags):
    for command in ("import", "export", "info"):
        assert f"Example:\n  frustum-bag {command} " in bags(command, "--help").stdout
    bags(status=2)


def test_it_runs_as_a_module(bag, tmp_path):
    command = [sys.executable, "-m", "frustum.bags", "import", bag, "--out", tmp_path / "drive"]
    done = subprocess.run([*command, "--quiet"], capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"", b"")
    assert json.loads((tmp_path / "drive/bag.json").read_text())["format_version"] == 2


@pytest.mark.parametrize(
    ("name", "holds", "lacks"),
    [
        ("camera-info.bag", "752 x 480, plumb_bob", "has no LiDAR scans"),
        ("images-ros2", "2 x 2, mono8", "has no LiDAR scans"),
        ("spot-compressed.bag", "640 x 480, rgb8", "has no LiDAR scans"),
        ("tf-lz4.bag", "turtle1 (moves)", "has no LiDAR scans"),
    ],
)
def test_a_real_bag_is_read_and_refused_with_what_it_lacks(bags, real_data, name, holds, lacks):
    assert holds in bags("info", real_data / "bags" / name).stdout
    bags.refuses(real_data / "bags" / name, says=lacks)


def test_a_real_bag_with_no_camera_gives_results(frustum, real_data, tmp_path):
    frustum("infer", real_data / "bags/ouster-ros1.mcap", "--out", tmp_path, "--no-report")
    sizes = {path.stat().st_size for path in tmp_path.glob("points/*")}
    assert 0 < max(sizes) <= 4 * 131_072
