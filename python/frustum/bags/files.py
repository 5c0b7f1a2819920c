"""Which files make up a recording."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .errors import BagError
from .metadata import METADATA, Listing, read_listing

# `rosbag record` adds .active until a file is whole, and `rosbag reindex` keeps a copy with .orig.
_NAME = re.compile(
    r"(?P<stem>[^.].*?)(\.orig)?(?P<format>\.(bag|mcap|db3))(\.orig)?(\.active)?"
    r"(\.(zstd?|gz|bz2|xz|lz4))?"
)
# `rosbag record --split` writes NAME_DATE_0.bag or NAME_0.bag, and ROS 2 writes NAME_0.mcap.
_SPLIT_STEM = re.compile(r"(?P<series>.*?)_?(\d{4}(-\d\d){5})?_(?P<number>\d+)")


@dataclass(frozen=True)
class Part:
    """A stretch of a recording, which may lie in several files, such as plain and packed."""

    copies: tuple[Path, ...]
    """The one to try first comes first."""

    @property
    def path(self) -> Path:
        return self.copies[0]

    @property
    def name(self) -> str:
        return _part_name(self.path.name)

    @property
    def has_bag_name(self) -> bool:
        return bool(_NAME.fullmatch(self.path.name))

    @property
    def place(self) -> tuple[tuple[Path, str], int] | None:
        """The series of split files that its name puts it in, and its number there."""
        named = _NAME.fullmatch(self.path.name)
        if not named or not (split := _SPLIT_STEM.fullmatch(named["stem"])):
            return None
        return (self.path.parent.resolve(), split["series"] + named["format"]), int(split["number"])


@dataclass
class Recording:
    parts: list[Part] = field(default_factory=list)
    """In the natural order of their names."""
    listings: list[Listing] = field(default_factory=list)
    name: str = ""

    @property
    def files(self) -> list[Path]:
        copies = (copy for part in self.parts for copy in part.copies)
        return [*(listing.path for listing in self.listings), *copies]


def find_recording(paths: Iterable[Path]) -> Recording:
    """A folder stands for all of its bag files, whether or not its metadata lists them."""
    named = {path.resolve(): path for path in map(_folder_or_file, paths)}
    folders = [path for path in named.values() if path.is_dir()]
    listings = [read_listing(one / METADATA) for one in folders if (one / METADATA).is_file()]
    files = [path for path in named.values() if not path.is_dir()]
    for folder in folders:
        if not (found := _bag_files_in(folder)):
            raise BagError("is no bag: it holds no .bag, .mcap or .db3 file", folder)
        files += found
    more = f" and {len(named) - 1} more" if len(named) > 1 else ""
    return Recording(_as_parts(files), listings, f"{min(named.values())}{more}")


def _folder_or_file(path: Path) -> Path:
    if not path.exists():
        raise BagError("there is no such file or folder", path)
    return path.parent if path.name == METADATA else path


def _bag_files_in(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if _NAME.fullmatch(path.name) and not path.is_dir()]


def _part_name(file_name: str) -> str:
    match = _NAME.fullmatch(file_name)
    return match["stem"] + match["format"] if match else file_name


def _as_parts(files: list[Path]) -> list[Part]:
    copies: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for file in {file.resolve(): file for file in files}.values():
        copies[file.parent.resolve(), _part_name(file.name)].append(file)
    parts = (Part(tuple(sorted(its, key=_plainest_first))) for its in copies.values())
    return sorted(parts, key=lambda part: _natural_order(str(part.path)))


def _plainest_first(path: Path) -> tuple[bool, int, str]:
    return ".orig." in path.name, len(path.name), path.name


def _natural_order(text: str) -> list[str]:
    return [word.zfill(30) if word.isdigit() else word for word in re.split(r"(\d+)", text)]


def neighbours(parts: list[Part]) -> list[Part]:
    """Files that are named as further parts of the same series, the nearest in number first."""
    places = [part.place for part in parts if part.place]
    taken = {(part.path.parent.resolve(), part.name) for part in parts}
    folders = {part.path.parent for part in parts if part.place}
    found = []
    for other in _as_parts([file for folder in folders for file in _bag_files_in(folder)]):
        if (place := other.place) and (place[0][0], other.name) not in taken:
            steps = [abs(number - place[1]) for series, number in places if series == place[0]]
            found += [(min(steps), other)] if steps else []
    return [other for _, other in sorted(found, key=lambda entry: entry[0])]


def missing_parts(recording: Recording) -> list[str]:
    """A sentence for each part that the metadata lists in vain, or that the numbers skip."""
    faults = []
    for listing in recording.listings:
        folder = listing.path.parent.resolve()
        held = {part.name for part in recording.parts if part.path.parent.resolve() == folder}
        lacking = [name for name in listing.files if _part_name(name) not in held]
        are_renamed = len(lacking) == len(listing.files) == len(held)
        if lacking and not are_renamed:
            faults.append(f"{listing.path} lists {', '.join(lacking)}, which the folder lacks")
    return faults or _skipped_numbers(recording.parts)


def _skipped_numbers(parts: list[Part]) -> list[str]:
    return [
        f"a part seems to be missing between {first.path} and {second.path.name}"
        for first, second in itertools.pairwise(parts)
        if first.place and second.place and first.place[0] == second.place[0]
        if second.place[1] - first.place[1] > 1
    ]
