"""A bag file's format, told by its content, and whether the file is whole."""

from __future__ import annotations

import enum
import io
import re
import struct
from pathlib import Path

from .errors import BagError


class Format(enum.Enum):
    """By the bytes that a file starts with."""

    ROS1 = b"#ROSBAG V"
    MCAP = b"\x89MCAP0\r\n"
    SQLITE = b"SQLite format 3\0"
    ZSTD = b"\x28\xb5\x2f\xfd"


def _head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def format_of(path: Path) -> Format:
    head = _head_of(path)
    if found := next((one for one in Format if head.startswith(one.value)), None):
        return found
    raise BagError("is neither a ROS 1 bag, a ROS 2 bag nor an MCAP" if head else "is empty")


def mcap_profile(path: Path) -> str:
    head = _head_of(path)
    (length,) = struct.unpack_from("<I", head, 17)
    return head[21 : 21 + length].decode(errors="replace")


def log_of(database: Path) -> Path | None:
    """SQLite's write-ahead log, if a recorder has left messages in it."""
    log = database.with_name(database.name + "-wal")
    return log if log.is_file() and log.stat().st_size > 0 else None


def is_cut(path: Path) -> bool:
    """Whether the file lacks the end that its recorder writes last, or that its header declares."""
    head, size = _head_of(path), path.stat().st_size
    if head.startswith(Format.MCAP.value):
        with path.open("rb") as file:
            file.seek(-len(Format.MCAP.value), io.SEEK_END)
            return file.read() != Format.MCAP.value or size == len(Format.MCAP.value)
    if head.startswith(Format.SQLITE.value) and len(head) >= 100:
        page_bytes, changes, pages = struct.unpack_from(">H6xII", head, 16)
        is_current = struct.unpack_from(">I", head, 92) == (changes,)
        return bool(is_current and size < pages * (65536 if page_bytes == 1 else page_bytes))
    index = re.search(rb"index_pos=(.{8})", head, re.DOTALL)
    return index is None or not 0 < int.from_bytes(index[1], "little") <= size
