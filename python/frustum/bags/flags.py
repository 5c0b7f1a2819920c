"""The flags of `frustum-bag import`. Each sets the member of ImportOptions that has its name."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .options import ALL_CAMERAS, ImportOptions, StaticTransform


class Once(argparse.Action):
    """Stores a flag's value. It refuses an empty one, and a second one."""

    def __call__(self, parser: Any, given: Any, value: Any, option_string: Any = None) -> None:
        if getattr(given, self.dest, None) is not None:
            raise argparse.ArgumentError(self, "is given twice, but takes only one value")
        if value == "":
            raise argparse.ArgumentError(self, "is empty")
        setattr(given, self.dest, value)


def _keyed(parse: Callable[[str], Any], needs_key: bool = False) -> type[argparse.Action]:
    """Gathers KEY=VALUE into a dictionary."""

    class Keyed(argparse.Action):
        def __call__(self, parser: Any, given: Any, text: Any, option_string: Any = None) -> None:
            key, is_keyed, value = text.partition("=")
            if not is_keyed:
                key, value = ALL_CAMERAS, text
            known = getattr(given, self.dest, {})
            if key in known:
                raise argparse.ArgumentError(self, f"{text} contradicts or repeats an earlier one")
            try:
                if not key or not value or (needs_key and not is_keyed):
                    raise ValueError
                setattr(given, self.dest, known | {key: parse(value)})
            except (KeyError, ValueError):
                raise argparse.ArgumentError(self, f"expected {self.metavar}, not {text}") from None

    return Keyed


def _one_of(*words: str) -> dict[str, Any]:
    choices = {word: word for word in words}
    return {"action": _keyed(choices.__getitem__), "metavar": f"CAMERA={'|'.join(words)}"}


class _Transform(argparse.Action):
    def __call__(self, parser: Any, given: Any, words: Any, option_string: Any = None) -> None:
        try:
            x, y, z, qx, qy, qz, qw = map(float, words[2:])
        except ValueError:
            raise argparse.ArgumentError(self, "expected two frames and seven numbers") from None
        added = StaticTransform(words[0], words[1], (x, y, z), (qx, qy, qz, qw))
        setattr(given, self.dest, [*getattr(given, self.dest, []), added])


def add_import_flags(parser: argparse.ArgumentParser) -> None:
    def group(title: str, description: str | None = None) -> Callable[..., object]:
        add = parser.add_argument_group(title, description).add_argument
        usual: dict[str, Any] = {"action": Once, "default": argparse.SUPPRESS}
        return lambda flag, text, **more: add(flag, help=text, **usual | more)

    add = group("what to take")
    add(
        "--lidar",
        "a topic of scans; repeat it for each LiDAR, the main one first (default: all LiDARs that "
        "TF connects)",
        metavar="TOPIC",
        action="append",
    )
    add(
        "--camera",
        "a topic of images; repeat it for each camera (default: all that are calibrated)",
        metavar="[NAME=]TOPIC",
        action="append",
    )
    add("--start", "skip this many seconds of the bag", metavar="SECONDS", type=float)
    add("--end", "stop this long after the bag's start", metavar="SECONDS", type=float)
    add("--every", "take only every Nth scan", metavar="N", type=int)
    add(
        "--image-format",
        "write all images in this format (default: copy JPEG and PNG, write video as jpg, and "
        "write others as png)",
        choices=["png", "jpg"],
    )

    add = group(
        "calibration",
        "CAMERA is a camera's name or topic. Without CAMERA=, a flag holds for all cameras.",
    )
    file = {"metavar": "CAMERA=FILE", "action": _keyed(Path)}
    add("--camera-info", "the topic of its CameraInfo", metavar="CAMERA=TOPIC", action=_keyed(str))
    add("--calibration", "a calibration file, in place of CameraInfo", **file)
    add("--camera-from-lidar", "a file with the transform, in place of TF", **file)
    add("--lidar-from-camera", "a file with the opposite transform", **file)
    add(
        "--transform",
        "add or replace a link of TF: the child's position and quaternion in the parent",
        metavar=("PARENT", "CHILD", "X", "Y", "Z", "QX", "QY", "QZ", "QW"),
        nargs=9,
        action=_Transform,
    )
    add("--tf", "a TF topic to read; repeat it (default: all)", metavar="TOPIC", action="append")
    add("--images", "whether the images are undistorted", **_one_of("raw", "rectified"))
    add(
        "--calibrated-on",
        "the images on which TF's transform was calibrated (default: those that are taken). raw "
        "applies CameraInfo's R to rectified images",
        **_one_of("raw", "rectified"),
    )
    add("--camera-axes", "whether its frame has z forward, or x", **_one_of("optical", "body"))
    add("--baseline", "whether to add a stereo baseline to TF", **_one_of("apply", "ignore"))
    axes = ["x", "y", "z", "-x", "-y", "-z"]
    add("--up", "the axis of the scans that points up", choices=axes, type=str.strip)

    add = group("times")
    add(
        "--max-time-gap",
        f"how far an image or a further LiDAR's scan may be from its frame"
        f" (default: {ImportOptions.max_time_gap})",
        metavar="SECONDS",
        type=float,
    )
    add(
        "--time-offset",
        "add this to a topic's times",
        metavar="TOPIC=SECONDS",
        action=_keyed(float, needs_key=True),
    )
    add(
        "--clock",
        "trust the header stamps even if the sensors' clocks seem to differ, or go by the times "
        "of recording",
        choices=["header", "bag"],
    )

    add = group("poses")
    add("--world-frame", "take the poses from TF, in this frame", metavar="FRAME")
    add("--poses", "take the poses from this topic of odometry or poses", metavar="TOPIC")
    add("--pose-frame", "the frame whose pose that topic gives", metavar="FRAME")
    add("--no-poses", "write no poses", action="store_true")
