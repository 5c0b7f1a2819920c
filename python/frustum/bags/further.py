"""The LiDARs besides the main one: which to take, where they are, and their scan of each frame."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from .bag import Bag
from .copies import Mounted, find_original
from .errors import BagError, Remarks
from .lidar_topics import is_processed
from .lidars import Lidar
from .mounts import Mounts
from .options import ImportOptions
from .pairing import Pairing
from .timing import Clock, Indices
from .topics import folder_name

_GENERIC_WORDS = re.compile(
    r"(?<![a-z0-9])(sensing|sensors?|points?|(point_?)?cloud2?|packets|raw|ex)(?![a-z0-9])", re.I
)


@dataclass(frozen=True)
class Further(Mounted):
    scans: Indices
    """For each frame, the number of its scan, or UNPAIRED."""


def choose_further(
    bag: Bag,
    lidars: list[Lidar],
    mounts: Mounts,
    pairing: Pairing,
    clock: Clock,
    options: ImportOptions,
    remarks: Remarks,
) -> dict[str, Further]:
    """By their names. A LiDAR that --lidar names is never left out: its fault stops the import."""
    main = Mounted(lidars[0], np.eye(4))
    taken: list[Further] = []
    for lidar in lidars[1:]:
        try:
            new = Mounted(lidar, mounts.main_from_lidar(lidar.frame))
            if not options.lidar and (found := find_original(bag, new, [main, *taken], clock)):
                cause = f"it seems to repeat the points of {found[0].topic}. --lidar overrules that"
                remarks.left_out(lidar.topic, cause, is_loss=not found[1])
                continue
            scans = pairing.pair(lidar.stamps, "scan", "name only the other LiDARs with --lidar")
            taken.append(Further(lidar, new.main_from_lidar, scans))
        except BagError as error:
            if options.lidar or error.path:
                raise BagError(f"{lidar}, cannot be taken: {error.cause}", error.path) from error
            remarks.left_out(f"{lidar},", error.cause, is_loss=not is_processed(lidar.topic))
    names = _names_for([one.lidar for one in taken], main.lidar)
    return dict(sorted(zip(names, taken, strict=True), key=lambda pair: pair[0]))


def _names_for(lidars: list[Lidar], main: Lidar) -> list[str]:
    """As `left` for /sensing/lidar/left/pointcloud_raw, or else the frame's name."""
    topics = Counter(lidar.topic for lidar in [main, *lidars])

    def short(lidar: Lidar) -> str:
        words = _GENERIC_WORDS.sub("", lidar.topic.replace("/lidar/", "/")).strip("/_")
        return folder_name(words if words and topics[lidar.topic] == 1 else lidar.frame)

    names = [short(lidar) for lidar in lidars]
    return [name if names.count(name) == 1 else f"{name}_{k}" for k, name in enumerate(names, 1)]
