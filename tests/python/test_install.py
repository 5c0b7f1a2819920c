"""The package works away from the checkout, and others can link its library."""

import json
import os
import shutil
import tarfile

import numpy as np
import pytest
from conftest import BUILD, ROOT, program

in_environment = program(ROOT / "scripts/build")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    in_environment("--run", "cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (archive,) = folder.glob("frustum-*.tar.gz")
    with tarfile.open(archive) as files:
        files.extractall(folder / "my tools", filter="data")
    return folder / "my tools"


def test_the_programs_run_with_their_own_models(prefix, own_scenes, tmp_path):
    bare = {"env": {"PATH": os.defpath}, "cwd": tmp_path}
    for model in ("kitti", "sim"):
        command = [
            "infer",
            own_scenes,
            "--boxes",
            "labels",
            "--model",
            model,
            "--out",
            model + "-out",
        ]
        program(prefix / "bin/frustum")(*command, **bare)
        summary = json.loads((tmp_path / f"{model}-out/summary.json").read_text())
        assert summary["model"] == str(prefix / f"share/frustum/models/{model}.safetensors")
        assert summary["object_points"] > 0
    command = ["--train", own_scenes, "--config", "small", "--steps", 2, "--out", "run"]
    program(prefix / "bin/train_frustum")(*command, **bare)
    assert str(ROOT) not in program(shutil.which("ldd"))(prefix / "bin/frustum", **bare).stdout


def test_the_example_builds_against_it_and_agrees_with_infer(
    prefix, run, plain, detr, cached_detr, tmp_path
):
    source = prefix / "share/doc/frustum/examples"
    in_environment(
        "--run", "cmake", "-S", source, "-B", tmp_path / "b", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    in_environment("--run", "cmake", "--build", tmp_path / "b")
    headers = in_environment("--run", "ninja", "-C", tmp_path / "b", "-t", "deps").stdout
    assert "frustum/segmenter.hpp" in headers
    assert not [
        name for name in ("/torch/", "/ATen/", "/c10/", "/pcl/", "/tbb/") if name in headers
    ]

    example = program(tmp_path / "b/segment_frame")
    for boxes, flags in (
        ([plain / "yolo"], ["--boxes", plain / "yolo"]),
        ([], ["--detector", detr, "--find", "cameras"]),
    ):
        said = example(plain / "lidar/000001.pcd", *boxes, env=cached_detr)
        objects = json.loads((run(plain, *flags) / "lidar_boxes/000001.json").read_text())[
            "objects"
        ]
        assert said.stderr == ""
        assert objects
        for line, one in zip(said.stdout.splitlines(), objects, strict=True):
            words = line.split()
            assert words[:2] == [one["class"], str(one["points"])]
            np.testing.assert_allclose(np.array(words[4:7], float), one["center"], atol=1e-3)
    assert "nowhere.pcd" in example("nowhere.pcd", "labels", status=1).stderr
