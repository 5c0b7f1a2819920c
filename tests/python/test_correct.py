"""`frustum correct` gives exactly a person's boxes, and every reader takes them."""

import json
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
from conftest import BUILD, ROOT, results
from drives import read_instances, read_poses, read_scan, stems
from reviews import (
    axes_of,
    box_of,
    boxes_by_track,
    frames_of,
    in_box_frame,
    largest_tracks,
    listed,
    spoiled,
)

import frustum as fr


@pytest.fixture
def correct(frustum, tracked, tmp_path):
    """Takes a list of edits, or a path."""

    def run(edits, *flags, start=tracked, out=tmp_path / "corrected", status=0):
        if isinstance(edits, list):
            (tmp_path / "edits.json").write_text(json.dumps({"version": 1, "edits": edits}))
            edits = tmp_path / "edits.json"
        command = ["correct", start, "--with", edits, "--out", out, "--no-report", *flags]
        run.said = frustum(*command, status=status).stderr
        return out

    return run


@pytest.fixture
def export(frustum, tracked, tmp_path):
    def run(tool, *flags, start=tracked):
        frustum("export", start, "--to", tool, "--out", tmp_path / tool, *flags)
        return tmp_path / tool

    return run


def points_of(out, stem, one):
    return read_instances(out, stem) == one["instance"]


def assert_has_the_points_in_it(drive, out, stem, one):
    local = in_box_frame(read_scan(drive / f"lidar/{stem}.pcd")[:, :3], one)
    depth = (np.divide(one["size"], 2) - abs(local)).min(1)
    is_raised = local[:, 2] > 0.051 - one["size"][2] / 2
    assert points_of(out, stem, one).sum() == one["points"] > 0
    assert (depth[points_of(out, stem, one)] > -1e-3).all()
    assert read_instances(out, stem)[(depth > 1e-3) & is_raised].all()


def assert_same_boxes(ours, theirs, tolerance=1e-4):
    assert ours.keys() == theirs.keys()
    for stem, one in ours.items():
        assert box_of(one) == pytest.approx(box_of(theirs[stem]), abs=tolerance)
        assert one["class"] == theirs[stem]["class"]


def assert_same_tracks(ours, theirs, tolerance=1e-4):
    ours, theirs = boxes_by_track(ours), boxes_by_track(theirs)
    assert ours.keys() == theirs.keys()
    for track, boxes in ours.items():
        assert_same_boxes(boxes, theirs[track], tolerance)


def some_edits(out):
    a, b, c, d, e, *_ = largest_tracks(out)
    edits = [{"delete": True}, {"class": "Van"}, {"flip": True}, {"size": [5, 2.2, 1.9]}]
    edits.append({"move": [0.4, -0.2, 0.1], "turn": 0.2})
    return [edit | {"track": track} for track, edit in zip((a, b, c, d, e), edits, strict=True)]


def test_the_list_of_tracks_is_that_of_the_frames(tracked, frustum, tmp_path):
    tracks = boxes_by_track(tracked)
    kept = [one for one in listed(tracked) if one["status"] == "kept"]
    assert kept == listed(tracked)[: len(tracks)]
    assert [one["confidence"] for one in kept] == sorted(one["confidence"] for one in kept)
    for one in kept:
        boxes = tracks[one["track"]]
        assert [one["first"], one["last"], one["boxes"]] == [min(boxes), max(boxes), len(boxes)]
        assert one["class"] == boxes[one["first"]]["class"]
        assert 0 <= one["confidence"] < 1
    resumed = shutil.copytree(tracked, tmp_path / "resumed")
    (resumed / "tracks.json").unlink()
    assert "Keeping 16 tracked" in frustum("track", resumed, "--no-report").stderr
    assert listed(resumed) == listed(tracked)


def test_an_edit_changes_its_whole_track_and_nothing_else(correct, tracked, moving):
    deleted, renamed, flipped, resized, moved = (one["track"] for one in some_edits(tracked))
    out = correct(some_edits(tracked))
    before, after = boxes_by_track(tracked), boxes_by_track(out)
    assert after.keys() == before.keys() - {deleted}
    for stem in stems(moving):
        old, new = ({k: v[stem] for k, v in x.items() if stem in v} for x in (before, after))
        assert new[renamed]["class"] == "Van"
        assert axes_of(new[flipped]) == pytest.approx(axes_of(old[flipped]) * [-1, -1, 1], abs=1e-4)
        assert new[resized]["size"] == [5, 2.2, 1.9]
        shift = in_box_frame(new[moved]["center"], old[moved])
        assert shift == pytest.approx([0.4, -0.2, 0.1], abs=1e-4)
        assert np.sin(new[moved]["yaw"] - old[moved]["yaw"]) == pytest.approx(np.sin(0.2), abs=1e-4)
        for track in resized, moved:
            assert_has_the_points_in_it(moving, out, stem, new[track])
        for track in renamed, flipped:
            assert points_of(out, stem, new[track])[points_of(tracked, stem, old[track])].all()
        freed = read_instances(out, stem)[points_of(tracked, stem, old[deleted])]
        assert np.mean(freed == 0) > 0.95
    for track in after.keys() - {renamed, flipped, resized, moved}:
        assert_same_boxes(after[track], before[track])
    checked = {one["track"] for one in listed(out) if one["confidence"] == 1}
    assert checked == {renamed, flipped, resized, moved}


def test_a_resize_keeps_the_bottom_and_the_faces_that_the_lidar_saw(correct, tracked):
    before = boxes_by_track(tracked)
    edits = [
        {"track": track, "size": np.add(boxes[min(boxes)]["size"], [1, 0.5, 0.3]).tolist()}
        for track, boxes in before.items()
    ]
    one_sided = 0
    for track, boxes in boxes_by_track(correct(edits)).items():
        old = before[track]
        shifts = np.array([in_box_frame(one["center"], old[stem]) for stem, one in boxes.items()])
        assert np.ptp(shifts, axis=0).max() < 1e-3  # A parked car stays in one place.
        assert shifts[0, 2] == pytest.approx(0.15, abs=1e-3)
        lidars = np.array([2 * in_box_frame([0, 0, 0], one) / one["size"] for one in old.values()])
        for axis, growth in (0, 1), (1, 0.5):
            if abs(np.sign(lidars[:, axis]).mean()) == 1 and abs(lidars[:, axis]).min() > 1:
                away = -np.sign(lidars[0, axis])
                assert shifts[0, axis] == pytest.approx(away * growth / 2, abs=1e-3)
                one_sided += 1
    assert one_sided > 10


def test_a_join_gives_one_id_class_size_and_front_and_fills_the_gap(correct, tracked, tmp_path):
    track = largest_tracks(tracked)[0]

    def split(stem, one):
        if one.get("track") == track and stem in ("000007", "000008"):
            one["status"] = "duplicate"
        elif one.get("track") == track and stem > "000008":
            del one["rotation"]
            one |= {"track": 900, "class": "Cyclist", "yaw": one["yaw"] + np.pi}
            one["size"][2] -= 0.4
            one["center"][2] -= 0.2

    start = spoiled(tracked, tmp_path / "split", split)
    out = correct([{"track": track, "join": 900}, {"track": 900, "keep": True}], start=start)
    assert_same_tracks(out, tracked, tolerance=0.1)
    joined = boxes_by_track(out)[track]
    assert joined["000007"]["filled"]
    assert joined["000007"]["points"] > 10
    assert "warning" not in correct.said
    correct([{"track": track, "join": largest_tracks(tracked)[1]}])
    assert "in different places" in correct.said


def test_a_rejected_track_counts_only_once_it_is_kept(correct, export, tracked, moving, tmp_path):
    track = largest_tracks(tracked)[0]

    def reject(_, one):
        if one.get("track") == track:
            one |= {"status": "weak", "confidence": 0.3}

    start = correct([], start=spoiled(tracked, tmp_path / "a", reject), out=tmp_path / "b")
    entry = next(one for one in listed(start) if one["track"] == track)
    assert (entry["status"], entry["confidence"]) == ("weak", 0.3)
    labels = json.loads(next(export("sustech", start=start).glob("data/*/label/*")).read_text())
    assert str(track) not in [one["obj_id"] for one in labels]
    out = correct([{"track": track, "keep": True}], start=start)
    assert_same_tracks(out, tracked)
    for stem, one in boxes_by_track(out)[track].items():
        assert_has_the_points_in_it(moving, out, stem, one)


def test_a_standing_track_is_extended_wherever_its_place_has_points(correct, tracked, tmp_path):
    tracks = boxes_by_track(tracked)
    parked, empty = [
        k for k in largest_tracks(tracked) if not any(tracks[k]["000005"]["velocity"])
    ][:2]

    def shorten(stem, one):
        if one.get("track") in (parked, empty):
            one["status"] = "weak" if stem == "000005" else "duplicate"

    edits = [
        {"track": parked, "extend": True},
        {"track": empty, "extend": True, "move": [0, 0, 30]},
    ]
    after = boxes_by_track(correct(edits, start=spoiled(tracked, tmp_path / "short", shorten)))
    assert_same_boxes(after[parked], tracks[parked], tolerance=0.1)
    assert [*after[empty]] == ["000005"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"track": 9999, "flip": true}]', "entry 1 of the edits: the results have no track 9999"),
        ('[{"track": 1, "flipp": true}]', "flipp"),
        ('[{"track": 1}]', "does nothing"),
        ('[{"track": 1.5, "flip": true}]', "id of one track"),
        ('[{"track": 1, "flip": "yes"}]', "true or false"),
        ('[{"track": 1, "size": [450, 190, 160]}]', "in metres"),
        ('[{"track": 1, "class": ""}]', "entry 1 of the edits"),
        ('[{"track": 1, "join": 1}]', "to itself"),
        ('[{"track": 1, "delete": true}, {"track": 2, "join": 1}]', "entry 2 of the edits"),
        ('[], "version": 2', "version 1 only"),
        ('[], "stamp": "0123abcd"', "was made for other results"),
        ("[" * 100, "nested deeper"),
    ],
)
def test_a_bad_edit_is_named_and_nothing_is_written(text, cause, correct, tmp_path):
    (tmp_path / "bad.json").write_text(f'{{"edits": {text}}}')
    assert not correct(tmp_path / "bad.json", status=1).exists()
    assert "bad.json" in correct.said
    assert cause in correct.said


def test_the_first_edits_and_list_of_tracks_still_mean_the_same(correct, tmp_path):
    data = ROOT / "tests/data"
    text = (data / "edits_1/edits.json").read_text()
    (tmp_path / "windows.json").write_text(text, encoding="utf-16", newline="\r\n")
    flags = ["--data", data / "rig_3"]
    for edits in data / "edits_1/edits.json", tmp_path / "windows.json":
        out = correct(edits, *flags, start=data / "tracks_1/results")
        assert listed(out) == listed(data / "edits_1")
    correct(edits, *flags, start=out, out=tmp_path / "twice", status=1)
    assert "other results" in correct.said


def test_no_command_replaces_corrections_or_other_files(correct, frustum, tracked, moving):
    out = correct(some_edits(tracked))
    before = results(out), results(tracked)
    for command in ["track", out], ["infer", moving, "--boxes", "yolo", "--out", out, "--redo"]:
        assert "holds corrected results" in frustum(*command, status=1).stderr
    for folder in out, tracked, moving:
        correct([], start=out, out=folder, status=2)
    assert (results(out), results(tracked)) == before
    path = out / "lidar_boxes/000003.json"
    path.write_bytes(edited := path.read_bytes() + b" ")
    correct([], status=1)
    assert_same_tracks(correct([], "--redo"), tracked)
    assert (out / "set-aside/lidar_boxes/000003.json").read_bytes() == edited


def test_a_second_run_may_add_corrections_but_loses_none(correct, tracked, tmp_path):
    edits = some_edits(tracked)
    correct(edits[1:])
    before = results(correct([*edits, edits[3] | {"size": [5.2, 2.2, 1.9]}]))
    for k, edit in enumerate(edits):
        assert results(correct(edits[:k] + edits[k + 1 :], status=1)) == before
        assert f"lack, such as of track {edit['track']} " in correct.said

    labels = shutil.copytree(tracked / "lidar_boxes", tmp_path / "labels")
    frame = json.loads((labels / "000003.json").read_text())
    frame["objects"].append({"class": "Car", "center": [0, 90, 0], "size": [4, 2, 2], "yaw": 0})
    (labels / "000003.json").write_text(json.dumps(frame))
    correct(labels, "--redo")
    correct([], status=1)
    assert "in scene 000003" in correct.said


def test_a_folder_takes_one_tools_export(frustum, export, tracked):
    folder = export("labelcloud")
    said = frustum("export", tracked, "--to", "cvat", "--out", folder, status=1).stderr
    assert "holds an export for labelcloud" in said
    assert not (folder / "task.zip").exists()


def test_the_labels_of_another_stretch_of_the_street_draw_a_warning(correct, moving, tmp_path):
    correct(moving / "labels")
    assert "warning" not in correct.said
    for path in shutil.copytree(moving / "labels", tmp_path / "labels").iterdir():
        frame = json.loads(path.read_text())
        for one in frame["objects"]:
            one["center"][0] += 1.9
        path.write_text(json.dumps(frame))
    correct(tmp_path / "labels", out=tmp_path / "other")
    assert "are they labels of this recording?" in correct.said


@pytest.mark.parametrize("tool", ["cvat", "sustech", "labelcloud", "openpcdet"])
def test_corrections_come_back_from_an_export_unchanged(tool, correct, export, tracked, tmp_path):
    first = correct(some_edits(tracked), out=tmp_path / "first")
    folder = export(tool, start=first)
    assert_same_tracks(correct(folder), first, tolerance=1e-3)
    out = correct(folder, start=first)
    assert "0 were changed" in correct.said
    for stem, objects in frames_of(out).items():
        old = {one["track"]: one for one in frames_of(first)[stem] if "track" in one}
        assert [one["points"] for one in objects] == [old[x["track"]]["points"] for x in objects]


def test_every_other_reader_takes_corrections(correct, export, frustum, tracked, moving, tmp_path):
    out = correct(some_edits(tracked))
    resized = some_edits(tracked)[3]["track"]
    boxes, poses = boxes_by_track(out)[resized], read_poses(moving)
    tracking = json.loads((export("nuscenes", start=out) / "tracking.json").read_text())["results"]
    for stem, one in boxes.items():
        (read,) = [box for box in tracking[stem] if box["tracking_id"] == str(resized)]
        assert read["size"] == [2.2, 5, 1.9]
        in_world = poses[stem][:3] @ [*one["center"], 1]
        assert read["translation"] == pytest.approx(in_world, abs=1e-4)
    sizes = []
    for name in json.loads((out / "summary.json").read_text())["cameras"]:
        (path,) = export("kitti-mot", "--camera", name, start=out).glob("data/*")
        rows = [line.split() for line in path.read_text().splitlines()]
        sizes += [tuple(map(float, row[10:13])) for row in rows if row[1] == str(resized)]
    assert {*sizes} == {(1.9, 2.2, 5)}
    assert "Van" in [one.class_name for one in fr.Results(out)["000000"].objects]
    frustum("eval", moving, out, "--label-dir", out, "--json", tmp_path / "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["all"]["ready"] > 97
    command = [
        "prepare",
        moving,
        "--label-dir",
        out,
        "--classes",
        "Van",
        "--out",
        tmp_path / "a.h5",
    ]
    assert int(frustum(*command).stdout.split("Van")[-1].split()[0]) >= 16
    viewer = [BUILD / "bin/rerun-loader-frustum", moving, "--results", out, "--out", "x.rrd"]
    subprocess.run(viewer, check=True, cwd=tmp_path)


def test_true_labels_give_true_results(correct, frustum, moving, tmp_path):
    out = correct(moving / "labels")
    for stem, labels in frames_of(moving, "labels").items():
        for one, label in zip(frames_of(out)[stem], labels, strict=True):
            assert box_of(one) == pytest.approx(box_of(label), abs=1e-5)
            assert (one["class"], one["track"]) == (label["class"], label["track"])
    frustum("eval", moving, out, "--json", tmp_path / "scores.json")
    figures = json.loads((tmp_path / "scores.json").read_text())["all"]
    assert figures["ready"] == 100
    assert figures["mask_iou"] > 99


def test_only_reviewed_frames_count_and_they_keep_their_tracks(
    correct, export, frustum, tracked, moving, tmp_path
):
    folder, track = export("labelcloud"), largest_tracks(tracked)[0]
    for stem in "000004", "000005":
        file = json.loads((folder / f"labels/{stem}.json").read_text())
        center = boxes_by_track(tracked)[track][stem]["center"]
        (one,) = [one for one in file["objects"] if [*one["centroid"].values()] == center]
        one["centroid"]["x"] += 0.5
        place = np.linalg.inv(read_poses(moving)[stem]) @ [30, 60, 0, 1]
        file["objects"].append(one | {"name": "Kiosk", "centroid": dict(zip("xyz", place))})  # noqa: B905
        (folder / f"labels/{stem}.json").write_text(json.dumps(file))
    (folder / "reviewed.txt").write_text("000009\n")
    out = correct(folder)
    before, after = boxes_by_track(tracked), boxes_by_track(out)
    (added,) = after.keys() - before.keys()
    assert [*after.pop(added)] == ["000004", "000005"]
    assert {k: v.keys() for k, v in after.items()} == {k: v.keys() for k, v in before.items()}
    assert after[track]["000004"]["center"][0] - before[track]["000004"]["center"][0] > 0.499
    assert_has_the_points_in_it(moving, out, "000004", after[track]["000004"])
    reviewed = ["000004", "000005", "000009"]
    assert [stem for stem, one in after[track].items() if one.get("confidence") == 1] == reviewed
    for labels in folder, folder / "labels", out:
        rows = tmp_path / "objects.jsonl"
        done = frustum("eval", moving, tracked, "--label-dir", labels, "--objects", rows)
        assert "Only the 3 of 16 scenes" in done.stderr
        assert {json.loads(row)["scene"] for row in rows.read_text().splitlines()} == {*reviewed}
    (path,) = export("sustech", "--label-dir", folder).glob("data/*/label/000004.json")
    ids = {int(one["obj_id"]) for one in json.loads(path.read_text())}
    assert ids == {added} | {k for k in before if "000004" in before[k]}


def test_one_job_of_cvat_with_its_own_ids_fits_the_other_frames(correct, export, tracked, tmp_path):
    with zipfile.ZipFile(export("cvat") / "annotations.zip") as archive:
        file = json.loads(archive.read("annotations/default.json"))
    file["items"], ids = file["items"][8:], {}
    for item in file["items"]:
        for one in reversed(item["annotations"]):
            attributes = one["attributes"]
            attributes["track_id"] = ids.setdefault(attributes["track_id"], len(ids))
    (tmp_path / "job.json").write_text(json.dumps(file))
    assert_same_tracks(correct(tmp_path / "job.json"), tracked)


@pytest.mark.parametrize("metres", [0.4, 6])
def test_tracking_keeps_a_box_that_a_person_moved(metres, frustum, tracked, moving, tmp_path):
    out = shutil.copytree(tracked, tmp_path / "out")
    path = out / "untracked/lidar_boxes/000007.json"
    file = json.loads(path.read_text())
    moved = max(file["objects"], key=lambda one: one["points"])
    moved["center"][1] += metres
    moved |= {"class": "Van", "size": [5, 2, 2]}
    path.write_text(json.dumps(file))
    frustum("track", out, "--no-report")
    (one,) = [one for one in frames_of(out)["000007"] if one.get("confidence") == 1]
    assert box_of(one) == pytest.approx(box_of(moved), abs=1e-5)
    assert (one["class"], one["status"]) == ("Van", "kept")
    assert len(boxes_by_track(out)[one["track"]]) > 8
    if metres < 1:
        assert_has_the_points_in_it(moving, out, "000007", one)
