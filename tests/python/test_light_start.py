"""What a run loads and opens. Nothing here judges a time."""

import io
import json
import os
import re
import shutil

import numpy as np
import pytest
from conftest import BUILD, program, results
from PIL import Image

HEAVY = {"libtorch", "libpcl", "libhdf5", "libmpi", "librerun", "libarrow"}


def heavy_libraries(frustum, *arguments):
    said = frustum(*arguments, env={**os.environ, "LD_DEBUG": "files"}).stderr
    loaded = set(re.findall(r"calling init: \S*/(lib[a-z0-9]+)", said))
    assert "libtbb" in loaded
    return loaded & HEAVY


def test_a_heavy_library_is_loaded_only_when_it_is_needed(frustum, own_scenes, plain, tmp_path):
    out = tmp_path / "out"
    infer = ["infer", "--boxes", "labels", "--device", "cpu", "--out"]
    assert not heavy_libraries(frustum, *infer, out, own_scenes)
    assert not heavy_libraries(frustum, "eval", own_scenes, out)
    assert not heavy_libraries(frustum, "check", own_scenes, "--out", tmp_path / "a.png")
    assert not heavy_libraries(frustum, "bench", "--help")
    assert "libtorch" in heavy_libraries(frustum, *infer, out, own_scenes, "--no-fused")
    store = tmp_path / "a.h5"
    assert heavy_libraries(frustum, "prepare", own_scenes, "--out", store) == {"libhdf5"}
    flags = ["--boxes", plain / "yolo", "--device", "cpu", "--out", tmp_path / "plain-out"]
    assert heavy_libraries(frustum, "infer", plain, *flags) == {"libpcl"}


def test_without_its_extensions_the_program_infers_and_names_what_is_missing(
    own_scenes, plain, tmp_path
):
    (tmp_path / "bin").mkdir()
    (tmp_path / "share").symlink_to(BUILD / "share")
    bare = program(shutil.copy(BUILD / "bin/frustum", tmp_path / "bin"))
    infer = ["infer", "--device", "cpu", "--out"]
    bare(*infer, tmp_path / "a", own_scenes, "--boxes", "labels")
    for option, command in {
        "TORCH": [*infer, tmp_path / "b", own_scenes, "--boxes", "labels", "--no-fused"],
        "HDF5": ["prepare", own_scenes, "--out", tmp_path / "a.h5"],
        "PCL": [*infer, tmp_path / "c", plain, "--boxes", plain / "yolo"],
    }.items():
        assert f"FRUSTUM_WITH_{option}=ON" in bare(*command, status=1).stderr


def test_detr_needs_no_libtorch_on_a_cpu(frustum, detr, images, tmp_path):
    flags = ["--model", detr, "--device", "cpu", "--out", tmp_path]
    assert not heavy_libraries(frustum, "masks", images[0], *flags)


def test_no_color_opens_no_image_and_is_as_if_there_were_none(frustum, run, own_scenes):
    colored = run(own_scenes, "--boxes", "labels")
    before = results(colored)
    # The same folder, so that results with colour must not be taken for finished ones.
    frustum("infer", own_scenes, "--boxes", "labels", "--no-color", "--out", colored)
    assert results(colored) != before

    for path in own_scenes.glob("image_2/*"):
        path.write_bytes(b"no image")
    assert results(run(own_scenes, "--boxes", "labels", "--no-color")) == results(colored)
    assert "warning" not in run.done.stderr
    shutil.rmtree(own_scenes / "image_2")
    assert results(run(own_scenes, "--boxes", "labels")) == results(colored)


def test_no_color_refuses_boxes_that_need_the_images_size(run, own_scenes, tmp_path):
    def coco_file(width, height):
        images = [
            {"id": k, "file_name": f"{k:06}.png", "width": width, "height": height}
            for k in range(4)
        ]
        box = {"category_id": 1, "bbox": [200, 60, 150, 100]}
        boxes = [{"id": k, "image_id": k, **box} for k in range(4)]
        file = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "Car"}]}
        (tmp_path / "boxes.json").write_text(json.dumps(file))
        return tmp_path / "boxes.json"

    run(own_scenes, "--boxes", coco_file(1242, 375), "--no-color")
    run(own_scenes, "--boxes", coco_file(621, 188), "--no-color", status=1)
    assert "--no-color opens no image" in run.done.stderr


@pytest.mark.parametrize(
    "saving",
    [
        {"format": "PNG"},
        {"format": "JPEG", "subsampling": 2},
        {"format": "JPEG", "subsampling": 0},
        {"format": "JPEG", "progressive": True},
    ],
)
def test_decoding_only_the_boxes_rows_changes_no_result(saving, run, own_scenes):
    """The reference is Pillow's pixels with an alpha channel, which are always decoded whole."""
    paths = sorted(own_scenes.glob("image_2/*"))
    for path in paths:
        pixels = np.array(Image.open(path))
        pixels ^= np.random.default_rng(0).integers(0, 64, pixels.shape, np.uint8)
        Image.fromarray(pixels).save(path, **saving)
    partly = run(own_scenes, "--boxes", "labels")
    for path in paths:
        Image.open(io.BytesIO(path.read_bytes())).convert("RGBA").save(path, "PNG")
    assert results(run(own_scenes, "--boxes", "labels")) == results(partly)


def test_bf16_is_used_only_where_the_processor_has_it(run, own_scenes):
    out = run(own_scenes, "--boxes", "labels", "--device", "cpu", "--precision", "bf16")
    with open("/proc/cpuinfo") as file:
        has_bf16 = bool({"avx512_bf16", "bf16"} & set(file.read().split()))
    device = json.loads((out / "summary.json").read_text())["device"]
    assert device == ("cpu (bf16)" if has_bf16 else "cpu (fp32)")
    assert ("no bf16 instructions" in run.done.stderr) != has_bf16
