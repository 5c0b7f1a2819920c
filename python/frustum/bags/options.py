"""What a user may say about an import."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

ALL_CAMERAS = "*"
FILE_OPTIONS = "calibration", "camera_from_lidar", "lidar_from_camera"
"""Each is named after the key of the rig file that it gives."""
CAMERA_OPTIONS = "camera_info", *FILE_OPTIONS, "camera_axes", "images", "calibrated_on", "baseline"
_CAMERA_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,99}")

T = TypeVar("T")


class StaticTransform(NamedTuple):
    """The pose of the frame `child` in the frame `parent`, as TF has it."""

    parent: str
    child: str
    translation: tuple[float, float, float]
    rotation: tuple[float, float, float, float]
    """A quaternion's x, y, z and w."""


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """The flags of `frustum-bag import`. What is left unset is found in the bag.

    A mapping for cameras is keyed by a camera's name or image topic, or by "*" for all cameras.
    """

    lidar: Sequence[str] = ()
    """The topics of scans to take. The first is the main LiDAR's."""
    camera: Sequence[str] = ()
    """The image topics to take, each as TOPIC or NAME=TOPIC."""
    start: float = 0.0
    """In seconds after the bag's first message."""
    end: float | None = None
    every: int = 1
    image_format: Literal["png", "jpg"] | None = None
    """Unset, JPEG and PNG images are copied, video is written as JPEG, and the rest as PNG."""

    camera_info: Mapping[str, str] = field(default_factory=dict)
    calibration: Mapping[str, Path] = field(default_factory=dict)
    camera_from_lidar: Mapping[str, Path] = field(default_factory=dict)
    lidar_from_camera: Mapping[str, Path] = field(default_factory=dict)
    camera_axes: Mapping[str, Literal["optical", "body"]] = field(default_factory=dict)
    images: Mapping[str, Literal["raw", "rectified"]] = field(default_factory=dict)
    calibrated_on: Mapping[str, Literal["raw", "rectified"]] = field(default_factory=dict)
    """The camera that TF leads to. Unset, it is the camera of the images that are taken."""
    baseline: Mapping[str, Literal["apply", "ignore"]] = field(default_factory=dict)
    transform: Sequence[StaticTransform] = ()
    tf: Sequence[str] = ()
    """The TF topics to read."""
    up: str | None = None
    """The axis of the scans that points up, such as "-y"."""

    clock: Literal["header", "bag"] | None = None
    """Unset, header stamps are used once they have been checked against the bag's times."""
    time_offset: Mapping[str, float] = field(default_factory=dict)
    """Seconds to add to the times of a topic."""
    max_time_gap: float = 0.06

    poses: str | None = None
    """A topic with odometry or stamped poses."""
    pose_frame: str | None = None
    """The frame whose pose that topic gives."""
    world_frame: str | None = None
    """The TF frame to give the poses in."""
    no_poses: bool = False

    def __post_init__(self) -> None:
        for holds, fault in [
            (0 <= self.start < 1e9, "--start must be 0 or more"),
            (self.end is None or self.start < self.end < 1e9, "--end must be after --start"),
            (self.every >= 1, "--every must be 1 or more"),
            (0 <= self.max_time_gap < 1e9, "--max-time-gap must be 0 or more"),
            (
                all(abs(offset) < 4e9 for offset in self.time_offset.values()),
                "--time-offset must be a number of seconds",
            ),
            (
                len({topic.lstrip("/") for topic in self.time_offset}) == len(self.time_offset),
                "--time-offset is given twice for one topic",
            ),
            (all(self.lidar), "--lidar: is empty"),
            (
                len({topic.lstrip("/") for topic in self.lidar}) == len(self.lidar),
                "--lidar: is given twice for one topic",
            ),
            (
                bool(self.poses) + bool(self.world_frame) + self.no_poses <= 1,
                "give only one of --poses, --world-frame and --no-poses",
            ),
            (
                not (self.pose_frame and (self.world_frame or self.no_poses)),
                "--pose-frame goes with --poses",
            ),
        ]:
            if not holds:
                raise ValueError(fault)
        for name, _ in self.named_cameras():
            if name and not _CAMERA_NAME.fullmatch(name):
                raise ValueError(f"--camera {name}=...: a name has only letters, digits, _ and -")
        for parent, child, translation, rotation in self.transform:
            is_unit = abs(math.hypot(*rotation) - 1) < 0.01
            if (
                parent.strip("/") == child.strip("/")
                or not is_unit
                or not all(map(math.isfinite, translation))
            ):
                raise ValueError(
                    f"--transform {parent} {child} needs two frames, a position, and a quaternion "
                    "of length 1"
                )

    def named_cameras(self) -> list[tuple[str, str]]:
        """Each entry of `camera` as its name, which may be empty, and its topic."""
        return [(name, topic) for name, _, topic in (one.rpartition("=") for one in self.camera)]

    def is_past(self, seconds: float) -> bool:
        """Whether a time since the bag's start lies after the range that is taken."""
        return self.end is not None and seconds >= self.end

    def covers(self, seconds: float) -> bool:
        return self.start <= seconds and not self.is_past(seconds)


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


def keys_of(name: str, topic: str) -> tuple[str, ...]:
    return name, topic, topic.lstrip("/")


def for_camera(values: Mapping[str, T], name: str, topic: str) -> T | None:
    """The value that an option has for one camera."""
    keys = (*keys_of(name, topic), ALL_CAMERAS)
    return next((values[key] for key in keys if key in values), None)
