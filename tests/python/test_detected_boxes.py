"""Runs with no boxes given, and the detector's boxes that they keep in the output folder."""

import json
import re
import shutil

import numpy as np
import pytest
from conftest import BUILD, results
from drives import camera, write_rig
from PIL import Image
from runs import mpirun

MODEL = ["--model", "sim", "--no-report", "--device", "cpu", "--find", "cameras"]


@pytest.fixture
def detect(frustum, detr, drive, tmp_path):
    def run(*flags, data=drive, out="out", detector=detr, **options):
        arguments = ["infer", data, "--detector", detector, "--out", tmp_path / out, *flags]
        run.done = frustum(*arguments, *([] if "--model" in flags else MODEL), **options)
        return tmp_path / out

    return run


def box_files(out):
    """Each is written under another name and then renamed, so a new one has a new time."""
    return {path: path.stat().st_mtime_ns for path in out.glob("detections/*/*.txt")}


def objects(out):
    found = {name: data for name, data in results(out).items() if name.parts[0] != "detections"}
    assert sum(data.count(b'"instance"') for data in found.values()) >= 20
    return found


def renewed(before, out):
    return {path for path, time in box_files(out).items() if before.get(path) != time}


def test_with_no_flag_the_detector_is_detr(frustum, detect, no_detr, cached_detr, drive, tmp_path):
    command = ["infer", drive, *MODEL, "--out", tmp_path / "default"]
    assert "--detector FOLDER" in frustum(*command, env=no_detr, status=1).stderr
    assert not (tmp_path / "default").exists()
    frustum(*command, env=cached_detr)
    assert objects(tmp_path / "default") == objects(detect())
    assert "the detector detr" in (tmp_path / "default/summary.json").read_text()


def test_the_kept_boxes_are_input_for_boxes(frustum, detect, drive, own_scenes, tmp_path):
    for name, data in {"drive": drive, "scenes": own_scenes}.items():
        out, again = detect(data=data, out=name), tmp_path / f"{name}-again"
        flags = ["--boxes", out / "detections", "--export", "json", "--out", again]
        frustum("infer", data, *MODEL, *flags)
        assert objects(again) == objects(out)


def test_neither_a_resumed_run_nor_another_model_detects_again(detect):
    out = detect()
    before, whole = box_files(out), objects(out)
    assert len(before) == 4 * 6
    (out / "lidar_boxes/000002.json").unlink()
    assert objects(detect()) == whole
    assert objects(detect("--model", "kitti", "--find", "cameras")) != whole
    assert not renewed(before, out)
    assert objects(detect("--redo")) == whole
    assert renewed(before, out) == set(before)


@pytest.mark.parametrize(
    "flags", [["--detector-size", 96], ["--detector-set", "detect.min_score=0.3"]]
)
def test_other_settings_detect_again(flags, detect):
    before, whole = box_files(detect()), objects(detect())
    out = detect(*flags)
    assert renewed(before, out) == set(before)
    assert objects(out) == objects(detect(*flags, out="fresh")) != whole


def test_a_new_image_and_a_damaged_file_are_detected_again(detect, own_drive):
    out = detect(data=own_drive)
    [image] = own_drive.glob("images/c01/000001.*")
    Image.fromarray(np.array(Image.open(image))[::-1]).save(image)
    cut = out / "detections/c04/000001.txt"
    cut.write_bytes(bytes(cut.stat().st_size))
    before = box_files(out)
    detect(data=own_drive)
    assert renewed(before, out) == {cut, out / "detections/c01/000001.txt"}
    assert objects(out) == objects(detect(data=own_drive, out="fresh"))


@pytest.mark.parametrize("name", ["c04/000001.txt", "classes.txt", "notes.txt"])
def test_a_file_that_the_user_edited_is_never_lost(name, detect):
    out = detect()
    edited = out / "detections" / name
    with edited.open("a") as file:
        file.write("0 0.5 0.5 0.1 0.1 0.9\n")
    before = results(out), box_files(out)
    for flags in [], ["--redo"]:
        detect(*flags, status=1)
        assert f"{edited}: is not as the detector wrote it" in detect.done.stderr
        assert (results(out), box_files(out)) == before
    edited.unlink()
    assert len(box_files(detect())) == 24


def test_boxes_that_were_removed_all_come_back(frustum, detect, tmp_path):
    data = tmp_path / "more scenes than the spot check reads"
    frustum("simulate", data, "--scenes", 14)
    whole = results(detect(data=data))
    shutil.rmtree(tmp_path / "out/detections")
    assert results(detect(data=data)) == whole
    assert sum(name.parts[0] == "detections" for name in whole) > 14


def test_flags_for_files_of_boxes_are_not_ignored(frustum, detect, cached_detr, drive, tmp_path):
    command = ["infer", drive, *MODEL, "--out", tmp_path / "out"]
    for flags in ["--box-classes", "a,b"], ["--stretch-boxes"], ["--boxes", ""]:
        assert "--boxes" in frustum(*command, *flags, env=cached_detr, status=2).stderr
    detect("--box-classes", "a,b", status=2)


@pytest.mark.parametrize("flag", ["--boxes", "--model"])
@pytest.mark.parametrize("name", ["detr", "best.onnx"])
def test_a_detector_under_another_flag_is_named(flag, name, frustum, cached_detr, drive, tmp_path):
    done = frustum("infer", drive, flag, name, "--out", tmp_path, env=cached_detr, status=1)
    assert "is for --detector" in done.stderr


def test_a_size_at_which_detr_misplaces_boxes_is_warned_of(detect):
    detect("--detector-size", 96)
    enough = re.search(r"misplaces its boxes: give at least (\d+)", detect.done.stderr)[1]
    detect("--detector-size", enough)
    assert "misplaces" not in detect.done.stderr


def test_images_with_12_of_16_bits_are_warned_of(detect, own_drive):
    for path in own_drive.glob("images/c03/*"):
        grey = np.array(Image.open(path).convert("L"), np.uint16) << 4
        path.unlink()
        Image.fromarray(grey).save(path.with_suffix(".png"))
    detect(data=own_drive)
    [line] = [line for line in detect.done.stderr.splitlines() if "nearly black" in line]
    assert re.findall(r"c0\d", line) == ["c03"]


def test_a_slanted_cameras_boxes_are_kept_exactly(frustum, detect, tmp_path):
    rig = write_rig(tmp_path / "rig.toml", {"slanted": camera(0, pitch=10, roll=25)})
    frustum("simulate", tmp_path / "drive", "--rig", rig, "--scenes", 1)
    first = results(detect(data=tmp_path / "drive"))
    assert b"# upright" in (tmp_path / "out/detections/slanted/000000.txt").read_bytes()
    (tmp_path / "out/points/000000.label").unlink()
    assert results(detect(data=tmp_path / "drive")) == first
    given = ["--boxes", tmp_path / "out/detections", "--out", tmp_path / "given"]
    assert "rolled by an odd angle" in frustum("infer", tmp_path / "drive", *given).stderr


def test_finding_nothing_is_warned_of(detect):
    detect("--detector-set", "detect.min_score=1")
    assert "found no object" in detect.done.stderr


def test_a_users_own_folder_of_that_name_is_left_alone(detect, tmp_path):
    own = tmp_path / "out/detections/c00/000000.txt"
    own.parent.mkdir(parents=True)
    own.write_text("mine")
    out = detect()
    assert "not kept" in detect.done.stderr
    assert [path.read_text() for path in box_files(out)] == ["mine"]


def test_a_missing_image_costs_only_its_boxes(detect, own_drive):
    next(own_drive.glob("images/c02/000000.*")).unlink()
    assert len(box_files(detect(data=own_drive))) == 23
    assert "no image of the camera c02" in detect.done.stderr


def test_with_no_images_nothing_is_downloaded(frustum, no_detr, own_drive, tmp_path):
    shutil.rmtree(own_drive / "images")
    command = ["infer", own_drive, "--out", tmp_path / "out"]
    assert "found in the scans" in frustum(*command, env=no_detr).stderr
    said = frustum(*command, "--find", "cameras", env=no_detr, status=1).stderr
    assert "no images" in said
    assert "--boxes" in said


def test_ranks_share_the_detection(detect, detr, drive, tmp_path):
    flags = ["--detector", detr, *MODEL, "--threads", 1, "--out", tmp_path / "shared"]
    mpirun(2, BUILD / "bin/frustum", "infer", drive, *flags)
    assert objects(tmp_path / "shared") == objects(detect("--threads", 1))
    assert len(box_files(tmp_path / "shared")) == 24


def test_a_detector_needs_one_of_the_models_classes(detect):
    names = ["--detector-classes", "a,b,c,d,e"]
    detect(*names, status=1)
    assert "none of the classes" in detect.done.stderr
    assert "--class-map" in detect.done.stderr
    out = detect(*names, "--class-map", "d=Cyclist")
    found = json.loads((out / "lidar_boxes/000000.json").read_text())["objects"]
    assert {one["class"] for one in found} == {"Cyclist"}


def test_check_judges_a_detectors_boxes(frustum, detr, drive, tmp_path):
    flags = ["--detector", detr, "--out", tmp_path / "check.png"]
    printed = frustum("check", drive, *flags).stdout
    assert f"the detector {detr}" in printed
    frustum("infer", drive, "--detector", detr, *MODEL, "--out", tmp_path / "out")
    flags[:2] = ["--boxes", tmp_path / "out/detections"]
    assert frustum("check", drive, *flags).stdout == printed.replace(
        f"the detector {detr}", str(flags[1])
    )


@pytest.mark.usefixtures("gpu")
def test_a_gpu_finds_in_a_batch_what_a_cpu_finds_in_each_image(detect):
    flags = ["--model", "sim", "--precision", "fp32", "--detector-set", "detect.min_score=0"]
    cpu, gpu = (detect(*flags, "--device", name, out=name) for name in ("cpu", "cuda"))
    for path in box_files(cpu):
        ours, theirs = (np.loadtxt(out / path.relative_to(cpu)) for out in (gpu, cpu))
        assert (abs(ours[:, None] - theirs) < 0.01).all(2).any(0).all()
