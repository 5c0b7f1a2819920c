"""TF: frames, and the *links* that give one frame's pose in another over time."""

from __future__ import annotations

import itertools
import math
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import rigid
from .errors import BagError, listed
from .messages import SECOND, Message, frame_name, stamp_of
from .options import StaticTransform
from .rigid import Floats
from .timing import Clock, Stamps, Times, nearest

# A transform that stays within this counts as fixed: 0.1° is 2 pixels at a focal length of 1,000.
_MOST_METRES, _MOST_DEGREES = 0.01, 0.1
# How long a pause between two poses is bridged: three usual steps, within these bounds.
_PAUSE_BOUNDS = 0.5 * SECOND, 2.5 * SECOND
_MOST_EXTRAPOLATION = SECOND // 20
_SAME_TIME = SECOND // 1000
_MOST_FRAMES_LISTED = 60
_FEW_POSES = 100


def is_fixed(transforms: Floats) -> bool:
    metres, degrees = rigid.spread(transforms)
    return metres <= _MOST_METRES and degrees <= _MOST_DEGREES


def is_static_topic(topic: str) -> bool:
    return "tf_static" in topic


@dataclass
class Link:
    """The poses of `child` in `parent` that one topic gave."""

    parent: str
    child: str
    stamps: Stamps
    is_static: bool = False
    _values: array[float] = field(default_factory=lambda: array("d"))

    def add(self, stamp: int, bag_time: int, position: Any, turn: Any) -> None:
        """Passes over a pose that is none, as TF does, and over a static pose that is repeated."""
        values = position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w
        if self.is_static and values == tuple(self._values[-7:]):
            return
        if math.isfinite(sum(values)) and abs(math.hypot(*values[3:]) - 1) < 0.05:
            self.stamps.add(stamp, bag_time)
            self._values.extend(values)

    @property
    def poses(self) -> Floats:
        poses = np.array(self._values).reshape(-1, 7)
        poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
        return poses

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


class FrameGraph:
    """All links, which may be followed either way."""

    def __init__(self, sensors: Iterable[str]) -> None:
        """A link that places none of the frames `sensors`, such as a wheel's, keeps few poses."""
        self._links: dict[tuple[str, str, str], Link] = {}
        self._sensors = set(sensors)
        self._needed: set[str] | None = None

    def add(self, message: Message) -> None:
        for entry in message.decode().transforms:
            parent, child = frame_name(entry.header.frame_id), frame_name(entry.child_frame_id)
            key = parent, child, message.topic
            if key not in self._links:
                is_static = is_static_topic(message.topic)
                self._links[key] = Link(parent, child, Stamps(message.topic), is_static)
            link = self._links[key]
            if not link.stamps:
                self._needed = None
            if len(link.stamps) < _FEW_POSES or self._is_needed(child) or link.is_static:
                pose = entry.transform.translation, entry.transform.rotation
                link.add(stamp_of(entry.header), message.bag_time, *pose)

    def _is_needed(self, frame: str) -> bool:
        if self._needed is None:
            self._needed = self._sensors.union(*map(self.ancestors, self._sensors))
        return frame in self._needed

    def overrule(self, given: StaticTransform) -> None:
        """Adds a link, in place of the one that led from its child towards its parent."""
        parent, child = frame_name(given.parent), frame_name(given.child)
        while (route := self._route(child, parent)) and len(route) > 1:
            self._links = {
                key: link for key, link in self._links.items() if {*key[:2]} != {*route[:2]}
            }
        stamps = Stamps("--transform", array("q", [0]), array("q", [0]))
        values = array("d", [*given.translation, *given.rotation])
        self._links[parent, child, stamps.topic] = Link(parent, child, stamps, True, values)

    @property
    def links(self) -> list[Link]:
        return [link for link in self._links.values() if link.stamps and link.parent != link.child]

    @property
    def frames(self) -> list[str]:
        return sorted({frame for link in self.links for frame in (link.parent, link.child)})

    def parents(self, frame: str) -> list[str]:
        return sorted({link.parent for link in self.links if link.child == frame})

    def children(self, frame: str) -> list[str]:
        return sorted({link.child for link in self.links if link.parent == frame})

    def ancestors(self, frame: str) -> list[str]:
        """The nearest first."""
        found = [frame]
        for known in found:
            found += [parent for parent in self.parents(known) if parent not in found]
        return found[1:]

    def chain(self, target: str, source: str) -> Chain | None:
        route = self._route(source, target)
        if route is None:
            return None
        for pair in itertools.pairwise(route):
            if detour := self._route(*pair, avoid=set(pair)):
                self._check_loop([*detour, pair[0]])
        return self._follow(route)

    def _follow(self, route: list[str]) -> Chain:
        return Chain([self._step(*pair) for pair in itertools.pairwise(route)])

    def _check_loop(self, route: list[str]) -> None:
        """Two fixed ways between two frames must agree, as either might be taken."""
        loop = self._follow(route)
        product = loop.compose(lambda link: rigid.from_pose(link.poses[0]), np.eye(4))
        if not loop.moves and not is_fixed(np.array([np.eye(4), product])):
            child = max(route, key=lambda frame: len(self.parents(frame)))
            parents = self.parents(child)
            raise BagError(
                f"TF gives {child} the parents {' and '.join(parents)}, and the ways through them "
                f"disagree. State the right link with --transform {parents[0]} {child} X Y Z QX QY "
                "QZ QW"
            )

    def connects(self, first: str, second: str) -> bool:
        return self._route(first, second) is not None

    def _route(self, source: str, target: str, avoid: set[str] | None = None) -> list[str] | None:
        """By the fewest links, none of which joins the frames `avoid`. No name is no frame."""
        neighbours = defaultdict(list)
        for link in self.links:
            if {link.parent, link.child} != avoid:
                neighbours[link.parent].append(link.child)
                neighbours[link.child].append(link.parent)
        routes, seen = deque([[source]]), {source}
        while routes and source and target:
            route = routes.popleft()
            if route[-1] == target:
                return route
            unseen = sorted(set(neighbours[route[-1]]) - seen)
            seen.update(unseen)
            routes.extend([*route, frame] for frame in unseen)
        return None

    def _step(self, source: str, target: str) -> tuple[Link, bool]:
        links = [link for link in self.links if {link.parent, link.child} == {source, target}]
        first = links[0]
        if len(links) > 1 or first.is_static:
            stated = [rigid.from_pose(link.poses) for link in links]
            aligned = [
                poses if link.child == first.child else rigid.inverse(poses)
                for link, poses in zip(links, stated, strict=True)
            ]
            if not is_fixed(np.concatenate(aligned)):
                topics = " and ".join(link.stamps.topic for link in links)
                raise BagError(
                    f"TF has conflicting transforms {first.parent} -> {first.child}, on {topics}. "
                    f"State the right one with --transform {first.parent} {first.child} X Y Z QX "
                    f"QY QZ QW{', or choose the topics with --tf' if len(links) > 1 else ''}"
                )
        return first, first.child == source

    def describe(self) -> str:
        """The trees of frames, as a sentence that ends in indented lines."""
        roots = [frame for frame in self.frames if not self.parents(frame)]
        seen: set[str] = set()
        lines = [line for root in roots + self.frames for line in self._tree(root, "", seen)]
        if len(lines) > _MOST_FRAMES_LISTED:
            lines[_MOST_FRAMES_LISTED:] = [f"and {len(lines) - _MOST_FRAMES_LISTED} more"]
        lines += [
            f"({link.parent} -> {link.child} is ignored: its rotation or position is invalid)"
            for link in self._links.values()
            if not link.stamps
        ]
        return f"TF has these frames:{listed(lines)}" if lines else "The bag has no TF."

    def _tree(self, frame: str, indent: str, seen: set[str]) -> Iterator[str]:
        if frame in seen:
            return
        seen.add(frame)
        moves = any(link.child == frame and link.moves for link in self.links)
        yield f"{indent}{frame}{' (moves)' if moves else ''}"
        for child in self.children(frame):
            yield from self._tree(child, indent + "  ", seen)
