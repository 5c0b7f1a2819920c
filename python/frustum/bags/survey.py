"""The first pass over a bag: all that a drive needs, but for the points and the pixels."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bag import Bag
from .calibrations import History, first_infos
from .camera_info import CameraInfo
from .clouds import read_scan
from .errors import BagError, Remarks, counted
from .images import size_of
from .intake import ImageIntake, Intake, Losses
from .links import Link
from .messages import SECOND, Kind, Message, frame_name, stamp_of
from .options import ImportOptions
from .progress import Progress
from .tf import FrameGraph, is_static_topic
from .timing import Stamps
from .topics import CameraTopic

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
    losses: Losses
    scans: Intake
    lidar_frame: str | None = None
    empty_scans: set[int] = field(default_factory=set)
    """By the numbers of their messages."""
    images: dict[str, ImageIntake] = field(default_factory=dict)
    """By topic, as are the next two."""
    infos: dict[str, CameraInfo] = field(default_factory=dict)
    odometry: dict[str, list[Link]] = field(default_factory=dict)
    """One link for each pair of frames that the topic's messages name."""

    @property
    def lidar(self) -> str:
        return self.lidar_frame or ""

    @property
    def sensors(self) -> list[Intake]:
        return [self.scans, *self.images.values()]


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
        with found.losses.tolerating(message):
            found.graph.add(message, replaces=not options.is_past(bag.seconds(message.bag_time)))
    histories = {one.info: History(found.infos[one.info]) for one in cameras if one.info}
    topics = {lidar, *found.images, *found.odometry, *histories}
    topics |= {topic for topic in tf if not is_static_topic(topic)}
    window = found.window
    share = (min(window.stop, bag.end) - max(window.start, bag.start)) / (bag.end - bag.start)
    total = round(share * sum(bag.topics[topic].count for topic in topics))
    for message in progress.over(bag.read(topics, window.start, window.stop), "reading", total):
        if message.topic not in histories:
            _ADD[bag.kind(message.topic)](found, message)
        elif options.covers(bag.seconds(message.bag_time)):
            with found.losses.tolerating(message):
                histories[message.topic].add(message)
    found.graph.settle(options.transform)
    _drop_odd_messages(bag, found, options, remarks)
    _settle_infos(bag, found, cameras, histories, options, remarks)
    if share >= 1:
        _check_counts(bag, found, remarks)
    return found


def _prepare(bag: Bag, lidar: str, cameras: list[CameraTopic], options: ImportOptions) -> Survey:
    length = bag.seconds(bag.end)
    if options.start >= length:
        raise BagError(f"--start is {options.start:g} s, but the bag lasts only {length:.3f} s")
    start, stop = bag.time_at(options.start), bag.time_at(options.end or length)
    infos = first_infos(bag, options)
    frames = {bag.first_sound(lidar, read_scan).frame, *(camera.frame for camera in cameras)}
    frames |= {info.frame for info in infos.values()}
    frames |= {options.world_frame or "", options.pose_frame or ""}
    frames |= {frame for given in options.transform for frame in (given.parent, given.child)}
    if options.poses:
        odometry = [bag.require(options.poses, "--poses", Kind.ODOMETRY, Kind.POSE)]
    else:
        odometry = [] if options.no_poses or options.world_frame else bag.names(Kind.ODOMETRY)
    for topic in odometry:
        with suppress(BagError):
            frames |= set(_frames_of(bag.first_sound(topic, Message.decode)))
    return Survey(
        Window(max(start - _MARGIN, 0), stop + _MARGIN),
        FrameGraph(map(frame_name, frames)),
        Losses(bag, options),
        Intake(lidar),
        images={camera.topic: ImageIntake(camera.topic) for camera in cameras},
        infos=infos,
        odometry={topic: [] for topic in odometry},
    )


def _add_scan(found: Survey, message: Message) -> None:
    scan = None
    found.scans.seen += 1
    with found.losses.tolerating(message):
        scan = read_scan(message)
    if scan is None:
        return
    if scan.points.size == 0:
        found.empty_scans.add(found.scans.seen - 1)
    elif found.lidar_frame is None:
        found.lidar_frame = scan.frame
    elif scan.frame != found.lidar_frame:
        raise message.error(
            f"the scans' frame changes from {found.lidar_frame} to {scan.frame}. A drive has one "
            "LiDAR, so each LiDAR needs a topic of its own"
        )
    found.scans.add(scan.stamp, message.bag_time)


def _add_image(found: Survey, message: Message) -> None:
    images = found.images[message.topic]
    images.seen += 1
    with found.losses.tolerating(message):
        image = message.decode()
        images.sizes.append(size_of(image))
        images.add(stamp_of(image.header), message.bag_time)


def _frames_of(entry: Any) -> tuple[str, str]:
    return frame_name(entry.header.frame_id), frame_name(getattr(entry, "child_frame_id", ""))


def _add_pose(found: Survey, message: Message) -> None:
    with found.losses.tolerating(message):
        entry, links = message.decode(), found.odometry[message.topic]
        frames = _frames_of(entry)
        link = next((link for link in links if (link.parent, link.child) == frames), None)
        if link is None:
            links.append(link := Link(*frames, Stamps(message.topic)))
        pose = getattr(entry.pose, "pose", entry.pose)
        link.add(stamp_of(entry.header), message.bag_time, pose.position, pose.orientation)


def _add_tf(found: Survey, message: Message) -> None:
    with found.losses.tolerating(message):
        found.graph.add(message)


_ADD: dict[Kind, Callable[[Survey, Message], None]] = {
    Kind.SCAN: _add_scan,
    Kind.IMAGE: _add_image,
    Kind.ODOMETRY: _add_pose,
    Kind.POSE: _add_pose,
    Kind.TF: _add_tf,
}


def _in_range(bag: Bag, stamps: Stamps, options: ImportOptions) -> NDArray[np.bool_]:
    return np.array([options.covers(bag.seconds(time)) for time in stamps.bag], bool)


def _drop_odd_messages(bag: Bag, found: Survey, options: ImportOptions, remarks: Remarks) -> None:
    for images in found.images.values():
        images.drop_other_sizes(_in_range(bag, images.stamps, options), found.losses)
    for sensor in found.sensors if options.clock != "bag" else []:
        sensor.drop_stray_stamps(found.losses)
    found.losses.report(remarks)


def _settle_infos(
    bag: Bag,
    found: Survey,
    cameras: list[CameraTopic],
    histories: dict[str, History],
    options: ImportOptions,
    remarks: Remarks,
) -> None:
    for camera in cameras:
        if camera.info:
            stamps = found.images[camera.topic].stamps
            times = np.array(stamps.bag)[_in_range(bag, stamps, options)]
            found.infos[camera.info] = histories[camera.info].settle(times.tolist(), remarks)


def _check_counts(bag: Bag, found: Survey, remarks: Remarks) -> None:
    for sensor in found.sensors:
        topic = sensor.stamps.topic
        if sensor.seen < (stated := max(bag.topics[topic].count, bag.listed[topic])):
            remarks.warnings.append(
                f"the bag lists {counted(stated, 'message')} on {topic}, but holds only "
                f"{sensor.seen:,}"
            )
