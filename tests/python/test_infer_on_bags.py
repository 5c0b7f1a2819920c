"""frustum infer hands a ROS bag to frustum-bag, and the other commands say that they cannot."""

import os
import shutil
import sys

import pytest
from bag_drives import as_recording
from bag_recordings import FORMS, write, write_parts
from drives import ring, stems, write_careless_boxes, write_rig
from package_calls import assert_as_written

import frustum as fr


@pytest.fixture
def with_importer(tmp_path):
    """The variables of a machine on which the Python package is installed."""
    path = tmp_path / "bin/frustum-bag"
    path.parent.mkdir()
    path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m frustum.bags "$@"\n')
    path.chmod(0o755)
    return os.environ | {"PATH": str(path.parent)}


@pytest.fixture(scope="module")
def short(frustum, tmp_path_factory):
    folder = tmp_path_factory.mktemp("short")
    rig = write_rig(folder / "rig.toml", ring(3))
    rig.write_text(rig.read_text().replace("height = 1.8\n", ""))  # A bag does not hold it.
    frustum("simulate", folder / "drive", "--rig", rig, "--moving", "--scenes", 2)
    write_careless_boxes(folder / "drive", ring(3))
    return folder / "drive"


@pytest.mark.parametrize("form", ["ros1", "ros2", "mcap"])
def test_a_bag_gives_the_objects_of_its_drive(form, frustum, short, with_importer, tmp_path):
    bag = write(tmp_path / "-my $bag" / FORMS[form], as_recording(short), form)
    flags = ["--boxes", short / "yolo", "--no-report", "--out"]
    frustum("infer", short, *flags, tmp_path / "expected")
    done = frustum("infer", bag, *flags, tmp_path / "out", env=with_importer)
    assert "frustum-bag imports it" in done.stderr
    for stem in stems(short):
        assert assert_as_written(fr.Results(tmp_path / "out")[stem], tmp_path / "expected", stem)
    frustum("infer", bag, *flags, tmp_path / "out", env=with_importer)


@pytest.mark.parametrize("form", ["ros1", "ros2"])
def test_a_folder_of_parts_is_a_bag_but_a_drive_is_none(
    form, frustum, short, with_importer, tmp_path
):
    entries = list(as_recording(short))
    folder = write_parts(
        tmp_path / "bag", entries, [entries[-1].time], form, "FILE" if form == "ros2" else None
    )
    flags = ["--boxes", short / "yolo", "--no-report", "--out"]
    drive = shutil.copytree(short, shutil.copytree(folder, tmp_path / "drive"), dirs_exist_ok=True)
    assert "frustum-bag" not in frustum("infer", drive, *flags, tmp_path / "out").stderr
    for _ in range(2):
        frustum("infer", folder, *flags, folder / "out", env=with_importer)
    assert len(fr.Results(folder / "out")) == 2


def test_errors_say_what_to_do(frustum, with_importer, tmp_path):
    bag = tmp_path / "cut.bag"
    bag.write_bytes(b"#ROSBAG V2.0\n")
    command = ["infer", bag, "--out", tmp_path / "out"]
    said = frustum(*command, env=os.environ | {"PATH": str(tmp_path)}, status=1).stderr
    assert "needs the program frustum-bag" in said
    assert "pip install" in said
    assert "could not import it" in frustum(*command, env=with_importer, status=1).stderr
    assert not (tmp_path / "out/drive").exists()
    assert "make one with frustum-bag import" in frustum("check", bag, status=1).stderr
