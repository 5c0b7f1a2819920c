"""The command that pip installs is the program, with all that it needs beside it."""

import importlib.metadata
import json
import os
import re
import shutil
import ssl
import sys
from pathlib import Path

import pytest
from bag_drives import as_recording
from bag_recordings import write
from conftest import BUILD, program, results
from hub_server import Hub, own_certificate
from onnx_models import query_model
from runs import mpirun

import frustum as fr

PACKAGE = Path(fr.__path__[0])
COMMAND = PACKAGE.parent / "bin/frustum"
# No frustum-bag is on this PATH, and no variable names any certificates.
BARE = {"PATH": os.defpath, "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
command = program(COMMAND)


def test_it_labels_a_bag_and_scores_and_exports_the_results(frustum, moving, tmp_path):
    bag = write(tmp_path / "a.mcap", [*as_recording(moving)][:48], "mcap")
    (tmp_path / "numpy.py").write_text("raise SystemExit('the working folder was searched')")
    command("infer", bag, "--find", "lidar", "--out", "out", env=BARE, cwd=tmp_path)
    frustum("infer", tmp_path / "out/drive", "--find", "lidar", "--out", tmp_path / "full")
    summaries = [json.loads((tmp_path / f"{x}/summary.json").read_text()) for x in ("out", "full")]
    assert summaries[0]["model"].startswith(str(PACKAGE))
    assert summaries[0]["object_points"] == pytest.approx(summaries[1]["object_points"], rel=0.02)
    assert (tmp_path / "out/index.html").exists()
    command("export", "out", "--to", "cvat", "--out", "cvat", env=BARE, cwd=tmp_path)
    assert [*(tmp_path / "cvat").rglob("*.zip")]


def test_it_runs_an_onnx_detector(drive, tmp_path):
    flags = ["--detector", query_model(tmp_path / "model.onnx", logits=92)]
    command("infer", drive, *flags, "--find", "cameras", "--out", tmp_path / "out", env=BARE)
    assert len([*(tmp_path / "out/detections").glob("*/*.txt")]) == 24


def test_it_downloads_through_a_proxy_and_checks_certificates(detr, images, tmp_path):
    files = {path.name: path.read_bytes() for path in detr.iterdir()}

    def detect(home, status=0, **variables):
        env = BARE | {"HOME": str(tmp_path / home)} | {k: str(v) for k, v in variables.items()}
        flags = ["--model", "detr", "--out", tmp_path / home / "out"]
        return command("masks", images[1], *flags, env=env, status=status)

    certificate, tls = own_certificate(tmp_path)
    with Hub(files, tls) as secure, Hub(files) as proxy:
        # Were the system's certificates not found, it would not come to judge this one.
        said = detect("a", 1, HF_ENDPOINT=secure.url).stderr
        assert "self-signed" in said or not ssl.get_default_verify_paths().cafile
        detect("b", HF_ENDPOINT=secure.url, SSL_CERT_FILE=certificate)
        with Hub({}) as empty:
            detect("c", HF_ENDPOINT=empty.url, http_proxy=proxy.url)
            assert (empty.requests, sorted(proxy.downloads())) == ([], sorted(files))


def test_what_it_lacks_says_how_to_get_it(drive, tmp_path):
    train = program(COMMAND.with_name("train_frustum"))
    uncached = BARE | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    for done in (
        command("infer", drive, "--out", tmp_path, "--device", "cuda", env=uncached, status=1),
        command("doctor", env=BARE, status=1),
        command("view", env=BARE, status=2),
        train("--train", drive, env=BARE, status=2),
    ):
        assert "the Python package lacks: run scripts/build" in done.stderr
    both = BARE | {"PATH": f"{COMMAND.parent}:{BUILD / 'bin'}"}
    assert "--train" in train("--help", env=both).stdout


def test_ranks_with_no_mpi_give_the_files_of_one_process(own_scenes, tmp_path):
    flags = ["infer", own_scenes, "--boxes", "labels", "--out"]
    command(*flags, tmp_path / "a")
    (tmp_path / "b/.ranks/0123").mkdir(parents=True)
    (tmp_path / "b/.ranks/hello-1").write_text("of a killed job")
    mpirun(3, COMMAND, *flags, tmp_path / "b")
    assert results(tmp_path / "a") == results(tmp_path / "b")
    assert json.loads((tmp_path / "b/summary.json").read_text())["ranks"] == 3
    assert not (tmp_path / "b/.ranks").exists()


def test_it_needs_no_library_but_the_systems_basic_ones():
    files = [*PACKAGE.glob("libfrustum-*.so"), *PACKAGE.glob("_core*.so"), PACKAGE / "bin/frustum"]
    assert len(files) == 6
    listed = program(shutil.which("ldd"))(*files, env=BARE).stdout
    assert "not found" not in listed
    outside = set(re.findall(rf"(\S+)\.so\S* => (?!{re.escape(str(PACKAGE))})", listed))
    basic = "c dl gcc_s m pthread resolv rt stdc++"
    assert outside <= {f"lib{name}" for name in basic.split()}


def test_its_page_on_pypi_has_no_link_into_the_repository():
    page = importlib.metadata.metadata("frustum").json["description"]
    assert not re.findall(r"\]\((?!https://)", page)
    (code,) = re.findall(r'^python -c "(.*)"$', page, re.M)
    assert Path(program(sys.executable)("-c", code).stdout.strip(), "docs/python.md").exists()
