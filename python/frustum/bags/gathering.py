"""Which of a LiDAR's clouds make up one scan.

Most drivers publish a cloud for each turn. Some publish *sectors* of a turn, and some vehicles
publish the clouds of several sensors on one topic and in one frame.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .messages import SECOND
from .rigid import Floats
from .timing import Indices, Times

_BEARINGS = np.linspace(0, 360, 1440, endpoint=False)
_CORE = 0.98
"""The share of a cloud's points that tell its sector. The others may be strays."""
_LEAST_NEW = 0.2
"""The share of its sector that a cloud must add to a scan, to be part of it."""
_LONGEST_SCAN = SECOND // 5
_LONGEST_STEP_IN_BURST = SECOND * 45 // 1000
"""Less than a turn at 20 Hz."""
_PAIRS_COMPARED = 200


def sector_of(positions: Floats) -> tuple[float, float]:
    """The narrowest range of bearings that holds a cloud: its start and its width, in degrees."""
    if not len(positions):
        return 0, 0
    bearings = np.sort(np.degrees(np.arctan2(positions[:, 1], positions[:, 0])))
    ends = np.r_[bearings, bearings + 360][int(len(bearings) * _CORE) :][: len(bearings)]
    best = np.argmin(ends - bearings)
    return bearings[best], ends[best] - bearings[best]


def gather(times: Times, sectors: Floats) -> list[Indices]:
    """The clouds of each scan. They are given in the order of recording, and so are the scans."""
    # Where the stamps start again, the clouds from before and after must not be mixed.
    runs = np.cumsum(np.diff(times, prepend=times[0]) < -SECOND)
    order = np.lexsort((times, runs))
    scans = np.split(order, _bursts(times[order]))
    if _look_elsewhere(sectors[order]):
        scans = _turns(scans, times, sectors)
    return sorted(scans, key=lambda clouds: int(clouds[0]))


def _bursts(times: Times) -> Indices:
    """Where each burst but the first starts. Unless most clouds come in bursts, each is its own."""
    steps, singly = abs(np.diff(times)), np.arange(1, len(times))
    short = np.sort(steps[steps <= SECOND])
    if not short.any():
        return singly
    # The step in which a moment that is picked at random would fall.
    pause = short[np.searchsorted(np.cumsum(short), short.sum() / 2)]
    starts = np.flatnonzero(steps >= min(pause / 2, _LONGEST_STEP_IN_BURST)) + 1
    bursts = np.split(times, starts)
    several = sum(len(burst) > 1 for burst in bursts)
    are_brief = all(np.ptp(burst) < _LONGEST_SCAN for burst in bursts)
    return starts if are_brief and several > max(len(bursts) / 2, 1) else singly


def _covered(sector: Floats) -> NDArray[np.bool_]:
    return np.asarray((_BEARINGS - sector[0]) % 360 <= sector[1] + _BEARINGS[1])


def _new_share(sector: Floats, seen: NDArray[np.bool_]) -> float:
    return float(np.mean(~seen[_covered(sector)]))


def _look_elsewhere(sectors: Floats) -> bool:
    """Whether a cloud and the next one usually look in different directions."""
    firsts = np.unique(np.linspace(0, len(sectors) - 2, _PAIRS_COMPARED).astype(int))
    shares = [
        max(_new_share(one, _covered(other)), _new_share(other, _covered(one)))
        for one, other in (sectors[first : first + 2] for first in firsts if len(sectors) > 1)
    ]
    return bool(shares and np.median(shares) >= _LEAST_NEW)


def _turns(bursts: list[Indices], times: Times, sectors: Floats) -> list[Indices]:
    """A scan ends before the burst that looks where it has already looked."""
    scans: list[list[Indices]] = []
    seen = np.zeros(len(_BEARINGS), bool)
    for burst in bursts:
        is_late = not scans or abs(times[burst[0]] - times[scans[-1][0][0]]) >= _LONGEST_SCAN
        if is_late or any(_new_share(sector, seen) < _LEAST_NEW for sector in sectors[burst]):
            scans.append([])
            seen[:] = False
        scans[-1].append(burst)
        for sector in sectors[burst]:
            seen |= _covered(sector)
    return [np.concatenate(scan) for scan in scans]
