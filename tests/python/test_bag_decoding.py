"""Video and LiDAR packets, and the sensors whose messages an import cannot read."""

import sys

import numpy as np
import pytest
from bag_drives import IMAGES, as_recording, on, picture, read_pcd, recording, without
from bag_encoders import COLUMNS, velodyne_scan, video, video_packets
from bag_recordings import SECOND, Entry, at, write
from drives import read_objects, ring, stems, write_careless_boxes, write_rig
from PIL import Image
from scipy.spatial import KDTree

STREAM, PACKETS = "/camera/front/stream", "/velodyne_packets"


def filmed(scans=6, codec="h264", kind="foxglove", stamps_in_line=False, **how):
    """The camera's 30 Hz as video. A picture's red is ten times its number."""
    packets = video_packets([picture(10 * k % 250) for k in range(3 * scans)], codec, **how)
    entries = without(recording(scans), IMAGES)
    for place, (number, content) in enumerate(packets):
        stamp = at((place if stamps_in_line else number) / 30 + 0.004)
        entries.append(video(STREAM, stamp, "front_optical", content, codec, kind))
        entries[-1].time = at(place / 30 + 0.07)
    return entries


def assert_shows(drive, expected):
    """`expected` has the number of each frame's picture."""
    assert drive.reds() == pytest.approx({k: 10 * n % 250 for k, n in expected.items()}, abs=4.5)


@pytest.mark.parametrize(
    ("kind", "codec", "form"),
    [
        ("foxglove", "h264", "mcap"),
        ("foxglove", "h265", "ros1"),
        ("ffmpeg", "h264", "ros2"),
        ("ffmpeg", "h265", "mcap"),
        ("compressed", "h264", "ros1"),
        ("compressed", "h265", "ros2"),
    ],
)
def test_video_is_a_camera(bags, kind, codec, form):
    drive = bags.imports(filmed(codec=codec, kind=kind), form=form)
    assert_shows(drive, {k: 3 * k for k in range(6)})
    assert (drive.path / "images/front/000005.jpg").exists()
    assert (drive.camera["width"], drive.camera["focal_length"]) == (64, [60, 62])


@pytest.mark.parametrize("stamps_in_line", [False, True])
def test_pictures_that_are_sent_out_of_order_keep_their_times(bags, stamps_in_line):
    drive = bags.imports(filmed(b_frames=2, key_every=30, stamps_in_line=stamps_in_line))
    assert_shows(drive, {k: 3 * k for k in range(6)})


@pytest.mark.parametrize("codec", ["h264", "h265"])
@pytest.mark.parametrize("key_every", [7, 500])
def test_a_time_range_may_start_long_after_a_key_frame(bags, codec, key_every):
    drive = bags.imports(filmed(48, codec, key_every=key_every), "--start", 4.55)
    assert_shows(drive, {k: 3 * (45 + k) for k in range(3)})


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_video_starts_at_its_first_key_frame(bags, codec):
    entries = filmed(10, codec, key_every=12)
    entries = without(entries, STREAM) + on(entries, STREAM)[1:]
    drive = bags.imports(entries, warns="no image within 0.06 s of 4 of the 10 scans")
    assert_shows(drive, {k: 3 * k for k in range(4, 10)})


def test_parameter_sets_may_come_in_messages_of_their_own(bags):
    entries = without(filmed(), STREAM)
    for whole in on(filmed(), STREAM):
        for k, unit in enumerate(whole.values["data"].tobytes().split(b"\0\0\1")[1:]):
            values = whole.values | {"data": np.frombuffer(b"\0\0\1" + unit, "u1")}
            entries.append(Entry(STREAM, whole.type, whole.time + k, values))
    assert_shows(bags.imports(entries), {k: 3 * k for k in range(6)})


@pytest.mark.parametrize("data", [[], [7] * 50])
def test_a_broken_video_packet_is_named(bags, data):
    entries = filmed(key_every=3)
    on(entries, STREAM)[8].values["data"] = data
    drive = bags.imports(entries, warns=f"{STREAM} at 0.337 s: the video packet is ")
    assert_shows(drive, {k: 3 * k for k in range(6)})


def test_video_that_cannot_be_decoded_is_named(bags, monkeypatch):
    def said_of(entries):
        return bags.imports(entries, warns=f"no camera that can be used among {STREAM}").said.stderr

    plain = without(recording(1), IMAGES)
    for codec, cause in ("h264", "has no key frame"), ("av1", "'av1' is not supported"):
        assert cause in said_of([*plain, video(STREAM, at(0), "", b"\0\0\0\1\x09\x10", codec)])
    entries = filmed()
    monkeypatch.setitem(sys.modules, "av", None)
    assert "frustum[video]. Run 'pip install av'" in said_of(entries)
    bags.refuses(entries, "--camera", STREAM, says=[STREAM, "pip install av"])
    assert bags.imports(entries + on(recording(), IMAGES), warns="pip install av").reds()[1] == 3


def test_plain_images_are_taken_in_place_of_their_video(bags):
    drive = bags.imports(filmed() + on(recording(), IMAGES))
    assert f"{IMAGES} is taken in place of {STREAM}" in drive.said.stderr


def wall():
    """What a VLP-16 sees in a round room of 10 m."""
    bearings, rises = np.meshgrid(np.arange(0.5, 360), np.arange(-15, 16, 2))
    bearings, rises = np.radians(bearings.ravel()), np.radians(rises.ravel())
    return 10 * np.c_[np.cos(bearings), np.sin(bearings), np.tan(rises)]


def with_packets(scans=2, **how):
    packets = [velodyne_scan(PACKETS, at(k / 10), "lidar", wall(), **how) for k in range(scans)]
    return without(recording(scans), "/points") + packets


@pytest.mark.parametrize(("form", "stamped_at"), [("ros1", 0), ("ros2", 0.1)])
def test_velodyne_packets_give_points_with_times(bags, form, stamped_at):
    entries = with_packets()
    for entry in on(entries, PACKETS):
        entry.restamp(entry.stamp + round(stamped_at * SECOND))
    points = bags.imports(entries, form=form).scans[0]
    assert len(points) == len(wall())
    assert KDTree(wall()).query(points[["x", "y", "z"]].tolist())[0].max() < 0.03
    turned = np.arctan2(-points["y"], points["x"]) / (2 * np.pi) % 1
    np.testing.assert_allclose(points["time"], 0.1 * turned - stamped_at, atol=1e-4)


def test_velodyne_packets_that_cannot_be_decoded_are_named(bags, monkeypatch, tmp_path):
    bags.refuses(with_packets(model=0), says=[f"{PACKETS} at 0.100 s", "the LiDAR's driver"])
    entries = with_packets(3)
    on(entries, PACKETS)[1].values["packets"] = []
    assert len(bags.imports(entries, warns="1 scan with no points").scans) == 2
    monkeypatch.setitem(sys.modules, "velodyne_decoder", None)
    command = "frustum[velodyne]. Run 'pip install velodyne-decoder'"
    bags.refuses(entries, says=[f"{PACKETS} cannot be read", command])
    assert command in bags("info", write(tmp_path / "a.bag", entries)).stdout
    entries += on(recording(3), "/points")
    assert f"{PACKETS} is left out: /points has the same" in bags.imports(entries).said.stderr
    for entry in on(entries, PACKETS):
        entry.values["header"]["frame_id"] = "front_link"
    bags.imports(entries, warns=f"{PACKETS} is left out: it needs the extra {command}")


@pytest.mark.parametrize(
    ("kind", "says"),
    [
        ("ouster_sensor_msgs/msg/PacketMsg", "ouster_ros"),
        ("hesai_ros_driver/msg/UdpFrame", "Hesai's ROS driver"),
        ("pandar_msgs/msg/PandarScan", "Nebula"),
        ("rslidar_msg/msg/RslidarPacket", "rslidar_sdk"),
        ("point_cloud_interfaces/msg/CompressedPointCloud2", "Convert them"),
        ("theora_image_transport/msg/Packet", "republish"),
    ],
)
def test_a_sensor_that_cannot_be_read_is_named_with_the_way_out(bags, kind, says):
    entries = [*recording(2), Entry("/rear/data", kind, at(0), b"1")]
    bags.refuses(without(entries, "/points"), says=["\n  /rear/data: ", says])
    assert says in bags.imports(entries, warns="/rear/data is left out").said.stderr


def test_a_topic_that_is_no_loss_gets_a_note(bags):
    kinds = {"/scan": "sensor_msgs/msg/LaserScan", "/echo": "radar_msgs/msg/RadarScan"}
    kinds[f"{IMAGES}/theora"] = "theora_image_transport/msg/Packet"
    entries = recording(2) + [Entry(topic, kind, at(0), b"1") for topic, kind in kinds.items()]
    said = bags.imports(entries).said.stderr
    assert all(f"{topic} is left out" in said for topic in kinds)


@pytest.fixture(scope="module")
def twin(frustum, tmp_path_factory):
    """A short drive with a VLP-16's beams."""
    folder = tmp_path_factory.mktemp("twin")
    rig = write_rig(folder / "rig.toml", ring(3))
    beams = f"beams = 16\nelevations = [15, -15]\nbeam_heights = [0, 0]\nazimuth_steps = {COLUMNS}"
    rig.write_text(rig.read_text().replace("beams = 40\nazimuth_steps = 1000", beams))
    frustum("simulate", folder / "drive", "--rig", rig, "--moving", "--scenes", 4, "--seed", 2)
    write_careless_boxes(folder / "drive", ring(3))
    return folder / "drive"


def assert_gives_the_twins_objects(run, drive, twin):
    found, wanted = (run(one, "--boxes", twin / "yolo") for one in (drive, twin))
    alike = []
    for stem in stems(twin):
        objects = [read_objects(out / f"lidar_boxes/{stem}.json") for out in (found, wanted)]
        ours, theirs = ([one for one in its if one["status"] == "kept"] for its in objects)
        assert len(ours) == pytest.approx(len(theirs), abs=1)
        gaps = KDTree([one["center"] for one in ours]).query([one["center"] for one in theirs])[0]
        alike += list(gaps < 0.3)
    assert len(alike) >= 10
    assert np.mean(alike) >= 0.9


def test_a_filmed_drive_gives_its_twins_objects(bags, run, twin):
    entries = list(as_recording(twin))
    for name in ring(3):
        topic = f"/camera/{name}/image_raw/compressed"
        paths = sorted(twin.glob(f"images/{name}/*"))
        packets = video_packets([np.asarray(Image.open(path).convert("RGB")) for path in paths])
        for plain, (_, content) in zip(on(entries, topic), packets, strict=True):
            entries.append(video(f"/camera/{name}/h264", plain.stamp, f"{name}_optical", content))
        entries = without(entries, topic)
    drive = bags.imports(entries, "--images", "raw", form="mcap").path
    for path in twin.glob("images/*/*"):
        decoded = Image.open(drive / path.relative_to(twin).with_suffix(".jpg"))
        assert abs(np.asarray(decoded, int) - Image.open(path).convert("RGB")).mean() < 4
    assert_gives_the_twins_objects(run, drive, twin)


def test_a_drive_of_packets_gives_its_twins_objects(bags, run, twin):
    entries = list(as_recording(twin))
    for plain, path in zip(on(entries, "/points"), sorted(twin.glob("lidar/*")), strict=True):
        positions = np.array(read_pcd(path)[["x", "y", "z"]].tolist())
        # The simulator has taken these scans in an instant.
        entries.append(velodyne_scan(PACKETS, plain.stamp, "lidar", positions, seconds=0))
    assert_gives_the_twins_objects(run, bags.imports(without(entries, "/points")).path, twin)
