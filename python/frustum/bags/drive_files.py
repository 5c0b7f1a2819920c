"""The second pass over a bag, which writes the scans and the images; and the drive's lists."""

from __future__ import annotations

import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .bag import Bag
from .clouds import read_scan, write_pcd
from .errors import BagError
from .images import to_file
from .intake import Losses
from .messages import SECOND, Message
from .pairing import NO_IMAGE, frame_id
from .progress import Progress
from .rigid import Floats
from .survey import Survey, Window
from .timing import Indices, Times
from .topics import CameraTopic

# Each thread holds a message or two in memory.
_MOST_THREADS = 8


def write_times(drive: Path, times: Times) -> None:
    with (drive / "times.txt").open("w") as file:
        for time in times.tolist():
            seconds, nanoseconds = divmod(abs(time), SECOND)
            file.write(f"{'-' if time < 0 else ''}{seconds}.{nanoseconds:09}\n")


def write_poses(drive: Path, poses: Floats) -> None:
    np.savetxt(drive / "poses.txt", poses[:, :3].reshape(-1, 12), "%.9f")


def write_scans_and_images(
    drive: Path,
    bag: Bag,
    found: Survey,
    chosen: dict[str, Indices],
    cameras: list[CameraTopic],
    image_format: str | None,
    progress: Progress,
) -> None:
    """`chosen` gives the number of each topic's message for each frame."""
    folders = {camera.topic: drive / "images" / camera.name for camera in cameras}
    for folder in (drive / "lidar", *folders.values()):
        folder.mkdir(parents=True)

    def jobs() -> Iterator[Callable[[], None]]:
        for message, names in _chosen_messages(bag, found.window, chosen):
            if folder := folders.get(message.topic):
                stems, image = [folder / name for name in names], message.decode()
                yield partial(_write_image, stems, message, image, image_format, found.losses)
            else:
                path = drive / "lidar" / f"{names[0]}.pcd"
                yield partial(write_pcd, path, read_scan(message).points)

    total = sum(len(set(numbers.tolist()) - {NO_IMAGE}) for numbers in chosen.values())
    _run_side_by_side(progress.over(jobs(), "writing", total))


def _chosen_messages(
    bag: Bag, window: Window, chosen: dict[str, Indices]
) -> Iterator[tuple[Message, list[str]]]:
    """Each with the ids of its frames: an image of a slow camera may serve two scans."""
    names: dict[tuple[str, int], list[str]] = defaultdict(list)
    for topic, numbers in chosen.items():
        for index, number in enumerate(numbers.tolist()):
            if number != NO_IMAGE:
                names[topic, number].append(frame_id(index))
    counts: Counter[str] = Counter()
    for message in bag.read(chosen, window.start, window.stop):
        if found := names.pop((message.topic, counts[message.topic]), None):
            yield message, found
        if not names:
            return
        counts[message.topic] += 1
    raise BagError("has changed while it was read")


def _write_image(
    stems: list[Path], message: Message, image: Any, image_format: str | None, losses: Losses
) -> None:
    with losses.tolerating(message):
        file = to_file(image, image_format)
        for stem in stems:
            stem.with_suffix(file.suffix).write_bytes(file.content)


def _run_side_by_side(jobs: Iterator[Callable[[], None]]) -> None:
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
