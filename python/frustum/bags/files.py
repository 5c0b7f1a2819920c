"""Which files make up a recording."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from .errors import BagError

METADATA = "metadata.yaml"
_SUFFIXES = (".bag", ".mcap", ".db3")
# `rosbag record --split` writes NAME_DATE_0.bag or NAME_0.bag, and ROS 2 writes NAME_0.mcap.
_SPLIT_NAME = re.compile(r"(.*?)_?(?:\d{4}(?:-\d\d){5})?_\d+")


def find_parts(paths: Iterable[Path]) -> list[Path]:
    """The bag files and ROS 2 bag folders that `paths` stand for, each once."""
    parts: dict[Path, Path] = {}
    for path in paths:
        for part in _parts_at(path):
            parts.setdefault(part.resolve(), part)
    return sorted(part for real, part in parts.items() if real.parent not in parts)


def _parts_at(path: Path) -> list[Path]:
    if not path.exists():
        raise BagError("there is no such file or folder", path)
    if not path.is_dir():
        return [path.parent if path.name == METADATA else path]
    if (path / METADATA).exists():
        return [path]
    if files := _bag_files_in(path):
        return files
    raise BagError(f"is no bag: it holds neither {METADATA} nor a .bag, .mcap or .db3 file", path)


def _bag_files_in(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(path for path in files if path.suffix in _SUFFIXES and path.is_file())


def files_of(part: Path) -> list[Path]:
    """The files that hold a part's content."""
    if not part.is_dir():
        return [part]
    return [part / METADATA, *_bag_files_in(part), *sorted(part.glob("*.zstd"))]


def other_parts(parts: list[Path]) -> list[Path]:
    """Files that seem to be split from the same recording as `parts`, but are not among them."""

    def series(path: Path) -> tuple[str, str] | None:
        match = _SPLIT_NAME.fullmatch(path.stem)
        return (match[1], path.suffix) if match else None

    split = [part for part in parts if part.is_file() and series(part)]
    wanted = {(part.parent, series(part)) for part in split}
    beside = (path for folder in {part.parent for part in split} for path in _bag_files_in(folder))
    return sorted({path for path in beside if (path.parent, series(path)) in wanted} - set(parts))
