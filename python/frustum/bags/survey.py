"""The first pass over a bag: all that a drive needs, but for the points and the pixels."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from . import camera_info
from .bag import Bag
from .camera_info import CameraInfo
from .clouds import read_scan
from .errors import BagError, Remarks, counted
from .messages import SECOND, Kind, Message, frame_name, stamp_of
from .options import ImportOptions
from .progress import Progress
from .tf import FrameGraph, Link, is_static_topic
from .timing import Stamps
from .topics import CameraTopic, first_infos

# Images and poses are read this far beyond --start and --end.
_MARGIN = 3 * SECOND


@dataclass(frozen=True)
class Window:
    """The bag times that both passes read. A message is known by its number in there."""

    start: int
    stop: int


@dataclass
class Survey:
    window: Window
    graph: FrameGraph
    scans: Stamps
    lidar_frame: str = ""
    empty_scans: set[int] = field(default_factory=set)
    images: dict[str, Stamps] = field(default_factory=dict)
    """By topic, as are the next two."""
    infos: dict[str, CameraInfo] = field(default_factory=dict)
    odometry: dict[str, list[Link]] = field(default_factory=dict)
    """One link for each pair of frames that the topic's messages name."""


def survey(
    bag: Bag,
    lidar: str,
    cameras: list[CameraTopic],
    options: ImportOptions,
    progress: Progress,
    remarks: Remarks,
) -> Survey:
    found = _prepare(bag, lidar, cameras, options)
    tf = [bag.require(topic, "--tf", Kind.TF) for topic in options.tf] or bag.names(Kind.TF)
    for message in bag.read([topic for topic in tf if is_static_topic(topic)]):
        found.graph.add(message)
    infos = {camera.info for camera in cameras if camera.info}
    topics = {lidar, *found.images, *found.odometry, *infos}
    topics |= {topic for topic in tf if not is_static_topic(topic)}
    window = found.window
    share = (min(window.stop, bag.end) - max(window.start, bag.start)) / (bag.end - bag.start)
    total = round(share * sum(bag.topics[topic].count for topic in topics))
    for message in progress.over(bag.read(topics, window.start, window.stop), "reading", total):
        if message.topic not in infos:
            _ADD[bag.kind(message.topic)](found, message)
        elif options.start <= bag.seconds(message.bag_time) < (options.end or math.inf):
            _check_info(found, message)
    for given in options.transform:
        found.graph.overrule(given)
    if share >= 1:
        _check_counts(bag, found, remarks)
    return found


def _prepare(bag: Bag, lidar: str, cameras: list[CameraTopic], options: ImportOptions) -> Survey:
    length = bag.seconds(bag.end)
    if options.start >= length:
        raise BagError(f"--start is {options.start:g} s, but the bag lasts only {length:.3f} s")
    start, stop = bag.time_at(options.start), bag.time_at(options.end or length)
    infos = first_infos(bag, options)
    frames = {read_scan(bag.first(lidar)).frame, *(camera.frame for camera in cameras)}
    frames |= {info.frame for info in infos.values()}
    frames |= {options.world_frame or "", options.pose_frame or ""}
    frames |= {frame for given in options.transform for frame in (given.parent, given.child)}
    if options.poses:
        odometry = [bag.require(options.poses, "--poses", Kind.ODOMETRY, Kind.POSE)]
    else:
        odometry = [] if options.no_poses or options.world_frame else bag.names(Kind.ODOMETRY)
    firsts = (bag.first(topic).decode() for topic in odometry)
    frames |= {getattr(first, "child_frame_id", "") for first in firsts}
    return Survey(
        Window(max(start - _MARGIN, 0), stop + _MARGIN),
        FrameGraph(map(frame_name, frames)),
        Stamps(lidar),
        images={camera.topic: Stamps(camera.topic) for camera in cameras},
        infos=infos,
        odometry={topic: [] for topic in odometry},
    )


def _add_scan(found: Survey, message: Message) -> None:
    scan = read_scan(message)
    if scan.points.size == 0:
        found.empty_scans.add(len(found.scans))
    elif len(found.scans) == len(found.empty_scans):
        found.lidar_frame = scan.frame
    elif scan.frame != found.lidar_frame:
        raise message.error(
            f"the scans' frame changes from {found.lidar_frame} to {scan.frame}. A drive has one "
            "LiDAR, so each LiDAR needs a topic of its own"
        )
    found.scans.add(scan.stamp, message.bag_time)


def _add_image(found: Survey, message: Message) -> None:
    found.images[message.topic].add(stamp_of(message.decode().header), message.bag_time)


def _check_info(found: Survey, message: Message) -> None:
    if not camera_info.read(message.decode()).is_like(found.infos[message.topic]):
        raise message.error(
            "the calibration changes, but a drive has only one. Take one side of the change with "
            "--start or --end, or give a calibration with --calibration"
        )


def _add_pose(found: Survey, message: Message) -> None:
    entry, links = message.decode(), found.odometry[message.topic]
    frames = frame_name(entry.header.frame_id), frame_name(getattr(entry, "child_frame_id", ""))
    link = next((link for link in links if (link.parent, link.child) == frames), None)
    if link is None:
        links.append(link := Link(*frames, Stamps(message.topic)))
    pose = getattr(entry.pose, "pose", entry.pose)
    link.add(stamp_of(entry.header), message.bag_time, pose.position, pose.orientation)


_ADD: dict[Kind, Callable[[Survey, Message], None]] = {
    Kind.SCAN: _add_scan,
    Kind.IMAGE: _add_image,
    Kind.ODOMETRY: _add_pose,
    Kind.POSE: _add_pose,
    Kind.TF: lambda found, message: found.graph.add(message),
}


def _check_counts(bag: Bag, found: Survey, remarks: Remarks) -> None:
    for stamps in (found.scans, *found.images.values()):
        if len(stamps) < (stated := bag.topics[stamps.topic].count):
            remarks.warnings.append(
                f"the bag lists {counted(stated, 'message')} on {stamps.topic}, but holds only "
                f"{len(stamps):,}"
            )
