"""A folder of recordings, and a long recording that ranks share."""

import json
import os
import shutil
import signal
from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
from bag_drives import as_recording, on, recording, without
from bag_recordings import write, write_parts
from conftest import BUILD, ROOT
from drives import read_poses, ring, write_rig
from runs import mpirun, started, wait_until

import frustum as fr
from frustum.bags.grouping import list_recordings

FRUSTUM = BUILD / "bin/frustum"
ODD = "<i>café & #1"
FLAGS = ["--find", "lidar", "--out"]


def files(out):
    """Without the records of a run, whose times and order may differ."""
    timed = ("summary.json", "recordings.json", "index.html")
    paths = [path.relative_to(out) for path in out.rglob("*") if path.is_file()]
    paths = [path for path in paths if path.name not in timed and "/." not in f"/{path}"]
    return {path: (out / path).read_bytes() for path in paths}


def listed(out):
    entries = json.loads((out / "recordings.json").read_text())["recordings"]
    return {one["name"]: one for one in entries}


@pytest.fixture(scope="module")
def fleet(frustum, tmp_path_factory):
    """Drives with different rigs, one with no rig and no poses, a split bag, and a broken bag."""
    folder = tmp_path_factory.mktemp("fleet") / "all"
    for seed, name in enumerate(["b", ODD, "bare"]):
        rig = write_rig(folder.with_name("rig.toml"), ring(seed + 1))
        frustum("simulate", folder / name, "--rig", rig, "--moving", "--scenes", 4, "--seed", seed)
    entries = list(as_recording(folder / "b"))
    write_parts(folder, entries, [entries[-1].time], "mcap")
    shutil.rmtree(folder / "bare/images")
    for name in ("rig.toml", "poses.txt"):
        (folder / "bare" / name).unlink()
    (folder / "cut.bag").write_bytes(b"#ROSBAG V2.0\n")
    (folder / "notes.txt").write_text("Not a recording.")
    return folder


@pytest.fixture(scope="module")
def labelled(frustum, fleet):
    done = frustum("infer", fleet, *FLAGS, fleet.with_name("out"), status=3)
    assert "skipped the recording cut" in done.stderr
    assert "16 scenes of 4 recordings; 1 recordings skipped" in done.stdout
    return fleet.with_name("out")


def test_each_recording_gets_what_it_would_get_alone(frustum, fleet, labelled, tmp_path):
    assert sorted(listed(labelled)) == sorted(["b", ODD, "bare", "cut", "run"])
    for name in (ODD, "bare"):
        frustum("infer", fleet / name, *FLAGS, tmp_path / name)
        assert files(tmp_path / name) == files(labelled / name)
    recordings = fr.Recordings(labelled)
    assert [len(recordings[name].drive.cameras) for name in ("bare", "run", ODD)] == [0, 1, 2]
    assert "cut.bag" in recordings.skipped["cut"]
    recordings.export("labelcloud", tmp_path / "export")
    assert len([*tmp_path.glob("export/*/pointclouds/*")]) == 16


def test_the_page_lists_them_with_their_times_and_doubtful_tracks(fleet, labelled):
    page = (labelled / "index.html").read_text()
    assert str(fleet.parent) not in page
    assert "cut.bag" in page
    table = page[page.index('<table class="numbers">') :].partition("</table>")[0] + "</table>"
    rows = {row[0][0].text: row for row in ElementTree.fromstring(table)[1:]}
    assert sorted(rows) == sorted(["b", ODD, "bare", "run"])
    for name, row in rows.items():
        tracks = json.loads((labelled / name / "tracks.json").read_text())["tracks"]
        doubtful = [one for one in tracks if one["status"] == "kept" and one["confidence"] < 0.5]
        assert int(row[3][0].text) == len(doubtful) == listed(labelled)[name]["doubtful_tracks"]
        seconds = listed(labelled)[name]["seconds"]
        assert float(row[5].text.split()[0]) == pytest.approx(seconds, abs=0.06)
        links = [unquote(link.get("href")) for link in row.iter("a")]
        assert links == [f"{name}/index.html", f"{name}/review.html"]


def test_three_ranks_go_on_after_a_kill_and_give_the_same_files(fleet, labelled, tmp_path):
    with started(FRUSTUM, "infer", fleet, "--threads", 1, *FLAGS, tmp_path) as process:
        wait_until(process, lambda: any(tmp_path.glob("b/untracked/lidar_boxes/*")))
        process.send_signal(signal.SIGKILL)
    before = json.loads((tmp_path / ".recordings" / ODD).read_text())["recordings"][0]
    mpirun(3, FRUSTUM, "infer", fleet, *FLAGS, tmp_path, status=3)
    assert files(tmp_path) == files(labelled)
    assert listed(tmp_path)[ODD] == before


def test_a_recording_that_fails_while_ranks_share_it_costs_only_itself(fleet, labelled, tmp_path):
    shutil.copytree(fleet / "b", tmp_path / "all/b")
    (tmp_path / "all/large.bag").write_bytes(b"#ROSBAG V2.0\n")
    os.truncate(tmp_path / "all/large.bag", 30_000_000)
    mpirun(2, FRUSTUM, "infer", tmp_path / "all", *FLAGS, tmp_path / "all/out", status=3)
    assert "large.bag" in listed(tmp_path / "all/out")["large"]["error"]
    assert json.loads((tmp_path / "all/out/b/summary.json").read_text())["ranks"] == 2
    assert files(tmp_path / "all/out/b") == files(labelled / "b")


def test_the_users_files_are_kept(frustum, fleet, labelled, tmp_path):
    assert "among the recordings" in frustum("infer", fleet, *FLAGS, fleet, status=2).stderr
    assert "of one recording" in frustum("infer", fleet, *FLAGS, labelled / "b", status=2).stderr
    for name in ("a", "b"):
        (tmp_path / "all" / name).mkdir(parents=True)
        (tmp_path / "all" / name / "rig.toml").write_text("version = 99")
    (tmp_path / "index.html").write_text("Mine")
    assert "none of the 2" in frustum("infer", tmp_path / "all", *FLAGS, tmp_path, status=1).stderr
    assert (tmp_path / "index.html").read_text() == "Mine"


def test_a_stray_cloud_or_a_plain_folder_of_scans_hides_no_recording(frustum, fleet, tmp_path):
    def label(out):
        flags = ["--find", "lidar", "--no-track", "--no-report", "--out", tmp_path / out]
        return frustum("infer", tmp_path / "all", *flags).stderr

    scans = sorted(fleet.glob("bare/lidar/*"))
    for name in ("monday", "tuesday"):
        (tmp_path / "all" / name).mkdir(parents=True)
        shutil.copy(scans[0], tmp_path / "all" / name)
    shutil.copy(scans[0], tmp_path / "all/map.pcd")
    assert "left out: map.pcd" in label("two")
    assert sorted(listed(tmp_path / "two")) == ["monday", "tuesday"]

    for scan in scans[:2]:
        shutil.copy(scan, tmp_path / "all")
    assert "monday is left out" in label("one")
    assert len(fr.Results(tmp_path / "one")) == 3


def test_a_command_for_one_recording_says_to_name_it(frustum, fleet, labelled, tmp_path):
    out = ["--out", tmp_path]
    for words in ["export", "--to", "cvat", *out], ["track"], ["eval", fleet]:
        assert "name one, such as" in frustum(*words, labelled, status=1).stderr
    with pytest.raises(fr.InputError, match="name one, such as"):
        fr.Results(labelled)


def test_a_bags_results_may_be_moved(labelled, tmp_path):
    moved = shutil.copytree(labelled / "run", tmp_path / "moved")
    summary = (moved / "summary.json").read_text()
    (moved / "summary.json").write_text(summary.replace(str(labelled), "/nowhere"))
    assert len(fr.Results(moved)) == len(fr.Results(labelled / "run"))


def test_the_list_of_this_release_opens():
    recordings = fr.Recordings(ROOT / "tests/data/recordings_1")
    assert ([*recordings], [*recordings.skipped]) == (["monday", "tuesday"], ["wednesday"])


def test_bag_files_are_sorted_into_recordings_by_their_times_and_topics(tmp_path):
    def later(seconds):
        return [replace(one, time=one.time + int(seconds * 1e9)) for one in recording()]

    for name, entries in {
        "split_0.bag": later(0),
        "split_1.bag": later(0.8),
        "split_2.bag": later(3600),
        "scans.bag": on(later(100), "/points"),
        "rest.bag": without(later(100), "/points"),
        "car_1.bag": later(200),
        "car_2.bag": later(200),
    }.items():
        write(tmp_path / name, entries)
    (tmp_path / "car_3.bag").write_text("broken")
    assert [" ".join(file.stem for file in one) for one in list_recordings(tmp_path)] == [
        *("car_1", "car_2", "car_3", "rest scans", "split_0 split_1", "split_2")
    ]


def test_ranks_share_the_odometry_of_a_long_recording(frustum, tmp_path):
    rig = write_rig(tmp_path / "rig.toml", ring(1))
    frustum("simulate", tmp_path / "short", "--rig", rig, "--moving", "--speed", 1, "--scenes", 9)
    # Back and forth, so that the two legs meet at the far end.
    order = ([*range(8), *range(8, 0, -1)] * 40)[:626]
    for folder in ("long/lidar", "no boxes"):
        (tmp_path / folder).mkdir(parents=True)
    for k, scan in enumerate(order):
        (tmp_path / f"long/lidar/{k:06}.pcd").symlink_to(tmp_path / f"short/lidar/{scan:06}.pcd")
    shutil.copy(tmp_path / "short/labels/000000.json", tmp_path / "no boxes")
    flags = ["--boxes-3d", tmp_path / "no boxes", "--no-track", "--no-points", "--no-report"]
    command = [FRUSTUM, "infer", tmp_path / "long", *flags, "--out"]
    with started(*command, tmp_path / "one", "--threads", 1) as process:
        wait_until(process, lambda: any(tmp_path.glob("one/.frustum-legs/[!.]*")))
    assert "Finding the poses: 328 in" in frustum(*command[1:], tmp_path / "one").stderr
    assert "Finding the poses: 313 in" in mpirun(2, *command, tmp_path / "two").stderr
    assert files(tmp_path / "one") == files(tmp_path / "two")

    true = np.array([*read_poses(tmp_path / "short").values()])
    expected = (np.linalg.inv(true[0]) @ true)[order, :3]
    assert np.ptp(expected[:, 0, 3]) > 0.5
    found = np.loadtxt(tmp_path / "two/poses.txt").reshape(-1, 3, 4)
    np.testing.assert_allclose(found, expected, atol=0.1)
