"""Follows objects over time, live or with the tracker of `frustum track`."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np

from frustum import _core, _progress
from frustum.drive import Path
from frustum.errors import OptionError, warn
from frustum.frame import Frame
from frustum.objects import Found, from_core, instances_of, to_core

_LONGEST_STEP = 3600  # In seconds. Beyond it, the times are probably in another unit.


class Tracker:
    """Follows objects as their frames arrive. It never looks ahead, and its memory is bounded.

    Frames with no poses get them from their scans. Use a Tracker of its own for each recording.
    """

    def __init__(self) -> None:
        self._native = _core.Tracker()
        self._lock = threading.Lock()
        self._time: float | None = None

    def update(self, frame: Frame, found: Found) -> Found:
        """Gives each of `found.objects` a `track` and a `velocity`, and returns `found`.

        The frame needs a time, which must be later than that of the frame before it.
        """
        for name, value, kind in (("frame", frame, Frame), ("found", found, Found)):
            if not isinstance(value, kind):
                raise OptionError(
                    f"{name} is a {type(value).__name__}, not a frustum.{kind.__name__}"
                )
        _require_next("frame", frame, None)
        with self._lock:
            before, self._time = self._time, frame.time
            if before is not None and (frame.time or 0) - before > _LONGEST_STEP:
                warn("a frame is over an hour after the one before it: are the times in seconds?")
            rows = self._native.update(frame_row(frame, found, with_points=True))
        for one, (number, velocity) in zip(found.objects, rows, strict=False):
            one.track, one.velocity = number, velocity
        return found


class Tracked(Sequence[Found]):
    """Each frame's objects after tracking. A frame's points are labelled on each access, so a
    long drive need not fit in memory. To keep changes to the objects, make a `list` of it first.
    """

    def __init__(
        self,
        frames: Sequence[Frame],
        found: Sequence[Found] | Mapping[str, Found],
        min_track_score: float | None,
        refiner: Path | None,
    ):
        self._frames = frames
        self._found = found
        sequences = self._sequences()
        order = [index for sequence in sequences for index in sequence]
        self._numbers = {index: number for number, index in enumerate(order)}
        self._tracks = _core.refine(
            [len(sequence) for sequence in sequences],
            lambda number, with_points: frame_row(*self._input(order[number]), with_points),
            min_track_score,
            all(self._input(sequence[0])[1].is_from_labels for sequence in sequences),
            None if refiner is None else os.fspath(refiner),
        )

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, key: int) -> Found: ...
    @overload
    def __getitem__(self, key: slice) -> list[Found]: ...
    def __getitem__(self, key: int | slice) -> Found | list[Found]:
        if isinstance(key, slice):
            return [self[index] for index in range(len(self))[key]]
        if isinstance(key, str):
            raise OptionError(f"tracked frames have numbers, such as drive.ids.index({key!r})")
        number = self._numbers[range(len(self))[key]]
        frame, found = self._input(key)
        listed = self._tracks.objects(number, frame_row(frame, found, with_points=True))
        return from_core(listed, is_from_labels=found.is_from_labels)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return f"<Tracked: {len(self)} frames>"

    def _frame(self, index: int) -> Frame:
        frame = self._frames[index]
        if not isinstance(frame, Frame):
            raise OptionError(f"frames[{index}] is a {type(frame).__name__}, not a frustum.Frame")
        return frame

    def _input(self, index: int) -> tuple[Frame, Found]:
        frame = self._frame(index)
        if not isinstance(self._found, Mapping):
            found = self._found[index]
        elif frame.id in self._found:
            found = self._found[frame.id]
        else:
            raise OptionError(f"found has nothing for the frame {frame.id!r}")
        if not isinstance(found, Found):
            raise OptionError(f"found[{index}] is a {type(found).__name__}, not a frustum.Found")
        return frame, found

    def _sequences(self) -> list[list[int]]:
        """For each recording, the places of its frames."""
        sequences: dict[str, list[int]] = {}
        latest: dict[str, Frame] = {}
        for index in range(len(self._frames)):
            frame = self._frame(index)
            _require_next(f"frames[{index}]", frame, latest.get(frame.sequence))
            latest[frame.sequence] = frame
            sequences.setdefault(frame.sequence, []).append(index)
        return list(sequences.values())


def _require_next(name: str, frame: Frame, before: Frame | None) -> None:
    if frame.time is None:
        raise OptionError(f"{name} has no time, which tracking needs")
    if before is None or before.time is None:
        return
    if frame.time <= before.time:
        raise OptionError(f"{name} is not later than the frame before it")
    if frame.time - before.time > _LONGEST_STEP:
        raise OptionError(
            f"{name} is over an hour after the frame before it: times must be in seconds, and "
            "each recording needs its own name in `sequence`"
        )


def track(
    frames: Sequence[Frame],
    found: Sequence[Found] | Mapping[str, Found],
    *,
    min_track_score: float | None = None,
    track_refiner: Path | None = None,
    progress: bool | None = None,
) -> Tracked:
    """Gives each object a track and a velocity, improves its boxes and points, and fills in the
    frames in which the detector missed it.

    Args:
        frames: A Drive or a list of frames, in the order of time.
        found: What a Segmenter found in each frame, as a list or as Results.
        min_track_score: A track is dropped if its three best boxes score less on average. The
            default is 0.4.
        track_refiner: A track refiner or its training run, in place of the bundled one.
        progress: Whether to show progress bars. By default, terminals and notebooks get them.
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

    with _progress.showing(progress):
        return Tracked(frames, found, min_track_score, track_refiner)


def frame_row(frame: Frame, found: Found, with_points: bool) -> _core.FrameRow:
    points = (frame.points, instances_of(found)) if with_points else None
    pose = None if frame.pose is None else np.ascontiguousarray(frame.pose[:3])
    return frame.time or 0.0, pose, frame.up, len(frame.views), to_core(found), points
