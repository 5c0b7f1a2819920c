"""Damaged models and stores are refused, and a run that loses its folder or is stopped says so."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from conftest import BUILD


def with_zeros(path, target):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 16_384] = bytes(16_384)
    target.write_bytes(data)
    return target


def start(program, *arguments):
    command = [BUILD / "bin" / program, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)


def wait_for(child, folder, pattern):
    while not any(folder.glob(pattern)):
        assert child.poll() is None, child.stderr.read()
        time.sleep(0.005)


def test_a_model_with_a_block_of_zeros(frustum, model, own_scenes, tmp_path):
    damaged = with_zeros(model, tmp_path / "m.safetensors")
    flags = ["--boxes", "labels", "--model", damaged, "--out", tmp_path / "out"]
    assert f"{damaged}: is damaged" in frustum("infer", own_scenes, *flags, status=1).stderr
    assert not (tmp_path / "out").exists()


def test_a_store_with_a_block_of_zeros(train, store, tmp_path):
    damaged = with_zeros(store, tmp_path / "s.h5")
    flags = ["--config", "small", "--steps", 1, "--out", tmp_path / "out"]
    said = train("--train", damaged, *flags, status=1).stderr
    assert f"{damaged}: is not a whole HDF5 store, or is damaged" in said
    assert not any(tmp_path.glob("out/*.safetensors"))


@pytest.mark.parametrize("start", [16, 64])
def test_a_store_with_zeros_among_its_strings(start, train, store, tmp_path):
    data = bytearray(store.read_bytes())
    start += data.index(b"GCOL")  # HDF5's mark of a heap of strings.
    data[start : start + 512] = bytes(512)

    (tmp_path / "s.h5").write_bytes(data)
    flags = ["--config", "small", "--steps", 1, "--out", tmp_path / "out"]
    assert "damaged" in train("--train", tmp_path / "s.h5", *flags, status=1, timeout=300).stderr


def test_infer_fails_if_its_folder_is_taken_away(scenes, tmp_path):
    out = tmp_path / "out"
    with start("frustum", "infer", scenes, "--boxes", "labels", "--out", out) as child:
        wait_for(child, out, "boxes/*.txt")
        out.rename(tmp_path / "gone")
        assert child.wait() == 1
        assert str(out) in child.stderr.read()
    assert not (out / "index.html").exists()


def test_training_rescues_its_step_if_its_folder_is_taken_away(store, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    out = tmp_path / "out"
    flags = ["--config", "small", "--steps", 100_000, "--out", out]
    with start("train_frustum", "--train", store, *flags) as child:
        wait_for(child, out, "metrics.jsonl")
        out.rename(tmp_path / "gone")
        assert child.wait() == 1
        assert "was removed or renamed" in child.stderr.read()
    assert any(tmp_path.glob("frustum-rescue-*/checkpoint.safetensors"))
    assert not out.exists()


def test_an_interrupted_simulation_is_not_trained_on(train, tmp_path):
    with start("frustum", "simulate", tmp_path / "data", "--scenes", 1000) as child:
        wait_for(child, tmp_path, "data/training/velodyne/000003.bin")
        child.kill()
    for data in (tmp_path / "data", tmp_path / "data/training"):
        said = train("--train", data, "--steps", 1, "--out", tmp_path / "run", status=1).stderr
        assert "is unfinished" in said


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_store_leaves_no_temporary_file(stop, frustum, tmp_path):
    with start("frustum", "simulate", tmp_path / "s.h5", "--scenes", 100_000) as child:
        wait_for(child, tmp_path, ".s.h5.*")
        child.send_signal(stop)
        assert child.wait() == -stop
    if stop == signal.SIGKILL:
        frustum("simulate", tmp_path / "s.h5", "--scenes", 2)
    assert not any(tmp_path.glob(".*"))


def test_prepare_has_the_limit_on_frustum_points(frustum, own_scenes, tmp_path):
    path = own_scenes / "label_2/000001.txt"
    path.write_text("Car 0 0 0 0 0 1242 375 9 90 90 0 3 20 0\n" * 2000)
    said = frustum("prepare", own_scenes, "--out", tmp_path / "s.h5", status=3).stderr
    assert "000001: its boxes together hold more points than the limit" in said


def test_long_and_latin_1_names(frustum, own_scenes, tmp_path):
    names = ["a" * 240, "b" * 251, os.fsdecode(b"caf\xe9")]
    for path in list(own_scenes.glob("*/000001.*")):
        for name in names:
            shutil.copy(path, path.with_stem(name))
    out = tmp_path / "out"
    done = frustum("infer", own_scenes, "--boxes", "labels", "--out", out, status=3)
    assert "longer than the limit of 249 bytes" in done.stderr
    assert (out / f"boxes/{names[0]}.txt").read_text() == (out / "boxes/000001.txt").read_text()
    assert "caf\ufffd" in (out / "index.html").read_bytes().decode()


def test_a_skipped_box_has_its_line(frustum, plain, tmp_path):
    (plain / "yolo/000002.txt").write_text("# the sky\n0 0.5 0.5 0.2 0.2\n\n0 0.5 0.01 0.05 0.01\n")
    out = tmp_path / "out"
    frustum("infer", plain, "--boxes", "yolo", "--out", out)
    skipped = json.loads((out / "summary.json").read_text())["skipped_boxes"]
    assert [box["line"] for box in skipped if box["scene"] == "000002"] == [4]
    assert "<td>000002</td><td>4</td>" in (out / "index.html").read_text()


def test_a_shell_under_srun_is_one_rank(frustum, own_scenes, tmp_path):
    command = ["infer", own_scenes, "--boxes", "labels", "--no-report", "--out", tmp_path / "out"]
    shell = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "4711", "SLURM_TASK_PID": "1"}
    frustum(*command, env=os.environ | shell)
    assert json.loads((tmp_path / "out/summary.json").read_text())["ranks"] == 1
