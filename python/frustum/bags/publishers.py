"""Whether two nodes publish one link. A bag names no senders, but the poses show it."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from .links import Link
from .messages import SECOND
from .rigid import Floats
from .timing import Times

# A pose is a *detour* if the way from the pose before it to the pose after it is this much longer
# through it. No vehicle turns back so far within the given time, and a single jump, as after a
# loop closure, does not turn back at all.
_LEAST_METRES, _LEAST_DEGREES = 0.3, 5
_LONGEST_DETOUR = SECOND // 4
# Fewer detours are glitches of one publisher.
_LEAST_DETOURS, _LEAST_A_SECOND = 4, 0.25


def find_back_and_forth(link: Link, bag_times: Times) -> str | None:
    """How the poses jump between two paths during `bag_times`, in words. None if they do not."""
    near = link.stamps.around(bag_times)
    if len(near) < _LEAST_DETOURS + 2:
        return None
    times = np.array(link.stamps.header)[near]
    order = np.argsort(times, kind="stable")
    times, poses = times[order], link.poses[near[order]]
    steps, direct = _distances(poses[:-1], poses[1:]), _distances(poses[:-2], poses[2:])
    extra = steps[:-1] + steps[1:] - direct
    is_detour = (extra > [_LEAST_METRES, _LEAST_DEGREES]).any(axis=1)
    is_detour &= times[2:] - times[:-2] <= _LONGEST_DETOUR
    least = max(_LEAST_DETOURS, _LEAST_A_SECOND * np.ptp(bag_times) / SECOND)
    if (count := int(is_detour.sum())) < least:
        return None
    metres, degrees = np.median(extra[is_detour], axis=0) / 2
    return (
        f"its pose jumps back and forth {count:,} times, by about {metres:.1f} m and {degrees:.0f}°"
    )


def _distances(first: Floats, second: Floats) -> Floats:
    """In metres and in degrees, for each pair of poses."""
    turns = Rotation.from_quat(first[:, 3:]).inv() * Rotation.from_quat(second[:, 3:])
    metres = np.linalg.norm(second[:, :3] - first[:, :3], axis=1)
    return np.stack([metres, np.degrees(turns.magnitude())], axis=1)
