"""Files that earlier releases wrote must keep working."""

import tomllib

import numpy as np
import pytest
from conftest import ROOT


@pytest.fixture(params=sorted(ROOT.glob("tests/data/version_*")), ids=lambda path: path.name)
def stored(request):
    return request.param


def flattened(path):
    tables = tomllib.loads(path.read_text())
    del tables["version"]
    return {(name, key): value for name, table in tables.items() for key, value in table.items()}


def test_a_model_gives_the_results_that_it_gave(stored, frustum, tmp_path):
    model = ["--model", stored / "model.safetensors", "--precision", "fp32"]
    frustum("infer", stored / "scenes", "--boxes", "labels", *model, "--out", tmp_path)
    boxes, labels = [], []
    for out in (tmp_path, stored / "results"):
        boxes.append(np.loadtxt(out / "boxes/000000.txt", usecols=range(1, 16)))
        labels.append(np.fromfile(out / "points/000000.label", np.uint32))
    np.testing.assert_allclose(*boxes, atol=1e-3)
    assert np.array_equal(*labels)
    assert labels[0].any()


def test_a_store_and_a_config_train_as_their_scenes_do(stored, train, tmp_path):
    start = ["--config", stored / "config.toml", "--init", stored / "model.safetensors"]
    models = []
    for source in ("store.h5", "scenes"):
        run = tmp_path / source
        train("--train", stored / source, *start, "--steps", 2, "--device", "cpu", "--out", run)
        models.append((run / "last.safetensors").read_bytes())
    assert models[0] == models[1]
    expected = flattened(stored / "config.toml") | {("train", "steps"): 2}
    assert expected.items() <= flattened(run / "config.toml").items()


def test_a_rig_file_keeps_its_values(stored, frustum, tmp_path):
    frustum("simulate", tmp_path, "--scenes", 1, "--rig", stored / "rig.toml")
    assert flattened(stored / "rig.toml").items() <= flattened(tmp_path / "rig.toml").items()
