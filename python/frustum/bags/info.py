"""`frustum-bag info`: what a bag holds."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from . import camera_info
from .bag import Bag, open_bag
from .errors import BagError, Remarks, counted
from .files import find_recording
from .lidar_topics import choose_lidar_topics, describe_clouds
from .messages import SECOND, Kind, Message, frame_name
from .options import ImportOptions
from .staging import clear_leftovers
from .tf import FrameGraph, is_static_topic
from .topics import choose_cameras, first_image

# How much of the moving TF is read.
_TF_SECONDS = 10


def describe(paths: list[Path], remarks: Remarks) -> list[str]:
    clear_leftovers()
    with open_bag(find_recording(paths), remarks) as bag:
        count = sum(topic.count for topic in bag.topics.values())
        return [
            f"{bag.seconds(bag.end):.1f} s, {counted(count, 'message')}",
            *_topic_lines(bag),
            _read_frames(bag).describe(),
            _verdict(bag),
        ]


def _topic_lines(bag: Bag) -> list[str]:
    rows = [
        (name, f"{topic.count:,}", topic.type.rpartition("/msg/")[2], _details(bag, name))
        for name, topic in bag.topics.items()
    ]
    first, second, third = (max(len(row[column]) for row in rows) for column in range(3))
    return [
        f"  {name:{first}}  {count:>{second}}  {kind:{third}}  {details}".rstrip()
        for name, count, kind, details in rows
    ]


def _details(bag: Bag, topic: str) -> str:
    """From the topic's first sound message."""
    kind = bag.kind(topic)
    if kind is Kind.SCAN:
        return describe_clouds(bag, topic)
    if kind in (Kind.TF, Kind.OTHER):
        return ""
    if kind is Kind.IMAGE:
        name, form = first_image(bag, topic)
        size = "{} x {}, ".format(*form.size) if form.size else ""
        fault = f": {form.fault}" if form.codec and form.fault else ""
        return f"{size}{form.encoding}, frame {name or 'unnamed'}{fault}"
    try:
        message = bag.first_sound(topic, Message.decode)
    except BagError as error:
        return error.cause
    frame = f"frame {frame_name(message.header.frame_id) or 'unnamed'}"
    if kind is Kind.CAMERA_INFO:
        info = camera_info.read(message)
        model = (info.model or "no lens model") if info.is_calibrated else "not calibrated"
        return f"{info.size[0]} x {info.size[1]}, {model}, {frame}"
    child = frame_name(getattr(message, "child_frame_id", ""))
    return f"{child} in {frame}".strip()


def _read_frames(bag: Bag) -> FrameGraph:
    graph = FrameGraph(())
    for topic in bag.names(Kind.TF):
        first = bag.first_sound(topic, lambda message: message.bag_time)
        stop = None if is_static_topic(topic) else first + _TF_SECONDS * SECOND
        for message in bag.read([topic], stop=stop):
            with suppress(BagError):
                graph.add(message)
    graph.settle(())
    return graph


def _verdict(bag: Bag) -> str:
    try:
        lidars = choose_lidar_topics(bag, ImportOptions(), Remarks())
        cameras = choose_cameras(bag, ImportOptions(), Remarks())
    except BagError as error:
        return f"An import with no flags would stop. {error.path or 'The bag'} {error.cause}"
    names = ", ".join(camera.name for camera in cameras) or "none"
    scans = lidars[0] if len(lidars) == 1 else f"the LiDARs among {', '.join(lidars)}"
    return f"An import would take the scans of {scans}, and these cameras: {names}."
