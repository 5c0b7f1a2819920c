"""Which topics may hold a LiDAR's clouds, as far as their names and first messages tell."""

from __future__ import annotations

import re
from contextlib import suppress

from .bag import Bag
from .clouds import Cloud, read_cloud
from .errors import BagError, Remarks, counted, listed
from .extras import MissingExtraError
from .messages import VELODYNE, Kind, Message, frame_name
from .options import ImportOptions
from .tf import is_world
from .unread import unread_sensors

_RADAR_FIELDS = re.compile(r"rcs|snr|doppler|range_rate")
_DEPTH_CAMERA = re.compile(r"depth|stereo|optical|kinect|realsense|(?<![a-z])zed", re.I)
_MAP = re.compile(r"map(?![a-z])", re.I)
_PROCESSED = re.compile(
    r"filter|skew|undistort|rectif|correct|compensat|concat|merge|fus(ed|ion)|combin|crop|sampled|"
    r"voxel|ground|obstacle|regist|cluster|segment|feature|corner|surf|transformed|accumul",
    re.I,
)


def is_processed(topic: str) -> bool:
    """Whether the name says that a node made the clouds from other clouds."""
    return bool(_PROCESSED.search(topic))


def choose_lidar_topics(bag: Bag, options: ImportOptions, remarks: Remarks) -> list[str]:
    found = bag.names(Kind.SCAN)
    if not found:
        raise _no_scans(bag)
    if options.lidar or len(found) == 1:
        chosen = [bag.require(topic, "--lidar", Kind.SCAN) for topic in options.lidar] or found
        for topic in found:
            if topic in chosen:
                _require_readable(bag, topic)
            else:
                remarks.left_out(topic, "--lidar does not name it", is_loss=False)
        return chosen
    firsts = _first_clouds(bag, found, remarks)
    others = {topic: what for topic, one in firsts.items() if (what := _other_kind(topic, one))}
    if len(others) == len(firsts):
        lines = listed(f"{topic}: {describe_clouds(bag, topic)}" for topic in found)
        raise BagError(f"has no clouds that are clearly a LiDAR's. Choose with --lidar:{lines}")
    for topic, what in others.items():
        remarks.left_out(topic, f"it seems to hold {what}. --lidar overrules that", is_loss=False)
    return [topic for topic in firsts if topic not in others]


def _no_scans(bag: Bag) -> BagError:
    types = sorted({topic.type.rpartition("/msg/")[2] for topic in bag.topics.values()})
    unread = unread_sensors(bag)
    return BagError(
        "has no LiDAR scans, as PointCloud2, Livox's CustomMsg or VelodyneScan. It has only "
        f"{', '.join(types)}{':' if unread else ''}{listed(unread)}"
    )


def _require_readable(bag: Bag, topic: str) -> None:
    try:
        bag.first_sound(topic, read_cloud)
    except MissingExtraError as error:
        raise BagError(f"{topic} cannot be read: {error}") from error


def _first_clouds(bag: Bag, topics: list[str], remarks: Remarks) -> dict[str, Cloud]:
    """Packets are passed over where their driver's clouds were recorded too."""
    firsts: dict[str, Cloud] = {}
    for topic in sorted(topics, key=lambda topic: bag.topics[topic].type == VELODYNE):
        if twin := _clouds_of_packets(bag, topic, firsts):
            remarks.left_out(topic, f"{twin} has the same points", is_loss=False)
            continue
        try:
            firsts[topic] = bag.first_sound(topic, read_cloud)
        except (BagError, MissingExtraError) as error:
            remarks.left_out(topic, getattr(error, "cause", str(error)), is_loss=True)
    return firsts


def _clouds_of_packets(bag: Bag, topic: str, firsts: dict[str, Cloud]) -> str | None:
    if bag.topics[topic].type != VELODYNE:
        return None
    with suppress(BagError):
        frame = frame_name(bag.first_sound(topic, Message.decode).header.frame_id)
        for other, cloud in firsts.items():
            is_whole = bag.topics[other].type != VELODYNE and not is_processed(other)
            if is_whole and cloud.frame == frame:
                return other
    return None


def _other_kind(topic: str, cloud: Cloud) -> str | None:
    names = f"{topic} {cloud.frame}"
    if "radar" in names.lower() or any(map(_RADAR_FIELDS.match, cloud.fields)):
        return "a radar's points"
    if _MAP.search(topic) or is_world(cloud.frame):
        return "a map, or points that were moved into one"
    has_only_colour = {"rgb", "rgba"} & {*cloud.fields} and "intensity" not in cloud.fields
    return "a depth camera's points" if has_only_colour or _DEPTH_CAMERA.search(names) else None


def describe_clouds(bag: Bag, topic: str) -> str:
    try:
        cloud = bag.first_sound(topic, read_cloud)
    except (BagError, MissingExtraError) as error:
        return getattr(error, "cause", str(error))
    fields = " ".join(cloud.fields)
    return f"{counted(cloud.points.size, 'point')} ({fields}), frame {cloud.frame or 'unnamed'}"
