"""One whole bag file, as topics and undecoded messages."""

from __future__ import annotations

import errno
import io
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from mcap.reader import SeekingReader
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection, ConnectionExtRosbag2
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.typesys.msg import normalize_msgtype

from . import salvage
from .errors import BagError
from .formats import Format, format_of, mcap_profile


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    """As ROS 2 spells it, such as sensor_msgs/msg/Image."""
    count: int


class Storage(Protocol):
    path: Path
    is_ros1: bool
    topics: list[Topic]
    """A name is repeated where several nodes published on it."""
    start: int
    end: int

    def read(
        self, topics: Collection[Topic], start: int | None, stop: int | None
    ) -> Iterator[tuple[Topic, int, bytes]]:
        """Messages in the order of their bag times, from `start` up to but not including `stop`."""


def topic_name(name: str) -> str:
    return "/" + name.lstrip("/")


def open_storage(path: Path, content: Path, spare: Callable[[], Path], stack: ExitStack) -> Storage:
    """Opens the file `content`, which is `path` or a copy of it. `stack` closes the storage.

    `spare` gives an unused path in a temporary folder.
    """
    found = format_of(content)
    if found is Format.ROS1:
        return _RosbagsStorage(path, stack.enter_context(rosbag1.Reader(content)))
    if found is Format.MCAP and mcap_profile(content) != "ros2":
        return _OtherMcapStorage(path, _open_indexed(content, spare, stack))
    # rosbags goes by the suffix, and gives SQLite the path as a URI.
    suffix = ".mcap" if found is Format.MCAP else ".db3"
    if content.suffix != suffix or set(str(content)) & set("?#%"):
        link = spare().with_suffix(suffix)
        link.symlink_to(content.resolve())
        content = link
    return _RosbagsStorage(path, _open_ros2(content, stack))


@contextmanager
def blaming(path: Path, what: str) -> Iterator[None]:
    """Damage makes the readers and their decompressors raise errors of every kind."""
    try:
        yield
    except BagError as error:
        error.path = error.path or path
        raise
    except Exception as error:
        if getattr(error, "errno", None) == errno.ENOSPC or "disk is full" in str(error):
            cause = f"there is no room to unpack {path.name}. Set TMPDIR to another disk"
            raise OSError(errno.ENOSPC, cause, tempfile.gettempdir()) from error
        raise BagError(f"{what}: {str(error).rstrip('.') or type(error).__name__}", path) from error


def _open_ros2(path: Path, stack: ExitStack) -> rosbag2.Reader:
    reader = stack.enter_context(rosbag2.Reader(path))
    file = reader.storage
    # rosbags passes over a chunk with no message index, which a recorder may leave out. Where it
    # knows of no chunks, it reads the whole file.
    if isinstance(file, McapReader) and not any(one.channel_count for one in file.chunks):
        file.chunks.clear()
    return reader


def _open_indexed(path: Path, spare: Callable[[], Path], stack: ExitStack) -> SeekingReader:
    """An MCAP that has no index is copied into one that has."""
    reader = SeekingReader(stack.enter_context(path.open("rb")), validate_crcs=True)
    summary = reader.get_summary()
    if summary and summary.statistics and summary.chunk_indexes:
        return reader
    salvage.salvage(path, copy := spare())
    return SeekingReader(stack.enter_context(copy.open("rb")), validate_crcs=True)


class _RosbagsStorage:
    def __init__(self, path: Path, reader: rosbag1.Reader | rosbag2.Reader) -> None:
        self.path = path
        self.is_ros1 = isinstance(reader, rosbag1.Reader)
        self.start, self.end = reader.start_time, reader.end_time
        self._reader = reader
        self._topics = {one.id: self._topic_of(one) for one in reader.connections}
        self.topics = list(self._topics.values())

    @staticmethod
    def _topic_of(connection: Connection) -> Topic:
        name, ext = normalize_msgtype(connection.msgtype), connection.ext
        if isinstance(ext, ConnectionExtRosbag2) and ext.serialization_format != "cdr":
            name = f"{connection.msgtype} ({ext.serialization_format})"
        return Topic(topic_name(connection.topic), name, connection.msgcount)

    def read(
        self, topics: Collection[Topic], start: int | None, stop: int | None
    ) -> Iterator[tuple[Topic, int, bytes]]:
        wanted = [one for one in self._reader.connections if self._topics[one.id] in topics]
        try:
            for connection, time, data in self._reader.messages(wanted, start, stop):
                yield self._topics[connection.id], time, data
        finally:
            if isinstance(self._reader, rosbag1.Reader):
                # Otherwise every part of a split bag would keep its last chunk in memory.
                self._reader.current_chunk = (-1, io.BytesIO())


class _OtherMcapStorage:
    """An MCAP without the ros2 profile, as `mcap convert` makes of a ROS 1 bag."""

    def __init__(self, path: Path, reader: SeekingReader) -> None:
        self.path, self._reader = path, reader
        summary = reader.get_summary()
        assert summary is not None
        assert summary.statistics is not None
        statistics = summary.statistics
        self.start, self.end = statistics.message_start_time, statistics.message_end_time + 1
        self.is_ros1 = any(one.message_encoding == "ros1" for one in summary.channels.values())
        self._channels = summary.channels
        self._topics: dict[int, Topic] = {}
        for key, channel in summary.channels.items():
            schema = summary.schemas.get(channel.schema_id)
            name = schema.name if schema and schema.name else "unknown"
            is_ros = channel.message_encoding == ("ros1" if self.is_ros1 else "cdr")
            name = normalize_msgtype(name) if is_ros else f"{name} ({channel.message_encoding})"
            count = statistics.channel_message_counts.get(key, 0)
            self._topics[key] = Topic(topic_name(channel.topic), name, count)
        self.topics = list(self._topics.values())

    def read(
        self, topics: Collection[Topic], start: int | None, stop: int | None
    ) -> Iterator[tuple[Topic, int, bytes]]:
        keys = {key for key, topic in self._topics.items() if topic in topics}
        names = {self._channels[key].topic for key in keys}
        found = self._reader.iter_messages(names, starting_at=start, ending_before=stop)
        for _, channel, message in found:
            if channel.id in keys:
                yield self._topics[channel.id], message.log_time, message.data
