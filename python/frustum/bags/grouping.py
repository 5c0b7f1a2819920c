"""`frustum-bag list`: which of a folder's bag files belong to one recording."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from pathlib import Path

from .files import Part, find_recording
from .messages import SECOND, Kind, kind_of
from .parts import MOST_PAUSE, Span, span_of

# A recorder that starts a new file takes no longer, and its files overlap by no more.
_MOST_SEAM = 2 * SECOND

_Spans = dict[Part, Span | None]


def list_recordings(folder: Path) -> list[list[Path]]:
    recording = find_recording([folder])
    if recording.listings:
        groups = [recording.parts]
    else:
        spans = {part: span_of(part.path) for part in recording.parts}
        known = [(part, span) for part, span in spans.items() if span]
        pairs = [
            (first[0], second[0])
            for first, second in itertools.permutations(known, 2)
            if _goes_on(*first, *second) or _is_beside(*first, *second)
        ]
        groups = _join(spans, pairs + _by_names(spans, _join(spans, pairs)))
    return [[copy for part in group for copy in part.copies] for group in groups]


def _has_scans(span: Span) -> bool:
    return any(kind_of(topic.type) is Kind.SCAN for topic in span.topics)


def _goes_on(first: Part, before: Span, second: Part, after: Span) -> bool:
    """Whether the second file is the next part of a split bag."""
    pause = after.start - before.end
    shorter = min(before.end - before.start, after.end - after.start)
    if after.start <= before.start or not -min(_MOST_SEAM, shorter // 2) <= pause <= MOST_PAUSE:
        return False
    if first.place and second.place and first.place[0] == second.place[0]:
        return first.place[1] < second.place[1]
    return pause <= _MOST_SEAM and not before.names.isdisjoint(after.names)


def _is_beside(first: Part, one: Span, second: Part, other: Span) -> bool:
    """Whether the second file is a copy in another format, or has more topics of the same time."""
    if max(one.start, other.start) > min(one.end, other.end):
        return False
    is_copy = Path(first.name).stem == Path(second.name).stem
    return is_copy or not _has_scans(other) or one.names.isdisjoint(other.names)


def _by_names(spans: _Spans, groups: list[list[Part]]) -> list[tuple[Part, Part]]:
    """A file of unknown time joins its series, unless that holds several recordings."""
    series: dict[object, list[Part]] = {}
    for part in spans:
        series.setdefault(part.place[0] if part.place else part, []).append(part)
    pairs: list[tuple[Part, Part]] = []
    for parts in series.values():
        if sum(any(spans[one] for one in group if one in parts) for group in groups) <= 1:
            pairs += itertools.pairwise(parts)
    return pairs


def _join(parts: Iterable[Part], pairs: list[tuple[Part, Part]]) -> list[list[Part]]:
    leaders = {part: part for part in parts}
    for first, second in pairs:
        kept, given_up = leaders[first], leaders[second]
        leaders = {part: kept if one == given_up else one for part, one in leaders.items()}
    groups: dict[Part, list[Part]] = {}
    for part, leader in leaders.items():
        groups.setdefault(leader, []).append(part)
    return list(groups.values())
