"""TF: frames, and the links between them."""

from __future__ import annotations

import itertools
import re
from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from . import rigid
from .errors import BagError, listed
from .links import Chain, Link, is_fixed
from .messages import Message, frame_name, stamp_of
from .options import StaticTransform
from .timing import Stamps

GIVEN = "--transform"
"""Stands for the topic of a link that the user gave."""
_MOST_FRAMES_LISTED = 60
_FEW_POSES = 100
# Words in the names of frames that stand still, the best first: a pose in `odom` drifts but never
# jumps, which is what tracking needs. LOAM and FAST-LIO call that frame `camera_init`.
WORLD_WORDS = "odom", "odometry", "init", "map", "world", "earth", "utm", "enu"


class ConflictError(BagError):
    """Several topics give different transforms for one link."""


def is_static_topic(topic: str) -> bool:
    return "tf_static" in topic


def words_of(frame: str) -> list[str]:
    return re.split("[^a-z]+", frame.lower())


def is_world(frame: str) -> bool:
    """By its name."""
    return not set(WORLD_WORDS).isdisjoint(words_of(frame))


def _add_pose(link: Link, entry: Any, message: Message) -> None:
    pose = entry.transform.translation, entry.transform.rotation
    link.add(stamp_of(entry.header), message.bag_time, *pose)


class FrameGraph:
    """All links, which may be followed either way."""

    def __init__(self, sensors: Iterable[str]) -> None:
        """A link that places none of the frames `sensors`, such as a wheel's, keeps few poses."""
        self._links: dict[tuple[str, str, str], Link] = {}
        self._sensors = set(sensors)
        self._needed: set[str] | None = None
        self._statics: dict[tuple[str, str], Link] = {}
        """The latest static link, by its child and its topic."""
        self.used: set[Link] = set()
        """The links of all chains that were asked for."""

    def add_sensor(self, frame: str) -> None:
        self._sensors.add(frame)
        self._needed = None

    def add(self, message: Message, replaces: bool = True) -> None:
        """Without `replaces`, a static link counts only for a child that has none yet."""
        for entry in message.decode().transforms:
            parent, child = frame_name(entry.header.frame_id), frame_name(entry.child_frame_id)
            if not is_static_topic(message.topic):
                self._add_moving(parent, child, entry, message)
            elif replaces or (child, message.topic) not in self._statics:
                self._add_static(parent, child, entry, message)

    def _add_moving(self, parent: str, child: str, entry: Any, message: Message) -> None:
        key = parent, child, message.topic
        if key not in self._links:
            self._links[key] = Link(parent, child, Stamps(message.topic))
        link = self._links[key]
        if not link.stamps:
            self._needed = None
        if len(link.stamps) < _FEW_POSES or self._is_needed(child):
            _add_pose(link, entry, message)

    def _add_static(self, parent: str, child: str, entry: Any, message: Message) -> None:
        """As in tf2, a child has one static link: the latest, which holds at all times."""
        link = Link(parent, child, Stamps(message.topic), is_static=True)
        _add_pose(link, entry, message)
        if not link.stamps or parent == child:
            self._links.setdefault((parent, child, message.topic), link)
            return
        if old := self._statics.get((child, message.topic)):
            link.replaced_at = old.replaced_at if link.is_like(old) else message.bag_time
            old.new_parent = parent
        self._links[parent, child, message.topic] = self._statics[child, message.topic] = link
        self._needed = None

    def _is_needed(self, frame: str) -> bool:
        if self._needed is None:
            ends = self._sensors.union(filter(is_world, self.frames))
            self._needed = ends.union(*map(self.ancestors, ends))
        return frame in self._needed

    def settle(self, given: Iterable[StaticTransform]) -> None:
        """To be called after the last message."""
        for key, link in list(self._links.items()):
            if link.new_parent is not None:
                self._drop_outdated(key, link)
        for transform in given:
            self._overrule(transform)
        self.used.clear()

    def _drop_outdated(self, key: tuple[str, str, str], link: Link) -> None:
        """The link to a former parent stays only where nothing else leads there."""
        del self._links[key]
        if (route := self._route(link.child, link.parent)) is None:
            self._links[key] = link
            return
        now = self._follow(route).compose(lambda one: rigid.from_pose(one.poses[0]), np.eye(4))
        if is_fixed(np.array([now, rigid.from_pose(link.poses[0])])):
            self._statics[key[1:]].replaced_at = link.replaced_at

    def _overrule(self, given: StaticTransform) -> None:
        """Adds a link, in place of the recorded one that led from its child towards its parent."""
        parent, child = frame_name(given.parent), frame_name(given.child)
        while route := self._route(child, parent):
            stated = [{*key[:2]} for key in self._links if key[2] == GIVEN]
            pairs = [{*pair} for pair in itertools.pairwise(route) if {*pair} not in stated]
            if not pairs:
                raise BagError(f"{GIVEN} joins {parent} and {child} twice")
            self._links = {key: one for key, one in self._links.items() if {*key[:2]} != pairs[0]}
        stamps = Stamps(GIVEN, array("q", [0]), array("q", [0]))
        values = array("d", [*given.translation, *given.rotation])
        self._links[parent, child, GIVEN] = Link(parent, child, stamps, True, values)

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
        chain = self._follow(route)
        self.used.update(chain.links)
        return chain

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

    def between(self, first: str, second: str) -> list[str]:
        """The frames on the way from one to the other."""
        return (self._route(first, second) or [])[1:-1]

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
        if len(links) > 1:
            stated = [rigid.from_pose(link.poses) for link in links]
            aligned = [
                poses if link.child == first.child else rigid.inverse(poses)
                for link, poses in zip(links, stated, strict=True)
            ]
            if not is_fixed(np.concatenate(aligned)):
                topics = " and ".join(link.stamps.topic for link in links)
                raise ConflictError(
                    f"TF has conflicting transforms {first.parent} -> {first.child}, on {topics}. "
                    f"State the right one with --transform {first.parent} {first.child} X Y Z QX "
                    "QY QZ QW, or choose the topics with --tf"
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
