"""scripts/test-gpu, where no GPU is or where one only seems to be."""

import json
import os
import re
import sys

import pytest
from conftest import BUILD, ROOT, program

sys.path.append(str(ROOT / "scripts/lib"))
from stage_runner import StageRunner


def write_script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def script(tmp_path):
    """Runs it with an nvidia-smi of ours. Returns what it printed, and the stages' results."""

    def run(*arguments, smi="echo 'GPU 0: Imagined'", build=BUILD, status=1):
        write_script(tmp_path / "path/nvidia-smi", smi)
        variables = {
            "PATH": f"{tmp_path / 'path'}:{os.environ['PATH']}",
            "CUDA_VISIBLE_DEVICES": "",
            "FRUSTUM_BUILD_DIR": str(build),
        }
        out = tmp_path / "my results"
        done = program(ROOT / "scripts/test-gpu")(
            *arguments, "--out", out, env=os.environ | variables, status=status
        )
        if not out.exists():
            return done.stderr, None
        assert sorted(path.name for path in out.iterdir()) == ["test-gpu.json", "test-gpu.log"]
        assert (out / "test-gpu.log").read_text() in done.stderr
        summary = json.loads((out / "test-gpu.json").read_text())
        assert summary["passed"] == (status == 0)
        return done.stderr, summary["stages"]

    return run


@pytest.mark.parametrize("smi", ["exit 9", "echo No devices found."])
def test_with_no_gpu_it_stops_before_any_stage(smi, script):
    text, stages = script(smi=smi)
    assert "no NVIDIA GPU" in text
    assert stages is None


def test_an_unknown_stage_is_wrong_usage(script):
    assert "choose from build, doctor" in script("docter", status=2)[0]


def test_a_gpu_that_the_programs_cannot_use_fails_every_stage(script, tmp_path, monkeypatch):
    (tmp_path / "shapely.py").write_text("raise ImportError('a GPU host need not have it')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    _, stages = script("doctor", "recovery", "bench")
    assert [stage["status"] for stage in stages.values()] == ["failed"] * 3
    assert "skipped: test_an_illegal_access" in stages["recovery"]["reason"]


@pytest.mark.parametrize(
    ("name", "status"), [("All/Some.Test/cuda:0 (bf16)", 1), ("All/Some.Test/cpu (bf16)", 0)]
)
def test_only_a_test_of_the_cpu_may_be_skipped(name, status, script, tmp_path):
    (tmp_path / "CTestTestfile.cmake").write_text(
        f'add_test(other true)\nadd_test("{name}" false)\n'
        f'set_tests_properties("{name}" PROPERTIES SKIP_RETURN_CODE 1)\n'
    )
    _, stages = script("tests", build=tmp_path, status=status)
    assert stages["tests"].get("reason") == (f"skipped: {name}" if status else None)


@pytest.mark.parametrize(
    ("printed", "reason"),
    [
        ("cuda:0 (bf16)\neach chain of layers\nas a CUDA graph", None),
        ("cuda:0 (fp32)\neach chain of layers\nas a CUDA graph", "frustum did not use bf16"),
        ("cuda:0 (bf16)\neach chain of layers", "doctor trained with no CUDA graph"),
        ("cuda:0 (bf16)\nas a CUDA graph", "doctor found no fused kernels to test"),
        ("cuda:0 (bf16)\nwarning: no fused kernel", "warning: no fused kernel"),
    ],
)
def test_each_fall_back_is_a_failure(printed, reason, script, tmp_path):
    write_script(tmp_path / "bin/frustum", f"echo '{printed}'")
    _, stages = script("doctor", build=tmp_path, status=1 if reason else 0)
    assert stages["doctor"].get("reason") == reason


def test_the_sanitizer_is_given_the_tests_of_the_chains_and_of_the_stages(script, tmp_path):
    lists_the_tests = 'until [ -f "$1" ]; do shift; done\n"$@" --gtest_list_tests'
    write_script(tmp_path / "path/compute-sanitizer", lists_the_tests)
    script("sanitizer", status=0)
    log = (tmp_path / "my results/test-gpu.log").read_text()
    assert re.search(r"^  \w+/OnGpu ", log, re.MULTILINE)
    assert re.search(r"^  ServeEveryPreset/.*cuda:0", log, re.MULTILINE)


def test_a_rehearsal_passes_on_the_programs_own_words(script, own_scenes):
    flags = ["--rehearse", "doctor", "infer", "--data", own_scenes]
    _, stages = script(*flags, smi="exit 9", status=0)
    assert stages["doctor"]["figures"]["LibTorch"].startswith("2.")
    assert stages["infer"]["figures"]["path"] == "fused CPU kernels"
    assert stages["infer"]["figures"]["scenes"] == 4


def test_a_stage_that_hangs_is_ended_with_its_children_and_the_next_one_runs(tmp_path):
    runner = StageRunner(tmp_path / "run", {})
    # The child keeps the output open, so the stage ends only if the child is ended too.
    hang = (lambda: {"text": runner.call("sh", "-c", "sleep 1000 & wait")}, 0.2)
    assert not runner.run({"hang": hang, "next": (dict, 60)})
    stages = json.loads((tmp_path / "run.json").read_text())["stages"]
    assert stages["hang"]["reason"] == "sh ran past the stage's time limit"
    assert stages["next"]["status"] == "passed"
