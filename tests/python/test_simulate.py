"""`frustum simulate`, read with Pillow and NumPy, and the script that compares stores."""

import sys
import tomllib

import h5py
import numpy as np
import pytest
from conftest import ROOT, program
from PIL import Image

MOTS_CLASSES = {"Car": 1, "Pedestrian": 2, "Cyclist": 3}


def test_a_store_is_that_of_simulating_and_then_preparing(frustum, tmp_path):
    options = ("--scenes", 5, "--seed", 7)
    frustum("simulate", tmp_path / "scenes", *options)
    frustum("prepare", tmp_path / "scenes", "--out", tmp_path / "prepared.h5")
    for threads in (1, 3):
        done = frustum("simulate", tmp_path / "direct.h5", *options, "--threads", threads)
        assert (tmp_path / "direct.h5").read_bytes() == (tmp_path / "prepared.h5").read_bytes()
    with h5py.File(tmp_path / "direct.h5") as store:
        assert f" {np.sum(store['objects/class'][:] == 0)} Car" in done.stdout


def test_masks_name_the_label_lines_and_lie_in_their_boxes(scenes):
    inside_shares = []
    for path in sorted(scenes.glob("training/label_2/*.txt"))[:10]:
        image = Image.open(scenes / f"training/instance_2/{path.stem}.png")
        assert (image.mode, image.size) == ("I;16", (1242, 375))
        mask = np.array(image)
        known = {0, 10000}
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            name, *values = line.split()
            if name not in MOTS_CLASSES:
                continue
            known.add(1000 * MOTS_CLASSES[name] + number)
            v, u = np.nonzero(mask == 1000 * MOTS_CLASSES[name] + number)
            left, top, right, bottom = map(float, values[3:7])
            assert len(u) > 0
            inside_shares.append(np.mean((u >= left) & (u <= right) & (v >= top) & (v <= bottom)))
        assert set(np.unique(mask)) <= known
    assert len(inside_shares) > 50
    assert np.percentile(inside_shares, 10) > 0.85


@pytest.mark.parametrize("beams", [16, 32, 128])
def test_a_preset_scans_at_the_elevations_of_its_file(frustum, tmp_path, beams):
    frustum("simulate", tmp_path, "--scenes", 1, "--rig", f"beams{beams}")
    rig = tomllib.loads((ROOT / f"data/rigs/beams{beams}.toml").read_text())
    assert tomllib.loads((tmp_path / "rig.toml").read_text()) == rig | {"version": 4}
    x, y, z, _ = np.fromfile(tmp_path / "training/velodyne/000000.bin", "<f4").reshape(-1, 4).T
    first, last = rig["lidar"]["elevations"]
    beam = (np.degrees(np.arctan2(z, np.hypot(x, y))) - first) / (last - first) * (beams - 1)
    assert abs(beam - beam.round()).max() < 1e-3
    assert set(range(beams // 2, beams)) <= set(beam.round()) <= set(range(beams))


def test_an_unknown_rig_is_refused_with_the_presets(frustum, tmp_path):
    done = frustum("simulate", tmp_path / "a.h5", "--scenes", 1, "--rig", "beams48", status=1)
    assert "beams48: is neither a file nor one of the rigs" in done.stderr
    assert "beams32" in done.stderr
    assert not list(tmp_path.iterdir())


def write_box_store(path, inset):
    """One car, 20 m ahead and facing away, whose points are `inset` inside its rear and top."""
    points = np.zeros((40, 9))
    points[:10, :3] = [0, 0.2 + inset, 18 + inset]
    points[10:, :3] = [1.5, 1.7 + inset, 20]  # The ground beside it.
    with h5py.File(path, "w") as store:
        store.attrs["classes"] = ["Car"]
        store["points/channels"] = points
        store["points/foreground"] = np.arange(40) < 10
        store["objects/box3d"] = [[0, 1.7, 20, 4, 1.6, 1.5, -np.pi / 2]]
        for name, value in {"class": 0, "offset": 0, "inside_count": 40}.items():
            store[f"objects/{name}"] = [value]
    return path


def test_comparing_stores_measures_known_gaps(tmp_path):
    python = program(sys.executable)
    stores = [write_box_store(tmp_path / f"{cm}.h5", cm / 100) for cm in (3, 12)]
    script = ROOT / "scripts/compare_frustums.py"
    table = python(script, *stores, "--pictures", tmp_path / "pictures").stdout
    for row in ("Rear gap", "Top gap", "Ground gap"):
        assert f"| {row}, cm | 15-30 | 3 (3 to 3) | 12 (12 to 12) |" in table
    assert "| Front gap, cm | 15-30 | none | none |" in table
    assert "| Foreground, % | 15-30 | 25 (25 to 25) |" in table
    assert Image.open(tmp_path / "pictures/Car_15-30m.png").getbbox() is not None
    assert Image.open(tmp_path / "pictures/Car_0-15m.png").getbbox() is None
    assert "3.h5: has no class Van" in python(script, *stores, "--class", "Van", status=1).stderr
