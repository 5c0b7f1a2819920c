"""Which of a sensor's messages can be used. A broken one is left out, and named in a warning."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from .bag import Bag
from .clouds import Cloud, positions_of
from .errors import BagError, Remarks, counted
from .gathering import view_of
from .messages import SECOND, Message
from .options import ImportOptions
from .rigid import Floats
from .timing import Indices, Stamps

_MOST_NAMED = 5
"""Of a topic's lost messages."""
_MOST_BETWEEN_REPEATS = 16


class Losses:
    """The messages that were left out. Those outside --start and --end are of no concern."""

    def __init__(self, bag: Bag, options: ImportOptions) -> None:
        self._bag, self._options = bag, options
        self._lost: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self.reported: Counter[str] = Counter()
        """How many each topic has lost."""

    def add(self, topic: str, bag_time: int, cause: str) -> None:
        if self._options.covers(self._bag.seconds(bag_time)):
            self._lost[topic].append((bag_time, cause))

    @contextmanager
    def tolerating(self, message: Message) -> Iterator[None]:
        try:
            yield
        except BagError as error:
            cause = error.cause.removeprefix(f"{message.place}: ")
            self.add(message.topic, message.bag_time, cause)

    def report(self, remarks: Remarks) -> None:
        """Warns of those that were added since the last report."""
        for topic, lost in sorted(self._lost.items()):
            self.reported[topic] += len(lost)
            places = [(f"{self._bag.seconds(time):.3f} s", cause) for time, cause in sorted(lost)]
            for place, cause in places[:_MOST_NAMED]:
                remarks.warnings.append(f"{topic} at {place}: {cause}. It is left out")
            if more := places[_MOST_NAMED:]:
                remarks.warnings.append(
                    f"{topic}: left out {counted(len(more), 'more broken message')}, from "
                    f"{more[0][0]} to {more[-1][0]}"
                )
        self._lost.clear()


class Intake:
    """The sound messages of one sensor."""

    def __init__(self, topic: str) -> None:
        self.stamps = Stamps(topic)
        self._numbers = array("q")

    def add(self, number: int, stamp: int, bag_time: int) -> None:
        self.stamps.add(stamp, bag_time)
        self._numbers.append(number)

    @property
    def numbers(self) -> Indices:
        """For each stamp, its entry's number among all of the topic."""
        return np.array(self._numbers, np.intp)

    def drop_stray_stamps(self, losses: Losses) -> None:
        is_stray = _stray(self.stamps)
        for index in np.flatnonzero(is_stray):
            cause = f"its header stamp, {self.stamps.header[index] / SECOND:.3f}, is a stray one"
            losses.add(self.stamps.topic, self.stamps.bag[index], cause)
        self._keep(~is_stray)

    def _keep(self, is_kept: NDArray[np.bool_]) -> None:
        self._numbers = array("q", self.numbers[is_kept].tolist())
        self.stamps = self.stamps.only(np.flatnonzero(is_kept))


class CloudIntake(Intake):
    def __init__(self, topic: str) -> None:
        super().__init__(topic)
        self.repeats: list[int] = []
        """The bag times of the clouds that were recorded a second time, and are passed over."""
        self._rows = array("d")
        self._last_samples: deque[tuple[int, bytes]] = deque(maxlen=_MOST_BETWEEN_REPEATS)

    def add_cloud(self, number: int, cloud: Cloud, bag_time: int) -> None:
        sample = positions_of(cloud.sample())
        known = cloud.stamp, sample[:8].tobytes()
        if known in self._last_samples:
            self.repeats.append(bag_time)
        else:
            self._last_samples.append(known)
            self._rows.extend([*view_of(sample), cloud.points.size])
            self.add(number, cloud.stamp, bag_time)

    @property
    def views(self) -> Floats:
        return np.array(self._rows).reshape(-1, 3)[:, :2]

    @property
    def points(self) -> float:
        """Of all clouds together."""
        return sum(self._rows[2::3])

    def _keep(self, is_kept: NDArray[np.bool_]) -> None:
        super()._keep(is_kept)
        self._rows = array("d", np.array(self._rows).reshape(-1, 3)[is_kept].tobytes())


class ImageIntake(Intake):
    def __init__(self, topic: str) -> None:
        super().__init__(topic)
        self.sizes: list[tuple[int, int]] = []

    def sort_reordered(self) -> None:
        """A video's pictures may be sent in another order than they are shown.

        Some publishers then stamp each message with its picture's time, and some with the next time
        in line. The sorted stamps are right for both.
        """
        if (np.diff(self.stamps.bag) < 0).any():
            header, bag = (array("q", sorted(one)) for one in (self.stamps.header, self.stamps.bag))
            self.stamps = Stamps(self.stamps.topic, header, bag)

    def drop_other_sizes(self, is_wanted: NDArray[np.bool_], losses: Losses) -> None:
        """A camera has one size: that of most of its wanted images, or of the later ones."""
        votes = [size for size, wanted in zip(self.sizes, is_wanted, strict=True) if wanted]
        if not (counts := Counter(reversed(votes or self.sizes))):
            return
        usual = counts.most_common(1)[0][0]
        for size, time in zip(self.sizes, self.stamps.bag, strict=True):
            if size != usual:
                cause = "the image is {} x {}, but the camera's are {} x {}".format(*size, *usual)
                losses.add(self.stamps.topic, time, cause)
        self._keep(np.array([size == usual for size in self.sizes]))

    def _keep(self, is_kept: NDArray[np.bool_]) -> None:
        super()._keep(is_kept)
        self.sizes = [size for size, kept in zip(self.sizes, is_kept, strict=True) if kept]


def _stray(stamps: Stamps) -> NDArray[np.bool_]:
    """Single stamps that are far from those of the two nearest messages, which agree.

    A pause in the recording, or a message that came late, does not count.
    """
    if len(stamps) < 3:
        return np.zeros(len(stamps), bool)
    header = np.array(stamps.header)
    delay = np.array(stamps.bag) - header
    before, after = np.arange(len(stamps)) - 1, np.arange(len(stamps)) + 1
    before[0], after[-1] = 2, len(stamps) - 3
    apart = [abs(one - one[side]) > SECOND for one in (header, delay) for side in (before, after)]
    return np.asarray(np.all(apart, axis=0) & (abs(delay[before] - delay[after]) <= SECOND))
