"""No run destroys a person's work, and results are never paired with other scans."""

import json
import math
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import pytest
from conftest import BUILD, ROOT, results
from drives import camera, read_instances, read_objects, stems, write_careless_boxes, write_rig
from runs import mpirun, started, wait_until

import frustum as fr

FRUSTUM = BUILD / "bin/frustum"
TOOLS = ["cvat", "sustech", "labelcloud", "openpcdet", "nuscenes", "kitti-mot"]


@pytest.fixture(scope="module")
def short(frustum, tmp_path_factory):
    """Six moving frames of one camera, so that the results have KITTI's lines too."""
    folder, cameras = tmp_path_factory.mktemp("short"), {"front": camera(0)}
    rig = write_rig(folder / "rig.toml", cameras)
    frustum("simulate", folder / "drive", "--rig", rig, "--moving", "--scenes", 6, "--seed", 2)
    write_careless_boxes(folder / "drive", cameras)
    return folder / "drive"


@pytest.fixture
def own(short, tmp_path):
    return shutil.copytree(short, tmp_path / "drive")


@pytest.fixture
def label(frustum, own, tmp_path):
    def run(*flags, out=tmp_path / "out", drive=own, status=0):
        usual = ["--boxes", "yolo", "--no-report", "--out", out]
        run.said = frustum("infer", drive, *usual, *flags, status=status).stderr
        return out

    return run


def edit_objects(path, change):
    file = json.loads(path.read_text())
    change(file["objects"])
    path.write_text(json.dumps(file))
    return path.read_bytes()


def rename_first(objects):
    objects[0]["class"] = "Barrier"


def files_in(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("[!.]*")
        if path.is_file()
    }


def change_scan(path):
    """Moves one point. The file keeps its size and its time."""
    copy = shutil.copy2(path, path.with_name(".copy"))
    data = bytearray(path.read_bytes())
    data[-13] ^= 1
    path.write_bytes(data)
    shutil.copystat(copy, path)
    copy.unlink()


class History:
    """Does what a user might do, and remembers each edit that the user has not replaced."""

    def __init__(self, drive, folder, seed):
        self.drive, self.folder, self.random = drive, folder, random.Random(seed)
        self.out, self.tool = folder / "work/out", folder / "work/tool"
        self.format = self.random.choice(TOOLS)
        self.edits, self.finished = set(), set()

    def run(self, *words):
        done = subprocess.run([FRUSTUM, *map(str, words), "--threads", "1"], capture_output=True)
        assert done.returncode in (0, 1, 3), done.stderr
        return done.returncode

    def fresh(self):
        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        return self.folder / "fresh"

    def some_flags(self):
        choices = [[], [], ["--no-track"], ["--min-score", 0.3], ["--export", "objects"]]
        return ["--boxes", "yolo", "--no-report", *self.random.choice(choices)]

    def some_command(self):
        return self.random.choice(
            [
                ["infer", self.drive, *self.some_flags(), "--out", self.out],
                ["track", self.out, "--no-report", "--redo"],
                ["export", self.out, "--to", self.format, "--out", self.tool],
            ]
        )

    def before_tracking(self):
        return self.out / "untracked" if (self.out / "untracked").exists() else self.out

    def assert_alike(self, folder, fresh, step):
        ours, theirs = files_in(folder), files_in(fresh)
        for files in ours, theirs:
            for name in [*files]:
                if name.parts[0] == "set-aside" or name.name == "summary.json":
                    del files[name]
        assert ours.keys() == theirs.keys()
        assert [n for n in ours if ours[n] != theirs[n] and ours[n] not in self.edits] == []
        self.finished.add(step)

    def infer(self):
        flags, redo = self.some_flags(), ["--redo"] * (self.random.random() < 0.4)
        if self.run("infer", self.drive, *flags, *redo, "--out", self.out):
            assert self.edits
            assert not redo
            return
        fresh = self.fresh()
        self.run("infer", self.drive, *flags, "--no-track", "--out", fresh)
        for name, data in files_in(self.before_tracking()).items():
            if data in self.edits and name.parts[0] == "lidar_boxes":
                (fresh / name).write_bytes(data)
        if "--no-track" not in flags:
            self.run("track", fresh, "--no-report")
        self.assert_alike(self.out, fresh, "infer")

    def track(self):
        if self.run("track", self.out, "--no-report") == 0:
            fresh = shutil.copytree(self.out / "untracked", self.fresh())
            assert self.run("track", fresh, "--no-report") == 0
            self.assert_alike(self.out, fresh, "track")

    def export(self):
        if self.run("export", self.out, "--to", self.format, "--out", self.tool) != 1:
            fresh = self.fresh()
            self.run("export", self.out, "--to", self.format, "--out", fresh)
            self.assert_alike(self.tool, fresh, "export")
            assert not [*self.tool.rglob(".*.tmp*")]

    def kill(self):
        with started(FRUSTUM, *self.some_command(), "--threads", 1):
            time.sleep(self.random.uniform(0, 0.15))

    def some_file(self, *patterns):
        files = sorted(path for one in patterns for path in (self.folder / "work").glob(one))
        files = [path for path in files if path.is_file() and "set-aside" not in path.parts]
        return self.random.choice(files) if files else None

    def edit(self):
        patterns = ["out/**/lidar_boxes/0*"] * 3 + ["out/**/boxes/0*", "tool*/**/[!.]*"]
        if path := self.some_file(self.random.choice(patterns)):
            data = path.read_bytes()
            self.edits.discard(data)
            spaces = bytes(self.random.choices(b" \t", k=40))
            path.write_bytes(data.replace(b'"Car"', b'"Van"', 1) + b" " + spaces + b"\n")
            self.edits.add(path.read_bytes())

    def zero(self):
        path = self.some_file("out/**/0*.*", "tool*/**/[!.]*")
        if path and path.read_bytes() not in self.edits:
            path.write_bytes(bytes(path.stat().st_size))

    def change_boxes(self):
        path = self.drive / f"yolo/front/{self.random.choice(stems(self.drive))}.txt"
        path.write_text(path.read_text().replace("0.9\n", f"{self.random.uniform(0.5, 0.8)}\n", 1))

    def change_scan(self):
        change_scan(self.drive / f"lidar/{self.random.choice(stems(self.drive))}.pcd")
        self.tool = self.tool.with_name(f"{self.tool.name}+")


@pytest.mark.parametrize("seed", range(4))
def test_no_history_loses_an_edit_and_each_finished_run_equals_a_fresh_one(seed, own, tmp_path):
    history = History(own, tmp_path, seed)
    weights = {"infer": 5, "track": 2, "export": 3, "edit": 4, "kill": 3, "zero": 1}
    weights |= {"change_boxes": 1, "change_scan": 0.3}
    steps = history.random.choices([*weights], weights.values(), k=40)
    for step in ["infer", "export", "track", *steps]:
        getattr(history, step)()
        assert history.edits <= {*files_in(tmp_path / "work").values()}, step
    assert history.edits
    assert history.finished == {"infer", "track", "export"}


def test_infer_tracks_with_an_edit_of_the_untracked_boxes(label):
    out = label()
    path = out / "untracked/lidar_boxes/000002.json"
    edited = edit_objects(path, lambda objects: objects[0].update(track=77))
    label()
    assert path.read_bytes() == edited
    assert 77 in [one.get("track") for one in read_objects(out / "lidar_boxes/000002.json")]


def test_an_edit_stays_in_place_while_other_frames_are_done_again(label, own):
    out = label("--no-track")
    edited = edit_objects(out / "lidar_boxes/000002.json", rename_first)
    (own / "yolo/front/000004.txt").write_text("")
    label("--no-track")
    assert (out / "lidar_boxes/000002.json").read_bytes() == edited
    assert read_objects(out / "lidar_boxes/000004.json") == []
    assert json.loads((out / "summary.json").read_text())["classes"]["Barrier"]["kept"] == 1


@pytest.mark.parametrize(
    "name", ["lidar_boxes/000002.json", "untracked/boxes/000002.txt", "points/000002.label"]
)
def test_a_run_that_would_replace_an_edit_changes_nothing_or_sets_it_aside(name, label):
    out = label()
    (out / name).write_bytes(edited := (out / name).read_bytes() + b" ")
    before, kept = files_in(out), results(out)
    for flags in ["--min-score", 0.5], ["--no-track"], ["--min-track-score", 0.1]:
        label(*flags, status=1)
        assert f"{out / name} was edited" in label.said
        assert files_in(out).keys() == before.keys()
        assert results(out) == kept
    label("--redo")
    assert files_in(out / "set-aside") == {(out / name).relative_to(out): edited}


def test_an_edited_summary_and_report_are_set_aside(frustum, own, tmp_path):
    command = ["infer", own, "--boxes", "yolo", "--out", tmp_path / "out"]
    frustum(*command)
    for name in "summary.json", "index.html":
        with (tmp_path / "out" / name).open("a") as file:
            file.write(" ")
    frustum(*command)
    assert {path.name for path in tmp_path.glob("out/set-aside/*")} == {
        "summary.json",
        "index.html",
    }


def test_ranks_know_each_others_files(label, own, tmp_path):
    mpirun(2, FRUSTUM, "infer", own, "--boxes", "yolo", "--no-track", "--out", tmp_path / "out")
    out = label("--no-track", "--min-score", 0.5)
    assert not (out / "set-aside").exists()


def test_a_power_cut_costs_only_the_files_that_it_zeroed(frustum, label, own):
    out = label("--no-track")
    whole = results(out)
    (out / "points/000001.label").write_bytes(bytes((out / "points/000001.label").stat().st_size))
    assert "000001.label: holds only zeros" in frustum("eval", own, out, status=1).stderr
    for name in "lidar_boxes/000003.json", "boxes/000003.txt":
        (out / name).write_bytes(b"")
    label("--no-track")
    assert "Keeping 4 of the 6 scenes" in label.said
    assert results(out) == whole


def test_a_box_may_be_deleted_rejected_added_or_set_to_kept(frustum, label):
    out = label()
    path = out / "untracked/lidar_boxes/000002.json"
    before = read_instances(out / "untracked", "000002")
    added = {"class": "Cone", "center": [9, 30, -1], "size": [0.4, 0.4, 0.7], "yaw": 0}

    def change(objects):
        del objects[0]
        objects[0]["status"] = "weak"
        objects[-1] |= {"status": "kept", "points": 0, "score": 0.01, "center": [50, 50, 0]}
        objects.insert(0, added)

    edit_objects(path, change)
    found = fr.Results(out / "untracked")["000002"]
    assert not found.point_instances[(before == 1) | (before == 2)].any()
    assert not (found.point_instances == 1).any()
    assert found.point_instances[before == 3].all()
    frustum("track", out)
    kept = [one for one in read_objects(out / "lidar_boxes/000002.json") if one["status"] == "kept"]
    for center in added["center"], [50, 50, 0]:
        assert min(np.linalg.norm(np.subtract(one["center"], center)) for one in kept) < 0.5


def test_results_are_refused_once_a_scan_has_changed(frustum, label, own, tmp_path):
    out = label()
    opened, before = fr.Results(out, points=False), files_in(out)
    change_scan(own / "lidar/000002.pcd")
    for command in (
        *(["export", out, "--to", tool, "--out", tmp_path / tool] for tool in TOOLS),
        ["track", out],
        ["eval", own, out],
        ["eval", own, out, "--protocol", "kitti"],
    ):
        assert "000002.json: was made from another scan" in frustum(*command, status=1).stderr
    assert files_in(out) == before
    assert not any(files_in(tmp_path / tool) for tool in TOOLS)
    for read in lambda: fr.Results(out), lambda: opened["000002"]:
        with pytest.raises(fr.InputError, match="another scan"):
            read()
    viewer = [BUILD / "bin/rerun-loader-frustum", own, "--results", out, "--out", "x.rrd"]
    assert b"another scan" in subprocess.run(viewer, capture_output=True, cwd=tmp_path).stderr
    label()
    assert "Keeping 5 of the 6 scenes" in label.said
    frustum("eval", own, out)


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("tool", TOOLS[:4])
def test_an_export_refuses_another_recordings_folder(tool, has_record, frustum, label, own):
    folder = own.with_name("tool")
    command = ["export", label(), "--to", tool, "--out", folder]
    frustum(*command)
    if not has_record:
        (folder / ".frustum-scans").unlink()
    before = files_in(folder)
    change_scan(own / "lidar/000000.pcd")
    label("--min-score", 0.7)
    assert "holds another recording" in frustum(*command, status=1).stderr
    assert files_in(folder) == before


def test_two_splits_of_one_recording_share_an_export(frustum, label, tmp_path):
    for stem in "000001", "000004":
        (tmp_path / "split.txt").write_text(stem)
        out = label("--split", tmp_path / "split.txt", out=tmp_path / stem)
        frustum("export", out, "--to", "labelcloud", "--out", tmp_path / "tool")
    assert len([*tmp_path.glob("tool/pointclouds/*")]) == 2


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_export_leaves_no_hidden_archive(sent, frustum, tracked, tmp_path):
    command = ["export", tracked, "--to", "cvat", "--out", tmp_path]
    with started(FRUSTUM, *command) as process:
        wait_until(process, lambda: any(tmp_path.glob("*task.zip*")))
        with suppress(ProcessLookupError):
            process.send_signal(sent)
        process.wait()
    if sent == signal.SIGKILL:
        frustum(*command)
    records = {".frustum-files", ".frustum-scans", ".frustum-for-cvat"}
    assert {path.name for path in tmp_path.glob(".*")} <= records


def test_the_first_ledger_and_record_of_scans_still_open(frustum, tmp_path):
    stored = shutil.copytree(ROOT / "tests/data/ledger_1", tmp_path / "stored")
    drive = shutil.copytree(ROOT / "tests/data/rig_3", tmp_path / "drive")
    export = ["export", stored / "results", "--data", drive, "--to", "nuscenes"]
    export += ["--out", stored / "export"]
    edit_objects(stored / "results/lidar_boxes/000000.json", rename_first)
    frustum(*export)
    assert "barrier" in (stored / "export/detection.json").read_text()
    infer = ["infer", drive, "--boxes", "labels", "--out"]
    assert "000000.json was edited," in frustum(*infer, stored / "results", status=1).stderr
    change_scan(drive / "lidar/000000.pcd")
    assert "another scan" in frustum(*export, status=1).stderr
    frustum(*infer, stored / "results", "--redo")
    assert "another recording" in frustum(*export, status=1).stderr


def reject(objects, one):
    objects[objects.index(one)]["status"] = "weak"


@pytest.mark.parametrize("erase", [list.remove, reject])
def test_tracking_does_not_bring_back_an_erased_object(erase, frustum, label, tmp_path):
    out = label()
    path = out / "untracked/lidar_boxes/000003.json"
    largest = max(read_objects(path), key=lambda one: one["points"])

    def kept_there():
        objects = read_objects(out / "lidar_boxes/000003.json")
        near = [one for one in objects if math.dist(one["center"], largest["center"]) < 1]
        return sum(one["status"] == "kept" for one in near)

    assert kept_there() == 1
    edit_objects(path, lambda objects: erase(objects, largest))
    export = ["export", out, "--to", "nuscenes", "--out", tmp_path / "export"]
    assert "run frustum track first" in frustum(*export).stderr
    frustum("track", out, "--no-report")
    assert kept_there() == 0
    assert "warning" not in frustum(*export).stderr.replace(str(tmp_path), "")


def test_a_slip_in_an_edit_is_named(label):
    path = label() / "untracked/lidar_boxes/000003.json"
    edit_objects(path, lambda objects: objects[0].update(yaw=objects[0]["yaw"] + 1))
    label(status=1)
    assert "its yaw and its rotation disagree" in label.said


def test_a_correction_stays_an_edit_after_it_was_exported_onto_itself(frustum, label, tmp_path):
    export = ["export", label(), "--to", "openpcdet", "--out", tmp_path / "export"]
    frustum(*export)
    path = tmp_path / "export/labels/000003.txt"
    path.write_text(corrected := path.read_text().replace("Car", "Truck"))
    frustum(*export, "--label-dir", tmp_path / "export")
    frustum(*export, status=3)
    assert path.read_text() == corrected
