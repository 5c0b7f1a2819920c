"""A *LiDAR* is the clouds that one topic has in one frame, gathered into scans."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from .errors import BagError, Remarks, counted
from .gathering import gather
from .intake import CloudIntake
from .lidar_topics import is_processed
from .messages import SECOND
from .options import ImportOptions
from .survey import Survey
from .tf import FrameGraph, words_of
from .timing import Clock, Indices, Stamps

_VEHICLE_WORDS = {"base", "body", "vehicle", "ego", "imu"}
_MAIN = re.compile(r"(?<![a-z])(top|main|roof)(?![a-z])", re.I)
_ONE_SIDED = 0.5
"""The length of the view of a LiDAR that sees little more than half of the circle."""
_LEAST_WHOLE = 0.8
"""Of the usual number of clouds in a scan."""


@dataclass(frozen=True)
class Lidar:
    frame: str
    clouds: CloudIntake
    scans: list[Indices]
    """Each scan's places among the clouds, in the order of time."""
    stamps: Stamps
    """A scan has the times of its first cloud."""

    @property
    def topic(self) -> str:
        return self.stamps.topic

    @property
    def is_gathered(self) -> bool:
        return len(self.scans) < len(self.clouds.stamps)

    @property
    def is_in_vehicle_frame(self) -> bool:
        """Whether a node has moved the points out of the sensor's own frame, going by its name."""
        words = words_of(self.frame)
        return not _VEHICLE_WORDS.isdisjoint(words) and "lidar" not in words

    def __str__(self) -> str:
        return f"{self.topic}, in the frame {self.frame or 'with no name'}"


def find_lidars(
    found: Survey, topics: list[str], clock: Clock, options: ImportOptions, remarks: Remarks
) -> list[Lidar]:
    """The main one comes first, and a sensor's own clouds come before their copies."""
    lidars = [_gathered(frame, clouds, clock) for (_, frame), clouds in found.clouds.items()]
    for topic in topics:
        if any(lidar.topic == topic for lidar in lidars):
            continue
        if options.lidar or not lidars:
            raise no_scan(topic, options)
        remarks.left_out(topic, "it has no scan with points", is_loss=True)

    def rank(lidar: Lidar) -> tuple[object, ...]:
        place = topics.index(lidar.topic) if options.lidar else 0
        return place, *_faults(lidar, lidars, found.graph), -lidar.clouds.points, str(lidar)

    return sorted(lidars, key=rank)


def no_scan(topic: str, options: ImportOptions) -> BagError:
    span = " between --start and --end" if options.start or options.end else ""
    return BagError(f"{topic} has no scan with points{span}")


def _faults(lidar: Lidar, lidars: list[Lidar], graph: FrameGraph) -> list[int]:
    """What speaks against it as the main LiDAR, the weightiest first."""
    longest = max(np.ptp(one.stamps.bag) for one in lidars)
    stops_early = bool(np.ptp(lidar.stamps.bag) < min(0.9 * longest, longest - SECOND))
    is_slow = 3 * len(lidar.scans) < max(len(one.scans) for one in lidars)
    return [
        sum(not graph.connects(lidar.frame, frame) for frame in graph.frames),
        is_processed(lidar.topic),
        stops_early or is_slow,
        lidar.is_in_vehicle_frame,
        not _MAIN.search(f"{lidar.topic} {lidar.frame}"),
        any(one.frame in graph.ancestors(lidar.frame) for one in lidars),
        bool(np.linalg.norm(lidar.clouds.views.mean(axis=0)) > _ONE_SIDED),
    ]


def _gathered(frame: str, clouds: CloudIntake, clock: Clock) -> Lidar:
    scans = gather(clock.times(clouds.stamps), clouds.views)
    # A recording starts and stops in the middle of a scan.
    least = _LEAST_WHOLE * np.median([len(scan) for scan in scans])
    scans = [scan for k, scan in enumerate(scans) if 0 < k < len(scans) - 1 or len(scan) >= least]
    return Lidar(frame, clouds, scans, clouds.stamps.only(np.array([scan[0] for scan in scans])))


def name_gathering(lidar: Lidar, remarks: Remarks) -> None:
    if lidar.is_gathered:
        count = len(lidar.clouds.stamps)
        remarks.notes.append(
            f"{lidar.topic} has only parts of scans, so its {count:,} clouds are gathered into "
            f"{counted(len(lidar.scans), 'scan')}"
        )
