"""A pass over a bag. Each pass gets the same messages under the same numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from .bag import Bag
from .errors import BagError
from .intake import Losses
from .messages import Message
from .video import Picture, Stream


@dataclass(frozen=True)
class Entry:
    number: int
    """Among the entries of its topic."""
    message: Message
    picture: Picture | None = None


@dataclass(frozen=True)
class Window:
    """The part of a bag that both passes read."""

    bag: Bag
    start: int
    stop: int
    codecs: dict[str, str]
    """By the topics of video, which have an entry for each picture."""

    def read(self, topics: Collection[str], losses: Losses | None = None) -> Iterator[Entry]:
        counts: Counter[str] = Counter()
        for message, picture in self._decoded(topics, losses):
            yield Entry(counts[message.topic], message, picture)
            counts[message.topic] += 1

    def _decoded(
        self, topics: Collection[str], losses: Losses | None
    ) -> Iterator[tuple[Message, Picture | None]]:
        streams = {topic: self._open(topic) for topic in self.codecs if topic in topics}
        for message in self.bag.read(topics, self.start, self.stop):
            if stream := streams.get(message.topic):
                pictures = []
                with losses.tolerating(message) if losses else suppress(BagError):
                    pictures = stream.add(message)
                yield from ((one.message, one) for one in pictures)
            else:
                yield message, None
        for stream in streams.values():
            yield from ((one.message, one) for one in stream.finish())

    def _open(self, topic: str) -> Stream:
        """A picture builds on those before it, which may lie before the window."""
        stream = Stream(self.codecs[topic])
        since = stream.last_key_frame(self.bag, topic, self.start)
        for message in self.bag.read([topic], since, self.start):
            with suppress(BagError):
                stream.add(message)
        return stream
