"""The Python package labels, follows, writes, corrects and exports whole recordings."""

import copy
import json
import logging
import os
import signal
import sys
from collections import defaultdict

import numpy as np
import pytest
from bag_drives import as_recording
from bag_recordings import write
from conftest import ROOT, program
from package_calls import assert_as_written, plain

import frustum as fr


def split_of(ids, folder):
    (folder / "split.txt").write_text("\n".join(ids))
    return "--split", folder / "split.txt"


@pytest.fixture(scope="module")
def followed(moving):
    """Each frame of the moving drive, and its objects from a Tracker that was given no poses."""
    segmenter, tracker = fr.Segmenter(), fr.Tracker()
    pairs = []
    for frame in fr.Drive(moving, boxes="labels"):
        bare = fr.Frame(frame.points, frame.views, frame.time)
        pairs.append((frame, tracker.update(bare, segmenter(bare))))
    return pairs


def test_label_writes_what_the_program_writes(moving, tracked, tmp_path, caplog, capfd):
    flags = {"boxes": moving / "yolo", "model": "sim", "track": True, "report": False}
    with caplog.at_level(logging.INFO, "frustum"):
        made = fr.label(moving, tmp_path / "-out", progress=True, **flags)
    assert "The rig is" in caplog.text
    assert "Segmenting scenes: 100%" in capfd.readouterr().err
    assert assert_as_written(made["000005"], tracked, "000005", metres=0.01, share=0.99)
    assert not (tmp_path / "-out/index.html").exists()
    made.export("sustech", tmp_path / "export")
    assert len([*(tmp_path / "export").rglob("label/*.json")]) == 16


def test_label_raises_and_warns_as_the_rest_of_the_package_does(own_drive, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(fr.OptionError, match="--fnd"):
        fr.label(own_drive, out, fnd="lidar")
    with pytest.raises(fr.InputError, match="nowhere"):
        fr.label(tmp_path / "nowhere", out)
    (own_drive / "lidar/000001.pcd").write_text("broken")
    with pytest.warns(fr.InputWarning, match="000001") as warned:
        made = fr.label(own_drive, out, boxes="labels", classes=["Car"], points=False, track=False)
    assert warned[0].filename == __file__
    assert {one.class_name for found in made.values() for one in found.objects} == {"Car"}


def test_ctrl_c_stops_label_and_the_same_call_goes_on(moving, tmp_path, monkeypatch):
    def interrupt(task, done, total):
        if task == "Segmenting scenes" and done == 2:
            os.kill(os.getpid(), signal.SIGINT)

    # A shell makes its background jobs ignore the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    flags = {"find": "lidar", "threads": 1, "report": False}
    with monkeypatch.context() as patched:
        patched.setattr(fr._progress, "show", interrupt)
        with pytest.raises(KeyboardInterrupt):
            fr.label(moving, tmp_path, **flags)
    assert not (tmp_path / "summary.json").exists()
    assert len(fr.label(moving, tmp_path, **flags)) == 16
    assert json.loads((tmp_path / "summary.json").read_text())["scenes_resumed"] >= 2


@pytest.mark.parametrize("seed", range(3))
def test_objects_keep_their_points_when_they_are_sorted_or_removed(seed, tracked, tmp_path):
    given = fr.Results(tracked)
    found = given["000002"]
    points = {one.track: found.point_instances == k for k, one in enumerate(found.objects, 1)}
    found.objects[:] = np.random.default_rng(seed).permutation(found.objects)[seed:]
    written = fr.write(given.drive, {"000002": found}, tmp_path / "own", report=False)["000002"]
    assert written.point_instances.max() <= len(written.objects) == len(points) - seed
    for k, one in enumerate(written.objects, 1):
        np.testing.assert_array_equal(written.point_instances == k, points[one.track])

    found.objects = [copy.copy(one) for one in found.objects[1:]]
    with pytest.raises(fr.OptionError, match="set point_instances"):
        fr.write(given.drive, {"000002": found}, tmp_path / "other")


def test_changed_objects_are_written_corrected_and_exported(frustum, moving, tracked, tmp_path):
    given = fr.Results(tracked)
    found = {stem: given[stem] for stem in given.drive.ids[2:6]}
    first, second = (one.track for one in found["000002"].objects[:2])
    for one in (one for frame in found.values() for one in frame.objects if one.track == first):
        one.class_name, one.size = "Tram", np.array([9, 2, 3])
    written = fr.write(given.drive, found, tmp_path / "own")
    for stem, one in found.items():
        assert assert_as_written(one, tmp_path / "own", stem)
    assert "Tram" in (tmp_path / "own/review.html").read_text()
    assert "HOTA" in frustum("eval", moving, tmp_path / "own", *split_of(found, tmp_path)).stdout

    edits = [{"track": second, "delete": True}, {"track": first, "size": np.array([8, 2, 3])}]
    corrected = written.correct(edits, tmp_path / "corrected", report=False)
    objects = {one.track: one for one in corrected["000002"].objects}
    assert second not in objects
    assert (objects[first].size.tolist(), objects[first].confidence) == ([8, 2, 3], 1)
    corrected.export("openpcdet", tmp_path / "export")
    assert "Tram" in (tmp_path / "export/labels/000002.txt").read_text()
    with pytest.raises(fr.InputError, match="99999"):
        written.correct([{"track": 99999, "flip": True}], tmp_path / "other")

    with pytest.raises(fr.OptionError, match="choose a new folder"):
        fr.write(given.drive, found, tmp_path / "own")
    with pytest.raises(fr.OptionError, match=r"the frame 000003 has .* points"):
        fr.write(given.drive, found | {"000003": found["000002"]}, tmp_path / "half")
    assert not (tmp_path / "half").exists()


def test_a_view_with_only_an_image_gets_the_default_detector(
    drive, detr, cached_detr, run, monkeypatch
):
    out = run(drive, "--detector", detr, "--find", "cameras", "--no-track", "--min-score", 0)
    frame = fr.Drive(drive)[0]
    by_cameras = fr.Segmenter(detector=detr, find="cameras", min_score=0)
    assert assert_as_written(by_cameras(frame), out, frame.id)
    for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE"):
        monkeypatch.setenv(name, cached_detr[name])
    found = fr.Segmenter()(frame)
    assert plain(found) == plain(fr.Segmenter(detector=detr, find="both")(frame))
    assert {one.found_by for one in found.objects + found.rejected} == {"camera", "scan"}


def test_the_live_tracker_finds_velocities_over_the_ground_from_the_scans(followed):
    places, tracks, speeds = defaultdict(list), defaultdict(set), defaultdict(list)
    for frame, found in followed:
        for label in frame.labels:
            places[label.track].append((frame.pose @ [*label.center, 1])[:2])
            for one in found.objects:
                if one.class_name == "Car" and np.linalg.norm(one.center - label.center) < 0.5:
                    tracks[label.track].add(one.track)
                    speeds[label.track].append(np.linalg.norm(one.velocity))
    parked = [k for k in speeds if len(speeds[k]) > 10 and np.ptp(places[k], axis=0).max() < 0.05]
    assert len(parked) >= 3
    assert np.linalg.norm((followed[10][0].pose - followed[0][0].pose)[:3, 3]) > 3
    assert np.median([speeds[k][-1] for k in parked]) < 0.5
    assert all(len(tracks[k]) == 1 for k in parked)


def test_the_live_tracker_refuses_frames_out_of_order(followed):
    (first, found), tracker = followed[0], fr.Tracker()
    with pytest.raises(fr.OptionError, match="has no time"):
        tracker.update(fr.Frame(first.points), found)
    empty = fr.Found([], np.zeros(len(first.points), np.int32))
    tracker.update(first, empty)
    with pytest.raises(fr.OptionError, match="later than"):
        tracker.update(first, empty)


def test_the_live_example_follows_a_bag(moving, tmp_path):
    scans = [entry for entry in as_recording(moving) if entry.topic == "/points"][:3]
    bag = write(tmp_path / "a.mcap", scans, "mcap")
    done = program(sys.executable)(ROOT / "examples/live.py", bag)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(set.intersection(*({x["track"] for x in line["objects"]} for line in lines))) > 3
    assert "3 scans labelled and 0 dropped" in done.stderr
