"""The first pass over a bag: all that a drive needs, but for the points and the pixels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bag import Bag
from .calibrations import History, first_infos
from .camera_info import CameraInfo
from .clouds import read_cloud
from .errors import BagError, Remarks, counted
from .images import size_of
from .intake import CloudIntake, ImageIntake, Losses
from .links import Link
from .messages import SECOND, Kind, Message, frame_name, stamp_of
from .options import ImportOptions
from .progress import Progress
from .reading import Entry, Window
from .tf import FrameGraph, is_static_topic
from .timing import Stamps
from .topics import CameraTopic

# Images and poses are read this far beyond --start and --end.
_MARGIN = 3 * SECOND


@dataclass
class Survey:
    window: Window
    graph: FrameGraph
    losses: Losses
    clouds: dict[tuple[str, str], CloudIntake] = field(default_factory=dict)
    """By topic and frame."""
    empty_clouds: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Their bag times. It is keyed by topic, as are the next three."""
    images: dict[str, ImageIntake] = field(default_factory=dict)
    infos: dict[str, CameraInfo] = field(default_factory=dict)
    odometry: dict[str, list[Link]] = field(default_factory=dict)
    """One link for each pair of frames that the topic's messages name."""


def survey(
    bag: Bag,
    lidars: list[str],
    cameras: list[CameraTopic],
    options: ImportOptions,
    progress: Progress,
    remarks: Remarks,
) -> Survey:
    found = _prepare(bag, cameras, options)
    tf = [bag.require(topic, "--tf", Kind.TF) for topic in options.tf] or bag.names(Kind.TF)
    for message in bag.read([topic for topic in tf if is_static_topic(topic)]):
        with found.losses.tolerating(message):
            found.graph.add(message, replaces=not options.is_past(bag.seconds(message.bag_time)))
    histories = {one.info: History(found.infos[one.info]) for one in cameras if one.info}
    topics = {*lidars, *found.images, *found.odometry, *histories}
    topics |= {topic for topic in tf if not is_static_topic(topic)}
    window = found.window
    share = (min(window.stop, bag.end) - max(window.start, bag.start)) / (bag.end - bag.start)
    total = round(share * sum(bag.topics[topic].count for topic in topics))
    seen = {topic: 0 for topic in [*lidars, *found.images] if topic not in window.codecs}
    for entry in progress.over(window.read(topics, found.losses), "reading", total):
        message = entry.message
        if message.topic in seen:
            seen[message.topic] += 1
        with found.losses.tolerating(message):
            if message.topic not in histories:
                _ADD[bag.kind(message.topic)](found, entry)
            elif options.covers(bag.seconds(message.bag_time)):
                histories[message.topic].add(message)
    found.graph.settle(options.transform)
    _drop_odd_messages(bag, found, options, remarks)
    _settle_infos(bag, found, cameras, histories, options, remarks)
    if share >= 1:
        _check_counts(bag, seen, remarks)
    return found


def _prepare(bag: Bag, cameras: list[CameraTopic], options: ImportOptions) -> Survey:
    length = bag.seconds(bag.end)
    if options.start >= length:
        raise BagError(f"--start is {options.start:g} s, but the bag lasts only {length:.3f} s")
    start, stop = bag.time_at(options.start), bag.time_at(options.end or length)
    infos = first_infos(bag, options)
    frames = {camera.frame for camera in cameras}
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
    codecs = {camera.topic: camera.form.codec for camera in cameras if camera.form.codec}
    return Survey(
        Window(bag, max(start - _MARGIN, 0), stop + _MARGIN, codecs),
        FrameGraph(map(frame_name, frames)),
        Losses(bag, options),
        images={camera.topic: ImageIntake(camera.topic) for camera in cameras},
        infos=infos,
        odometry={topic: [] for topic in odometry},
    )


def _add_cloud(found: Survey, entry: Entry) -> None:
    message, cloud = entry.message, read_cloud(entry.message)
    if cloud.points.size == 0:
        found.empty_clouds[message.topic].append(message.bag_time)
        return
    if (key := (message.topic, cloud.frame)) not in found.clouds:
        found.clouds[key] = CloudIntake(message.topic)
        found.graph.add_sensor(cloud.frame)
    found.clouds[key].add_cloud(entry.number, cloud, message.bag_time)


def _add_image(found: Survey, entry: Entry) -> None:
    if entry.picture:
        size, stamp = entry.picture.size, entry.picture.stamp
    else:
        image = entry.message.decode()
        size, stamp = size_of(image), stamp_of(image.header)
    images = found.images[entry.message.topic]
    images.sizes.append(size)
    images.add(entry.number, stamp, entry.message.bag_time)


def _frames_of(entry: Any) -> tuple[str, str]:
    return frame_name(entry.header.frame_id), frame_name(getattr(entry, "child_frame_id", ""))


def _add_pose(found: Survey, entry: Entry) -> None:
    message = entry.message
    stamped, links = message.decode(), found.odometry[message.topic]
    frames = _frames_of(stamped)
    link = next((link for link in links if (link.parent, link.child) == frames), None)
    if link is None:
        links.append(link := Link(*frames, Stamps(message.topic)))
    pose = getattr(stamped.pose, "pose", stamped.pose)
    link.add(stamp_of(stamped.header), message.bag_time, pose.position, pose.orientation)


_ADD: dict[Kind, Callable[[Survey, Entry], None]] = {
    Kind.SCAN: _add_cloud,
    Kind.IMAGE: _add_image,
    Kind.ODOMETRY: _add_pose,
    Kind.POSE: _add_pose,
    Kind.TF: lambda found, entry: found.graph.add(entry.message),
}


def _in_range(bag: Bag, stamps: Stamps, options: ImportOptions) -> NDArray[np.bool_]:
    return np.array([options.covers(bag.seconds(time)) for time in stamps.bag], bool)


def _drop_odd_messages(bag: Bag, found: Survey, options: ImportOptions, remarks: Remarks) -> None:
    for images in found.images.values():
        images.sort_reordered()
        images.drop_other_sizes(_in_range(bag, images.stamps, options), found.losses)
    sensors = [*found.clouds.values(), *found.images.values()]
    for sensor in sensors if options.clock != "bag" else []:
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


def _check_counts(bag: Bag, seen: dict[str, int], remarks: Remarks) -> None:
    for topic, count in seen.items():
        if count < (stated := max(bag.topics[topic].count, bag.listed[topic])):
            remarks.warnings.append(
                f"the bag lists {counted(stated, 'message')} on {topic}, but holds only {count:,}"
            )
