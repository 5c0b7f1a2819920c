"""Follows objects over time, with the tracker of `frustum track`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np

from frustum import _core
from frustum._arrays import as_numbers
from frustum.errors import OptionError
from frustum.frame import Frame
from frustum.objects import Found, from_core, to_core


class Tracked(Sequence[Found]):
    """Each frame's objects after tracking. A frame's points are labelled on each access, so a
    long drive need not fit in memory. To keep changes to the objects, make a `list` of it first.
    """

    def __init__(self, frames: Sequence[Frame], found: Sequence[Found] | Mapping[str, Found]):
        self._frames = frames
        self._found = found
        self._places: list[tuple[_core.Tracks, int]] = []  # A frame's recording, and its place.

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, key: int) -> Found: ...
    @overload
    def __getitem__(self, key: slice) -> list[Found]: ...
    def __getitem__(self, key: int | slice) -> Found | list[Found]:
        if isinstance(key, slice):
            return [self[index] for index in range(len(self))[key]]
        if isinstance(key, str):
            raise OptionError(f"tracked frames have numbers, such as drive.ids.index({key!r})")
        tracks, place = self._places[key]
        frame, found = self._input(key)
        listed = tracks.objects(place, _frame_row(frame, found))
        return from_core(listed, is_from_labels=found.is_from_labels)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return f"<Tracked: {len(self)} frames>"

    def _input(self, index: int) -> tuple[Frame, Found]:
        frame = self._frames[index]
        if not isinstance(frame, Frame):
            raise OptionError(f"frames[{index}] is a {type(frame).__name__}, not a frustum.Frame")
        if not isinstance(self._found, Mapping):
            found = self._found[index]
        elif frame.id in self._found:
            found = self._found[frame.id]
        else:
            raise OptionError(f"found has nothing for the frame {frame.id!r}")
        if not isinstance(found, Found):
            raise OptionError(f"found[{index}] is a {type(found).__name__}, not a frustum.Found")
        return frame, found

    def _observe(self) -> tuple[list[_core.Tracks], int]:
        """Returns the recordings, and how many kept objects they have."""
        recordings: dict[str, _Recording] = {}
        kept = 0
        for index in range(len(self._frames)):
            frame, found = self._input(index)
            if frame.sequence not in recordings:
                recordings[frame.sequence] = _Recording(frame, found)
            recording = recordings[frame.sequence]
            self._places.append((recording.tracks, recording.observe(index, frame, found)))
            kept += len(found.objects)
        return [recording.tracks for recording in recordings.values()], kept


class _Recording:
    def __init__(self, first: Frame, found: Found) -> None:
        self.tracks = _core.Tracks(len(first.views) == 1 or found.is_from_labels)
        self._has_poses = first.pose is not None
        self._last_time = -math.inf
        self._count = 0

    def observe(self, index: int, frame: Frame, found: Found) -> int:
        """Returns the frame's place in this recording."""
        if frame.time is None:
            raise OptionError(f"frames[{index}] has no time, which tracking needs")
        if frame.time <= self._last_time:
            raise OptionError(f"frames[{index}] is not later than the frame before it")
        if self._count and frame.time - self._last_time > 3600:
            raise OptionError(
                f"frames[{index}] is over an hour after the frame before it: times must be in "
                "seconds, and each recording needs its own name in `sequence`"
            )
        if (frame.pose is not None) != self._has_poses:
            raise OptionError(f"frames[{index}] differs: all frames need a pose, or none")
        pose = None if frame.pose is None else frame.pose[:3]
        self.tracks.observe(frame.time, pose, _calibrations(frame), to_core(found))
        self._last_time = frame.time
        self._count += 1
        return self._count - 1


def track(
    frames: Sequence[Frame],
    found: Sequence[Found] | Mapping[str, Found],
    *,
    min_track_score: float | None = None,
) -> Tracked:
    """Gives each object a track and a velocity, improves its boxes and points, and fills in the
    frames in which the detector missed it.

    Args:
        frames: A Drive or a list of frames, in the order of time.
        found: What a Segmenter found in each frame, as a list or as Results.
        min_track_score: A track is dropped if its three best boxes score less on average. The
            default is 0.4.
    """
    # The result reads both again later, so it needs lists of its own.
    if isinstance(frames, list) or not isinstance(frames, Sequence):
        frames = list(frames)
    if isinstance(found, list) or not isinstance(found, Sequence | Mapping):
        found = list(found)
    if not isinstance(found, Mapping) and len(found) != len(frames):
        raise OptionError(f"found has {len(found)} entries, but frames has {len(frames)}")
    if min_track_score is not None and not 0 <= min_track_score <= 1:
        raise OptionError(f"min_track_score is {min_track_score}, but must be from 0 to 1")

    tracked = Tracked(frames, found)
    recordings, kept_before = tracked._observe()
    next_id = 1
    for tracks in recordings:
        next_id = tracks.settle_ids(next_id)
    for tracks in recordings:
        next_id = tracks.find(min_track_score, next_id)
    for index, (tracks, place) in enumerate(tracked._places):
        tracks.look(place, _frame_row(*tracked._input(index)))
    links = _core.LinkCount()
    for tracks in recordings:
        tracks.finish(links)
    links.warn_if_few(kept_before, len(frames))
    return tracked


def _calibrations(frame: Frame) -> list[_core.Calibration]:
    return [view.camera._calibration for view in frame.views]


def _frame_row(frame: Frame, found: Found) -> _core.FrameRow:
    instances = as_numbers("point_instances", found.point_instances).ravel()
    if instances.max(initial=0) > len(found.objects):
        raise OptionError("point_instances has numbers of objects that found.objects lacks")
    numbers = np.ascontiguousarray(instances, np.int32)
    return frame.points, _calibrations(frame), to_core(found), numbers
