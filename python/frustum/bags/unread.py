"""The topics of sensors whose messages an import cannot read, and what to do about each."""

from __future__ import annotations

import re
from collections.abc import Collection

from .bag import Bag
from .errors import Remarks
from .messages import Kind

_DRIVER_WORDS = {"node", "driver", "lidar", "imu", "packet", "packets"}
_RECORD_CLOUDS = "and record its PointCloud2 messages"
# The first pattern that a type matches says why it is not read. Losing a sensor that frustum has
# no use for is worth only a note.
_NO_USE = {
    "radar": "it holds a radar's data",
    "/msg/(MultiEcho)?LaserScan$": "it holds flat scans",
}
_LOSSES = {
    r"(point_?cloud|image|video).* \(": "its messages are not in ROS's own encoding",
    **{
        rf"({words}).*(packet|scan|udp)": (
            f"it holds {maker}'s raw packets. Play the bag through {driver}, {_RECORD_CLOUDS}"
        )
        for words, maker, driver in [
            ("ouster", "Ouster", "ouster_ros's replay.launch"),
            ("hesai|pandar", "Hesai", "Hesai's ROS driver or Nebula"),
            ("rslidar|robosense", "RoboSense", "rslidar_sdk with msg_source 2"),
            ("velodyne|lidar|livox|nebula", "a LiDAR", "the LiDAR's driver"),
        ]
    },
    "point_?cloud": f"its clouds are of another type. Convert them with a node, {_RECORD_CLOUDS}",
    "theora|(image|video)$|ffmpeg": (
        "its images are of another type. Convert them with image_transport's republish, and record "
        "its Image messages"
    ),
}


def _causes(bag: Bag) -> dict[str, str]:
    causes: dict[str, str] = {}
    for topic in bag.names(Kind.OTHER):
        for pattern, cause in (_NO_USE | _LOSSES).items():
            if re.search(pattern, bag.topics[topic].type, re.I):
                causes.setdefault(topic, cause)
    return causes


def unread_sensors(bag: Bag) -> list[str]:
    return [f"{topic}: {cause}" for topic, cause in _causes(bag).items()]


def name_unread(bag: Bag, taken: Collection[str], remarks: Remarks) -> None:
    for topic, cause in _causes(bag).items():
        is_no_loss = cause in _NO_USE.values() or any(_are_twins(topic, one) for one in taken)
        remarks.left_out(topic, cause, is_loss=not is_no_loss)


def _are_twins(topic: str, taken: str) -> bool:
    """Whether the names suggest one sensor, as /os_node/lidar_packets and /os_cloud_node/points."""
    place = topic.rpartition("/")[0]
    own, other = (set(re.findall("[a-z0-9]+", one.lower())) for one in (topic, taken))
    is_beside = bool(place) and place in (taken, taken.rpartition("/")[0])
    return is_beside or set() < own - _DRIVER_WORDS <= other
