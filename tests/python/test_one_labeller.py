"""However a camera is named or mounted, and whichever front end asks, the objects are the same."""

import json
import shutil

import numpy as np
import pytest
from drives import SIZE, kept, read_objects, ring, stems, turn, write_rig
from package_calls import assert_as_written
from PIL import Image

import frustum as fr

FRONT = ring(6)["c00"]


@pytest.fixture
def one_camera(moving, tmp_path):
    """Makes a drive of the first frames of `moving`, with its front camera alone."""

    def make(name, table, keys=FRONT, turned=0, exif=None):
        drive, camera = tmp_path / name, table.partition(".")[2]
        for folder in ("lidar", f"images/{camera}", f"yolo/{camera}"):
            (drive / folder).mkdir(parents=True)
        for stem in stems(moving)[:3]:
            shutil.copy(moving / f"lidar/{stem}.pcd", drive / "lidar")
            shutil.copy(moving / f"yolo/c00/{stem}.txt", drive / "yolo" / camera)
            image = Image.open(next(moving.glob(f"images/c00/{stem}.*"))).rotate(turned, expand=1)
            path = drive / "images" / camera / stem
            if exif:
                image.save(path.with_suffix(".jpg"), exif=exif, quality=100, subsampling=0)
            else:
                image.save(path.with_suffix(".png"))
        shutil.copy(moving / "yolo/classes.txt", drive / "yolo")
        rig = write_rig(drive / "rig.toml", {"c": keys})
        rig.write_text(rig.read_text().replace('cameras."c"', table))
        return drive

    return make


def test_a_cameras_table_may_have_any_name(one_camera, run):
    drives = [one_camera(x, x) for x in ("cameras.front", "cameras.camera", "camera")]
    outs = [run(drive, "--boxes", drive / "yolo") for drive in drives]
    assert all(kept(outs[0]).values())
    assert kept(outs[0]) == kept(outs[1]) == kept(outs[2])
    for drive, out in zip(drives, outs, strict=True):
        frame = fr.Drive(drive, boxes=drive / "yolo")[1]
        assert assert_as_written(fr.Segmenter()(frame), out / "untracked", frame.id)
        assert assert_as_written(fr.Results(out)[frame.id], out, frame.id)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_detector_sees_a_rolled_cameras_image_upright(quarters, one_camera, detr, run):
    pose = np.array(FRONT["camera_from_lidar"])
    pose[:3] = turn(2, -90 * quarters) @ pose[:3]
    size, centre = SIZE, FRONT["principal_point"]
    for _ in range(quarters):
        size, centre = size[::-1], [centre[1], size[0] - centre[0]]
    keys = FRONT | {"camera_from_lidar": pose.tolist(), "principal_point": centre}
    keys |= {"width": size[0], "height": size[1]}
    flags = ["--find", "cameras", "--detector", detr, "--no-track", "--precision", "fp32"]
    level = run(one_camera("level", "camera"), *flags)
    rolled = run(one_camera("rolled", "camera", keys, 90 * quarters), *flags)
    for stem in ("000000", "000001"):
        ours, theirs = (read_objects(out / f"lidar_boxes/{stem}.json") for out in (rolled, level))
        assert len(ours) == len(theirs) > 0
        for one, other in zip(ours, theirs, strict=True):
            assert one["center"] == pytest.approx(other["center"], abs=0.02)


def test_an_image_that_exif_turns_to_the_calibrations_size_is_read_as_shown(one_camera):
    exif = Image.Exif()
    exif[274] = 6
    drives = one_camera("level", "camera"), one_camera("phone", "camera", turned=90, exif=exif)
    level, phone = (fr.Drive(drive)[0].views[0].image for drive in drives)
    np.testing.assert_allclose(phone, level, atol=5)


def test_images_are_not_opened_when_nothing_uses_them(own_drive, drive, run):
    for path in own_drive.glob("images/*/*"):
        path.write_text("not an image")
    assert kept(run(own_drive, "--boxes", "labels")) == kept(run(drive, "--boxes", "labels"))


def test_only_a_continuous_recording_is_tracked_unasked(moving, drive, own_drive, run):
    def is_tracked(data, *flags):
        out = run(data, "--boxes", "labels", *flags)
        return "tracking" in json.loads((out / "summary.json").read_text())

    assert is_tracked(moving)
    assert not is_tracked(moving, "--no-track")
    assert not is_tracked(drive)
    (own_drive / "times.txt").write_text("0.0\n0.1\n0.2\n0.3\n")
    assert not is_tracked(own_drive)
    assert "do not follow on from each other" in run.done.stderr
    assert is_tracked(own_drive, "--track")


def test_eval_follows_the_protocol_of_the_run(one_camera, moving, frustum, run):
    drive = one_camera("front", "camera")
    (drive / "labels").symlink_to(moving / "labels")
    assert "PQ" in frustum("eval", drive, run(drive, "--boxes", "labels")).stdout
    out = run(drive, "--boxes", "labels", "--protocol", "kitti")
    assert "R40" in frustum("eval", drive, out).stdout
    assert "one camera" in frustum("eval", moving, out, "--protocol", "kitti", status=2).stderr


def test_a_short_recording_loses_no_track_for_being_short(one_camera, run):
    drive = one_camera("short", "camera")
    for path in drive.glob("yolo/00000[12].txt"):
        path.write_text("")
    out = run(drive, "--boxes", drive / "yolo")
    assert len(kept(out)["000000"]) == len(kept(out / "untracked")["000000"]) > 0
