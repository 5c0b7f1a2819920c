"""Times: which clock to go by, whether the sensors share it, and which messages belong together.

A message's *stamp* is the capture time in its header. Its *bag time* is when it was recorded.
"""

from __future__ import annotations

from array import array
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .bag import Bag
from .errors import BagError, Remarks
from .messages import SECOND, Kind
from .options import ImportOptions

Times = NDArray[np.int64]
Indices = NDArray[np.intp]

# Sensors on one clock reach the recorder with delays that differ by less than this.
_MOST_DELAY = SECOND
_USUAL_DELAY = SECOND // 4
_OTHER_CLOCK = "--clock bag goes by the times of recording instead"


@dataclass
class Stamps:
    """The times of a topic's messages, in the order of recording."""

    topic: str
    header: array[int] = field(default_factory=lambda: array("q"))
    bag: array[int] = field(default_factory=lambda: array("q"))

    def add(self, stamp: int, bag_time: int) -> None:
        self.header.append(stamp)
        self.bag.append(bag_time)

    def __len__(self) -> int:
        return len(self.bag)

    def only(self, numbers: Indices) -> Stamps:
        header, bag = (np.array(times)[numbers].tobytes() for times in (self.header, self.bag))
        return Stamps(self.topic, array("q", header), array("q", bag))

    def around(self, bag_times: Times) -> Indices:
        """The numbers of the messages that were recorded during `bag_times`, or nearly so."""
        recorded = np.array(self.bag)
        first, last = bag_times.min() - _MOST_DELAY, bag_times.max() + _MOST_DELAY
        return np.flatnonzero((first <= recorded) & (recorded <= last))


def nearest(times: Times, wanted: Times) -> Indices:
    """For each wanted time, the index of the nearest of `times`, which may be in any order."""
    order = np.argsort(times, kind="stable")
    ordered = times[order]
    after = np.minimum(np.searchsorted(ordered, wanted), len(times) - 1)
    before = np.maximum(after - 1, 0)
    is_before = abs(wanted - ordered[before]) <= abs(ordered[after] - wanted)
    return order[np.where(is_before, before, after)]


class Clock:
    """Puts the messages of all topics on one time line."""

    def __init__(self, bag: Bag, options: ImportOptions, remarks: Remarks) -> None:
        self._bag, self._choice, self._remarks = bag, options.clock, remarks
        timed = Kind.SCAN, Kind.IMAGE, Kind.TF, Kind.ODOMETRY, Kind.POSE
        self._offsets = {
            bag.require(topic, "--time-offset", *timed): round(seconds * SECOND)
            for topic, seconds in options.time_offset.items()
        }

    def require_offsets_among(self, topics: set[str]) -> None:
        if unused := sorted(set(self._offsets) - topics):
            raise BagError(
                f"--time-offset for {unused[0]} has no effect, because the import takes times only "
                f"from {', '.join(sorted(topics))}"
            )

    def times(self, stamps: Stamps) -> Times:
        times = np.array(stamps.bag if self._choice == "bag" else stamps.header, np.int64)
        return times + self._offsets.get(stamps.topic, 0)

    def check_runs(self, stamps: Stamps) -> None:
        """Refuses stamps that stand still or start again."""
        if self._choice == "bag":
            return
        times = self.times(stamps)
        if len(times) > 1 and len(np.unique(times)) < max(2, len(np.unique(stamps.bag)) / 4):
            raise BagError(
                f"{stamps.topic}: its {len(times):,} messages repeat the header stamp "
                f"{times[-1] / SECOND:.3f} or a few others. {_OTHER_CLOCK}"
            )
        steps = np.diff(times)
        if len(steps) and steps.min() < -_MOST_DELAY:
            at = self._bag.seconds(stamps.bag[int(steps.argmin()) + 1])
            raise BagError(
                f"{stamps.topic} at {at:.3f} s: the header stamps jump back by "
                f"{-steps.min() / SECOND:.3f} s. Take one side of the jump with --start or --end; "
                f"or {_OTHER_CLOCK}"
            )

    def check_shared(self, stamps: Stamps, scans: Stamps) -> None:
        """Refuses a topic whose stamps are on another clock than the scans'.

        The stamps alone cannot show that: a LiDAR on PTP is 37 s ahead, and still finds an image
        for almost every scan. So this compares messages that were recorded at about one time.
        """
        if self._choice is not None:
            return
        recorded, scans_recorded = np.array(stamps.bag), np.array(scans.bag)
        beside = nearest(recorded, scans_recorded)
        ahead = (self.times(stamps) - recorded)[beside] - (self.times(scans) - scans_recorded)
        if np.mean(is_off := abs(ahead) > _MOST_DELAY) > 0.1:
            usual = float(np.median(ahead[is_off]))
            offset = (self._offsets.get(scans.topic, 0) + usual) / SECOND
            raise BagError(
                f"{self._compared(stamps, scans, usual)}, so the two are on different clocks. If "
                f"the LiDAR's is the odd one, --time-offset {scans.topic}={offset:.3f} moves it, "
                "but is too large by the time that a scan takes to reach the recorder, which is "
                "often a whole sweep: subtract that, and test the pairs with frustum check; "
                f"{_OTHER_CLOCK}; and --clock header trusts the stamps as they are"
            )
        if abs(usual := float(np.median(ahead))) > _USUAL_DELAY:
            warning = (
                f"{self._compared(stamps, scans, usual)}. If that is no delay on the way to the "
                "recorder, their clocks differ: correct that with --time-offset"
            )
            if warning not in self._remarks.warnings:
                self._remarks.warnings.append(warning)

    @staticmethod
    def _compared(stamps: Stamps, scans: Stamps, ahead: float) -> str:
        return (
            f"the stamps of {stamps.topic} are {abs(ahead) / SECOND:.3f} s "
            f"{'ahead of' if ahead > 0 else 'behind'} those of {scans.topic} that were recorded "
            "with them"
        )
