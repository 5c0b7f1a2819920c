"""Opens the parts of a recording. Each is read as far as it can be, or is named in a warning."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from . import salvage
from .errors import BagError, Remarks
from .files import Part, Recording, missing_parts, neighbours
from .formats import Format, format_of, is_cut, log_of
from .messages import SECOND
from .result_messages import MARKERS, TOPIC_TYPES
from .staging import temporary_folder
from .storage import Storage, Topic, blaming, open_storage

# Files that are further apart in time are separate recordings, whatever their names say.
MOST_PAUSE = 60 * SECOND


def open_parts(recording: Recording, stack: ExitStack, remarks: Remarks) -> list[Storage]:
    """`stack` closes them."""
    folder = stack.enter_context(temporary_folder())
    spare_paths = (folder / str(number) for number in itertools.count())
    storages, faults = [], []
    for part in recording.parts:
        try:
            storages.append(_open_part(part, spare_paths, stack, remarks))
        except BagError as error:
            if not part.has_bag_name:
                raise
            faults.append(error)
    lost = faults if storages else faults[1:]
    remarks.warnings += [f"{error.path} is left out: it {error.cause}" for error in lost]
    remarks.warnings += missing_parts(recording)
    if not storages:
        raise faults[0]
    _name_neighbours(recording, storages, remarks)
    return _without_copies(_without_exports(storages, remarks), remarks)


def _open_part(
    part: Part, spare_paths: Iterator[Path], stack: ExitStack, remarks: Remarks
) -> Storage:
    """Takes the first copy that is whole, or else the one of which most can be read."""
    unfinished, faults = [], []
    for path in part.copies:
        try:
            with blaming(path, "cannot be opened"):
                storage, is_whole = _open_file(path, spare_paths.__next__, stack)
        except BagError as error:
            faults.append(error)
            continue
        if is_whole:
            return storage
        unfinished.append(storage)
    if not unfinished:
        raise faults[0]
    best = max(unfinished, key=_count)
    if not _count(best):
        raise BagError(f"{_cut_off(best.path)}, and holds no whole message", best.path)
    remarks.warnings.append(
        f"{best.path} {_cut_off(best.path)}. Its first {(best.end - best.start) / SECOND:.1f} s "
        "are read"
    )
    return best


def _open_file(path: Path, spare: Callable[[], Path], stack: ExitStack) -> tuple[Storage, bool]:
    """The storage, and whether the file is whole."""
    content, is_whole = path, True
    if format_of(path) is Format.ZSTD:
        is_whole = salvage.unpack(path, content := spare())
        if not is_whole and not content.stat().st_size:
            raise BagError(f"{_cut_off(path)}, and holds no whole message")
    elif format_of(path) is Format.SQLITE and (log := log_of(path)):
        salvage.apply_log(path, log, content := spare())
    if not is_cut(content):
        try:
            return open_storage(path, content, spare, stack), is_whole
        except Exception as error:
            if not _shows_unfinished(error, format_of(content)):
                raise
    with blaming(path, _cut_off(path)):
        salvage.salvage(content, saved := spare())
        return open_storage(path, saved, spare, stack), False


def _shows_unfinished(error: Exception, found: Format) -> bool:
    """A file's header does not always tell that the file's end was never written."""
    sign = {Format.ROS1: "index", Format.SQLITE: "malformed"}.get(found)
    return sign is not None and sign in str(error).lower()


def _cut_off(path: Path) -> str:
    return f"is cut off after {path.stat().st_size:,} bytes, or its recorder did not finish"


def _count(storage: Storage) -> int:
    return sum(topic.count for topic in storage.topics)


def _without_exports(storages: list[Storage], remarks: Remarks) -> list[Storage]:
    """Results that were exported into the bag's folder are no part of the recording."""
    kept = []
    for storage in storages:
        names = {topic.name for topic in storage.topics}
        if len(storages) > 1 and {MARKERS} <= names <= set(TOPIC_TYPES):
            remarks.notes.append(f"{storage.path} is left out, because it holds frustum's results")
        else:
            kept.append(storage)
    return kept


def _without_copies(storages: list[Storage], remarks: Remarks) -> list[Storage]:
    """A copy under another name or in another format has the same times and counts."""
    kept: dict[object, Storage] = {}
    for storage in filter(_count, storages):
        names = frozenset(topic.name for topic in storage.topics if topic.count)
        first = kept.setdefault((storage.start, storage.end, _count(storage), names), storage)
        if first is not storage:
            remarks.notes.append(f"{storage.path} is left out, as a copy of {first.path.name}")
    return list(kept.values())


def _name_neighbours(recording: Recording, storages: list[Storage], remarks: Remarks) -> None:
    start, end = min(one.start for one in storages), max(one.end for one in storages)
    others = neighbours(recording.parts)
    # If the next file on either side is another recording, so are those beyond it.
    if near := [one for one in others[:2] if not _is_far(one.path, start, end)]:
        more = f", and so may {len(others) - 1} more" if len(others) > 1 else ""
        remarks.warnings.append(
            f"{near[0].path} seems to be another part of this recording{more}. Name all parts, or "
            "their folder, to read all of it"
        )


def _is_far(path: Path, start: int, end: int) -> bool:
    other = span_of(path)
    return other is not None and max(other.start - end, start - other.end) > MOST_PAUSE


@dataclass(frozen=True)
class Span:
    """When a file was recorded, and the topics that have messages in it."""

    start: int
    end: int
    topics: list[Topic]

    @property
    def names(self) -> set[str]:
        return {topic.name for topic in self.topics}


def span_of(path: Path) -> Span | None:
    """None for a file that is broken, or whose times take long to learn, as if it is compressed."""
    with suppress(BagError), blaming(path, ""), ExitStack() as stack:
        if format_of(path) is not Format.ZSTD and not is_cut(path):
            folder = stack.enter_context(temporary_folder())
            storage = open_storage(path, path, lambda: folder / "link", stack)
            if topics := [topic for topic in storage.topics if topic.count]:
                return Span(storage.start, storage.end, topics)
    return None
