"""The second pass over a bag, which writes the scans and the images; and the drive's lists."""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from .clouds import Cloud, read_cloud
from .errors import BagError
from .images import to_file
from .intake import Intake, Losses
from .lidars import Lidar
from .messages import SECOND, Message
from .pairing import UNPAIRED, Frames, frame_id
from .progress import Progress
from .reading import Entry, Window
from .rigid import Floats
from .scans import join, write_pcd
from .timing import Clock, Indices, Times

# Each thread holds a message or two in memory.
_MOST_THREADS = 8


def write_times(drive: Path, times: Times) -> None:
    with (drive / "times.txt").open("w") as file:
        for time in times.tolist():
            seconds, nanoseconds = divmod(abs(time), SECOND)
            file.write(f"{'-' if time < 0 else ''}{seconds}.{nanoseconds:09}\n")


def write_poses(drive: Path, poses: Floats) -> None:
    np.savetxt(drive / "poses.txt", poses[:, :3].reshape(-1, 12), "%.9f")


Job = Callable[[], None]


class Files(Protocol):
    """The files of one sensor."""

    folder: Path
    topic: str
    count: int
    """Of the jobs that write them."""

    def take(self, entry: Entry) -> Job | None:
        """Is shown each entry of the topic."""


def _frames_by_number(numbers: Indices) -> dict[int, list[int]]:
    """What a slow sensor gives may serve two frames."""
    frames = defaultdict(list)
    for index, number in enumerate(numbers.tolist()):
        if number != UNPAIRED:
            frames[number].append(index)
    return frames


class ImageFiles:
    def __init__(
        self, folder: Path, images: Intake, paired: Indices, form: str | None, losses: Losses
    ) -> None:
        self._frames = _frames_by_number(
            np.where(paired == UNPAIRED, UNPAIRED, images.numbers[paired])
        )
        self._format, self._losses = form, losses
        self.folder, self.topic, self.count = folder, images.stamps.topic, len(self._frames)

    def take(self, entry: Entry) -> Job | None:
        if frames := self._frames.get(entry.number):
            return partial(
                self._write, frames, entry.message, entry.picture or entry.message.decode()
            )
        return None

    def _write(self, frames: list[int], message: Message, image: Any) -> None:
        with self._losses.tolerating(message):
            file = to_file(image, self._format)
            for index in frames:
                (self.folder / f"{frame_id(index)}{file.suffix}").write_bytes(file.content)


class ScanFiles:
    def __init__(
        self, folder: Path, lidar: Lidar, paired: Indices, frames: Frames, clock: Clock
    ) -> None:
        self._lidar, self._frames, self._users = lidar, frames, _frames_by_number(paired)
        self._times, self._numbers = clock.times(lidar.clouds.stamps), lidar.clouds.numbers
        self._scan_of = np.full(self._numbers.max() + 1, UNPAIRED)
        for scan in self._users:
            self._scan_of[self._numbers[lidar.scans[scan]]] = scan
        self._waiting: dict[int, dict[int, Cloud]] = defaultdict(dict)
        self.folder, self.topic, self.count = folder, lidar.topic, len(self._users)

    def take(self, entry: Entry) -> Job | None:
        scan = self._scan_of[entry.number] if entry.number < len(self._scan_of) else UNPAIRED
        if scan == UNPAIRED:
            return None
        self._waiting[scan][entry.number] = read_cloud(entry.message)
        if len(self._waiting[scan]) < len(self._lidar.scans[scan]):
            return None
        return partial(self._write, scan, self._waiting.pop(scan))

    def _write(self, scan: int, by_number: dict[int, Cloud]) -> None:
        places = self._lidar.scans[scan]
        clouds = [by_number[number] for number in self._numbers[places]]
        for index in self._users[scan]:
            delays = (self._times[places] - self._frames.times[index]) / SECOND
            points = join(clouds, delays.tolist(), self._lidar is not self._frames.lidar)
            write_pcd(self.folder / f"{frame_id(index)}.pcd", points)


def write_scans_and_images(window: Window, sensors: list[Files], progress: Progress) -> None:
    by_topic = defaultdict(list)
    for sensor in sensors:
        sensor.folder.mkdir(parents=True)
        by_topic[sensor.topic].append(sensor)
    total = sum(sensor.count for sensor in sensors)

    def jobs() -> Generator[Job, None, None]:
        for entry in window.read(by_topic):
            yield from filter(None, (one.take(entry) for one in by_topic[entry.message.topic]))
        raise BagError("has changed while it was read")

    with closing(jobs()) as all_jobs:
        _run_side_by_side(progress.over(islice(all_jobs, total), "writing", total))


def _run_side_by_side(jobs: Iterator[Job]) -> None:
    """Takes a job only when a thread is nearly free, so that few messages are held at once."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            pending.append(pool.submit(job))
            if len(pending) > threads:
                pending.popleft().result()
        for future in pending:
            future.result()
