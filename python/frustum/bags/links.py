"""*Links*, which give one frame's pose in another over time, and chains of them."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import rigid
from .errors import BagError
from .messages import SECOND
from .rigid import Floats
from .timing import Clock, Stamps, Times, nearest

# A transform that stays within this counts as fixed: 0.1° is 2 pixels at a focal length of 1,000.
_MOST_METRES, _MOST_DEGREES = 0.01, 0.1
# How long a pause between two poses is bridged: three usual steps, within these bounds.
_PAUSE_BOUNDS = 0.5 * SECOND, 2.5 * SECOND
_MOST_EXTRAPOLATION = SECOND // 20
_SAME_TIME = SECOND // 1000
_FARTHEST = 1e9
"""In metres. Only damage puts a frame farther away."""


def is_fixed(transforms: Floats) -> bool:
    metres, degrees = rigid.spread(transforms)
    return metres <= _MOST_METRES and degrees <= _MOST_DEGREES


@dataclass(eq=False)
class Link:
    """The poses of `child` in `parent` that one topic gave."""

    parent: str
    child: str
    stamps: Stamps
    is_static: bool = False
    _values: array[float] = field(default_factory=lambda: array("d"))
    replaced_at: int | None = None
    """The bag time at which this static link took the place of one that differed."""
    new_parent: str | None = None
    """The parent that a later static link gave to the child."""

    def add(self, stamp: int, bag_time: int, position: Any, turn: Any) -> None:
        """Passes over a pose that is none, as TF does."""
        values = position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w
        if math.hypot(*values[:3]) < _FARTHEST and abs(math.hypot(*values[3:]) - 1) < 0.05:
            self.stamps.add(stamp, bag_time)
            self._values.extend(values)

    @property
    def poses(self) -> Floats:
        poses = np.array(self._values).reshape(-1, 7)
        poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
        return poses

    def is_like(self, other: Link) -> bool:
        """Of static links."""
        return self.parent == other.parent and (
            self._values == other._values
            or is_fixed(rigid.from_pose(np.vstack([self.poses, other.poses])))
        )

    def reversed(self) -> Link:
        """The poses of `parent` in `child`."""
        values = array("d", rigid.inverse_poses(self.poses).tobytes())
        return Link(self.child, self.parent, self.stamps, self.is_static, values)

    @property
    def moves(self) -> bool:
        poses = self.poses
        shift = abs(poses[:, :3] - poses[0, :3]).max()
        return bool(shift > 1e-6 or abs(poses[:, 3:] @ poses[0, 3:]).min() < 1 - 1e-12)

    def at(self, wanted: Times, clock: Clock) -> Floats:
        """parent_from_child at each time. Beyond the recorded poses, it soon stands still."""
        times, first = np.unique(clock.times(self.stamps), return_index=True)
        poses = self.poses[first]
        if self.is_static or len(times) == 1:
            return rigid.from_pose(poses[[0] * len(wanted)])
        wanted = np.clip(wanted, times[0] - _MOST_EXTRAPOLATION, times[-1] + _MOST_EXTRAPOLATION)
        after = np.clip(np.searchsorted(times, wanted), 1, len(times) - 1)
        share = (wanted - times[after - 1]) / (times[after] - times[after - 1])
        share = np.clip(share, -2, 3)  # Two poses close in time say little about the speed.
        return rigid.from_pose(rigid.interpolate(poses[after - 1], poses[after], share))

    def covers(self, wanted: Times, clock: Clock) -> NDArray[np.bool_]:
        """Whether poses were recorded near enough to each time."""
        times = np.unique(clock.times(self.stamps))
        distance = abs(times[nearest(times, wanted)] - wanted)
        if len(times) == 1:
            return distance <= _SAME_TIME
        steps = np.diff(times)
        step = steps[np.clip(np.searchsorted(times, wanted), 1, len(steps)) - 1]
        is_within = (times[0] <= wanted) & (wanted <= times[-1]) | (distance <= _MOST_EXTRAPOLATION)
        is_bridged = step <= np.clip(3 * np.median(steps), *_PAUSE_BOUNDS)
        return np.asarray(is_within & is_bridged | (distance <= _SAME_TIME))


@dataclass(frozen=True)
class Chain:
    """The links from one frame to another, each with whether it leads from child to parent."""

    steps: list[tuple[Link, bool]]

    @property
    def links(self) -> list[Link]:
        return [link for link, _ in self.steps]

    @property
    def moves(self) -> bool:
        return any(link.moves and not link.is_static for link in self.links)

    def upward(self) -> Chain:
        """The same chain, with each link's child on the side of the source.

        Interpolation needs that: a vehicle moves steadily in the world, but a far origin swings
        round the turning vehicle in an arc.
        """
        return Chain([(link if is_up else link.reversed(), True) for link, is_up in self.steps])

    def at(self, times: Times, clock: Clock) -> Floats:
        """target_from_source at each time."""
        identities = np.tile(np.eye(4), (len(times), 1, 1))
        return self.compose(lambda link: link.at(times, clock), identities)

    def compose(self, parent_from_child: Callable[[Link], Floats], start: Floats) -> Floats:
        """Applies each link's transform to `start`, in the chain's order and direction."""
        product = start
        for link, is_upward in self.steps:
            step = parent_from_child(link)
            product = (step if is_upward else rigid.inverse(step)) @ product
        return product

    def fixed(self, times: Times, clock: Clock, advice: str) -> Floats:
        """The one transform that holds at all of `times`."""
        transforms = self.at(times, clock)
        moving = [link for link in self.links if link.moves]
        # On a clock of its own, a link could move unseen between or beyond those times.
        unseen = [link for link in moving if not link.covers(times, clock).any()]
        if not all(is_fixed(rigid.from_pose(link.poses)) for link in unseen):
            extent = "changes"
        elif not is_fixed(transforms):
            extent = "changes by {:.3f} m and {:.2f}°".format(*rigid.spread(transforms))
        else:
            return np.asarray(transforms[len(times) // 2])
        names = " and ".join(f"{link.parent} -> {link.child}" for link in moving)
        raise BagError(f"TF's {names} moves, so the transform {extent}. {advice}")
