"""The stages of scripts/test-gpu, which sets up their environment and describes the flags."""

import argparse
import json
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from stage_runner import Figures, StageRunner, require

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0))
# Each stage's time limit in seconds, which only ends one that hangs.
USUAL = {
    "build": 3600,
    "doctor": 120,
    "tests": 300,
    "recovery": 240,
    "train": 120,
    "infer": 120,
    "proposer": 180,
    "bench": 180,
}
NAMED_ONLY = {"sanitizer": 540, "resnet50": 300, "compare": 540}
# A CPU is given this many times as long.
REHEARSAL_SLACK = 10


def test_outcomes(junit: Path) -> dict[str, list[str]]:
    """The names of the tests in a JUnit file, under "passed", "failed" and "skipped"."""
    outcomes: dict[str, list[str]] = {"passed": [], "failed": [], "skipped": []}
    for case in ElementTree.parse(junit).iter("testcase"):
        kinds = {child.tag for child in case}
        failed = kinds & {"failure", "error"}
        outcome = "failed" if failed else "skipped" if "skipped" in kinds else "passed"
        outcomes[outcome].append(case.attrib["name"])
    return outcomes


def percent_of_labels_that_agree(first: Path, second: Path, mask: int = 0xFFFFFFFF) -> float:
    """Of the points that either run gives to an object, which is stricter than of all."""
    ours, theirs = (
        np.concatenate([np.fromfile(file, np.uint32) for file in sorted(out.glob("points/*"))])
        & np.uint32(mask)
        for out in (first, second)
    )
    return float(100 * (1 - np.count_nonzero(ours != theirs) / np.count_nonzero(ours | theirs)))


@dataclass
class Stages:
    runner: StageRunner
    options: argparse.Namespace
    build_dir: Path
    scratch: Path

    @property
    def on_gpu(self) -> bool:
        return not self.options.rehearse

    def frustum(self, *arguments: object) -> str:
        return self.runner.call(self.build_dir / "bin/frustum", *arguments)

    def on_tuned_path(self, program: str, *arguments: object) -> str:
        """Runs a program on the device. The programs warn of every fall back to a slower path."""
        device = "cuda" if self.on_gpu else "cpu"
        text = self.runner.call(self.build_dir / "bin" / program, *arguments, "--device", device)
        warnings = re.findall("^warning: .*", text, re.MULTILINE)
        require(not warnings, "; ".join(warnings))
        require(not self.on_gpu or "cuda:0 (bf16)" in text, f"{program} did not use bf16")
        return text

    def judge_tests(self, junit: Path) -> Figures:
        outcomes = test_outcomes(junit)
        require(not outcomes["failed"], "failed: " + ", ".join(outcomes["failed"]))
        if self.on_gpu:
            skipped = [name for name in outcomes["skipped"] if "/cpu (" not in name]
            require(not skipped, "skipped: " + ", ".join(skipped))
            require(outcomes["passed"], "no test ran")
        return {outcome: len(names) for outcome, names in outcomes.items()}

    @cached_property
    def scenes(self) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        self.frustum("simulate", folder, "--scenes", 64, "--quiet")
        return folder

    def build(self) -> Figures:
        offline = ["--offline", self.options.offline] if self.options.offline else ["--all"]
        self.runner.call(ROOT / "scripts/build", *offline)
        return {}

    def doctor(self) -> Figures:
        text = self.on_tuned_path("frustum", "doctor", "--soak", 3)
        require("each chain of layers" in text, "doctor found no fused kernels to test")
        require(not self.on_gpu or "as a CUDA graph" in text, "doctor trained with no CUDA graph")
        return dict(re.findall(r"^ *(\S+(?: driver)?)  +(\S.*)$", text, re.MULTILINE))

    def tests(self) -> Figures:
        junit = self.scratch / "tests.xml"
        # Tests run side by side, so each gets one of LibTorch's threads.
        ctest = ["env", "OMP_NUM_THREADS=1", "ctest", "--test-dir", self.build_dir]
        flags = ["--parallel", CORES, "--output-on-failure", "--output-junit", junit]
        self.runner.call(*ctest, *flags, check=False)
        return self.judge_tests(junit)

    def recovery(self) -> Figures:
        junit = self.scratch / "recovery.xml"
        pytest = [sys.executable, "-m", "pytest", ROOT / "tests/python/test_gpu.py"]
        self.runner.call(*pytest, "-p", "no:cacheprovider", f"--junit-xml={junit}", check=False)
        return self.judge_tests(junit)

    def train_for(self, steps: int, program: str, *arguments: object) -> tuple[str, Figures]:
        """Returns what a run said, and its figures."""
        run = Path(tempfile.mkdtemp(dir=self.scratch))
        flags = ["--steps", steps, "--set", f"train.log_every={max(steps // 10, 1)}", "--out", run]
        text = self.on_tuned_path(program, "--train", self.scenes, *arguments, *flags)
        rows = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
        first, *_, last = (row for row in rows if "loss" in row)
        require(math.isfinite(last["loss"]), f"the loss is {last['loss']}")
        seconds = (last["seconds"] - first["seconds"]) / (last["step"] - first["step"])
        return text, {"first_loss": first["loss"], "loss": last["loss"], "ms_a_step": 1e3 * seconds}

    def train(self) -> Figures:
        # The larger preset has batch norm, dropout and AdamW, and the smaller has Muon.
        presets = {"small": 300, "default": 300} if self.on_gpu else {"small": 100}
        figures = {}
        for preset, steps in presets.items():
            text, found = self.train_for(steps, "train_frustum", "--config", preset)
            require(not self.on_gpu or "each step is a CUDA graph" in text, "no CUDA graph")
            require(found["loss"] < 0.8 * found["first_loss"], f"{preset} did not learn: {found}")
            figures[preset] = found
        return figures

    def infer(self) -> Figures:
        data = [self.options.data or self.scenes]
        if (split := data[0] / "ImageSets/val.txt").exists() and self.options.data:
            data += ["--split", split]
        tuned, plain, scores = (self.scratch / name for name in ("tuned", "plain", "scores.json"))
        infer = ["infer", *data, "--boxes", "labels", "--no-report", "--out"]
        self.on_tuned_path("frustum", *infer, tuned)
        summary = json.loads((tuned / "summary.json").read_text())
        path = "fused GPU kernels" if self.on_gpu else "fused CPU kernels"
        require(summary["path"] == path, f"the model ran with {summary['path']}")
        self.frustum("eval", *data, tuned, "--json", scores)

        self.frustum(*infer, plain, "--device", "cpu", "--no-fused")
        agreement = percent_of_labels_that_agree(tuned, plain)
        require(agreement >= 99.5, f"{agreement:.2f}% of the labels agree with the plain CPU path")
        return {
            **{key: summary[key] for key in ("device", "path", "scenes", "seconds")},
            "labels_that_agree": agreement,
            "car_box_accuracy": json.loads(scores.read_text()).get("Car", {}).get("box_accuracy"),
        }

    def proposer(self) -> Figures:
        """On a GPU its convolutions are cuDNN's. A rehearsal takes LibTorch's on the CPU."""
        dense, engine = self.scratch / "dense", self.scratch / "engine"
        (split := self.scratch / "few.txt").write_text("0\n1\n")
        infer = ["infer", self.scenes, "--split", split, "--find", "lidar", "--no-report", "--out"]
        self.frustum(*infer, dense, *(["--device", "cuda"] if self.on_gpu else ["--no-fused"]))
        self.frustum(*infer, engine, "--device", "cpu")
        agreement = percent_of_labels_that_agree(dense, engine, mask=0xFFFF)
        require(agreement >= 97, f"{agreement:.2f}% of the classes agree with the engine's")
        steps = 300 if self.on_gpu else 20
        _, found = self.train_for(steps, "train_frustum", "--proposer", "--no-val")
        has_learnt = found["loss"] < 0.8 * found["first_loss"]
        require(has_learnt or not self.on_gpu, f"the proposer did not learn: {found}")
        return found | {"classes_that_agree": agreement}

    def bench(self) -> Figures:
        results = self.scratch / "bench.json"
        self.on_tuned_path("frustum", "bench", "--json", results)
        return dict(json.loads(results.read_text()))

    def sanitizer(self) -> Figures:
        require(self.on_gpu, "compute-sanitizer needs a GPU")
        chains = [self.build_dir / "tests/gpu_tests", "--gtest_filter=*OnGpu"]
        # Loading a model runs its stages. LibTorch's own kernels and calls are not under test.
        stages = ["--kernel-name", "kns=RunStage", "--report-api-errors", "no"]
        stages += [f"{self.build_dir}/tests/torch_tests", "--gtest_filter=*.ServeEveryPreset/*"]
        # With LibTorch's cache of memory, an access past a tensor's end would look valid.
        sanitizer = ["env", "PYTORCH_NO_CUDA_MEMORY_CACHING=1", "compute-sanitizer"]
        for tool in ("memcheck", "racecheck", "synccheck"):
            for tests in (chains, stages):
                text = self.runner.call(*sanitizer, "--tool", tool, "--error-exitcode", 1, *tests)
                require("SKIPPED" not in text, "a test was skipped")
        return {}

    def resnet50(self) -> Figures:
        smaller = [] if self.on_gpu else ["image.min_size=64", "sampling.regions=16"]
        flags = ["--no-val", "--batch", 2, "--set", "train.warmup_steps=20", *smaller]
        # Random weights need their norms to learn.
        flags += ["model.frozen_norm=false", "model.trainable_stages=5"]
        return self.train_for(60 if self.on_gpu else 2, "train_mask_rcnn", *flags)[1]

    def compare(self) -> Figures:
        script = [sys.executable, ROOT / "scripts/compare_pytorch.py", "--rounds", 1]
        text = self.runner.call(*script, "--device", "cuda" if self.on_gpu else "cpu")
        return {"table": re.findall(r"^\|.*", text, re.MULTILINE)}


def describe_gpus() -> list[str]:
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    return subprocess.run(query, capture_output=True, text=True).stdout.splitlines()


def main() -> int:
    limits = USUAL | NAMED_ONLY
    build_dir = Path(os.environ["FRUSTUM_BUILD_DIR"])
    parser = argparse.ArgumentParser(prog="scripts/test-gpu", add_help=False, allow_abbrev=False)
    parser.add_argument("stages", nargs="*", metavar="STAGE")
    parser.add_argument("--offline", type=Path)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--out", type=Path, default=build_dir)
    parser.add_argument("--rehearse", action="store_true")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.stages if name not in limits]:
        parser.error(f"there is no stage {unknown[0]}: choose from {', '.join(limits)}")

    # Unwinding ends the running command, which has a session of its own.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    facts = {"rehearsal": options.rehearse, "gpus": describe_gpus(), "cores": CORES}
    runner = StageRunner(options.out / "test-gpu", facts)
    slack = REHEARSAL_SLACK if options.rehearse else 1
    with tempfile.TemporaryDirectory() as scratch:
        stages = Stages(runner, options, build_dir, Path(scratch))
        names = options.stages or USUAL
        chosen = {name: (getattr(stages, name), slack * limits[name]) for name in names}
        return 0 if runner.run(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
