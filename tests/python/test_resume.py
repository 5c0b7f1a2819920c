"""Checkpoints, and runs that are killed, stopped or short of disk."""

import os
import random
import re
import resource
import shutil
import signal
import time

import h5py
import numpy as np
import pytest
from runs import QUICK, TRAIN, figures, lines, models, started, wait_for_step
from safetensors import safe_open
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

STEPS = 240


@pytest.fixture(scope="module")
def flags(store):
    return ["--train", store, *QUICK, "--steps", STEPS]


@pytest.fixture(scope="module")
def unbroken(train_once, flags):
    return train_once("unbroken", *flags)


@pytest.fixture
def finished(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "run")


def assert_tensorboard_shows_the_metrics(run):
    events = EventAccumulator(
        str(run), size_guidance={"tensors": 0}, tensor_size_guidance={"scalars": 0}
    )
    events.Reload()
    for tag in ("loss", "val/Car/mask_iou"):
        shown = [(event.step, event.tensor_proto.float_val[0]) for event in events.Tensors(tag)]
        logged = [(line["step"], line[tag]) for line in lines(run / "metrics.jsonl") if tag in line]
        np.testing.assert_allclose(shown, logged, rtol=1e-6)


def test_killed_at_20_random_moments_a_run_ends_as_an_unbroken_one(
    flags, unbroken, train, tmp_path
):
    draw = random.Random(1)
    again = [*flags, "--checkpoint-every", 3, "--resume", "--out", tmp_path]
    starts = set()
    for step in sorted(draw.sample(range(STEPS - 60), 20)):
        with started(TRAIN, *again) as process:
            wait_for_step(process, tmp_path, step)
            time.sleep(draw.uniform(0, 0.03))
            process.kill()
            starts.update(re.findall(r"Resuming from step (\d+)", process.communicate()[1]))
            assert process.returncode == -signal.SIGKILL
    train(*again)
    assert len(starts) > 5
    assert models(tmp_path) == models(unbroken)
    assert figures(tmp_path) == figures(unbroken)
    assert not list(tmp_path.glob(".*"))
    assert_tensorboard_shows_the_metrics(tmp_path)


def test_signals_save_and_stop(flags, store, unbroken, train, tmp_path):
    for step, sent in ((10, signal.SIGINT), (50, signal.SIGTERM), (110, signal.SIGUSR1)):
        with started(TRAIN, *flags, "--resume", "--out", tmp_path, process_group=0) as process:
            wait_for_step(process, tmp_path, step)
            (os.killpg if sent == signal.SIGINT else os.kill)(process.pid, sent)
            saved = re.search(r"saved at step (\d+)", process.communicate()[0])[1]
            assert process.returncode == 128 + sent
        with safe_open(tmp_path / "last.safetensors", "np") as last:
            assert last.metadata()["steps_trained"] == saved
    # The config is the checkpoint's.
    train("--train", store, "--device", "cpu", "--threads", 1, "--resume", "--out", tmp_path)
    assert models(tmp_path) == models(unbroken)
    assert figures(tmp_path) == figures(unbroken)


def test_checkpoints_come_by_time_too(flags, tmp_path):
    rarely = [str(flag).replace("validate_every=20", "validate_every=1000000") for flag in flags]
    with started(TRAIN, *rarely, "--checkpoint-minutes", 1e-5, "--out", tmp_path) as process:
        wait_for_step(process, tmp_path, 10)
        assert (tmp_path / "checkpoint-previous.safetensors").exists()


@pytest.mark.parametrize("damage", ["truncated", "flipped"])
def test_a_damaged_checkpoint_falls_back_on_the_one_before(
    damage, flags, finished, unbroken, train
):
    newest = finished / "checkpoint.safetensors"
    data = bytearray(newest.read_bytes())
    data[-1000] ^= 1
    newest.write_bytes(data[:-500] if damage == "truncated" else data)
    text = train(*flags, "--resume", "--out", finished).stderr
    assert re.search(r"checkpoint.safetensors: is .*damaged.*Using the checkpoint before", text)
    assert f"Resuming from step {STEPS - 20}" in text
    assert models(finished) == models(unbroken)
    assert figures(finished) == figures(unbroken)

    for path in finished.glob("checkpoint*"):
        path.write_bytes(b"")
    assert "No checkpoint is left" in train(*flags, "--resume", "--out", finished, status=1).stderr
    assert models(finished) == models(unbroken)


def test_a_run_is_continued_only_on_purpose(flags, finished, unbroken, train, frustum, tmp_path):
    resume = ["--resume", "--out", finished]
    assert "go on with --resume" in train(*flags, "--out", finished, status=1).stderr
    assert "train.seed is 5, but" in train(*flags, *resume, "--seed", 5, status=2).stderr
    frustum("simulate", tmp_path / "other.h5", "--scenes", 4, "--seed", 1)
    other = ["--train", tmp_path / "other.h5", *resume]
    assert "on other scenes" in train(*other, status=1).stderr
    assert "at least the 240" in train(*flags[:2], *resume, "--steps", 9, status=2).stderr
    assert (finished / "config.toml").read_text() == (unbroken / "config.toml").read_text()
    train(*flags, *resume)
    assert models(finished) == models(unbroken)
    assert figures(finished) == figures(unbroken)
    assert (finished / "config.toml").read_text() == (unbroken / "config.toml").read_text()

    assert (
        "train.steps changes from 240 to 242" in train(*other, "--new-data", "--steps", 242).stderr
    )
    assert (finished / "model-old1.safetensors").read_bytes() == models(unbroken)[1]
    for path in finished.glob("checkpoint*"):
        path.unlink()
    assert "no checkpoint to resume from" in train(*flags, *resume, status=1).stderr


def test_a_disk_that_is_full_for_a_while_costs_nothing(flags, unbroken, tmp_path):
    def limit(size):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with started(TRAIN, *flags, "--restarts", 0, "--out", tmp_path) as process:
        wait_for_step(process, tmp_path, 10)
        limit(200_000)
        assert any("File too large. Training goes on" in line for line in process.stderr)
        limit(resource.RLIM_INFINITY)
        process.communicate()
        assert process.returncode == 0
    assert (tmp_path / "last.safetensors").read_bytes() == models(unbroken)[0]


def test_a_disk_that_stays_full_leaves_the_last_good_files(store, finished, unbroken, train):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    longer = ["--train", store, "--steps", STEPS + 4, "--resume", "--out", finished]
    text = train(*longer, preexec_fn=limit, status=1).stderr
    assert re.search(f"cannot write.*Make room.*holds step {STEPS}", text)
    assert models(finished) == models(unbroken)
    assert f"Resuming from step {STEPS}" in train(*longer).stderr


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("points/channels", np.nan, "a point is not finite"),
        ("points/channels", 1e20, "a point has a value beyond a million"),
        ("points/foreground", 7, "a foreground flag is neither 0 nor 1"),
    ],
)
def test_a_bad_sample_is_named_and_stays_on_the_host(column, value, cause, store, train, tmp_path):
    with h5py.File(shutil.copy(store, tmp_path), "r+") as file:
        first = list(file["objects/scene"]).index(1)
        file[column][slice(*file["objects/offset"][first : first + 2])] = value
    text = train("--train", tmp_path / store.name, *QUICK, "--out", tmp_path, status=1).stderr
    assert re.search(f"error: .*few.h5.*000001.*: {cause}", text)


def test_a_users_config_in_the_folder_is_kept_and_a_checkpoint_is_no_model(store, train, tmp_path):
    (tmp_path / "config.toml").write_text("preset = 'small'  # mine")
    train("--train", store, "--config", tmp_path / "config.toml", "--steps", 1, "--out", tmp_path)
    assert (tmp_path / "config-old1.toml").read_text().endswith("# mine")
    flags = ["--init", tmp_path / "checkpoint.safetensors", "--out", tmp_path / "next"]
    assert "is a checkpoint" in train("--train", store, *flags, status=1).stderr


def test_a_streamed_store_trains_the_same_model(flags, unbroken, train, tmp_path):
    train(*flags, "--store-memory", 0, "--out", tmp_path)
    assert models(tmp_path) == models(unbroken)
