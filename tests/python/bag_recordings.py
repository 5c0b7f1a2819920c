"""Recordings as lists of plain messages, and the files that ROS would make of them."""

import io
import itertools
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mcap.writer import Writer as McapWriter
from PIL import Image
from rosbags import rosbag1, rosbag2
from scipy.spatial.transform import Rotation

from frustum.bags.composing import compose, header
from frustum.bags.messages import typestore

SECOND = 10**9
START = 1_700_000_000 * SECOND
CLOUD, TF = "sensor_msgs/msg/PointCloud2", "tf2_msgs/msg/TFMessage"
IMAGE, JPEG = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
INFO, ODOMETRY = "sensor_msgs/msg/CameraInfo", "nav_msgs/msg/Odometry"
DATATYPES = {kind: k for k, kind in enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], 1)}
# The files' names, by format.
FORMS = {"ros1": "a.bag", "ros2": "a", "ros2-mcap": "a", "mcap": "a.mcap", "ros1-mcap": "a.mcap"}


@dataclass
class Entry:
    topic: str
    type: str
    time: int
    values: dict | bytes

    @property
    def stamp(self):
        seconds, nanoseconds = self.values["header"]["stamp"]
        return seconds * SECOND + nanoseconds

    def restamp(self, stamp):
        self.values["header"] = header(stamp, self.values["header"]["frame_id"])


def at(seconds):
    return START + round(seconds * SECOND)


def placed(position=(0, 0, 0), yaw=0, pitch=0, roll=0):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True).as_matrix()
    pose[:3, 3] = position
    return pose


def pose_values(pose):
    return pose[:3, 3], Rotation.from_matrix(pose[:3, :3]).as_quat()


def link(topic, stamp, parent, child, pose):
    values = {"transforms": [(header(stamp, parent), child, pose_values(pose))]}
    return Entry(topic, TF, stamp, values)


def odometry(topic, stamp, parent, child, pose):
    values = {"header": header(stamp, parent), "child_frame_id": child}
    return Entry(topic, ODOMETRY, stamp, values | {"pose": {"pose": pose_values(pose)}})


def cloud(topic, stamp, frame, points):
    points = np.atleast_2d(points)
    fields = [
        (name, offset, DATATYPES[kind.base.str[1:]], kind.itemsize // kind.base.itemsize)
        for name, (kind, offset) in points.dtype.fields.items()
    ]
    values = {"header": header(stamp, frame), "height": len(points), "width": points.shape[1]}
    values |= {"fields": fields, "point_step": points.itemsize, "row_step": points[0].nbytes}
    values |= {"data": np.frombuffer(points.tobytes(), np.uint8)}
    values |= {"is_bigendian": points.dtype[0].byteorder == ">"}
    return Entry(topic, CLOUD, stamp + SECOND // 10, values)


def image(topic, stamp, frame, pixels, encoding="rgb8"):
    values = {"header": header(stamp, frame), "height": len(pixels), "width": pixels.shape[1]}
    values |= {"encoding": encoding, "step": pixels[0].nbytes}
    values |= {"data": np.frombuffer(pixels.tobytes(), np.uint8)}
    return Entry(topic, IMAGE, stamp + SECOND // 50, values)


def compressed(topic, stamp, frame, content, stated="rgb8; jpeg compressed bgr8"):
    values = {"header": header(stamp, frame), "format": stated}
    values |= {"data": np.frombuffer(content, np.uint8)}
    return Entry(topic, JPEG, stamp + SECOND // 50, values)


def encoded(pixels, form="JPEG"):
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, form)
    return content.getvalue()


def camera_info(topic, stamp, frame, size, matrix, **more):
    values = {"header": header(stamp, frame), "width": size[0], "height": size[1]}
    values |= {"distortion_model": "plumb_bob", "d": np.zeros(5), "k": np.ravel(matrix)}
    values |= {"r": np.eye(3).ravel(), "p": np.c_[matrix, np.zeros(3)].ravel()}
    return Entry(topic, INFO, stamp + SECOND // 50, values | more)


def serialized(entry, is_ros1):
    if isinstance(entry.values, bytes):
        return entry.values
    store, values = typestore(is_ros1), entry.values
    if is_ros1:
        values = _for_ros1(values)
    serialize = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    return bytes(serialize(compose(store, entry.type, values), entry.type))


def _for_ros1(values):
    return {key.upper() if key in "dkrp" else key: value for key, value in values.items()}


def write(path: Path, entries, form="ros1", compression=None, **layout):
    """A list is sorted by bag time, and any other iterable is not. `layout` is for McapWriter."""
    if isinstance(entries, list):
        entries = sorted(entries, key=lambda entry: entry.time)
    path.parent.mkdir(parents=True, exist_ok=True)
    if form in ("mcap", "ros1-mcap"):
        return _write_mcap(path, entries, form == "ros1-mcap", layout)
    if form == "ros1":
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    else:
        plugin = rosbag2.StoragePlugin["SQLITE3" if form == "ros2" else "MCAP"]
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
    store, opened = typestore(form == "ros1"), {}
    unknown = {"msgdef": "uint8 a", "md5sum" if form == "ros1" else "rihs01": "0" * 32}
    with writer:
        for entry in entries:
            if entry.topic not in opened:
                known = {"typestore": store} if entry.type in store.types else unknown
                opened[entry.topic] = writer.add_connection(entry.topic, entry.type, **known)
            writer.write(opened[entry.topic], entry.time, serialized(entry, form == "ros1"))
    return path


def write_parts(folder: Path, entries, cuts, form, compression=None):
    """A folder with the files run_0, run_1 and so on, split at the bag times `cuts`."""
    for k, (start, stop) in enumerate(itertools.pairwise([0, *cuts, 2**63])):
        part = [entry for entry in entries if start <= entry.time < stop]
        write(folder / "new" / FORMS[form], part, form, compression)
        (file,) = folder.glob("new/**/a.*")
        file.rename(folder / f"run_{k}{file.name[1:]}")
        shutil.rmtree(folder / "new")
    return folder


def _write_mcap(path, entries, is_ros1, layout):
    """With the format's own library, which rosbags does not use."""
    profile, channels = "ros1" if is_ros1 else "ros2", {}
    with path.open("wb") as file:
        writer = McapWriter(file, **layout)
        writer.start(profile)
        for entry in entries:
            if entry.topic not in channels:
                name = entry.type.replace("/msg/", "/") if is_ros1 else entry.type
                schema = writer.register_schema(name, f"{profile}msg", b"")
                encoding = "ros1" if is_ros1 else "cdr"
                channels[entry.topic] = writer.register_channel(entry.topic, encoding, schema)
            data = serialized(entry, is_ros1)
            writer.add_message(channels[entry.topic], entry.time, data, entry.time)
        writer.finish()
    return path
