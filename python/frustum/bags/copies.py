"""Whether a topic's clouds are the points of other LiDARs again: filtered, deskewed or joined."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from .bag import Bag
from .clouds import positions_of, read_cloud, spread_over, with_echo
from .errors import BagError
from .lidar_topics import is_processed
from .lidars import Lidar
from .rigid import Floats
from .timing import Clock, nearest

# Two sensors never measure the same points. But deskewing and voxel filters move them, so a wider
# bound in metres holds for topics that give another reason for doubt.
_SAME_POINT, _MOVED_POINT = 0.002, 0.5
_SHARE_OF_SAME, _SHARE_OF_MOVED = 0.95, 0.6


@dataclass(frozen=True)
class Mounted:
    lidar: Lidar
    main_from_lidar: Floats


def find_original(
    bag: Bag, new: Mounted, taken: list[Mounted], clock: Clock
) -> tuple[Lidar, bool] | None:
    """The LiDAR whose points `new` repeats, and whether `new` surely has nothing more to give."""
    times = clock.times(new.lidar.stamps)
    time = np.sort(times)[len(times) // 2]
    own = _positions(bag, new, time, clock)
    scans = [(one.lidar, _positions(bag, one, time, clock)) for one in taken]
    scans = [(lidar, positions) for lidar, positions in scans if len(positions) and len(own)]
    if found := _compare(own, scans, _SAME_POINT, _SHARE_OF_SAME):
        return found
    suspects = [scan for scan in scans if _is_suspect(new.lidar, scan[0])]
    found = _compare(own, suspects, _MOVED_POINT, _SHARE_OF_MOVED)
    return found and (found[0], found[1] and is_processed(new.lidar.topic))


def _compare(
    own: Floats, scans: list[tuple[Lidar, Floats]], reach: float, least: float
) -> tuple[Lidar, bool] | None:
    """A copy has only points that the scans have, or it has all points of one of them."""
    if not scans:
        return None
    tree, theirs = KDTree(own), KDTree(np.concatenate([positions for _, positions in scans]))
    is_known = bool(np.mean(theirs.query(spread_over(own))[0] < reach) >= least)
    shares = [np.mean(tree.query(spread_over(positions))[0] < reach) for _, positions in scans]
    return (scans[np.argmax(shares)][0], is_known) if is_known or max(shares) >= least else None


def _is_suspect(new: Lidar, other: Lidar) -> bool:
    """A sensor's frame has one sensor, and a node hands on the stamps of what it was given."""
    if new.frame == other.frame and not new.is_in_vehicle_frame:
        return True
    has_its_stamps = np.isin(new.stamps.header, other.stamps.header).mean() > 0.5
    return sum([new.is_in_vehicle_frame, is_processed(new.topic), bool(has_its_stamps)]) >= 2


def _positions(bag: Bag, mounted: Mounted, time: int, clock: Clock) -> Floats:
    """The points of the scan that is nearest to `time`, in the main LiDAR's frame."""
    lidar, mount = mounted.lidar, mounted.main_from_lidar
    (scan,) = nearest(clock.times(lidar.stamps), np.array([time]))
    recorded = np.array(lidar.clouds.stamps.bag)[lidar.scans[scan]].tolist()
    parts = [np.empty((0, 3))]
    for message in bag.read([lidar.topic], min(recorded), max(recorded) + 1):
        with suppress(BagError):
            if (cloud := read_cloud(message)).frame == lidar.frame:
                parts.append(positions_of(with_echo(cloud.points)))
    return np.asarray(np.concatenate(parts) @ mount[:3, :3].T + mount[:3, 3])
