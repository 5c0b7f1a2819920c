"""A broken file gets a message with its name, and costs no other scene."""

import json
import os
import shutil
import struct
import subprocess
import zlib

import cv2
import numpy as np
import pytest
from conftest import BUILD
from other_rig import pcd_bytes, ply_bytes, table

ROWS = table(
    **dict(zip("xyz", np.random.default_rng(0).normal(0, 9, (3, 500)).astype("f4"), strict=True))
)
DEEP = "[" * 100_000 + "]" * 100_000


def declaring(data, count):
    return data.replace(b" 500\n", b" %d\n" % count)[:200]


def huge_png():
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    size = struct.pack(">IIBBBBB", 10_000, 10_000, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + size) + chunk(b"IDAT" + zlib.compress(bytes(9999)))
    )


def bad_scans():
    scans = {"empty.pcd": b"", "empty.ply": b"", "cut.bin": bytes(1001)}
    forms = {
        f"{name}.pcd": pcd_bytes(ROWS, name) for name in ("ascii", "binary", "binary_compressed")
    }
    forms |= {
        f"ply-{name}.ply": ply_bytes(ROWS, name) for name in ("ascii", "binary_little_endian")
    }
    for name, data in forms.items():
        scans[f"cut-{name}"] = data[:-100]
        scans[f"headless-{name}"] = data[:60]
        scans[f"large-{name}"] = declaring(data, 19_000_000)
        scans[f"huge-{name}"] = declaring(data, 4_000_000_000)
        scans[f"fewer-{name}"] = data.replace(b" 500\n", b" 400\n")
    scans["wide.pcd"] = forms["binary_compressed.pcd"].replace(b"COUNT 1 1 1", b"COUNT 1 1 65536")
    scans["word.pcd"] = forms["ascii.pcd"].replace(b"ascii\n", b"ascii\nx")
    return scans


def test_the_other_scenes_are_written_in_bounded_memory(plain, tmp_path):
    broken = [plain / "lidar" / name for name in bad_scans()]
    for path, data in zip(broken, bad_scans().values(), strict=True):
        path.with_stem(path.stem + path.suffix[1:]).write_bytes(data)
    broken = [path.with_stem(path.stem + path.suffix[1:]) for path in broken]
    image = cv2.imread(str(plain / "images/000000.png"))
    jpeg = cv2.imencode(".jpg", image)[1].tobytes()
    others = {
        "images/cut-png.png": (plain / "images/000000.png").read_bytes()[:5000],
        "images/cut-jpeg.jpg": jpeg[:5000],
        "images/huge-jpeg.jpg": jpeg.replace(
            struct.pack(">HH", 375, 1242), struct.pack(">HH", 9999, 9999)
        )[:700],
        "yolo/cut-yolo.txt": b"0 0.5 0.5 0.1 0.1\n0 0.5 0.",
        "yolo/pixels.txt": b"0 500 200 80 40\n",
        "yolo/track.txt": b"0 0.5 0.5 0.1 0.1 7\n",
        "yolo/long.txt": b"0 " * 40_000,
    } | {f"images/huge-{k}.png": huge_png() for k in range(16)}
    for name, data in others.items():
        broken.append(plain / name)
        broken[-1].write_bytes(data)
        shutil.copy(plain / "lidar/000000.pcd", plain / f"lidar/{broken[-1].stem}.pcd")

    command = [
        "infer",
        plain,
        "--boxes",
        plain / "yolo",
        "--out",
        tmp_path / "out",
        "--threads",
        "16",
        "--model",
        "sim",  # It takes colours, so the images are opened.
    ]
    with subprocess.Popen(
        [BUILD / "bin/frustum", *command], stderr=subprocess.PIPE, text=True
    ) as child:
        messages = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 3, messages
    assert usage.ru_maxrss < 4 << 20
    assert [path for path in broken if f"{path}:" not in messages] == []
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert len(summary["skipped_images"]) == 19
    assert sorted(path.stem for path in tmp_path.glob("out/boxes/*")) == [
        *(f"{k:06}" for k in range(4)),
        *sorted(path.stem for path in broken if path.parent.name == "images"),
    ]


LAUGHS = "a0: &a0 [1, 1]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(60))
CAMERA = "[camera]\nfocal_length = [700, 700]\nprincipal_point = [600, 180]\n"


@pytest.mark.parametrize(
    ("flag", "name", "text", "cause"),
    [
        ("--boxes", "deep.json", DEEP, "nested deeper"),
        ("--boxes", "cut.json", '[{"image_id": 1, "bbox": [1, 2', "bad JSON"),
        (
            "--boxes",
            "id.json",
            '[{"image_id": 1, "category_id": 12, "bbox": [1, 2, 3, 4]}]',
            "--box-classes",
        ),
        ("--rig", "deep.json", DEEP, "nested deeper"),
        ("--rig", "deep.yaml", DEEP, "nested too deeply"),
        ("--rig", "laughs.yaml", LAUGHS, "expands to more"),
        ("--rig", "endless.yaml", "a: &a [*a]", "nested deeper"),
        ("--rig", "cut.yaml", "camera_matrix:\n  data: [700, 0,", "bad YAML"),
        ("--rig", "lens.yaml", "K: [700, 700, 600, 180]\nD: [0.1, 0, 0, 0]", "camera.lens"),
        ("--rig", "deep.toml", "a = " + "[" * 2000, "nest"),
        ("--rig", "vague.toml", "[camera]\nwidth = 20", "needs a calibration file"),
        ("--rig", "no-pose.toml", CAMERA, "camera_from_lidar"),
        ("--rig", "mm.toml", CAMERA + "position = [270, 0, -80]", "metres"),
        (
            "--rig",
            "mirror.toml",
            CAMERA + "camera_from_lidar = [0,1,0,0, 0,0,-1,0, 1,0,0,0]",
            "mirrors",
        ),
        (
            "--rig",
            "scaled.toml",
            CAMERA + "camera_from_lidar = [0,-2,0,0, 0,0,-1,0, 1,0,0,0]",
            "not a rotation",
        ),
        (
            "--rig",
            "resized.toml",
            CAMERA + "position = [0, 0, 0]\nwidth = 640\nheight = 480",
            "resized",
        ),
        ("--pairs", "pairs.csv", "000000,000000\n000001,nowhere\n", ":2: the data has no image"),
    ],
    ids=lambda value: value if "." in value and len(value) < 16 else "",
)
def test_a_file_that_all_scenes_need_is_named_with_its_fault(flag, name, text, cause, run, plain):
    (plain / name).write_text(text)
    run(plain, *(["--boxes", plain / "yolo"] * (flag != "--boxes")), flag, plain / name, status=1)
    assert str(plain / name) in run.done.stderr
    assert cause in run.done.stderr
