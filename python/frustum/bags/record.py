"""The *record* of an import, which lies in the drive: what the drive was made from, and how."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from .errors import BagError
from .files import Recording
from .options import ImportOptions, flag_of

RECORD_FILE = "bag.json"
_VERSION = 2

T = TypeVar("T")


@dataclass(frozen=True)
class Record:
    bag: list[dict[str, Any]]
    """The name, size and time of change of each of the bag's files."""
    flags: dict[str, Any]
    """Those that were given."""
    lidar_frame: str
    world_frame: str | None
    images: dict[str, int]
    """How many each camera has."""
    lidars: dict[str, int]
    """How many scans each further LiDAR has."""
    warnings: list[str]
    scans: dict[str, tuple[int, int]]
    """By a frame's id: the scan's time and its bag time, in nanoseconds."""


def describe_bag(recording: Recording) -> list[dict[str, Any]]:
    """Leaves out the folder, so that a bag may be moved."""
    files = [file.resolve() for file in recording.files]
    return [
        {"name": file.name, "bytes": file.stat().st_size, "changed": file.stat().st_mtime_ns}
        for file in sorted(files, key=lambda file: file.name)
    ]


def describe_flags(options: ImportOptions) -> dict[str, Any]:
    """A file that a flag names is described by its checksum."""
    usual = ImportOptions()
    given = {
        flag_of(field.name): getattr(options, field.name)
        for field in dataclasses.fields(options)
        if getattr(options, field.name) != getattr(usual, field.name)
    }
    text = json.dumps(given, default=lambda path: hashlib.sha256(path.read_bytes()).hexdigest())
    return dict(json.loads(text))


def write_record(drive: Path, record: Record) -> None:
    members = {"format_version": _VERSION} | vars(record)
    lines = ",\n".join(f'  "{key}": {json.dumps(value)}' for key, value in members.items())
    (drive / RECORD_FILE).write_text(f"{{\n{lines}\n}}\n", "utf-8")


def read_record(drive: Path) -> Record | None:
    """None for a folder that no import has made."""
    path = drive / RECORD_FILE
    if not path.is_file():
        return None
    try:
        stored = json.loads(path.read_bytes())
        if (version := _as(int, stored["format_version"])) > _VERSION:
            raise BagError(f"is of version {version}, which needs a later frustum", path)
        if version == 1:
            stored = _upgraded(stored)
        world = stored["world_frame"]
        return Record(
            bag=_as(list, stored["bag"]),
            flags=_as(dict, stored["flags"]),
            lidar_frame=_as(str, stored["lidar_frame"]),
            world_frame=None if world is None else _as(str, world),
            images={name: _as(int, count) for name, count in _as(dict, stored["images"]).items()},
            lidars={name: _as(int, count) for name, count in _as(dict, stored["lidars"]).items()},
            warnings=_as(list, stored["warnings"]),
            scans={
                name: (_as(int, time), _as(int, bag_time))
                for name, (time, bag_time) in _as(dict, stored["scans"]).items()
            },
        )
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise BagError(f"is damaged, or is no record of an import: {cause}", path) from error


def _upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 knew one LiDAR."""
    flags = _as(dict, stored["flags"])
    topics = {"--lidar": [flags["--lidar"]]} if "--lidar" in flags else {}
    return stored | {"flags": flags | topics, "lidars": {}}


def _as(kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{str(value)[:40]!r} is no {kind.__name__}")
    return value
