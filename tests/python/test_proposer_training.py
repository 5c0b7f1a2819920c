"""`train_frustum --proposer`."""

import json

import h5py
import numpy as np
import pytest
from drives import read_objects
from runs import TRAIN, assert_close, fault, figures, lines, models, mpirun

TINY = ["--proposer", "--train", "simulator", "--no-val", "--set", "model.widths=16,16,32"]


def test_it_learns_from_the_simulator(train, tmp_path):
    train(*TINY, "train.log_every=40", "--steps", 280, "--batch", 2, "--out", tmp_path)
    first, *_, last = (row["loss"] for row in lines(tmp_path / "metrics.jsonl"))
    assert last < 0.75 * first


def test_a_crashed_run_and_two_ranks_end_as_an_unbroken_one(train, tmp_path):
    flags = [*TINY, "--steps", 6, "--batch", 2, "--checkpoint-every", 2, "--out"]
    train(*flags, tmp_path / "a")
    assert "Resuming from step 4" in train(*flags, tmp_path / "b", env=fault("crash@5")).stderr
    assert models(tmp_path / "a") == models(tmp_path / "b")
    assert figures(tmp_path / "a") == figures(tmp_path / "b")
    mpirun(2, TRAIN, *flags, tmp_path / "c")
    assert_close(tmp_path / "a", tmp_path / "c", "weights", 1e-2)


def test_fine_tuning_on_a_drive_gives_a_proposer_with_its_classes(train, drive, run, tmp_path):
    flags = ["--proposer", "--init", "scan", "--config", "finetune", "--classes", "Pedestrian,Car"]
    done = train(*flags, "--train", drive, "simulator", "--steps", 3, "--out", tmp_path / "run")
    assert "Validating on 1 of the 4 scenes" in done.stderr
    assert lines(tmp_path / "run/metrics.jsonl")[-1]["val/Car/recall"] > 70
    out = run(drive, "--proposer", tmp_path / "run", "--keep-classes", "--find", "lidar")
    names = {one["class"] for path in out.glob("lidar_boxes/*") for one in read_objects(path)}
    assert names == {"Car", "Pedestrian"}
    assert json.loads((out / "summary.json").read_text())["box_source"] == "the scans"


def test_a_store_of_scans_trains_as_its_folder_does(train, frustum, drive, tmp_path):
    store = tmp_path / "scans.h5"
    assert "4 scenes" in frustum("prepare", drive, "--scans", "--out", store).stdout
    flags = ["--proposer", "--steps", 3, "--batch", 2, "--set", "model.widths=16,16,32", "--train"]
    train(*flags, drive, "--out", tmp_path / "a")
    assert "Validating on 1 of" in train(*flags, store, "--out", tmp_path / "b").stderr
    assert_close(tmp_path / "a", tmp_path / "b", "weights", 1e-4)

    def refusal(*words):
        return train(*words, "--out", tmp_path / "c", status=1).stderr

    assert "only --proposer takes" in refusal("--train", store)
    frustum("prepare", drive, "--out", tmp_path / "frustums.h5")
    assert "prepare --scans" in refusal(*flags, tmp_path / "frustums.h5")
    with h5py.File(store, "r+") as file:
        file["points/xyz"][7] = np.nan
    assert "a point that is not finite" in refusal(*flags, store)


@pytest.mark.parametrize(
    ("flags", "said"),
    [("--init road", "is a Frustum-PointNet"), ("--set model.widths=16,20", "multiples of 16")],
)
def test_what_does_not_fit_is_refused(flags, said, train, tmp_path):
    words = ["--proposer", "--train", "simulator", "--out", tmp_path, *flags.split()]
    assert said in train(*words, status=1 if "init" in flags else 2).stderr


def test_a_store_of_proposals_has_true_ones_and_false_ones(frustum, tmp_path):
    frustum("simulate", tmp_path / "a.h5", "--proposals", "scan", "--scenes", 12)
    with h5py.File(tmp_path / "a.h5") as store:
        starts = store["objects/offset"][:-1].astype(int)
        on_object = np.add.reduceat(store["points/foreground"][:].astype(int), starts)
        sizes = np.diff(store["objects/offset"][:])
    assert 0.05 < np.mean(on_object == 0) < 0.6
    assert np.median((on_object / sizes)[on_object > 0]) > 0.5
