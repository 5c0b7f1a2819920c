"""Which scans become frames, and which image or scan of each other sensor goes with each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .bag import Bag
from .errors import BagError, Remarks, counted
from .intake import Losses
from .lidars import Lidar, no_scan
from .messages import SECOND
from .options import ImportOptions
from .survey import Survey
from .timing import Clock, Indices, Stamps, Times, nearest

UNPAIRED = -1
_LONG_PAUSE = 5 * SECOND
# A recorder starts and stops taking its topics at times that differ by up to this.
_RAGGED_END = SECOND // 4


@dataclass(frozen=True)
class Frames:
    """The scans of the drive, in the order of their times."""

    lidar: Lidar
    """The main one."""
    numbers: Indices
    """Among its scans."""
    times: Times
    bag_times: Times

    def __len__(self) -> int:
        return len(self.numbers)

    def only(self, kept: NDArray[np.bool_] | Indices | slice) -> Frames:
        return Frames(self.lidar, self.numbers[kept], self.times[kept], self.bag_times[kept])

    @property
    def stamps(self) -> Stamps:
        return self.lidar.stamps.only(np.sort(self.numbers))

    def are_at_ends(self, is_meant: NDArray[np.bool_]) -> bool:
        """Whether those frames are only a few of the very first and the very last."""
        inner = np.flatnonzero(~is_meant)
        if len(inner) < len(self) / 2 or is_meant[inner[0] : inner[-1]].any():
            return False
        lost = self.times[inner[0]] - self.times[0], self.times[-1] - self.times[inner[-1]]
        return bool(max(lost) <= _RAGGED_END)


def frame_id(index: int) -> str:
    return f"{index:06}"


def choose_frames(
    bag: Bag, found: Survey, lidar: Lidar, clock: Clock, options: ImportOptions, remarks: Remarks
) -> Frames:
    scans = lidar.stamps
    frames = Frames(lidar, np.arange(len(scans)), clock.times(scans), np.array(scans.bag))
    seconds = (frames.bag_times - bag.start) / SECOND
    frames = frames.only((options.start <= seconds) & (seconds < (options.end or np.inf)))
    if not frames:
        raise no_scan(scans.topic, options)
    clock.check_runs(frames.stamps)
    empty, repeats = (
        sum(options.covers(bag.seconds(time)) for time in times)
        for times in (found.empty_clouds[scans.topic], lidar.clouds.repeats)
    )
    ordered = frames.only(np.unique(frames.times, return_index=True)[1])
    for count, fault in [
        (0 if lidar.is_gathered else empty, "with no points"),
        (repeats + len(frames) - len(ordered), "with the time of an earlier scan"),
    ]:
        if count:
            remarks.warnings.append(f"{scans.topic}: left out {counted(count, 'scan')} {fault}")
    if len(pauses := np.diff(ordered.times)) and pauses.max() > _LONG_PAUSE:
        at = bag.seconds(int(ordered.bag_times[pauses.argmax()]))
        remarks.warnings.append(
            f"{scans.topic} at {at:.3f} s: no scan follows for {pauses.max() / SECOND:.1f} s. If "
            "another recording starts there, import it by itself"
        )
    return ordered.only(slice(None, None, options.every))


@dataclass(frozen=True)
class Pairing:
    frames: Frames
    losses: Losses
    clock: Clock
    options: ImportOptions
    remarks: Remarks

    def pair(self, stamps: Stamps, noun: str, way_out: str) -> Indices:
        """For each frame, the place among `stamps` that is nearest in time, or UNPAIRED."""
        frames, clock, most = self.frames, self.clock, self.options.max_time_gap
        is_part = self.options.start or self.options.end
        numbers = stamps.around(frames.bag_times) if is_part else np.arange(len(stamps))
        if not len(numbers):
            raise BagError(
                f"{stamps.topic} has no {noun} near the scans. Take another time, or {way_out}"
            )
        stamps = stamps.only(numbers)
        clock.check_runs(stamps)
        clock.check_shared(stamps, frames.stamps)
        times = clock.times(stamps)
        chosen = nearest(times, frames.times)
        gaps = abs(times[chosen] - frames.times) / SECOND
        if (is_lacking := gaps > most).all():
            raise BagError(
                f"no {noun} of {stamps.topic} is within {most:g} s of a scan: the nearest is "
                f"{gaps.min():.3f} s away. Allow more with --max-time-gap, correct the stamps with "
                f"--time-offset, or {way_out}"
            )
        if lacking := int(is_lacking.sum()):
            is_harmless = lacking <= self.losses.reported[stamps.topic]
            is_harmless = is_harmless or frames.are_at_ends(is_lacking)
            (self.remarks.notes if is_harmless else self.remarks.warnings).append(
                f"{stamps.topic} has no {noun} within {most:g} s of {lacking:,} of the "
                f"{len(frames):,} scans. --max-time-gap allows more"
            )
        return np.where(is_lacking, UNPAIRED, numbers[chosen])
