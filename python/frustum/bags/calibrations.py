"""Which of a topic's CameraInfo messages holds for the drive."""

from __future__ import annotations

from contextlib import closing, suppress
from dataclasses import dataclass

from . import camera_info
from .bag import Bag
from .camera_info import CameraInfo
from .errors import BagError, Remarks
from .messages import SECOND, Kind, Message
from .options import ImportOptions

# A driver may publish nominal numbers for this long, until it has loaded its calibration.
_START_UP = SECOND


def first_infos(bag: Bag, options: ImportOptions) -> dict[str, CameraInfo]:
    """By topic, the calibration that is in force at --start. Damaged messages are passed over."""
    topics = bag.names(Kind.CAMERA_INFO)
    found = {topic: _in_force(bag, topic, bag.time_at(options.start)) for topic in topics}
    return {topic: info for topic, info in found.items() if info}


def _in_force(bag: Bag, topic: str, start: int) -> CameraInfo | None:
    """A topic that is published steadily is read only from `start` on, and a latched one before."""
    return (
        _first_calibrated(bag, topic, start, start + _START_UP)
        or _last_calibrated(bag, topic, start)
        or _first_calibrated(bag, topic, start, None)
        or _first_of_all(bag, topic)
    )


def _calibrated(message: Message) -> CameraInfo | None:
    with suppress(BagError):
        if (info := camera_info.read(message.decode())).is_calibrated:
            return info
    return None


def _first_calibrated(bag: Bag, topic: str, start: int, stop: int | None) -> CameraInfo | None:
    with closing(bag.read([topic], start, stop)) as messages:
        return next(filter(None, map(_calibrated, messages)), None)


def _last_calibrated(bag: Bag, topic: str, stop: int) -> CameraInfo | None:
    last = None
    for message in bag.read([topic], stop=stop):
        last = _calibrated(message) or last
    return last


def _first_of_all(bag: Bag, topic: str) -> CameraInfo | None:
    with suppress(BagError):
        return camera_info.read(bag.first_sound(topic, Message.decode))
    return None


@dataclass
class _Spell:
    """Messages in a row that state one calibration."""

    info: CameraInfo
    first: Message | None = None
    count: int = 0


class History:
    """A topic's calibrations during the import's range of time."""

    def __init__(self, info: CameraInfo) -> None:
        self._spells = [_Spell(info)]

    def add(self, message: Message) -> None:
        if not (info := camera_info.read(message.decode())).is_calibrated:
            return
        if not info.is_like(self._spells[-1].info):
            self._drop_glitch(info)
        if not info.is_like(self._spells[-1].info):
            self._spells.append(_Spell(info, message))
        self._spells[-1].count += 1

    def _drop_glitch(self, following: CameraInfo) -> None:
        """One odd message between others that agree is no change."""
        spells = self._spells
        if len(spells) > 1 and spells[-1].count == 1 and following.is_like(spells[-2].info):
            spells.pop()

    def settle(self, image_times: list[int], remarks: Remarks) -> CameraInfo:
        """Only a change at the camera's start is surely a correction, and not a zoom or a crop."""
        # A change after the last image but one concerns no more than an odd last image.
        while len(self._spells) > 1 and self._is_last_word(self._spells[-1], image_times):
            self._spells.pop()
        info, change = self._spells[-1].info, self._spells[-1].first
        if change is None or not (earlier := sum(time < change.bag_time for time in image_times)):
            return info
        if change.bag_time - min(image_times) > _START_UP or 2 * earlier >= len(image_times):
            raise change.error(
                "the calibration changes, but a drive has only one. Take one side of the change "
                "with --start or --end, or give a calibration with --calibration"
            )
        if earlier > 1:
            remarks.warnings.append(
                f"{change.place}: the calibration changes, and the new one is also used for the "
                f"{earlier} images before. --start leaves those out"
            )
        return info

    @staticmethod
    def _is_last_word(spell: _Spell, image_times: list[int]) -> bool:
        since = spell.first.bag_time if spell.first else 0
        return len(image_times) > 2 and sum(time >= since for time in image_times) <= 1
