"""A slip in a flag never gives an empty result without a word."""

import shutil

from conftest import results


def test_a_class_that_no_box_has(run, drive):
    run(drive, "--boxes", "labels", "--classes", "Car,Cars")
    assert run.done.stderr.count("but no object is of that class") == 1
    assert "Cars" in run.done.stderr
    run(drive, "--boxes", "labels", "--classes", "all,Car", status=2)
    assert results(run(drive, "--boxes", "labels", "--classes", "All")) == results(
        run(drive, "--boxes", "labels", "--classes", "all")
    )


def test_the_classes_and_the_labels_of_eval(frustum, moving, tracked):
    command = ["eval", moving, tracked]
    assert frustum(*command, "--classes", "all").stdout == frustum(*command).stdout
    assert "does --classes spell" in frustum(*command, "--classes", "Cars").stderr
    said = frustum(*command, "--label-dir", "corected/labels", status=1).stderr
    assert "needs the folder corected/labels (or --label-dir)" in said


def test_a_drive_with_no_labels_is_told_the_folders_name(run, own_drive):
    shutil.rmtree(own_drive / "labels")
    run(own_drive, "--boxes", "labels", status=1)
    assert "needs the folder labels " in run.done.stderr


def test_one_camera_may_see_no_road_user(run, moving, tmp_path):
    boxes = shutil.copytree(moving / "yolo", tmp_path / "yolo")
    (boxes / "classes.txt").write_text("Car\nPedestrian\nCyclist\nKite")
    for path in boxes.glob("c02/*.txt"):
        path.write_text("3 0.5 0.5 0.1 0.1 0.9\n")
    run(moving, "--boxes", boxes, "--model", "sim")
    assert "no 2D box is of one of the model's classes" not in run.done.stderr
    (boxes / "classes.txt").write_text("A\nB\nC\nKite")
    run(moving, "--boxes", boxes, "--model", "sim")
    assert "no 2D box is of one of the model's classes" in run.done.stderr


def test_export_takes_its_arguments_as_eval_does(frustum, moving, tracked, tmp_path):
    frustum("export", tracked, "--to", "kitti-mot", "--out", tmp_path / "a")
    frustum("export", moving, tracked, "--to", "KITTI-MOT", "--out", tmp_path / "b")
    assert results(tmp_path / "a") == results(tmp_path / "b") != {}
    said = frustum("export", tmp_path / "c", "--to", "cvat", "--out", tmp_path / "d", status=1)
    assert "no such folder" in said.stderr
