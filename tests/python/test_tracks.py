"""Tracks over time, on a simulated drive whose true tracks are known."""

import json
import shutil
from collections import defaultdict

import numpy as np
import pytest
from conftest import BUILD, ROOT, results
from drives import kept, read_instances, read_objects, read_poses, read_scan, ring, stems, turn
from runs import mpirun, started, wait_until
from scipy.spatial.transform import Rotation, Slerp


@pytest.fixture
def infer(frustum, moving):
    def run(out, *flags, drive=moving, boxes=None, **options):
        flags = ["--boxes", boxes or drive / "yolo", "--model", "sim", "--no-report", *flags]
        return frustum("infer", drive, "--out", out, *flags, **options)

    return run


@pytest.fixture
def scores(frustum, tmp_path):
    def score(drive, out):
        frustum("eval", drive, out, "--json", tmp_path / "scores.json")
        return json.loads((tmp_path / "scores.json").read_text())["all"]

    return score


@pytest.fixture
def own_tracked(tracked, tmp_path):
    return shutil.copytree(tracked, tmp_path / "own tracked")


def tracks_of(out):
    """Each track's kept objects, by the stems of their frames."""
    tracks = defaultdict(dict)
    for path in sorted((out / "lidar_boxes").iterdir()):
        for one in read_objects(path):
            if one["status"] == "kept":
                assert path.stem not in tracks[one["track"]]
                tracks[one["track"]][path.stem] = one
    return tracks


def with_labels(drive, out):
    """Each kept object with the label that it is nearest to, if that is within half a metre."""
    for stem in stems(drive):
        labels = read_objects(drive / f"labels/{stem}.json")
        for one in read_objects(out / f"lidar_boxes/{stem}.json"):
            distances = [np.linalg.norm(np.subtract(one["center"], x["center"])) for x in labels]
            if one["status"] == "kept" and min(distances) < 0.5:
                yield stem, one, labels[np.argmin(distances)]


def test_a_moving_drive_has_labels_that_move_as_their_velocities_say(moving):
    poses, paths = read_poses(moving), defaultdict(dict)
    for number, stem in enumerate(stems(moving)):
        for label in read_objects(moving / f"labels/{stem}.json"):
            place, velocity = [*label["center"], 1], [*label["velocity"], 0]
            paths[label["track"]][number] = (poses[stem] @ place, poses[stem] @ velocity)
    steps = [(path[k], path[k + 1]) for path in paths.values() for k in path if k + 1 in path]
    for before, after in steps:
        assert after[0] - before[0] == pytest.approx(0.05 * (before[1] + after[1]), abs=1e-3)
    speeds = [np.linalg.norm(before[1]) for before, _ in steps]
    assert min(speeds) == 0
    assert max(speeds) > 3
    assert np.linalg.norm((poses["000015"] - poses["000000"])[:3, 3]) > 5


def test_tracking_improves_points_and_boxes_and_keeps_identities(scores, moving, tracked):
    before, after = scores(moving, tracked / "untracked"), scores(moving, tracked)
    assert "hota" not in before
    assert after["pq"] > before["pq"] + 8
    assert after["box_iou"] > before["box_iou"] + 8
    assert after["id_switches"] < 0.01 * after["objects"]
    assert after["hota"] > 80
    pairs = list(with_labels(moving, tracked))
    errors = [np.linalg.norm(np.subtract(one["velocity"], x["velocity"])) for _, one, x in pairs]
    assert np.mean(errors) < 0.3


def test_a_track_has_one_size_and_class_and_a_parked_car_stands_still(moving, tracked):
    poses = read_poses(moving)
    for track in tracks_of(tracked).values():
        assert len({(one["class"], *one["size"]) for one in track.values()}) == 1
        assert (np.cos(np.diff([one["yaw"] for one in track.values()])) > 0).all()
    places = defaultdict(list)
    for stem, one, label in with_labels(moving, tracked):
        if label["class"] == "Car" and not any(label["velocity"]):
            places[one["track"]].append(poses[stem] @ [*one["center"], 1])
    spreads = [np.ptp(own, axis=0).max() for own in places.values()]
    assert len(spreads) > 5
    assert np.mean(np.less(spreads, 1e-3)) > 0.8


def test_missed_frames_are_filled_with_their_points_and_marked(moving, tracked):
    summary = json.loads((tracked / "summary.json").read_text())
    counts = {"kept": 0, "filled": 0, "with points": 0}
    for stem in stems(moving):
        before = read_objects(tracked / f"untracked/lidar_boxes/{stem}.json")
        points, instances = read_scan(moving / f"lidar/{stem}.pcd"), read_instances(tracked, stem)
        for one in read_objects(tracked / f"lidar_boxes/{stem}.json"):
            own = points[instances == one["instance"], :3]
            assert len(own) == one["points"]
            assert one.get("filled", False) == (
                one["cameras"] not in [x["cameras"] for x in before]
            )
            assert ("track" in one) == ("velocity" in one) == ("confidence" in one)
            assert "track" in one or one["status"] != "kept"
            local = (own - one["center"]) @ turn(2, np.degrees(one["yaw"]))
            assert (abs(local) < np.divide(one["size"], 2) + 0.4).all()
            counts["kept"] += one["status"] == "kept"
            counts["filled"] += "filled" in one
            counts["with points"] += "filled" in one and len(own) >= 10
    assert counts["with points"] > 20
    assert (summary["kept"], summary["tracking"]["filled"]) == (counts["kept"], counts["filled"])
    assert summary["tracking"]["tracks"] == len(tracks_of(tracked))
    assert summary["tracking"]["velocities"] == "over the ground"


def keep_only_objects(drive, stem):
    """With the ground near them, and so with nothing that odometry could hold on to."""
    path = drive / f"lidar/{stem}.pcd"
    points = read_scan(path)
    is_kept = points[:, 2] < -1.55
    for label in read_objects(drive / f"labels/{stem}.json"):
        within = np.abs((points[:, :3] - label["center"]) @ turn(2, np.degrees(label["yaw"])))
        is_kept |= (within < np.divide(label["size"], 2) + 0.1).all(axis=1)
    path.unlink()
    np.save(path.with_suffix(".npy"), points[is_kept].astype("f4"))


@pytest.mark.parametrize("velocities", ["over the ground", "relative to the vehicle"])
def test_with_no_poses_half_the_frames_and_a_hole(velocities, infer, scores, moving, tmp_path):
    drive, out = shutil.copytree(moving, tmp_path / "thin"), tmp_path / "out"
    numbers = [0, 2, 4, 6, 10, 12, 14]
    (drive / "poses.txt").unlink()
    (drive / "times.txt").write_text("".join(f"{1.7e9 + k / 10}\n" for k in numbers))
    for stem in stems(moving):
        if int(stem) not in numbers:
            (drive / f"lidar/{stem}.pcd").unlink()
        elif "relative" in velocities:
            keep_only_objects(drive, stem)
    said = infer(out, "--track", drive=drive).stderr
    assert ("relative to the vehicle" in said) == ("relative" in velocities)
    assert velocities in (out / "summary.json").read_text()
    before, after = scores(drive, out / "untracked"), scores(drive, out)
    assert after["pq"] > before["pq"] + 2
    assert after["id_switches"] < 0.03 * after["objects"]
    poses = read_poses(moving)
    own = (np.linalg.inv(poses["000004"]) @ poses["000005"])[:3, 3] / 0.1
    errors = [
        np.linalg.norm(one["velocity"] - (label["velocity"] - own * ("relative" in velocities)))
        for stem, one, label in with_labels(drive, out)
        if stem == "000004"
    ]
    assert np.median(errors) < 0.15 * np.linalg.norm(own)


def test_the_world_of_the_poses_may_have_any_axes(frustum, moving, own_tracked, tracked, tmp_path):
    drive = shutil.copytree(moving, tmp_path / "moved")
    other = np.c_[turn(0, 90) @ turn(2, 33), [5e5, 4e6, 100]]
    np.savetxt(drive / "poses.txt", [(other @ one).ravel() for one in read_poses(moving).values()])
    frustum("track", drive, own_tracked, "--no-report")
    for ours, theirs in zip(*(tracks_of(x).values() for x in (tracked, own_tracked)), strict=True):
        for stem, one in ours.items():
            assert theirs[stem]["center"] == pytest.approx(one["center"], abs=1e-3)


def test_the_labels_ids_are_kept(infer, moving, tmp_path):
    infer(tmp_path / "out", "--track", boxes="labels")
    same = [one["track"] == x["track"] for _, one, x in with_labels(moving, tmp_path / "out")]
    assert len(same) > 200
    assert np.mean(same) > 0.98


def test_the_ids_of_yolo_lines_reach_the_results(infer, moving, tmp_path):
    boxes = shutil.copytree(moving / "yolo", tmp_path / "yolo")
    for path in boxes.glob("*/*.txt"):
        lines = path.read_text().splitlines()
        path.write_text("".join(f"{line} {100 + k}\n" for k, line in enumerate(lines)))
    (tmp_path / "split.txt").write_text("000003\n")
    infer(tmp_path / "out", "--split", tmp_path / "split.txt", boxes=boxes)
    for one in read_objects(tmp_path / "out/lidar_boxes/000003.json"):
        assert one["input_tracks"].keys() == one["cameras"].keys()
        for camera, number in one["input_tracks"].items():
            line = (boxes / camera / "000003.txt").read_text().splitlines()[number - 100].split()
            left, _, right, _ = one["cameras"][camera]
            assert (left + right) / 2 / ring(6)[camera]["width"] == pytest.approx(float(line[1]))


@pytest.mark.parametrize("ids", ["line numbers", "never the same"])
def test_ids_that_contradict_the_geometry_are_ignored(ids, infer, moving, tracked, tmp_path):
    boxes, random = shutil.copytree(moving / "yolo", tmp_path / "yolo"), np.random.default_rng(0)
    for place, path in enumerate(sorted(boxes.glob("*/*.txt"))):
        lines = path.read_text().splitlines()
        numbers = random.permutation(len(lines)) + (100 * place if ids == "never the same" else 0)
        path.write_text("".join(f"{x} {k}\n" for x, k in zip(lines, numbers, strict=True)))
    assert "track ids are ignored" in infer(tmp_path / "out", boxes=boxes).stderr
    assert kept(tmp_path / "out") == kept(tracked)


def test_poses_at_another_rate_and_in_any_order_give_the_same_tracks(
    frustum, moving, own_tracked, tracked, tmp_path
):
    drive = shutil.copytree(moving, tmp_path / "drive")
    times, poses = np.loadtxt(drive / "times.txt"), np.array([*read_poses(drive).values()])
    dense = np.random.default_rng(0).permutation(np.linspace(times[0], times[-1], 77))
    turns = Slerp(times, Rotation.from_matrix(poses[:, :3, :3]))(dense).as_quat()
    places = [np.interp(dense, times, poses[:, axis, 3]) for axis in range(3)]
    rows = np.column_stack([dense, *places, turns])
    np.savetxt(drive / "poses.txt", rows, delimiter=", ", header="t,x,y,z,qx,qy,qz,qw", comments="")
    frustum("track", drive, own_tracked, "--no-report")
    ours, theirs = tracks_of(own_tracked), tracks_of(tracked)
    assert {k: x.keys() for k, x in ours.items()} == {k: x.keys() for k, x in theirs.items()}
    for track, frames in ours.items():
        for stem, one in frames.items():
            assert one["velocity"] == pytest.approx(theirs[track][stem]["velocity"], abs=0.1)


def test_a_resumed_run_notices_that_only_the_ids_have_changed(infer, moving, tmp_path):
    boxes = shutil.copytree(moving / "yolo", tmp_path / "yolo")
    (tmp_path / "split.txt").write_text("000003\n")
    for first in (100, 200):
        for path in boxes.glob("*/000003.txt"):
            lines = (moving / "yolo" / path.relative_to(boxes)).read_text().splitlines()
            path.write_text("".join(f"{line} {first + k}\n" for k, line in enumerate(lines)))
        infer(tmp_path / "out", "--split", tmp_path / "split.txt", boxes=boxes)
        objects = read_objects(tmp_path / "out/lidar_boxes/000003.json")
        assert {k // 100 * 100 for one in objects for k in one["input_tracks"].values()} == {first}


def test_track_gives_what_infer_gives_and_can_be_undone(frustum, infer, tracked, tmp_path):
    out = tmp_path / "out"
    infer(out, "--no-track")
    plain = results(out)
    assert plain == results(tracked / "untracked")
    frustum("track", out, "--threads", 3, cwd="/")
    assert results(out) == results(tracked) | {
        path: data for path, data in results(out).items() if path.parts[0] == "untracked"
    }
    assert "<title>Track 1: " in (out / "index.html").read_text()
    stamps = [path.stat().st_mtime_ns for path in out.glob("lidar_boxes/*")]
    said = infer(out).stderr
    assert "Keeping 16 of the 16 scenes" in said
    assert "Keeping 16 tracked scenes" in said
    assert [path.stat().st_mtime_ns for path in out.glob("lidar_boxes/*")] == stamps
    assert "Keeping 16 of the 16 scenes" in infer(out, "--no-track").stderr
    assert results(out) == plain
    assert not (out / "untracked").exists()


@pytest.mark.parametrize("sign", ["untracked/points/000002.label", "points/000002.label"])
def test_a_killed_run_resumes(infer, moving, tracked, tmp_path, sign):
    out = tmp_path / "out"
    flags = ["--boxes", moving / "yolo", "--model", "sim", "--track", "--threads", 1]
    with started(BUILD / "bin/frustum", "infer", moving, "--out", out, *flags) as process:
        wait_until(process, (out / sign).exists)
    infer(out, "--track")
    assert kept(out) == kept(tracked)


def test_track_finishes_setting_aside_what_a_killed_run_left(frustum, own_tracked, tracked):
    for name in ("points/000007.label", "lidar_boxes/000007.json", "summary.json"):
        (own_tracked / "untracked" / name).replace(own_tracked / name)
    for path in own_tracked.glob("*/0*"):
        if path.stem != "000007":
            path.unlink()
    (own_tracked / ".tracked.jsonl").unlink()
    frustum("track", own_tracked, "--no-report")
    assert kept(own_tracked) == kept(tracked)


def test_ranks_track_once_on_the_joined_results(moving, tracked, tmp_path):
    flags = ["--boxes", moving / "yolo", "--model", "sim", "--track", "--no-report"]
    mpirun(2, BUILD / "bin/frustum", "infer", moving, "--out", tmp_path / "out", *flags)
    assert tracks_of(tmp_path / "out") == tracks_of(tracked)


def test_edited_tracks_are_not_overwritten_unasked(frustum, own_tracked, tracked):
    path = own_tracked / "lidar_boxes/000004.json"
    edited = path.read_text().replace('"Car"', '"Taxi"')
    path.write_text(edited)
    frustum("track", own_tracked, "--no-report")
    said = frustum("track", own_tracked, "--min-track-score", 0.1, status=1).stderr
    assert "000004.json was edited" in said
    assert path.read_text() == edited
    frustum("track", own_tracked, "--redo", "--no-report")
    assert kept(own_tracked) == kept(tracked)
    assert (own_tracked / "set-aside/lidar_boxes/000004.json").read_text() == edited


def test_a_wrong_drive_costs_no_results(frustum, drive, tracked, tmp_path):
    out = shutil.copytree(tracked / "untracked", tmp_path / "out")
    assert "no scan for the results of 000004" in frustum("track", drive, out, status=1).stderr
    assert results(out) == results(tracked / "untracked")


def test_the_boxes_that_were_set_aside_are_not_tracked_in_place(frustum, own_tracked):
    before = results(own_tracked / "untracked")
    assert "from before tracking" in frustum("track", own_tracked / "untracked/", status=1).stderr
    assert results(own_tracked / "untracked") == before


def test_unrelated_scenes_are_warned_of(run, scenes, moving):
    run(scenes, "--boxes", "labels", "--track")
    assert "are the frames of one recording" in run.done.stderr
    run(moving, "--boxes", moving / "yolo", "--model", "sim", "--track")
    assert "are the frames of one recording" not in run.done.stderr


def test_any_class_name_is_tracked(frustum, own_tracked, tracked):
    for path in own_tracked.glob("untracked/lidar_boxes/*"):
        path.write_text(path.read_text().replace('"Car"', '"<b>fork lift"'))
    frustum("track", own_tracked)
    assert tracks_of(own_tracked).keys() == tracks_of(tracked).keys()
    page = (own_tracked / "index.html").read_text()
    assert ": &#60;b&#62;fork lift, " in page
    assert "<b>fork" not in page


def test_frames_far_apart_keep_their_objects_and_share_no_track(frustum, drive, tmp_path):
    out = tmp_path / "out"
    frustum("infer", drive, "--boxes", "labels", "--model", "sim", "--track", "--out", out)
    assert {len(track) for track in tracks_of(out).values()} == {1}
    assert len(tracks_of(out)) > 0.9 * sum(map(len, kept(out / "untracked").values()))


def test_results_of_an_earlier_release_are_tracked(frustum, tmp_path):
    drive = ROOT / "tests/data/rig_3"
    out = shutil.copytree(drive / "results", tmp_path / "out")
    assert "no summary.json" in frustum("track", out, status=1).stderr
    shutil.copy(ROOT / "tests/data/summary_1/summary.json", out)
    (out / ".frustum-results").touch()
    assert "--data" in frustum("track", out, status=1, cwd=tmp_path).stderr
    frustum("track", out, "--data", drive)
    assert len(tracks_of(out)) == len(kept(out / "untracked")["000000"]) > 0


def test_the_first_version_of_tracked_results_still_opens(frustum, tmp_path):
    stored = ROOT / "tests/data/tracks_1"
    drive = ROOT / "tests/data/rig_3"
    out = shutil.copytree(stored / "results", tmp_path / "out")
    exported = shutil.copytree(stored / "export", tmp_path / "export")
    (out / "lidar_boxes/000000.json").write_text(
        (out / "lidar_boxes/000000.json").read_text().replace('"track":2,', '"track":77,')
    )
    frustum("export", out, "--data", drive, "--to", "kitti-mot", "--out", exported)
    assert "0 77 " in (exported / "data/0000.txt").read_text()
    frustum("track", drive, out)
    assert '"track":77,' in (out / "set-aside/lidar_boxes/000000.json").read_text()
    assert tracks_of(out).keys() == tracks_of(stored / "results").keys()


def test_a_folder_of_the_users_own_named_untracked_is_left_alone(infer, tmp_path):
    (tmp_path / "out/untracked").mkdir(parents=True)
    (tmp_path / "out/untracked/notes.txt").write_text("mine")
    assert "files of your own" in infer(tmp_path / "out", "--track", status=1).stderr
    assert [path.name for path in (tmp_path / "out/untracked").iterdir()] == ["notes.txt"]
