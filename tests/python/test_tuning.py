"""Training that starts from a bundled model, on labels or on a run's own results."""

import json
import shutil

import pytest
from drives import camera, read_objects, write_rig
from runs import fault, lines, models

SHORT = ["--steps", 4, "--batch", 16, "--simulated", 20]


@pytest.fixture(scope="module")
def blind(frustum, tmp_path_factory):
    """A labelled drive of ten frames with no camera and no rig file."""
    folder = tmp_path_factory.mktemp("tuning")
    rig = write_rig(folder / "rig.toml", {"a": camera(0)})
    flags = ["--rig", rig, "--world", "road", "--moving", "--scenes", 10, "--seed", 3]
    frustum("simulate", folder / "seen", *flags)
    left_out = shutil.ignore_patterns("images", "rig.toml")
    return shutil.copytree(folder / "seen", folder / "drive", ignore=left_out)


def table(done):
    rows = [line.split() for line in done.stdout.splitlines()]
    return {row[0]: float(row[1]) for row in rows if row[0] in ("Before", "After")}


def test_road_and_its_proposer_are_tuned_together(train, frustum, blind, tmp_path):
    run = tmp_path / "run"
    flags = ["--train", blind, "--init", "road", *SHORT, "--checkpoint-every", 2]
    done = train(*flags, "--out", run)
    assert "Holding out 2 of those, from 000008 on" in done.stderr
    assert "on a LiDAR like the data's" in done.stderr
    assert table(done)["Before"] > 60
    assert table(done)["After"] == pytest.approx(table(done)["Before"], abs=5)
    assert lines(run / "proposer/metrics.jsonl")[-1]["step"] == 4

    train(*flags, "--out", tmp_path / "crashed", env=fault("crash@3"))
    assert models(run) == models(tmp_path / "crashed")
    assert models(run / "proposer") == models(tmp_path / "crashed/proposer")

    def boxes(name, *words):
        scan = blind / "lidar/000000.pcd"
        frustum("infer", scan, "--no-report", "--out", tmp_path / name, "--model", run, *words)
        return read_objects(tmp_path / name / "lidar_boxes/000000.json")

    assert boxes("a") == boxes("b", "--proposer", run / "proposer")
    assert boxes("a") != boxes("c", "--proposer", "scan")


def test_results_teach_their_confident_tracks_and_what_a_camera_refuted(
    train, frustum, blind, tmp_path
):
    drive = shutil.copytree(blind, tmp_path / "drive", ignore=shutil.ignore_patterns("labels"))
    frustum("infer", drive, "--no-report", "--out", tmp_path / "out")

    def cars_after(name, **changes):
        """What the held-out frames count as labels, once every car has been changed so."""
        out = shutil.copytree(tmp_path / "out", tmp_path / name)
        for path in out.glob("lidar_boxes/*.json"):
            frame = json.loads(path.read_text())
            for one in frame["objects"]:
                one.update(changes if one["class"] == "Car" else {})
            path.write_text(json.dumps(frame))
        done = train("--train", out, "--proposer", "--steps", 1, "--out", tmp_path / f"{name} run")
        assert "with the run's confident tracks for labels" in done.stdout
        return lines(tmp_path / f"{name} run/metrics.jsonl")[-1]

    sure = cars_after("sure")
    doubtful = cars_after("doubtful", confidence=0.3)
    refuted = cars_after("refuted", backed=False)
    assert sure["val/Car/recall"] > 90
    assert "val/Car/recall" not in doubtful
    assert doubtful["val/precision"] > refuted["val/precision"] + 20


def test_a_mix_of_ones_own_is_left_alone(train, store, tmp_path):
    flags = ["--train", store, "--init", "road", "--steps", 1]
    for name, words in {"a": ["--weights", 1], "b": ["--simulated", 0]}.items():
        assert "Mixing" not in train(*flags, *words, "--out", tmp_path / name).stderr
    assert models(tmp_path / "a") == models(tmp_path / "b")
