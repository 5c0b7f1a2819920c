"""A frame is what the sensors saw at one moment: a scan, and a view from each camera."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from frustum import _core
from frustum._arrays import (
    Doubles,
    Pixels,
    Points,
    as_finite,
    as_names,
    as_pixels,
    as_points,
    as_shaped,
    as_transform,
    wrong_shape,
)
from frustum.camera import Camera
from frustum.errors import OptionError

if TYPE_CHECKING:
    from PIL.Image import Image

Protocol = Literal["whole", "kitti"]


class View:
    """What one camera saw: 2D boxes, an image, or both.

    Args:
        camera: The camera's calibration.
        boxes: M x 4, with each box's left, top, right and bottom in pixels. If you leave the
            boxes out, the Segmenter's detector finds them in the image.
        classes: A name for each box. COCO's names, such as "person", are understood.
        scores: The detector's score for each box, from 0 to 1. A box with no score, or with
            exactly 1, is taken for a label, so its class is never changed.
        image: The image as height x width x 3 in the order red, green, blue, or a Pillow image.
            The view does not copy an array.
        tracks: An id or None for each box, if a 2D tracker has followed the boxes.
        name: The camera's name.
    """

    _upright_boxes: dict[tuple[float, ...], Doubles] | None = None
    """What a Drive or a detector knows of an obliquely rolled camera's boxes, by their sides."""

    def __init__(
        self,
        camera: Camera,
        boxes: ArrayLike | None = None,
        classes: Iterable[str] | None = None,
        scores: ArrayLike | None = None,
        image: ArrayLike | Image | None = None,
        *,
        tracks: Iterable[int | None] | None = None,
        name: str = "",
    ) -> None:
        if not isinstance(camera, Camera):
            raise OptionError(f"camera is a {type(camera).__name__}, but must be a frustum.Camera")
        self.camera = camera
        self.name = name
        self.boxes = None if boxes is None else _as_boxes(boxes)
        self.classes = [] if classes is None else as_names("classes", classes)
        self.scores = None if scores is None else _as_scores(scores)
        self.tracks = None if tracks is None else [_as_track(track) for track in tracks]
        self._image = None if image is None else as_pixels(image)
        self._check_lengths()
        if self._image is not None and camera.size not in (self._image.shape[1::-1], (0, 0)):
            height, width, _ = self._image.shape
            raise OptionError(
                f"image is {width} x {height} pixels, but the camera's size is "
                f"{camera.size[0]} x {camera.size[1]}"
            )

    @property
    def image(self) -> Pixels | None:
        return self._image

    def _take(self, listed: _core.Boxes) -> None:
        rows, self.classes, tracks = listed
        table = np.array(rows).reshape(-1, 9)
        self.boxes, self.scores, self.tracks = table[:, :4], table[:, 4], tracks or None
        self._upright_boxes = {tuple(row[:4]): row[5:] for row in table[np.isfinite(table[:, 5])]}

    def _check_lengths(self) -> None:
        count = 0 if self.boxes is None else len(self.boxes)
        lists = {"classes": self.classes, "scores": self.scores, "tracks": self.tracks}
        for argument, values in lists.items():
            if values is not None and len(values) != count:
                raise OptionError(f"{argument} has {len(values)} entries, but boxes has {count}")

    def __repr__(self) -> str:
        boxes = "no" if self.boxes is None else len(self.boxes)
        return f"<View {self.name!r}: {boxes} boxes>"


class Frame:
    """A scan with its views. Tracking also needs the time, and works better with the pose.

    Args:
        points: N x 3 in metres, or N x 4 with intensities from 0 to 1.
        views: A View for each camera, if there are any.
        time: The scan's time, in seconds.
        pose: The 4 x 4 or 3 x 4 matrix world_from_lidar.
        id: The frame's name.
        sequence: The name of the recording. Tracks never pass from one recording to another.
    """

    protocol: Protocol = "whole"
    """As for Segmenter. A Drive in one of KITTI's layouts gives its frames "kitti"."""

    def __init__(
        self,
        points: ArrayLike,
        views: Iterable[View] = (),
        time: float | None = None,
        pose: ArrayLike | None = None,
        *,
        id: str = "",
        sequence: str = "",
    ) -> None:
        self._points = as_points(points).copy()  # The caller may fill its buffer again.
        self._views = as_views(views)
        self.time = None if time is None else float(as_shaped("time", time, ()))
        self.pose = None if pose is None else as_transform("pose", pose)
        self.id = id
        self.sequence = sequence

    @property
    def points(self) -> Points:
        return self._points

    @property
    def views(self) -> list[View]:
        return self._views

    @cached_property
    def up(self) -> Doubles:
        """The upward direction in the LiDAR frame."""
        return find_up(self.points, self.views)

    def __repr__(self) -> str:
        return f"<Frame {self.id!r} at {self.time} s>"


def find_up(points: Points, views: list[View]) -> Doubles:
    return _core.find_up(points, [view.camera._calibration for view in views])


def as_views(views: Iterable[View] | View) -> list[View]:
    listed: list[Any] = list(views) if isinstance(views, Iterable) else [views]
    if not all(isinstance(view, View) for view in listed):
        raise OptionError("views must be a list of frustum.View")
    return listed


def _as_boxes(value: ArrayLike) -> Doubles:
    boxes = as_finite("boxes", value)
    if boxes.shape == (0,):
        return boxes.reshape(0, 4)
    if boxes.ndim != 2 or boxes.shape[1] != 4:
        raise wrong_shape("boxes", boxes, "M x 4, with left, top, right and bottom")
    if len(boxes) and boxes.min() >= 0 and 0 < boxes.max() <= 1:
        raise OptionError("boxes has no value above 1, but must be in pixels")
    for row in np.flatnonzero((boxes[:, 2:] < boxes[:, :2]).any(axis=1))[:1]:
        raise OptionError(
            f"boxes[{row}] is {boxes[row].tolist()}, which ends before it starts: a box is left, "
            "top, right and bottom, with no width or height"
        )
    return boxes


def _as_scores(value: ArrayLike) -> Doubles:
    scores = as_finite("scores", value)
    if scores.ndim != 1:
        raise wrong_shape("scores", scores, "one number for each box")
    if ((scores < 0) | (scores > 1)).any():
        raise OptionError(f"scores go from {scores.min()} to {scores.max()}, but must be 0 to 1")
    return scores


def _as_track(track: int | None) -> int | None:
    if track is None:
        return None
    number = float(as_shaped("tracks", track, ()))
    if number % 1 or not 0 <= number < 1e9:
        raise OptionError(f"tracks holds {track}, but an id is None or a whole number under 1e9")
    return int(number)
