"""The kinds of message that an import reads, and how they are decoded."""

from __future__ import annotations

import enum
import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zstandard
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from .errors import BagError
from .formats import Format

SECOND = 10**9
"""Times are whole nanoseconds throughout."""


class Kind(enum.Enum):
    SCAN = "scans"
    IMAGE = "images"
    CAMERA_INFO = "CameraInfo"
    TF = "TF"
    ODOMETRY = "odometry"
    POSE = "poses"
    OTHER = "other messages"


VELODYNE = "velodyne_msgs/msg/VelodyneScan"
FOXGLOVE_VIDEO = "foxglove_msgs/msg/CompressedVideo"
FFMPEG_VIDEO = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
_KINDS = {
    VELODYNE: Kind.SCAN,
    FOXGLOVE_VIDEO: Kind.IMAGE,
    FFMPEG_VIDEO: Kind.IMAGE,
    "sensor_msgs/msg/PointCloud2": Kind.SCAN,
    "sensor_msgs/msg/Image": Kind.IMAGE,
    "sensor_msgs/msg/CompressedImage": Kind.IMAGE,
    "sensor_msgs/msg/CameraInfo": Kind.CAMERA_INFO,
    "tf2_msgs/msg/TFMessage": Kind.TF,
    "tf/msg/tfMessage": Kind.TF,
    "nav_msgs/msg/Odometry": Kind.ODOMETRY,
    "geometry_msgs/msg/PoseStamped": Kind.POSE,
    "geometry_msgs/msg/PoseWithCovarianceStamped": Kind.POSE,
}
_LIVOX = re.compile(r"livox\w*/msg/CustomMsg")
# The members of the types that rosbags may lack.
_TIME = "builtin_interfaces/Time"
_MEMBERS = {
    **{
        name: "geometry_msgs/TransformStamped[] transforms"
        for name, kind in _KINDS.items()
        if kind is Kind.TF
    },
    "velodyne_msgs/msg/VelodynePacket": f"{_TIME} stamp, uint8[1206] data",
    VELODYNE: "std_msgs/Header header, velodyne_msgs/VelodynePacket[] packets",
    FOXGLOVE_VIDEO: f"{_TIME} timestamp, string frame_id, uint8[] data, string format",
    FFMPEG_VIDEO: (
        "std_msgs/Header header, int32 width, int32 height, string encoding, uint64 pts, "
        "uint8 flags, bool is_bigendian, uint8[] data"
    ),
}


def is_livox(type_name: str) -> bool:
    return bool(_LIVOX.fullmatch(type_name))


def kind_of(type_name: str) -> Kind:
    return Kind.SCAN if is_livox(type_name) else _KINDS.get(type_name, Kind.OTHER)


@functools.cache
def typestore(is_ros1: bool) -> Typestore:
    """The types that are read have one layout in all releases of ROS 1, and one in all of ROS 2.

    So a bag's own definitions are not needed: older ROS 2 bags have none, and a faulty
    definition of some other type cannot stop an import.
    """
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    for name, members in _MEMBERS.items():
        if name not in store.types:
            store.register(get_types_from_msg(members.replace(", ", "\n"), name))
    return store


def unpacked(data: bytes, is_ros1: bool) -> bytes:
    """ROS 2 may compress each message. One that is damaged stays as it is, and fails to decode."""
    if not is_ros1 and data.startswith(Format.ZSTD.value):
        with suppress(zstandard.ZstdError):
            return zstandard.ZstdDecompressor().decompressobj().decompress(data)
    return data


@dataclass(frozen=True, slots=True)
class Message:
    topic: str
    type: str
    bag_time: int
    """When it was recorded."""
    data: bytes
    is_ros1: bool
    path: Path
    bag_start: int

    def decode(self) -> Any:
        store = typestore(self.is_ros1)
        deserialize = store.deserialize_ros1 if self.is_ros1 else store.deserialize_cdr
        try:
            return deserialize(memoryview(self.data), self.type)
        except (SerdeError, IndexError, AssertionError, ValueError) as error:
            raise self.error(f"the message is damaged, or is no standard {self.type}") from error

    @property
    def place(self) -> str:
        return f"{self.topic} at {(self.bag_time - self.bag_start) / SECOND:.3f} s"

    def error(self, cause: str) -> BagError:
        return BagError(f"{self.place}: {cause}", self.path)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives an error about the content this message's file and place."""
        try:
            yield
        except BagError as error:
            if error.path is None:
                error.cause, error.path = f"{self.place}: {error.cause}", self.path
            raise


def nanoseconds(time: Any) -> int:
    return int(time.sec) * SECOND + int(time.nanosec)


def stamp_of(header: Any) -> int:
    return nanoseconds(header.stamp)


def frame_name(frame_id: str) -> str:
    return frame_id.strip().lstrip("/")
