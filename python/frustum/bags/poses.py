"""The LiDAR's pose in the world at each scan, from TF or from a topic of odometry."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .bag import Bag
from .errors import BagError, Remarks, counted, listed
from .links import Chain, Link
from .messages import SECOND, Kind, frame_name
from .options import ImportOptions
from .pairing import Frames
from .publishers import find_back_and_forth
from .rigid import Floats
from .survey import Survey
from .tf import WORLD_WORDS, ConflictError, FrameGraph, is_world, words_of
from .timing import Clock

_MOST_SPEED = 100
"""In metres a second."""
_MOST_HINTS = 5
_WITHOUT = "--no-poses imports the bag without poses"


@dataclass(frozen=True)
class PoseSource:
    world_frame: str
    chain: Chain
    """From the LiDAR to the world."""
    origin: str


def choose_poses(
    bag: Bag, found: Survey, frames: Frames, options: ImportOptions, remarks: Remarks
) -> PoseSource | None:
    """Poses that two nodes give are worse than none, since frustum can find its own."""
    if options.no_poses:
        return None
    try:
        source = _find_source(bag, found, frames.lidar.frame, options, remarks)
    except ConflictError as error:
        remarks.warnings.append(f"the drive has no poses, because {error.cause}")
        return None
    for link in source.chain.links if source else []:
        if jumps := find_back_and_forth(link, frames.bag_times):
            remarks.warnings.append(
                f"the drive has no poses, because two nodes seem to publish the link between "
                f"{link.parent} and {link.child} on {link.stamps.topic}: {jumps}. --poses or "
                "--world-frame can name other poses"
            )
            return None
    return source


def _find_source(
    bag: Bag, found: Survey, lidar: str, options: ImportOptions, remarks: Remarks
) -> PoseSource | None:
    graph = found.graph
    if options.world_frame:
        world = frame_name(options.world_frame)
        if (chain := graph.chain(world, lidar)) is None:
            raise BagError(
                f"--world-frame names {world}, but TF does not lead there from the LiDAR's frame "
                f"{lidar}. --transform adds a link. {graph.describe()}"
            )
        return PoseSource(world, chain.upward(), "TF")
    is_open = not options.poses and not options.pose_frame
    if is_open and (source := _from_tf(graph, lidar) or _from_reversed_tf(graph, lidar)):
        return source
    if len(found.odometry) > 1:
        raise BagError(
            f"has several topics of odometry. Choose one with --poses; {_WITHOUT}:"
            f"{listed(found.odometry)}"
        )
    if found.odometry:
        return _from_topic(next(iter(found.odometry)), found, lidar, options)
    if options.pose_frame:
        raise BagError("--pose-frame is for a topic of poses: name that with --poses")
    stamped = ", ".join(bag.names(Kind.POSE))
    vehicle = [lidar, *graph.ancestors(lidar)]
    moving = [link.child for link in graph.links if link.parent in vehicle and link.moves]
    remarks.notes.append(
        "there are no poses, because TF shows no motion of the LiDAR and no topic has odometry"
        + (f". --world-frame can name one of {', '.join(moving[:_MOST_HINTS])}" if moving else "")
        + (f". --poses can name one of {stamped}" if stamped else "")
    )
    return None


def _from_tf(graph: FrameGraph, lidar: str) -> PoseSource | None:
    ancestors = graph.ancestors(lidar)
    named = _worlds_among(ancestors)
    # A tree that ends at the vehicle has no world, even if the LiDAR moves on the vehicle.
    roots = [one for one in ancestors if not graph.parents(one) and "base" not in words_of(one)]
    for world in named + roots:
        if (chain := graph.chain(world, lidar)) and chain.moves:
            if world not in named and len(roots) > 1:
                raise BagError(
                    f"TF has several frames that could be the world. Choose one with "
                    f"--world-frame; {_WITHOUT}:{listed(roots)}"
                )
            return PoseSource(world, chain.upward(), "TF")
    return None


def _from_reversed_tf(graph: FrameGraph, lidar: str) -> PoseSource | None:
    """A frame has one parent, so some odometry is published with the world as the child."""
    ancestors = graph.ancestors(lidar)
    for world in _worlds_among([one for one in graph.frames if one not in ancestors]):
        # What is reached through the LiDAR's own world is another vehicle's frame.
        is_foreign = any(is_world(one) and one in ancestors for one in graph.between(lidar, world))
        if not is_foreign and (chain := graph.chain(world, lidar)) and chain.moves:
            return PoseSource(world, chain.upward(), "TF")
    return None


def _worlds_among(frames: list[str]) -> list[str]:
    return [frame for word in WORLD_WORDS for frame in frames if word in words_of(frame)]


def _is_reversed(link: Link, graph: FrameGraph, lidar: str) -> bool:
    """Whether a topic of odometry gives the world's pose in a frame of the vehicle."""
    if not link.child or is_world(link.parent):
        return False
    mount = graph.chain(link.parent, lidar)
    is_on_board = mount is not None and not mount.moves
    return is_on_board and (is_world(link.child) or not graph.connects(link.child, lidar))


def _from_topic(topic: str, found: Survey, lidar: str, options: ImportOptions) -> PoseSource:
    links = [link for link in found.odometry[topic] if link.stamps]
    if not links:
        raise BagError(f"{topic} has no valid pose near the scans. {_WITHOUT}")
    if len(links) > 1:
        pairs = listed(f"{link.parent} -> {link.child}" for link in links)
        raise BagError(f"{topic} mixes the poses of several frames. {_WITHOUT}:{pairs}")
    link = links[0]
    if frame_name(options.pose_frame or link.parent) == link.parent and _is_reversed(
        link, found.graph, lidar
    ):
        link = link.reversed()
    body = frame_name(options.pose_frame or link.child)
    mount = Chain([]) if body == lidar else found.graph.chain(body, lidar)
    if mount is None or not body:
        fault = (
            f"gives the pose of the frame {body}, but TF does not lead there from the LiDAR's "
            f"frame {lidar}. Add the link with --transform {body} {lidar} X Y Z QX QY QZ QW, or "
            "name another frame with --pose-frame"
            if body
            else "does not say whose pose it gives. Name that frame with --pose-frame, such as "
            f"the LiDAR's, {lidar}"
        )
        raise BagError(f"{topic} {fault}; {_WITHOUT}. {found.graph.describe()}")
    return PoseSource(link.parent, Chain([*mount.steps, (link, True)]), topic)


def frames_with_poses(source: PoseSource, frames: Frames, clock: Clock, remarks: Remarks) -> Frames:
    """A drive has a pose for every scan, or for none."""
    has_pose = np.ones(len(frames), bool)
    for link in source.chain.links:
        if link.is_static or not link.moves:
            continue
        near = link.stamps.only(link.stamps.around(frames.bag_times))
        if near:
            clock.check_runs(near)
            clock.check_shared(near, frames.stamps)
        has_pose &= link.covers(frames.times, clock)
    missing = int((~has_pose).sum())
    fault = f"{source.origin} has no pose in {source.world_frame} for {counted(missing, 'scan')}"
    if missing > len(frames) / 2:
        raise BagError(
            f"{fault} of {len(frames):,}. Take a time with poses by --start and --end, or other "
            f"poses by --poses or --world-frame; {_WITHOUT}"
        )
    if missing:
        said = remarks.notes if frames.are_at_ends(~has_pose) else remarks.warnings
        said.append(f"{fault}, which the drive leaves out. --no-poses keeps all scans")
    return frames.only(has_pose)


def compute_poses(
    bag: Bag, source: PoseSource, frames: Frames, clock: Clock, remarks: Remarks
) -> Floats:
    """world_from_lidar for each frame."""
    poses = source.chain.at(frames.times, clock)
    steps = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
    speeds = steps / np.diff(frames.times) * SECOND
    others = "Take other poses with --poses or --world-frame, or none with --no-poses"
    if not source.chain.moves:
        remarks.warnings.append(
            f"by {source.origin}, the LiDAR does not move in {source.world_frame}. If it did move: "
            f"{others.lower()}"
        )
    elif len(speeds) and speeds.max() > _MOST_SPEED:
        at = bag.seconds(int(frames.bag_times[speeds.argmax() + 1]))
        remarks.warnings.append(
            f"{source.origin} at {at:.3f} s: the pose jumps by {steps[speeds.argmax()]:.1f} m, "
            f"which breaks the tracks. {others}"
        )
    return poses
