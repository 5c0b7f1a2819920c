"""Inference into a folder that an earlier run has begun."""

import json

from conftest import BUILD, results
from runs import lines, started, wait_until


def times(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("boxes/*")}


def summary(out):
    return json.loads((out / "summary.json").read_text()) | {"seconds": 0, "scenes_resumed": 0}


def kill_midway(out, *arguments):
    def finished():
        return {line["made_from"] for line in lines(out / ".finished-0.jsonl")}

    earlier = finished()
    with started(BUILD / "bin/frustum", "infer", *arguments, "--threads", 1, "--out", out) as job:
        wait_until(job, lambda: finished() - earlier)


def test_a_killed_job_keeps_its_finished_scenes(frustum, scenes, tmp_path):
    flags = [scenes, "--boxes", "labels", "--device", "cpu", "--no-fused"]
    frustum("infer", *flags, "--out", tmp_path / "a")
    out = tmp_path / "b"
    kill_midway(out, *flags)
    done = [out / f"boxes/{line['scene']}.txt" for line in lines(out / ".finished-0.jsonl")]
    before = times(out)
    assert f"Keeping {len(done)} of the 40" in frustum("infer", *flags, "--out", out).stderr
    assert all(times(out)[path] == before[path] for path in done)
    assert results(out) == results(tmp_path / "a")
    assert summary(out) == summary(tmp_path / "a")


def test_results_of_two_models_never_lie_side_by_side(frustum, scenes, tmp_path):
    flags = [scenes, "--boxes", "labels", "--no-fused"]
    frustum("infer", *flags, "--model", "sim", "--out", tmp_path)
    before = times(tmp_path)
    kill_midway(tmp_path, *flags, "--model", "kitti")
    assert not before.items() & times(tmp_path).items()


def test_only_what_has_changed_is_done_again(infer, own_scenes, tmp_path):
    def redone(*arguments):
        before = times(tmp_path / "out")
        infer(own_scenes, tmp_path / "out", *arguments)
        return sorted(
            int(path.stem) for path, _ in times(tmp_path / "out").items() - before.items()
        )

    assert redone() == [0, 1, 2, 3]
    assert redone() == []
    (own_scenes / "image_2/000000.png").unlink()
    (own_scenes / "label_2/000001.txt").write_text("")
    (tmp_path / "out/points/000003.label").write_bytes(b"")
    assert redone() == [0, 1, 3]
    for flags in (["--redo"], ["--min-score", 0.5], ["--min-score", 0.5, "--camera-height", 2]):
        assert redone(*flags) == [0, 1, 2, 3]
