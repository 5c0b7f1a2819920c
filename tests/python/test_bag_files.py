"""frustum-bag with each kind of bag file, whole or damaged, and the folder that it writes."""

import fcntl
import itertools
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from bag_drives import (
    BASE_FROM_LIDAR,
    CAMERA_FROM_LIDAR,
    IMAGES,
    files_in,
    on,
    picture,
    recording,
    scan,
    without,
    world_from_base,
)
from bag_recordings import FORMS, at, cloud, compressed, encoded, serialized, write
from conftest import ROOT
from mcap.writer import IndexType

from frustum.bags import drive_files
from frustum.bags.cli import main
from frustum.bags.record import read_record, write_record


@pytest.fixture
def bag(tmp_path):
    return write(tmp_path / "my bäg.bag", recording())


def drive_files_in(folder):
    return {name: content for name, content in files_in(folder).items() if name != "bag.json"}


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


def test_an_mcap_of_ros1_messages_needs_an_index(bags, tmp_path):
    bag = write(tmp_path / "a.mcap", recording(), "ros1-mcap", use_chunking=False)
    bags.refuses(bag, says="a.mcap: has no index. `mcap recover`")


def test_a_database_with_an_unwritten_log_is_refused(bags, tmp_path):
    folder = write(tmp_path / "a", recording(), "ros2")
    (folder / "a.db3-wal").write_bytes(b"pages")
    bags.refuses(folder, says="messages are left in a.db3-wal")


def test_messages_that_the_metadata_lists_in_vain_are_counted(bags, tmp_path):
    folder = write(tmp_path / "a", recording(), "ros2")
    with closing(sqlite3.connect(folder / "a.db3")) as database, database:
        database.execute("DELETE FROM messages WHERE timestamp = ?", [at(0.3)])
    bags.imports(folder, warns="the bag lists 6 messages on /points, but holds only 5")


def test_a_ros2_bag_may_be_named_by_any_of_its_files(bags, tmp_path):
    folder = write(tmp_path / "a", recording(), "ros2")
    expected = drive_files_in(bags.imports(folder).path)
    for name in ("metadata.yaml", "a.db3"):
        assert drive_files_in(bags.imports(folder / name).path) == expected
    (folder / "metadata.yaml").write_text("")
    bags.refuses(folder, says=["a: cannot be opened", "name its .db3 or .mcap files"])
    (folder / "metadata.yaml").unlink()
    assert drive_files_in(bags.imports(folder).path) == expected


@pytest.mark.parametrize(("compression", "name"), [("FILE", "a.db3.zstd"), ("MESSAGE", "a.db3")])
def test_a_compressed_part_needs_its_folder(bags, tmp_path, compression, name):
    folder = write(tmp_path / "a", recording(), "ros2", compression)
    bags.refuses(folder / name, says="name the bag's folder")


def test_a_split_bag_is_one_recording(bags, bag, tmp_path):
    entries = recording()
    first = write(tmp_path / "split/run_0.bag", [one for one in entries if one.time < at(0.35)])
    second = write(tmp_path / "split/run_1.bag", [one for one in entries if one.time >= at(0.35)])
    expected = drive_files_in(bags.imports(bag).path)
    assert drive_files_in(bags.imports(second, first, first).path) == expected
    assert drive_files_in(bags.imports(first.parent).path) == expected
    bags.imports(first, warns="run_1.bag seems to be another part")
    bags.refuses(second, says=["run_0.bag seems to be another part", "TF has no transform"])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("share", [0.05, 0.5, 0.999])
def test_a_cut_bag_is_refused(bags, tmp_path, form, share):
    bag = write(tmp_path / FORMS[form], recording(), form)
    file = next(bag.glob("a.*")) if bag.is_dir() else bag
    size = int(file.stat().st_size * share)
    os.truncate(file, size)
    bags.refuses(bag, says=f"error: {file}: is cut off after {size:,} bytes")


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


def test_a_damaged_message_is_named(bags):
    entries = recording()
    broken = on(entries, "/points")[3]
    broken.values = serialized(broken, is_ros1=True)[:-20]
    bags.refuses(entries, says="a.bag: /points at 0.400 s: the message is damaged")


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
    for text, cause in [("[", "is damaged"), ('{"format_version": 2}', "a later frustum")]:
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


def test_a_drive_with_a_record_of_version_1_is_recognised(bags, tmp_path):
    bag = write(tmp_path / "recording.bag", recording())
    drive = bags.imports(bag, "--every", 2).path
    stored = json.loads((ROOT / "tests/data/bag_1/bag.json").read_text())
    stored["bag"][0] |= {"bytes": bag.stat().st_size, "changed": bag.stat().st_mtime_ns}
    (drive / "bag.json").write_text(json.dumps(stored))
    assert "already holds the 3 frames" in bags("import", bag, "--out", drive, "--every", 2).stdout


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
    ],
)
def test_bad_usage_exits_with_2(bags, tmp_path, flags):
    bags.refuses(tmp_path / "a.bag", *flags.split(), says=flags.split()[0], status=2)


def test_each_command_has_help_with_an_example(bags):
    for command in ("import", "export", "info"):
        assert f"Example:\n  frustum-bag {command} " in bags(command, "--help").stdout
    bags(status=2)


def test_it_runs_as_a_module(bag, tmp_path):
    command = [sys.executable, "-m", "frustum.bags", "import", bag, "--out", tmp_path / "drive"]
    done = subprocess.run([*command, "--quiet"], capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"", b"")
    assert json.loads((tmp_path / "drive/bag.json").read_text())["format_version"] == 1


@pytest.mark.parametrize(
    ("name", "holds", "lacks"),
    [
        ("camera-info.bag", "752 x 480, plumb_bob", "has no LiDAR scans"),
        ("images-ros2", "2 x 2, mono8", "has no LiDAR scans"),
        ("ouster-ros1.mcap", "131,072 points", "no CameraInfo goes with it"),
        ("spot-compressed.bag", "640 x 480, rgb8", "has no LiDAR scans"),
        ("tf-lz4.bag", "turtle1 (moves)", "has no LiDAR scans"),
    ],
)
def test_a_real_bag_is_read_and_refused_with_what_it_lacks(bags, real_data, name, holds, lacks):
    assert holds in bags("info", real_data / "bags" / name).stdout
    bags.refuses(real_data / "bags" / name, says=lacks)
