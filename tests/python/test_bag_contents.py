"""The points and pixels that an import writes, against OpenCV and MCAP's own encoder."""

import io
import struct

import cv2
import numpy as np
import pytest
from bag_drives import (
    BODY_FROM_OPTICAL,
    IMAGES,
    INFOS,
    MATRIX,
    SIZE,
    changed,
    picture,
    recording,
    scan,
    without,
)
from bag_recordings import (
    SECOND,
    START,
    Entry,
    at,
    camera_info,
    cloud,
    compressed,
    encoded,
    image,
    link,
    write,
)
from mcap.reader import make_reader
from mcap_ros2.writer import Writer
from PIL import Image

LIVOX = """std_msgs/Header header
uint64 timebase
uint32 point_num
uint8 lidar_id
uint8[3] rsvd
livox_ros_driver2/CustomPoint[] points
===
MSG: std_msgs/Header
builtin_interfaces/Time stamp
string frame_id
===
MSG: livox_ros_driver2/CustomPoint
uint32 offset_time
float32 x
float32 y
float32 z
uint8 reflectivity
uint8 tag
uint8 line
""".replace("===", "=" * 80)
NOISE = np.random.default_rng(3).integers(256, size=(48, 64, 4), dtype=np.uint8)


def with_scan(entry):
    return [*without(recording(1), "/points"), entry]


def with_image(entry):
    return [*without(recording(1), IMAGES), entry]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("row_step", ["right", "zero", "whole", "padded"])
def test_a_cloud_is_read_by_its_fields(bags, order, row_step):
    formats = [order + kind for kind in ("f4", "f8", "f4", "u2", "u4")] + [(order + "f4", 2)]
    names = ["z", "x", "y", "reflectivity", "range", "echoes"]
    point = {"names": names, "formats": formats, "offsets": [20, 0, 9, 26, 28, 32], "itemsize": 48}
    points = np.zeros((3, 4), point)
    for k, name in enumerate(names):
        points[name] = np.arange(points[name].size).reshape(points[name].shape) + 100 * k
    points["x"][1, 1] = np.nan
    entry = cloud("/points", at(0), "lidar", points)
    entry.values["row_step"] = {"right": 192, "zero": 0, "whole": 576, "padded": 200}[row_step]
    if row_step == "padded":
        entry.values["data"] = np.pad(entry.values["data"].reshape(3, -1), [(0, 0), (0, 8)]).ravel()
    (read,) = bags.imports(with_scan(entry)).scans
    for name in names:
        np.testing.assert_array_equal(read[name], points[name])


@pytest.mark.parametrize(
    ("values", "says"),
    [
        ({"width": 51}, "declares 51 x 1 points of 16 bytes, but has only 800"),
        ({"point_step": 12}, "the field intensity lies outside"),
        ({"fields": [("range", 0, 7, 1)]}, "needs x, y and z as floats, but has range"),
    ],
)
def test_a_faulty_cloud_is_refused(bags, values, says):
    bags.refuses(changed(recording(1), "/points", **values), says=["/points at 0.100 s", says])


@pytest.mark.parametrize("frame", ["livox", "livox_frame"])
@pytest.mark.parametrize("form", ["ros1", "mcap"])
def test_livox_messages_are_scans(bags, form, frame):
    kind, names = "livox_ros_driver2/msg/CustomMsg", "offset_time x y z reflectivity tag line"
    points = [(k * 10**7, k + 0.5, -k, 2.0, 200 + k, 16, k) for k in range(3)]
    if form == "ros1":
        data = struct.pack("<4I", 0, START // SECOND, 0, len(frame)) + frame.encode()
        data += struct.pack("<QI4xI", START, 3, 3)
        data += b"".join(struct.pack("<I3f3B", *point) for point in points)
    else:
        stamped = {"stamp": {"sec": START // SECOND, "nanosec": 0}, "frame_id": frame}
        listed = [dict(zip(names.split(), point, strict=True)) for point in points]
        message = {"header": stamped, "point_num": 3, "rsvd": b"\0\0\0", "points": listed}
        with Writer(file := io.BytesIO()) as writer:
            writer.write_message("/livox", writer.register_msgdef(kind, LIVOX), message)
        file.seek(0)
        data = next(make_reader(file).iter_messages())[2].data
    entries = with_scan(Entry("/livox", kind, at(0.1), data))
    entries.append(link("/tf_static", at(0), "lidar", frame, np.eye(4)))
    drive = bags.imports(entries, form=form)
    assert drive.times == ["1700000000.000000000"]
    kept = names.replace("reflectivity", "intensity").split()[1:]
    assert drive.scans[0][kept].tolist() == [point[1:] for point in points]
    np.testing.assert_allclose(drive.scans[0]["time"], [0, 0.01, 0.02], atol=1e-8)
    entries[-2].values = data[:-7]
    bags.refuses(entries, form=form, says="do not fit its 3 Livox points")


def written(drive):
    (path,) = drive.path.glob("images/front/*")
    return np.asarray(Image.open(path), int)


@pytest.mark.parametrize(
    ("encoding", "channels", "conversion"),
    [
        ("bgr8", 3, cv2.COLOR_BGR2RGB),
        ("8UC3", 3, cv2.COLOR_BGR2RGB),
        ("rgba8", 4, cv2.COLOR_RGBA2RGB),
        ("bgra8", 4, cv2.COLOR_BGRA2RGB),
        ("yuv422", 2, cv2.COLOR_YUV2RGB_UYVY),
        ("yuv422_yuy2", 2, cv2.COLOR_YUV2RGB_YUY2),
        ("nv12", 1, cv2.COLOR_YUV2RGB_NV12),
        ("nv21", 1, cv2.COLOR_YUV2RGB_NV21),
        ("bayer_rggb8", 1, cv2.COLOR_BayerBG2RGB),
        ("bayer_bggr8", 1, cv2.COLOR_BayerRG2RGB),
        ("bayer_gbrg8", 1, cv2.COLOR_BayerGR2RGB),
        ("bayer_grbg8", 1, cv2.COLOR_BayerGB2RGB),
    ],
)
def test_an_encoding_with_padded_rows_gives_opencvs_colours(bags, encoding, channels, conversion):
    pixels = np.ascontiguousarray(NOISE[..., :channels])
    if encoding.startswith("nv"):
        pixels = np.r_[pixels, NOISE[:24, :, 1:2]]
    padded = np.pad(pixels, [(0, 0), (0, 3), (0, 0)])
    entry = image(IMAGES, at(0), "front_optical", padded, encoding)
    entry.values |= {"width": 64, "height": 48}
    difference = written(bags.imports(with_image(entry))) - cv2.cvtColor(pixels, conversion)
    assert abs(difference[1:-1, 1:-1]).max() <= 1


@pytest.mark.parametrize(("order", "bits"), [("<", 16), (">", 16), ("<", 12)])
def test_deep_images_keep_their_top_bits(bags, order, bits):
    pixels = (NOISE[..., 0].astype("u2") << bits - 8).astype(order + "u2")
    entry = image(IMAGES, at(0), "front_optical", pixels, "mono16")
    entry.values["is_bigendian"] = order == ">"
    assert np.array_equal(written(bags.imports(with_image(entry))), NOISE[..., 0])


@pytest.mark.parametrize(("form", "suffix"), [("JPEG", "jpg"), ("PNG", "png")])
def test_a_compressed_image_is_copied_unless_it_is_cut(bags, form, suffix):
    content = encoded(NOISE[..., :3], form)
    drive = bags.imports(with_image(compressed(IMAGES, at(0), "front_optical", content)))
    assert (drive.path / f"images/front/000000.{suffix}").read_bytes() == content
    cut = compressed(IMAGES, at(0), "front_optical", content[:-200])
    assert_left_out(bags, with_image(cut), f"{IMAGES} at 0.020 s", "cut off or damaged")
    whole = with_image(compressed(IMAGES, at(0), "front_optical", content))
    other = {"jpg": "png", "png": "jpg"}[suffix]
    drive = bags.imports(whole, "--image-format", other)
    assert [path.name for path in drive.path.glob("images/*/*")] == [f"000000.{other}"]


def test_a_compressed_mosaic_gets_its_colours(bags):
    content, stated = encoded(NOISE[..., 0], "PNG"), "bayer_rggb8; png compressed "
    drive = bags.imports(with_image(compressed(IMAGES, at(0), "front_optical", content, stated)))
    difference = written(drive) - cv2.cvtColor(NOISE[..., 0], cv2.COLOR_BayerBG2RGB)
    assert abs(difference[1:-1, 1:-1]).max() <= 1


def test_other_compressed_images_become_8_bit_pngs(bags):
    deep = encoded(NOISE[..., 0].astype("u2") << 4, "PNG"), "mono16; png compressed "
    tiff = encoded(NOISE[..., :3], "TIFF"), "rgb8; tiff compressed bgr8"
    for sent, expected in [(deep, NOISE[..., 0]), (tiff, NOISE[..., :3])]:
        drive = bags.imports(with_image(compressed(IMAGES, at(0), "front_optical", *sent)))
        assert (drive.path / "images/front/000000.png").exists()
        assert np.array_equal(written(drive), expected)


def test_raw_images_may_be_written_as_jpeg(bags):
    drive = bags.imports(recording(1), "--image-format", "jpg")
    assert (drive.path / "images/front/000000.jpg").exists()
    assert abs(written(drive) - picture(0)).max() <= 2


def assert_left_out(bags, entries, *causes):
    drive = bags.imports(entries, warns="has no camera that can be used")
    assert all(cause in drive.said.stderr for cause in causes)
    assert not (drive.path / "images").exists()


def test_a_camera_with_faulty_images_is_left_out(bags):
    assert_left_out(bags, changed(recording(1), IMAGES, encoding="rgba8"), "are no rgba8 image")
    assert_left_out(bags, changed(recording(1), IMAGES, encoding="32FC1"), "holds depth images")


def test_a_real_ouster_cloud_keeps_its_fields(bags, real_data, tmp_path):
    """The bag has no camera, so a second bag brings one."""
    recorded, stamp = 1592833242_660000000, 1588075038_630000000
    entries = [
        image(IMAGES, stamp, "front_optical", picture(0)),
        camera_info(INFOS, stamp, "front_optical", SIZE, MATRIX),
        link("/tf_static", stamp, "os1_sensor", "front_optical", BODY_FROM_OPTICAL),
    ]
    for entry in entries:
        entry.time = recorded
    both = real_data / "bags/ouster-ros1.mcap", write(tmp_path / "camera.bag", entries)
    drive = bags.imports(*both, "--camera", IMAGES, "--max-time-gap", 0.2)
    for points in drive.scans:
        assert points.shape == (64, 2048)
        ranges = np.linalg.norm([points[axis] for axis in "xyz"], axis=0)
        np.testing.assert_allclose(ranges, points["range"] / 1000, atol=0.02)
        assert np.ptp(points["time"]) == pytest.approx(0.1, abs=0.002)
    # An Ouster's LiDAR frame looks backwards.
    np.testing.assert_allclose(drive.camera["camera_from_lidar"][2], [-1, 0, 0, 0], atol=1e-6)


def test_a_real_camera_keeps_its_calibration(bags, real_data, tmp_path):
    """The bag has no LiDAR, so a second bag brings one."""
    scanned = cloud("/points", 1363639135_460000000, "lidar", scan(0))
    mount = link("/tf_static", 0, "lidar", "camera", BODY_FROM_OPTICAL)
    scanned.time = mount.time = 1697103075_240000000
    both = real_data / "bags/camera-info.bag", write(tmp_path / "lidar.bag", [scanned, mount])
    drive = bags.imports(*both)
    assert drive.camera["distortion"] == pytest.approx([-0.28308, 0.06667, 9e-4, 8e-4, 0], abs=1e-4)
    assert drive.camera["focal_length"] == pytest.approx([414.536, 414.284], abs=1e-3)
    assert "--poses can name one of /Rig" in drive.said.stderr
