"""Copies of unfinished or compressed bag files, in a form that the readers open.

A cut file keeps every message that lies whole before the cut. The original is never changed.
"""

from __future__ import annotations

import io
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import zstandard
from mcap import records
from mcap.stream_reader import StreamReader
from mcap.writer import CompressionType, Writer
from rosbags import rosbag1
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32
from rosbags.typesys.msg import normalize_msgtype

from .formats import Format, format_of, mcap_profile

T = TypeVar("T")

# Small, since a few bytes of zstd may unpack to very many.
_PACKED_BYTES = 1 << 14
_LARGEST_PAGE = 1 << 16


def unpack(source: Path, target: Path) -> bool:
    """Unpacks a zstd file as far as it is sound, and returns whether that is all of it."""
    frame = zstandard.ZstdDecompressor().decompressobj()
    with source.open("rb") as packed, target.open("wb") as plain:
        try:
            while block := (frame.eof and frame.unused_data) or packed.read(_PACKED_BYTES):
                if frame.eof:
                    frame = zstandard.ZstdDecompressor().decompressobj()
                plain.write(frame.decompress(block))
        except zstandard.ZstdError:
            return False
    return frame.eof


def apply_log(database: Path, log: Path, target: Path) -> None:
    shutil.copyfile(database, target)
    shutil.copyfile(log, f"{target}-wal")
    with closing(sqlite3.connect(target)) as opened, suppress(sqlite3.DatabaseError):
        opened.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def salvage(source: Path, target: Path) -> None:
    copy = {Format.ROS1: _copy_ros1, Format.MCAP: _copy_mcap, Format.SQLITE: _copy_database}
    copy[format_of(source)](source, target)


def _until_damage(items: Iterable[T]) -> Iterator[T]:
    """Damage makes the readers and their decompressors raise errors of every kind."""
    with suppress(Exception):
        yield from items


def _copy_mcap(source: Path, target: Path) -> None:
    schemas, channels = {0: 0}, {}
    with source.open("rb") as cut, target.open("wb") as whole:
        writer = Writer(whole, compression=CompressionType.NONE)
        writer.start(mcap_profile(source))
        reader = StreamReader(cut, validate_crcs=True, record_size_limit=source.stat().st_size)
        for one in _until_damage(reader.records):
            if isinstance(one, records.Schema) and one.id not in schemas:
                schemas[one.id] = writer.register_schema(one.name, one.encoding, one.data)
            elif isinstance(one, records.Channel) and one.id not in channels:
                schema = schemas.get(one.schema_id, 0)
                channels[one.id] = writer.register_channel(one.topic, one.message_encoding, schema)
            elif isinstance(one, records.Message) and one.channel_id in channels:
                writer.add_message(channels[one.channel_id], one.log_time, one.data, one.log_time)
        writer.finish()  # type: ignore[no-untyped-call]


def _copy_ros1(source: Path, target: Path) -> None:
    connections, by_topic = {}, {}
    with source.open("rb") as cut, rosbag1.Writer(target) as writer:
        cut.readline()
        for header, data in _until_damage(_ros1_records(cut)):
            if header.get_uint8("op") == RecordType.CONNECTION:
                stated = Header.read(io.BytesIO(len(data).to_bytes(4, "little") + data))
                key = header.get_string("topic"), normalize_msgtype(stated.get_string("type"))
                if key not in by_topic:
                    by_topic[key] = writer.add_connection(*key, msgdef="-", md5sum="*")
                connections[header["conn"]] = by_topic[key]
            elif header.get_uint8("op") == RecordType.MSGDATA and header["conn"] in connections:
                writer.write(connections[header["conn"]], header.get_time("time"), data)


def _ros1_records(file: BinaryIO) -> Iterator[tuple[Header, bytes]]:
    """The records of an uncompressed chunk count as the file's own, so its size is not needed."""
    while file.read(1):
        file.seek(-1, io.SEEK_CUR)
        header, size = Header.read(file), read_uint32(file)
        if header.get_uint8("op") != RecordType.CHUNK:
            yield header, read_bytes(file, size)
        elif (compression := header.get_string("compression")) != "none":
            yield from _ros1_records(io.BytesIO(decompressors[compression](read_bytes(file, size))))


def _copy_database(source: Path, target: Path) -> None:
    readable = target.with_name(f"{target.name}.cut")
    _copy_whole_pages(source, readable)
    with closing(sqlite3.connect(readable)) as cut, closing(sqlite3.connect(target)) as whole:
        cut.execute("PRAGMA writable_schema = ON")  # Else SQLite refuses a file that is too short.
        whole.execute(
            "CREATE TABLE topics (id INTEGER PRIMARY KEY, name, type, serialization_format)"
        )
        whole.execute("CREATE TABLE messages (id INTEGER PRIMARY KEY, topic_id, timestamp, data)")
        whole.execute("CREATE INDEX times ON messages (timestamp)")
        for table, columns in [
            ("topics", "id, name, type, serialization_format"),
            ("messages", "id, topic_id, timestamp, data"),
        ]:
            rows = _until_damage(_rows(cut, table, columns))
            whole.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
        whole.commit()
    readable.unlink()


def _copy_whole_pages(source: Path, target: Path) -> None:
    """SQLite would fill a cut page with zeros, which would then be taken for points or pixels."""
    shutil.copyfile(source, target)
    with target.open("r+b") as file:
        stated = int.from_bytes(file.read(18)[16:], "big")
        page_bytes = stated if stated > 1 else _LARGEST_PAGE
        file.truncate(target.stat().st_size // page_bytes * page_bytes)


def _rows(database: sqlite3.Connection, table: str, columns: str) -> Iterator[Any]:
    """One at a time, since a cursor reads ahead, and would lose the last sound row."""
    query, last = f"SELECT {columns} FROM {table} WHERE id > ? ORDER BY id LIMIT 1", -1
    while row := database.execute(query, [last]).fetchone():
        yield row
        last = row[0]
