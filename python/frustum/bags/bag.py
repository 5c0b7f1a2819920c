"""A *bag* is one recording, however many files it was split into."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import TypeVar

from .errors import BagError, Remarks, listed
from .files import Recording
from .messages import SECOND, Kind, Message, kind_of, unpacked
from .parts import open_parts
from .storage import Storage, Topic, blaming, topic_name

T = TypeVar("T")


class Bag:
    def __init__(self, storages: list[Storage], counts: Counter[str]) -> None:
        self.listed = Counter({topic_name(name): count for name, count in counts.items()})
        """How many messages each topic should have, by the bag's metadata."""
        self._storages = [one for one in storages if any(topic.count for topic in one.topics)]
        if not self._storages:
            raise BagError("holds no messages")
        self.start = min(storage.start for storage in self._storages)
        self.end = max(storage.end for storage in self._storages)
        self.topics: dict[str, Topic] = {}
        """Those with messages, by name. Of a topic with several types, the first type is read."""
        found = (topic for storage in self._storages for topic in storage.topics if topic.count)
        for topic in sorted(found, key=lambda topic: topic.name):
            known = self.topics.setdefault(topic.name, replace(topic, count=0))
            if known.type == topic.type:
                self.topics[topic.name] = replace(known, count=known.count + topic.count)

    def seconds(self, bag_time: int) -> float:
        """A bag time as `--start` and `--end` count it."""
        return (bag_time - self.start) / SECOND

    def time_at(self, seconds: float) -> int:
        return self.start + round(seconds * SECOND)

    def kind(self, name: str) -> Kind:
        return kind_of(self.topics[name].type)

    def names(self, *kinds: Kind) -> list[str]:
        return [name for name in self.topics if self.kind(name) in kinds]

    def require(self, name: str, flag: str, *kinds: Kind) -> str:
        """The full name of a topic that the user gave with `flag`."""
        fitting = self.names(*kinds)
        if topic_name(name) in fitting:
            return topic_name(name)
        what = " or ".join(kind.value for kind in kinds)
        others = f"These topics have {what}:{listed(fitting)}" if fitting else "No topic has any"
        raise BagError(f"{flag} names {name}, which has no {what}. {others}")

    def read(
        self, names: Collection[str], start: int | None = None, stop: int | None = None
    ) -> Generator[Message, None, None]:
        """Messages in the order of their bag times, from `start` up to but not including `stop`."""
        with ExitStack() as stack:
            parts = [
                stack.enter_context(closing(self._read_part(storage, names, start, stop)))
                for storage in self._storages
            ]
            for _, message in heapq.merge(*parts, key=lambda entry: entry[0]):
                if message is not None:
                    yield message

    def first_sound(self, name: str, read: Callable[[Message], T], start: int | None = None) -> T:
        """What `read` makes of the first message that it accepts: from `start` on, or else before.

        If it accepts none, this raises its first error.
        """
        fault = None
        for span in [(start, None), (None, start)] if start else [(None, None)]:
            with closing(self.read([name], *span)) as messages:
                for message in messages:
                    try:
                        with message.blamed():
                            return read(message)
                    except BagError as error:
                        fault = fault or error
        raise fault or BagError(f"is damaged: it lists messages on {name}, but holds none")

    def _read_part(
        self, storage: Storage, names: Collection[str], start: int | None, stop: int | None
    ) -> Generator[tuple[int, Message | None], None, None]:
        topics = {
            topic
            for topic in storage.topics
            if topic.name in names and topic.type == self.topics[topic.name].type
        }
        if not topics:
            return
        # With this placeholder, the merge reads nothing from a part before the part's turn.
        yield storage.start, None
        time = max(storage.start, start or 0)
        entries = storage.read(topics, start, stop)
        while True:
            with blaming(storage.path, f"is damaged after {self.seconds(time):.3f} s"):
                entry = next(entries, None)
            if entry is None:
                return
            topic, time, data = entry
            origin = storage.is_ros1, storage.path, self.start
            yield (
                time,
                Message(topic.name, topic.type, time, unpacked(data, storage.is_ros1), *origin),
            )


@contextmanager
def open_bag(recording: Recording, remarks: Remarks) -> Iterator[Bag]:
    """An error that names no file, raised while the bag is open, gets the bag's name."""
    try:
        with ExitStack() as stack:
            known = len(remarks.warnings)
            storages = open_parts(recording, stack, remarks)
            # The counts would only repeat a warning about a part.
            listings = recording.listings if len(remarks.warnings) == known else []
            yield Bag(storages, sum((listing.counts for listing in listings), Counter()))
    except BagError as error:
        error.path = error.path or recording.name
        raise
