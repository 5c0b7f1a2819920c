"""The Python package's drives, results, tracks and pictures, against the files and the program."""

import pickle
import shutil

import numpy as np
import open3d
import pytest
from drives import read_objects, read_poses, read_scan, ring, stems
from package_calls import assert_as_written, plain
from PIL import Image

import frustum as fr


@pytest.fixture(scope="module")
def frames(moving):
    return fr.Drive(moving, boxes=moving / "yolo")


@pytest.fixture(scope="module")
def found(frames):
    return [*map(fr.Segmenter("sim"), frames)]


def test_a_drive_gives_what_its_files_hold(moving, frames):
    assert frames.ids == stems(moving)
    assert frames.cameras == [*ring(6)]
    assert [frame.time for frame in frames] == pytest.approx(np.loadtxt(moving / "times.txt"))
    frame = frames["000003"]
    np.testing.assert_allclose(frame.points, read_scan(moving / "lidar/000003.pcd"), atol=1e-6)
    np.testing.assert_allclose(frame.pose, read_poses(moving)["000003"], atol=1e-5)
    labels = read_objects(moving / "labels/000003.json")
    np.testing.assert_allclose([x.center for x in frame.labels], [x["center"] for x in labels])
    assert [one.track for one in frame.labels] == [one["track"] for one in labels]
    for view, keys in zip(frame.views, ring(6).values(), strict=True):
        np.testing.assert_allclose(
            view.camera.camera_from_lidar, keys["camera_from_lidar"], atol=1e-6
        )
        image = Image.open(next(moving.glob(f"images/{view.name}/000003.*")))
        np.testing.assert_allclose(view.image, image.convert("RGB"), atol=2)
    assert [frame.id for frame in frames[-2:]] == ["000014", "000015"]
    assert "000003" in frames
    with pytest.raises(IndexError):
        frames[16]
    with pytest.raises(KeyError):
        frames["16"]


def test_a_drives_objects_and_tracks_are_those_of_the_program(frames, found, tracked):
    for frame, one in zip(frames, found, strict=True):
        assert assert_as_written(one, tracked / "untracked", frame.id)
    for frame, one in zip(frames, fr.track(frames, found), strict=True):
        assert assert_as_written(one, tracked, frame.id, metres=0.01, share=0.99)


def test_results_give_what_the_program_wrote_and_can_be_tracked(moving, tracked):
    results = fr.Results(tracked)
    assert [*results] == stems(moving)
    for stem, one in results.items():
        assert assert_as_written(one, tracked, stem)
    assert not fr.Results(tracked, points=False)["000002"].point_instances.size
    before = fr.Results(tracked / "untracked", moving)
    assert assert_as_written(fr.track(before.drive, before)[5], tracked, "000005")


def test_frames_from_arrays_are_tracked_like_a_drive(frames, found):
    own = (fr.Frame(one.points, one.views, one.time, one.pose) for one in frames)
    assert [*map(plain, fr.track(own, iter(found)))] == [*map(plain, fr.track(frames, found))]
    assert not fr.track([], [])


def test_tracking_refuses_frames_that_do_not_fit(frames, found):
    def timed(*times):
        return [fr.Frame(frames[k].points, frames[k].views, time) for k, time in enumerate(times)]

    for says, given, results in [
        ("found has 1 entries", frames[:2], found[:1]),
        (r"frames\[1\] has no time", timed(0, None), found[:2]),
        (r"frames\[1\] is not later", timed(1, 1), found[:2]),
        ("must be in seconds", timed(0, 1e8), found[:2]),
        ("point_instances", frames[:2], found[1::-1]),
        (
            "found.objects lacks",
            frames[:1],
            [fr.Found(found[0].objects[:1], found[0].point_instances)],
        ),
    ]:
        with pytest.raises(fr.OptionError, match=says):
            fr.track(given, results)


def test_times_in_milliseconds_are_warned_of(frames, found):
    slow = [fr.Frame(one.points, one.views, 1000 * one.time, one.pose) for one in frames]
    with pytest.warns(fr.InputWarning, match="are their times in seconds"):
        fr.track(slow, found)


def test_results_refuse_another_part_of_the_recording(moving, tracked, tmp_path):
    later = shutil.copytree(moving, tmp_path / "later")
    assert len(fr.Results(tracked, later)) == 16
    for k in range(15):
        (later / f"lidar/{k:06}.pcd").write_bytes((moving / f"lidar/{k + 1:06}.pcd").read_bytes())
    with pytest.raises(fr.InputError, match="was made from another scan"):
        fr.Results(tracked, later)


def test_an_open_drive_survives_a_change_of_folder(moving, frames, monkeypatch, tmp_path):
    monkeypatch.chdir(moving.parent)
    drive = fr.Drive("drive", boxes="drive/yolo")
    monkeypatch.chdir(tmp_path)
    np.testing.assert_array_equal(drive[1].points, frames[1].points)
    np.testing.assert_array_equal(drive[1].views[0].boxes, frames[1].views[0].boxes)


def test_drives_frames_and_results_can_be_pickled(frames, found, tracked):
    drive, frame, results = pickle.loads(pickle.dumps((frames, frames[2], fr.Results(tracked))))
    segmenter = fr.Segmenter("sim")
    assert plain(segmenter(drive[2])) == plain(segmenter(frame)) == plain(found[2])
    assert assert_as_written(results["000002"], tracked, "000002")
    assert len(pickle.loads(pickle.dumps(results.drive))) == 16
    short = fr.track(frames[:3], found[:3])
    assert [*map(plain, pickle.loads(pickle.dumps(short)))] == [*map(plain, short)]


@pytest.mark.parametrize("form", [{"write_ascii": True}, {}, {"compressed": True}])
def test_every_form_of_pcd_is_read_without_pcl(form, own_drive):
    path = own_drive / "lidar/000001.pcd"
    expected = read_scan(path)
    open3d.t.io.write_point_cloud(str(path), open3d.t.io.read_point_cloud(str(path)), **form)
    np.testing.assert_allclose(fr.Drive(own_drive)[1].points, expected, atol=1e-4)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(fr.InputError, match=r"000001\.pcd"):
        _ = fr.Drive(own_drive)[1].points


def test_a_picture_shows_each_object_in_its_colour(frames, found, own_drive):
    def colours(image):
        return {colour for _, colour in image.getcolors(1 << 24)}

    image = fr.picture(frames[0], found[0], width=900)
    assert image.width == 900
    wanted = {one.color for one in found[0].objects}
    assert len(wanted) > 3
    assert wanted <= colours(image.crop((0, image.height - 450, 900, image.height)))
    assert wanted <= colours(image.crop((0, 0, 900, image.height - 450)))
    with pytest.raises(fr.OptionError, match="this frame's points"):
        fr.picture(frames[1], found[0])
    shutil.rmtree(own_drive / "images")
    frame = fr.Drive(own_drive, boxes="labels")[0]
    assert fr.picture(frame, fr.Segmenter()(frame)).size == (1200, 600)


def test_the_real_drive_gives_what_the_program_writes(real_data, run, tmp_path):
    folder = real_data / "pandaset"
    drive = fr.Drive(folder, boxes=folder / "detr")
    (tmp_path / "split.txt").write_text(drive.ids[3])
    out = run(folder, "--boxes", folder / "detr", "--split", tmp_path / "split.txt")
    assert assert_as_written(fr.Segmenter()(drive[3]), out, drive.ids[3]) > 10
