"""Figures on the real data of docs/testing.md, against those of other implementations."""

import json
import tarfile

import h5py
import numpy as np
import pytest

# Frustums, points and object points of Car, Pedestrian and Cyclist, from a NumPy implementation.
COUNTS = {
    "train": [[560, 377_069, 175_120], [61, 31_372, 10_615], [47, 19_445, 6_219]],
    "val": [[372, 235_255, 98_020], [18, 8_823, 3_466], [5, 1_658, 473]],
}

# Car AP at 11 and then 40 points, from KITTI's own evaluator.
AP = {
    "results": {
        "2d": [89.0628, 84.4204, 75.6145, 91.3023, 87.2960, 79.6726],
        "bev": [92.7797, 86.1135, 77.4096, 94.8092, 88.9466, 81.2237],
        "3d": [84.8969, 73.6132, 70.3275, 88.9229, 77.0778, 69.7792],
    },
    "rgb_detection_val.txt": {"2d": [96.4813, 90.3067, 87.6287, 98.5925, 95.7289, 88.0393]},
}


@pytest.mark.parametrize("split", COUNTS)
def test_frustum_and_point_counts(split, frustum, real_data, tmp_path):
    data = real_data / "kitti"
    done = frustum(
        "prepare", data, "--split", data / f"ImageSets/{split}.txt", "--out", tmp_path / "a.h5"
    )
    assert [[*map(int, line.split()[1:])] for line in done.stdout.splitlines()[2:]] == COUNTS[split]


def test_cut_and_full_scans_give_the_same_frustums(frustum, real_data, tmp_path):
    stems = sorted(path.stem for path in real_data.glob("kitti-full/training/velodyne/*"))
    (tmp_path / "split.txt").write_text("\n".join(stems))
    for name in ("kitti", "kitti-full"):
        frustum(
            "prepare",
            real_data / name,
            "--split",
            tmp_path / "split.txt",
            "--out",
            tmp_path / f"{name}.h5",
        )
    with h5py.File(tmp_path / "kitti.h5") as cut, h5py.File(tmp_path / "kitti-full.h5") as full:
        assert full["objects/inside_count"][:2].tolist() == [1483, 1016]
        assert full["points/foreground"][:1483].sum() == 375
        assert np.array_equal(cut["points/channels"][:, :4], full["points/channels"][:, :4])
        assert np.array_equal(cut["scenes/fingerprint"], full["scenes/fingerprint"])


def test_tracking_sequences_are_split_by_their_image_sets(train, real_data, tmp_path):
    done = train(
        "--train",
        real_data / "kitti-tracking",
        "--config",
        "small",
        "--steps",
        1,
        "--out",
        tmp_path,
    )
    assert "Training on 75 of the 92 scenes" in done.stderr
    assert "Validating on 17 of the 92 scenes" in done.stderr


@pytest.mark.parametrize("fast", [[], ["--precision", "bf16"]], ids=["default", "bf16"])
def test_the_fast_paths_agree_with_the_plain_one(fast, frustum, real_data, tmp_path):
    data = [real_data / "kitti", "--split", real_data / "kitti/ImageSets/val.txt"]
    labels, accuracies = [], []
    for flags in (fast, ["--device", "cpu", "--no-fused"]):
        said = frustum("infer", *data, "--boxes", "labels", "--out", tmp_path, *flags).stderr
        if "no bf16 instructions" in said:
            pytest.skip("this processor has no bf16")
        assert "warning" not in said
        frustum("eval", *data, tmp_path, "--json", tmp_path / "s.json")
        accuracies.append(json.loads((tmp_path / "s.json").read_text())["Car"]["box_accuracy"])
        files = sorted(tmp_path.glob("points/*"))
        labels.append(np.concatenate([np.fromfile(path, np.uint32) for path in files]))
    # Of the points that either gives to an object, which is stricter than of all.
    assert (labels[0] != labels[1]).sum() < 0.005 * (labels[0] | labels[1]).astype(bool).sum()
    assert abs(accuracies[0] - accuracies[1]) <= 1.5


def test_the_main_job_runs_on_the_tuned_path(frustum, real_data, tmp_path):
    data = [real_data / "kitti", "--split", real_data / "kitti/ImageSets/val.txt"]
    flags = ["--boxes", "labels", "--model", "kitti", "--no-report"]
    said = frustum("infer", *data, *flags, "--out", tmp_path).stderr
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert f"ran on {summary['device']}, with {summary['path']}" in said
    paths = {"cpu (fp32)": "fused CPU kernels", "cuda:0 (bf16)": "fused GPU kernels"}
    assert summary["path"] == paths.get(summary["device"], "LibTorch's operations")
    frustum("eval", *data, tmp_path, "--json", tmp_path / "s.json")
    accuracy = json.loads((tmp_path / "s.json").read_text())["Car"]["box_accuracy"]
    assert accuracy == pytest.approx(91.1, abs=1.5)


def test_average_precision(frustum, real_data, tmp_path):
    with tarfile.open(real_data / "kitti-eval.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    data = tmp_path / "kitti-eval"
    options = ["--split", data / "ImageSets/val.txt", "--json", tmp_path / "s.json"]
    for source, expected in AP.items():
        frustum("eval", data / "label_2", data / source, *options)
        car = json.loads((tmp_path / "s.json").read_text())["Car"]
        for metric, figures in expected.items():
            np.testing.assert_allclose(car[metric]["r11"] + car[metric]["r40"], figures, atol=0.001)


@pytest.mark.parametrize(
    ("data", "flags", "floors"),
    [
        ("pandaset", "--boxes labels --model kitti --no-track", {"all pq": 82}),
        ("nuscenes", "--boxes labels --model kitti --no-track", {"Car mask_iou": 90}),
        (
            "pandaset",
            "--boxes labels --no-track",
            {"all pq": 93, "Truck mask_iou": 76, "Cone mask_iou": 70},
        ),
        ("pandaset", "--boxes detr --no-track", {"all pq": 84}),
        ("pandaset", "--boxes detr", {"all pq": 89.5, "all box_iou": 70}),
        ("pandaset", "--find lidar", {"all pq": 91, "all ready": 83}),
        ("pandaset", "--boxes detr --look-every 1.5", {"all pq": 92}),
        ("nuscenes", "--find lidar", {"all pq": 80}),
        (
            "kitti",
            "--boxes labels --classes all",
            {"Car mask_iou": 85, "Van mask_iou": 82, "Truck mask_iou": 75, "Tram mask_iou": 65},
        ),
    ],
)
def test_other_vehicles_and_classes(data, flags, floors, frustum, run, real_data, tmp_path):
    split = ["--split", "scene-0103"] if data == "nuscenes" else []
    out = run(real_data / data, *split, *flags.split())
    frustum("eval", real_data / data, out, *split, "--json", tmp_path / "s.json")
    figures = json.loads((tmp_path / "s.json").read_text())
    for title, least in floors.items():
        name, key = title.split()
        assert figures[name][key] >= least, title
