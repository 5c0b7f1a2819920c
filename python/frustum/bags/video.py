"""The pictures in a camera's H.264 or H.265 stream, of which each message holds one."""

from __future__ import annotations

import re
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from . import extras
from .bag import Bag
from .errors import BagError
from .messages import Message, frame_name, nanoseconds
from .pixels import Pixels

# By FFmpeg's name. A message may name the encoder instead, such as libx264 or hevc_nvenc.
_CODECS = {
    "h264": re.compile(r"[hx]\.?264|avc", re.I),
    "hevc": re.compile(r"[hx]\.?265|hevc", re.I),
}
_START_CODE = b"\0\0\1"
_H264_SETTINGS = range(6, 10)
"""The types of the units that go with a picture, such as parameter sets."""
_MOST_WAITING = 64
"""Messages whose pictures may still come. A decoder holds back 16 at most."""


def codec_of(encoding: str) -> str | None:
    return next((name for name, pattern in _CODECS.items() if pattern.search(encoding)), None)


def origin_of(image: Any) -> tuple[int, str]:
    """The stamp and the frame of any message with an image. Foxglove's have no header."""
    if hasattr(image, "header"):
        return nanoseconds(image.header.stamp), frame_name(image.header.frame_id)
    return nanoseconds(image.timestamp), frame_name(image.frame_id)


def _has_only_settings(data: bytes) -> bool:
    """FFmpeg takes in such a packet of H.264, but reports an error."""
    units = data.split(_START_CODE)[1:]
    return bool(units) and all(unit and unit[0] % 32 in _H264_SETTINGS for unit in units)


@dataclass(frozen=True)
class Picture:
    message: Message
    """The one that brought it, without its data."""
    stamp: int
    decoded: Any

    @property
    def size(self) -> tuple[int, int]:
        return self.decoded.width, self.decoded.height

    def pixels(self) -> Pixels:
        pixels: Pixels = self.decoded.to_ndarray(format="rgb24")
        return pixels


class Stream:
    """Gives the pictures in the order in which they are shown, from the first key frame on."""

    def __init__(self, codec: str) -> None:
        self._av = extras.load("video")
        self._decoder = self._av.CodecContext.create(codec, "r")
        # With several threads, an error would be laid at a later message's door.
        self._decoder.thread_count = 1
        self._waiting: dict[int, tuple[Message, int]] = {}
        self._count = 0
        self._is_running = False

    def add(self, message: Message) -> list[Picture]:
        image = message.decode()
        if not len(image.data):  # To FFmpeg, that would end the stream.
            raise message.error("the video packet is empty")
        packet = self._av.Packet(image.data.tobytes())
        packet.pts = self._count = self._count + 1
        self._waiting[self._count] = replace(message, data=b""), origin_of(image)[0]
        self._waiting.pop(self._count - _MOST_WAITING, None)
        try:
            return self._decode(packet)
        except self._av.FFmpegError as error:
            if self._is_running and not _has_only_settings(bytes(packet)):
                raise message.error("the video packet is damaged") from error
            return []

    def finish(self) -> list[Picture]:
        """The pictures that were held back. The stream may then go on from a key frame."""
        pictures = []
        with suppress(self._av.FFmpegError):
            pictures = self._decode(None)
        self._decoder.flush_buffers()
        self._is_running = False
        return pictures

    def _decode(self, packet: Any) -> list[Picture]:
        frames = [one for one in self._decoder.decode(packet) if one.pts in self._waiting]
        self._is_running |= bool(frames)
        return [Picture(*self._waiting.pop(frame.pts), frame) for frame in frames]

    def pictures(
        self, bag: Bag, topic: str, start: int | None = None, stop: int | None = None
    ) -> Generator[Picture, None, None]:
        """Passes over damaged messages."""
        with closing(bag.read([topic], start, stop)) as messages:
            for message in messages:
                with suppress(BagError):
                    yield from self.add(message)
        yield from self.finish()

    def last_key_frame(self, bag: Bag, topic: str, stop: int) -> int:
        """The bag time from which to decode, so as to have the pictures from `stop` on."""
        self._decoder.skip_frame = "NONKEY"
        times = (picture.message.bag_time for picture in self.pictures(bag, topic, stop=stop))
        last = max(times, default=0)
        self._decoder.skip_frame = "DEFAULT"
        return last
