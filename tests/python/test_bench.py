"""`frustum bench`. Nothing here judges a time."""

import json

import pytest

JOBS = ["segment", "estimate", "train_segment", "train", "load", "scene", "scenes"]


def test_every_job_runs_and_batch_32_is_always_among_them(frustum, tmp_path):
    flags = ["--presets", "small", "--batches", 2, "--seconds", 0, "--json", tmp_path / "b.json"]
    table = frustum("bench", *flags, env={"TMPDIR": str(tmp_path)}).stdout
    assert [path.name for path in tmp_path.iterdir()] == ["b.json"]
    summary = json.loads((tmp_path / "b.json").read_text())
    results = {(row["job"], row["preset"], row["batch"]): row for row in summary["results"]}
    expected = {(job, "small", batch) for job in JOBS[:5] for batch in (2, 32)}
    assert results.keys() == expected | {("scene", "small", 32), ("scenes", "small", 8)}
    assert all(f"\n{job} " in table for job in JOBS)

    segment = results["segment", "small", 32]
    products = 9 * 32 + 32 * 32 + 32 * 64 + 64 * 128 + 32 * 64 + 64 * 32 + 32 * 2
    gflops = 2 * products * 32 * 256 / segment["ms"] / 1e6
    assert segment["matrix_share"] == pytest.approx(gflops / summary["matrix_gflops"])


def test_an_unknown_job_is_wrong_usage(frustum):
    assert ", ".join(JOBS) in frustum("bench", "--jobs", "sort", status=2).stderr
