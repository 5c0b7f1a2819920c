"""From a bag through frustum's programs, and back to an MCAP that MCAP's own reader decodes."""

import json
import shutil
from collections import defaultdict

import numpy as np
import pytest
from bag_drives import as_recording, changed, files_in, on, read_pcd, recording
from bag_recordings import DATATYPES, FORMS, SECOND, at, write
from conftest import ROOT
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from scipy.spatial.transform import Rotation

FLAGS = "--model", "sim", "--track", "--no-report"


def objects_in(results):
    paths = sorted(results.glob("lidar_boxes/*.json"))
    return [json.loads(path.read_text())["objects"] for path in paths]


def kept_in(results):
    frames = enumerate(objects_in(results))
    return {(k, one["track"]): one for k, its in frames for one in its if one["status"] == "kept"}


def assert_same_objects(results, expected):
    """TF's quaternions round the rig's matrices, which may reorder the objects of a frame."""
    found, wanted = kept_in(results), kept_in(expected)
    assert wanted
    assert found.keys() == wanted.keys()
    for key, one in wanted.items():
        assert found[key]["class"] == one["class"]
        assert found[key]["points"] == pytest.approx(one["points"], abs=2, rel=0.02)
        for name in ("center", "size", "velocity"):
            np.testing.assert_allclose(found[key][name], one[name], atol=0.01)


def messages_in(path):
    found = defaultdict(list)
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert reader.get_header().profile == "ros2"
        for _, channel, message, decoded in reader.iter_decoded_messages():
            found[channel.topic].append((message.log_time, decoded))
    return found


def numbers(message, names="xyz"):
    return [getattr(message, name) for name in names]


def matrix(position, turn):
    return np.c_[Rotation.from_quat(numbers(turn, "xyzw")).as_matrix(), numbers(position)]


def points_of(message):
    kinds = {number: kind for kind, number in DATATYPES.items()}
    columns = [(field.name, kinds[field.datatype], field.offset) for field in message.fields]
    layout = dict(zip(["names", "formats", "offsets"], zip(*columns, strict=True), strict=True))
    return np.frombuffer(bytes(message.data), layout | {"itemsize": message.point_step})


def test_a_drive_gives_the_same_objects_through_a_bag(bags, frustum, moving, tracked, tmp_path):
    drive = bags.imports(list(as_recording(moving)), form="mcap").path
    frustum("infer", drive, "--boxes", moving / "yolo", "--out", tmp_path / "results", *FLAGS)
    assert_same_objects(tmp_path / "results", tracked)


def test_pandaset_gives_the_same_objects_through_each_kind_of_bag(
    bags, frustum, real_data, tmp_path
):
    folder, drives = real_data / "pandaset", []
    for form in ("ros1", "ros2", "mcap"):
        bag = write(tmp_path / form / FORMS[form], as_recording(folder), form)
        drives.append(bags.imports(bag, "--end", 0.45).path)
        shutil.rmtree(bag.parent)
        (drives[-1] / "bag.json").unlink()
    assert files_in(drives[0]) == files_in(drives[1]) == files_in(drives[2])

    # A bag does not know the frames' names.
    names = sorted(path.stem for path in folder.glob("lidar/*"))[:4]
    for path in drives[0].glob("**/0*"):
        path.rename(path.with_stem(names[int(path.stem)]))
    (tmp_path / "split.txt").write_text("\n".join(names))
    flags = "--boxes", folder / "detr", "--split", tmp_path / "split.txt", "--track", "--no-report"
    frustum("infer", folder, "--out", tmp_path / "expected", *flags)
    frustum("infer", drives[0], "--out", tmp_path / "results", *flags)
    assert_same_objects(tmp_path / "results", tmp_path / "expected")


def test_an_export_has_the_labels_boxes_and_poses(bags, moving, tracked, tmp_path):
    said = bags("export", moving, tracked, "--out", tmp_path / "new/a.mcap")
    assert "fixed frame: world" in said.stdout
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["a.mcap"]
    found = messages_in(tmp_path / "new/a.mcap")
    poses = np.loadtxt(moving / "poses.txt").reshape(-1, 3, 4)
    for topic in ("/tf", "/frustum/points", "/frustum/markers"):
        times = [time / SECOND for time, _ in found[topic]]
        np.testing.assert_allclose(times, np.loadtxt(moving / "times.txt"), atol=1e-6)

    for k, path in enumerate(sorted(moving.glob("lidar/*"))):
        (sent,) = found["/tf"][k][1].transforms
        assert (sent.header.frame_id, sent.child_frame_id) == ("world", "lidar")
        pose = matrix(sent.transform.translation, sent.transform.rotation)
        np.testing.assert_allclose(pose, poses[k], atol=1e-5)

        points = points_of(found["/frustum/points"][k][1])
        assert np.array_equal(points[["x", "y", "z"]], read_pcd(path)[["x", "y", "z"]])
        instances = np.fromfile(tracked / f"points/{path.stem}.label", "u4") >> 16
        clear, *markers = found["/frustum/markers"][k][1].markers
        assert clear.action == 3
        marker = {(one.ns, one.id): one for one in markers}
        kept = [one for one in objects_in(tracked)[k] if one["status"] == "kept"]
        assert sum(one.ns == "boxes" for one in markers) == len(kept)
        for number, one in enumerate(kept, 1):
            inside, box = instances == one["instance"], marker["boxes", number]
            assert np.array_equal(points["instance"] == number, inside)
            assert (points["track"][inside] == one["track"]).all()
            red, green, blue = (round(255 * part) for part in numbers(box.color, "rgb"))
            assert (points["rgb"][inside].view("u4") == red << 16 | green << 8 | blue).all()
            pose = matrix(box.pose.position, box.pose.orientation)
            turn = Rotation.from_quat([one["rotation"][name] for name in "xyzw"]).as_matrix()
            np.testing.assert_allclose(pose, np.c_[turn, one["center"]], atol=1e-3)
            corners = [numbers(corner) for corner in box.points]
            np.testing.assert_allclose(np.ptp(corners, axis=0), one["size"], atol=1e-3)
            assert marker["labels", number].text.startswith(f"{one['class']} #{one['track']} ")
            scale = marker["labels", number].scale
            assert 0 < scale.x < scale.z
            if np.linalg.norm(one["velocity"]) > 1:
                tip = numbers(marker["velocities", number].points[1])
                np.testing.assert_allclose(tip, one["velocity"], atol=1e-3)
        assert (points["track"][instances == 0] == -1).all()


def test_an_export_has_the_frame_and_times_of_the_original_bag(bags, frustum, tmp_path):
    entries = recording(2)
    for entry in on(entries, "/points"):
        entry.restamp(entry.stamp + 123)
    drive = bags.imports(
        changed(entries, "/points", "top"), "--transform", "lidar", "top", 0, 0, 0, 0, 0, 0, 1
    ).path
    (drive / "yolo/front").mkdir(parents=True)
    for k in range(2):
        (drive / f"yolo/front/{k:06}.txt").write_text("2 0.5 0.5 0.5 0.5 0.9\n")
    frustum("infer", drive, "--boxes", drive / "yolo", "--out", tmp_path / "out", "--no-report")
    bags("export", drive, tmp_path / "out", "--out", tmp_path / "a.mcap")
    found = messages_in(tmp_path / "a.mcap")
    time, sent = found["/frustum/points"][1]
    assert (time, sent.header.stamp.nanosec, sent.header.frame_id) == (at(0.2), 10**8 + 123, "top")
    assert found["/tf"][0][1].transforms[0].header.frame_id == "odom"
    bags("export", drive, tmp_path / "out", "--out", tmp_path / "b.mcap", "--no-tf")
    assert "/tf" not in messages_in(tmp_path / "b.mcap")


def test_an_export_has_all_lidars_in_one_cloud_and_the_runs_own_poses(bags, tmp_path):
    stored = ROOT / "tests/data/motion_1"
    bags("export", stored / "drive", stored / "results", "--out", tmp_path / "a.mcap")
    found = messages_in(tmp_path / "a.mcap")
    sent = points_of(found["/frustum/points"][2][1])
    labels = [stored / f"results/points/{name}000002.label" for name in ("", "side/")]
    is_object = np.concatenate([np.fromfile(path, "u4") for path in labels]) > 0
    assert np.array_equal(sent["instance"] > 0, is_object)
    assert len(found["/tf"]) == len(found["/frustum/points"])


def test_an_export_needs_a_label_for_each_point(bags, moving, tracked, tmp_path):
    results = shutil.copytree(tracked, tmp_path / "results")
    command = "export", moving, results, "--out", tmp_path / "a.mcap"
    with (results / "points/000001.label").open("ab") as labels:
        labels.write(bytes(4))
    assert "000001.label: has " in bags(*command, status=1).stderr
    shutil.rmtree(results / "points")
    assert "without --no-points" in bags(*command, status=1).stderr
    assert [*tmp_path.iterdir()] == [results]


def test_an_export_refuses_what_does_not_fit(bags, moving, tracked, drive, tmp_path):
    out = tmp_path / "a.mcap"
    for data, results in [(moving, tmp_path), (tmp_path / "absent", tracked), (drive, tracked)]:
        assert "error: " in bags("export", data, results, "--out", out, status=1).stderr
        assert not [*tmp_path.iterdir()]
    bags("export", moving, tracked, "--out", tmp_path / "a.bag", status=2)
    out.write_text("mine")
    (tmp_path / ".b.mcap.frustum-bag-partial/b").mkdir(parents=True)
    assert "exists" in bags("export", moving, tracked, "--out", out, status=1).stderr
    assert out.read_text() == "mine"
    assert [*tmp_path.iterdir()] == [out]
