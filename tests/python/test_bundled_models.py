"""The models that come with the programs."""

import json
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, ROOT, program
from safetensors import safe_open

NAMES = ["kitti", "sim", "road"]


def model_of(out):
    return json.loads((out / "summary.json").read_text())["model"]


@pytest.mark.parametrize("name", NAMES)
def test_each_is_small_has_a_card_and_finds_unseen_cars(name, frustum, scenes, tmp_path):
    assert (ROOT / f"data/models/{name}.safetensors").stat().st_size < 8e6
    assert f"scripts/train_bundled {name}" in (ROOT / f"data/models/{name}.md").read_text()
    done = frustum("infer", scenes, "--boxes", "labels", "--model", name, "--out", tmp_path)
    assert ("non-commercial" in done.stderr) == (name == "kitti")
    frustum("eval", scenes, tmp_path, "--json", tmp_path / "s.json")
    car = json.loads((tmp_path / "s.json").read_text())["Car"]
    assert car["point_accuracy"] > 90
    assert car["mask_iou"] > 78
    assert car["box_accuracy"] > 80


def test_a_moved_installation_finds_its_own(own_scenes, tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "a"], check=True)
    prefix = shutil.move(tmp_path / "a", tmp_path / "b")
    (tmp_path / "link").symlink_to(prefix / "bin/frustum")
    infer = ["infer", own_scenes, "--boxes", "labels", "--out", tmp_path / "out"]
    program(tmp_path / "link")(*infer, cwd="/", env={})
    model = prefix / "share/frustum/models/road.safetensors"
    assert model_of(tmp_path / "out") == str(model)
    model.unlink()
    assert (
        f"{model}: this bundled model is missing"
        in program(tmp_path / "link")(*infer, status=1).stderr
    )


def test_a_run_of_that_name_comes_first_but_a_data_folder_does_not(
    frustum, model, own_scenes, tmp_path
):
    own_scenes.rename(tmp_path / "kitti")
    infer = ["infer", "kitti", "--boxes", "labels", "--out", "out"]
    frustum(*infer, "--model", "kitti", cwd=tmp_path)
    assert model_of(tmp_path / "out").endswith("models/kitti.safetensors")
    shutil.copy(model, tmp_path / "kitti")
    frustum(*infer, "--model", "kitti", cwd=tmp_path)
    assert model_of(tmp_path / "out") == "kitti/model.safetensors"
    shutil.copytree(tmp_path / "kitti", tmp_path / "road")
    frustum(*infer, cwd=tmp_path)
    assert model_of(tmp_path / "out").endswith("models/road.safetensors")
    done = frustum(*infer, "--model", "kiti", cwd=tmp_path, status=1)
    assert "kiti: no such file. The bundled models are road, kitti, sim" in done.stderr


def test_one_is_fine_tuned_on_weighted_sources(frustum, train, own_scenes, tmp_path):
    frustum("simulate", tmp_path / "more.h5", "--scenes", 3, "--seed", 9, "--rig", "beams32")
    sources = ["--train", own_scenes, tmp_path / "more.h5", "--weights", "3,1", "--no-val"]
    train(
        *sources, "--init", "sim", "--config", "finetune", "--steps", 2, "--out", tmp_path / "run"
    )
    with (
        safe_open(ROOT / "data/models/sim.safetensors", "np") as old,
        safe_open(tmp_path / "run/model.safetensors", "np") as new,
    ):
        assert int(new.metadata()["steps_trained"]) == int(old.metadata()["steps_trained"]) + 2
        assert 0 < abs(new.get_tensor("conv1.weight") - old.get_tensor("conv1.weight")).max() < 0.01


def test_accuracy_on_real_cars_also_with_poorer_sensors(real_data):
    data = real_data / "kitti"
    command = [sys.executable, ROOT / "scripts/measure_accuracy.py", data / "training"]
    text = subprocess.check_output([*command, data / "ImageSets/val.txt", *NAMES], text=True)
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    figures = {(row[0], row[1]): row[3:] for row in rows if row}
    # Point accuracy, mask IoU and box accuracy: a little under those of docs/accuracy.md.
    all_floors = {
        "kitti": [94.5, 85.3, 89.5],
        "sim": [93.8, 83.3, 88.7],
        "road": [93.8, 84.3, 86.1],
    }
    for name, floors in all_floors.items():
        whole, bare, thin = (
            [*map(float, figures[name, scenes])]
            for scenes in ("As recorded", "No image, no intensity", "Every other beam")
        )
        assert all(figure >= floor for figure, floor in zip(whole, floors, strict=True))
        assert whole[2] - bare[2] <= 3
        assert whole[2] - thin[2] <= 10
