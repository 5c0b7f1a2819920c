"""Which of a LiDAR's clouds make up one scan.

Most drivers publish a cloud for each turn. Some publish *sectors* of a turn, and some vehicles
publish the clouds of several sensors on one topic and in one frame.
"""

from __future__ import annotations

import numpy as np

from .messages import SECOND
from .rigid import Floats
from .timing import Indices, Times

_LONGEST_SCAN = SECOND * 21 // 100
"""A little more than a turn at 5 Hz."""
_LONGEST_STEP_IN_BURST = SECOND * 45 // 1000
"""Less than a turn at 20 Hz."""
# Clouds are parts of a scan if their views get this far apart, and then return to this share of it.
_LEAST_SWING, _MOST_AFTER_RETURN = 0.2, 0.6
_CLOUDS_COMPARED = 200
_MOST_CLOUDS_IN_SCAN = 3000
"""A driver may publish each packet as a cloud."""


def view_of(positions: Floats) -> Floats:
    """The mean of the points' level directions. It is short for a cloud that lies all around."""
    bearings = np.arctan2(positions[:, 1], positions[:, 0])
    return np.array([np.cos(bearings).sum(), np.sin(bearings).sum()]) / max(len(bearings), 1)


def gather(times: Times, views: Floats) -> list[Indices]:
    """The clouds of each scan. They are given in the order of recording, and so are the scans."""
    # Where the stamps start again, the clouds from before and after must not be mixed.
    runs = np.cumsum(np.diff(times, prepend=times[0]) < -SECOND)
    order = np.lexsort((times, runs))
    scans = np.split(order, _bursts(times[order]))
    if span := _span_of_turn(times[order], views[order]):
        scans = _turns(scans, times, span)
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


def _span_of_turn(times: Times, views: Floats) -> float | None:
    """How soon after a scan's first cloud the others come. None if all clouds have one view."""
    swing, best = 0.0, None
    for lag in range(1, min(len(times), _MOST_CLOUDS_IN_SCAN)):
        firsts = np.unique(np.linspace(0, len(times) - lag - 1, _CLOUDS_COMPARED).astype(int))
        period = float(np.median(times[firsts + lag] - times[firsts]))
        apart = float(np.median(np.linalg.norm(views[firsts + lag] - views[firsts], axis=1)))
        has_returned = swing >= _LEAST_SWING and apart < _MOST_AFTER_RETURN * swing
        if period > _LONGEST_SCAN or (best and not has_returned):
            break
        if has_returned and (best is None or apart < best[0]):
            best = apart, period * (lag - 0.5) / lag
        swing = max(swing, apart)
    return best[1] if best else None


def _turns(bursts: list[Indices], times: Times, span: float) -> list[Indices]:
    scans: list[list[Indices]] = []
    for burst in bursts:
        if not scans or abs(times[burst[0]] - times[scans[-1][0][0]]) >= span:
            scans.append([])
        scans[-1].append(burst)
    return [np.concatenate(scan) for scan in scans]
