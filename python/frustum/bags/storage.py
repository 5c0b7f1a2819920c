"""One bag file, or one ROS 2 bag folder, as topics and undecoded messages."""

from __future__ import annotations

import errno
import io
import struct
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from mcap.reader import SeekingReader
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection, ConnectionExtRosbag2
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.typesys.msg import normalize_msgtype

from .errors import BagError
from .files import METADATA, files_of

_BY_FILE = "name its .db3 or .mcap files in place of the folder"
_ROS1_MAGIC = b"#ROSBAG V"
_MCAP_MAGIC = b"\x89MCAP0\r\n"
_SQLITE_MAGIC = b"SQLite format 3\0"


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


def open_storage(path: Path, stack: ExitStack) -> Storage:
    """Tells the format by content. `stack` closes the storage."""
    with blaming(path, "cannot be opened"):
        if path.is_dir():
            for file in files_of(path):
                _require_whole(file, _head_of(file))
            with blaming(path, "cannot be opened", f". If only {METADATA} is at fault, {_BY_FILE}"):
                reader = _open_ros2(_plain(path, stack), stack)
            return _RosbagsStorage(path, reader)
        head = _head_of(path)
        _require_whole(path, head)
        if head.startswith(_ROS1_MAGIC):
            return _RosbagsStorage(path, _open_ros1(path, stack))
        if head.startswith(_MCAP_MAGIC) and _mcap_profile(head) != b"ros2":
            return _OtherMcapStorage(path, stack)
        if head.startswith((_MCAP_MAGIC, _SQLITE_MAGIC)):
            plain = _plain(path, stack, ".mcap" if head.startswith(_MCAP_MAGIC) else ".db3")
            return _RosbagsStorage(path, _open_ros2(plain, stack))
    if path.suffix == ".zstd":
        raise BagError("is a compressed part of a ROS 2 bag: name the bag's folder", path)
    raise BagError("is neither a ROS 1 bag, a ROS 2 bag nor an MCAP" if head else "is empty", path)


@contextmanager
def blaming(path: Path, what: str, advice: str = "") -> Iterator[None]:
    """Damage makes the readers and their decompressors raise errors of every kind."""
    try:
        yield
    except BagError:
        raise
    except Exception as error:
        cause = (str(error).rstrip(".") or type(error).__name__) + advice
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            cause = f"{tempfile.gettempdir()} has no room to unpack it. Set TMPDIR to another disk"
        raise BagError(f"{what}: {cause}", path) from error


def _head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _mcap_profile(head: bytes) -> bytes:
    (length,) = struct.unpack_from("<I", head, 17)
    return head[21 : 21 + length]


def _require_whole(path: Path, head: bytes) -> None:
    """The readers refuse a cut file too, but do not say that it is cut, nor what mends it."""
    size = path.stat().st_size
    cut = f"is cut off after {size:,} bytes, or its recorder did not finish"
    if head.startswith(_MCAP_MAGIC):
        with path.open("rb") as file:
            file.seek(-len(_MCAP_MAGIC), io.SEEK_END)
            if file.read() != _MCAP_MAGIC or size == len(_MCAP_MAGIC):
                raise BagError(f"{cut}: it has no footer. `mcap recover` saves what is left", path)
    elif head.startswith(_SQLITE_MAGIC) and len(head) >= 100:
        page_bytes, changes, pages = struct.unpack_from(">H6xII", head, 16)
        is_current = struct.unpack_from(">I", head, 92) == (changes,)
        whole = pages * (65536 if page_bytes == 1 else page_bytes)
        if is_current and size < whole:
            raise BagError(f"{cut}: its header declares {whole:,} bytes", path)
        journal = path.with_name(path.name + "-wal")
        if journal.exists() and journal.stat().st_size > 0:
            raise BagError(
                f"its recorder did not finish, and messages are left in {journal.name}. "
                "`sqlite3 FILE 'pragma wal_checkpoint(truncate)'` moves them into the file",
                path,
            )


def _open_ros1(path: Path, stack: ExitStack) -> rosbag1.Reader:
    try:
        return stack.enter_context(rosbag1.Reader(path))
    except rosbag1.ReaderError as error:
        if "not supported" in str(error):
            raise
        raise BagError(
            f"is cut off after {path.stat().st_size:,} bytes, or its recorder did not finish: its "
            "index is missing or damaged. `rosbag reindex` saves what is left",
            path,
        ) from error


def _open_ros2(path: Path, stack: ExitStack) -> rosbag2.Reader:
    reader = stack.enter_context(rosbag2.Reader(path))
    for file in getattr(reader.storage, "storages", [reader.storage]):
        # rosbags passes over a chunk with no message index, which a recorder may leave out. Where
        # it knows of no chunks, it reads the whole file.
        if isinstance(file, McapReader) and not any(one.channel_count for one in file.chunks):
            file.chunks.clear()
    return reader


def _plain(path: Path, stack: ExitStack, suffix: str | None = None) -> Path:
    """A path that rosbags can open: it goes by the suffix, and gives SQLite the path as a URI."""
    if suffix in (None, path.suffix) and not set(str(path)) & set("?#%"):
        return path
    link = Path(stack.enter_context(tempfile.TemporaryDirectory()), f"bag{suffix or ''}")
    link.symlink_to(path.resolve())
    return link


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

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self._reader = SeekingReader(stack.enter_context(path.open("rb")), validate_crcs=True)
        summary = self._reader.get_summary()
        if summary is None or summary.statistics is None or not summary.chunk_indexes:
            raise BagError("has no index. `mcap recover` writes a copy with an index", path)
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
