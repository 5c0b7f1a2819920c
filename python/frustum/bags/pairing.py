"""Which scans become frames, and which image of each camera goes with each of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .bag import Bag
from .errors import BagError, Remarks, counted
from .messages import SECOND
from .options import ImportOptions
from .survey import Survey
from .timing import Clock, Indices, Stamps, Times, nearest

NO_IMAGE = -1
_LONG_PAUSE = 5 * SECOND
# A recorder starts and stops taking its topics at times that differ by up to this.
_RAGGED_END = SECOND // 4


@dataclass(frozen=True)
class Frames:
    """The scans of the drive, in the order of their times."""

    numbers: Indices
    """Among the surveyed scans."""
    times: Times
    bag_times: Times

    def __len__(self) -> int:
        return len(self.numbers)

    def only(self, kept: NDArray[np.bool_] | Indices | slice) -> Frames:
        return Frames(self.numbers[kept], self.times[kept], self.bag_times[kept])

    def stamps(self, scans: Stamps) -> Stamps:
        return scans.only(np.sort(self.numbers))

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
    bag: Bag, found: Survey, clock: Clock, options: ImportOptions, remarks: Remarks
) -> Frames:
    scans = found.scans.stamps
    frames = Frames(np.arange(len(scans)), clock.times(scans), np.array(scans.bag))
    seconds = (frames.bag_times - bag.start) / SECOND
    frames = frames.only((options.start <= seconds) & (seconds < (options.end or np.inf)))
    is_empty = np.isin(found.scans.numbers[frames.numbers], list(found.empty_scans))
    frames = frames.only(~is_empty)
    if not frames:
        span = " between --start and --end" if options.start or options.end else ""
        raise BagError(f"{scans.topic} has no scan with points{span}")
    clock.check_runs(frames.stamps(scans))
    ordered = frames.only(np.unique(frames.times, return_index=True)[1])
    for count, fault in [
        (int(is_empty.sum()), "with no points"),
        (len(frames) - len(ordered), "with the time of an earlier scan"),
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


def pair(
    topic: str,
    found: Survey,
    frames: Frames,
    clock: Clock,
    options: ImportOptions,
    remarks: Remarks,
) -> Indices:
    """For each frame, the number of the image that is nearest in time, or NO_IMAGE."""
    images, scans = found.images[topic].stamps, found.scans.stamps
    others = "name only the other cameras with --camera"
    is_part = options.start or options.end
    numbers = images.around(frames.bag_times) if is_part else np.arange(len(images))
    if not len(numbers):
        raise BagError(
            f"{images.topic} has no image near the scans. Take another time, or {others}"
        )
    images = images.only(numbers)
    clock.check_runs(images)
    clock.check_shared(images, frames.stamps(scans))
    times = clock.times(images)
    chosen = nearest(times, frames.times)
    gaps = abs(times[chosen] - frames.times) / SECOND
    is_paired = gaps <= options.max_time_gap
    if not is_paired.any():
        raise BagError(
            f"no image of {images.topic} is within {options.max_time_gap:g} s of a scan: the "
            f"nearest is {gaps.min():.3f} s away. Allow more with --max-time-gap, correct the "
            f"stamps with --time-offset, or {others}"
        )
    if not is_paired.all():
        is_explained = (~is_paired).sum() <= found.losses.reported[topic]
        (
            remarks.notes if is_explained or frames.are_at_ends(~is_paired) else remarks.warnings
        ).append(
            f"{images.topic} has no image within {options.max_time_gap:g} s of "
            f"{(~is_paired).sum():,} of the {len(frames):,} scans. --max-time-gap allows more"
        )
    return np.where(is_paired, numbers[chosen], NO_IMAGE)
