"""The types of the C++ module, whose source is in src/python."""

import enum
import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Doubles: TypeAlias = NDArray[np.float64]
_Points: TypeAlias = NDArray[np.floating[Any]]
_Path: TypeAlias = str | os.PathLike[str]
_Sighting: TypeAlias = tuple[int, int, Sequence[float], int | None]

# An object's class, score, yaw, track, velocity, status, is_filled, sightings and colour.
_ObjectRow: TypeAlias = tuple[
    str,
    float,
    float,
    int | None,
    _Doubles | None,
    Status,
    bool,
    list[_Sighting],
    tuple[int, int, int],
]
# The objects with the kept ones first; their centres, sizes and tilts as N x 15; and the points'
# instances and probabilities.
Listed: TypeAlias = tuple[list[_ObjectRow], _Doubles, NDArray[np.int32], NDArray[np.float32]]
# The calibration, the image, the boxes with their scores, and their classes.
ViewRow: TypeAlias = tuple[Calibration, NDArray[np.uint8] | None, _Doubles, list[str]]
# The points, the cameras, the objects, and the points' instances.
FrameRow: TypeAlias = tuple[_Points, list[Calibration], list[Object], NDArray[np.int32]]

version: str

class Calibration:
    @property
    def projection(self) -> _Doubles: ...
    @property
    def camera_from_lidar(self) -> _Doubles: ...
    @property
    def is_fisheye(self) -> bool: ...
    @property
    def distortion(self) -> tuple[list[float], list[float]]: ...
    @property
    def size(self) -> tuple[int, int]: ...
    def project(self, points: _Points, /) -> _Doubles: ...

def calibrate(
    camera_matrix: _Doubles,
    camera_from_lidar: _Doubles,
    size: tuple[int, int],
    distortion: list[float],
    lens: str,
    lidar_up: _Doubles,
    lidar_height: float,
    /,
) -> Calibration: ...
def level_axes(cameras: list[Calibration], /) -> _Doubles: ...

class Status(enum.Enum):
    kept = 0
    duplicate = 1
    weak = 2

class Object:
    def __init__(
        self,
        class_name: str,
        score: float,
        center: _Doubles,
        size: _Doubles,
        axes: _Doubles,
        status: Status,
        sightings: Sequence[_Sighting],
        track: int | None,
        /,
    ) -> None: ...

class Model:
    def __init__(
        self,
        model: _Path,
        classes: list[str],
        more_classes: list[str],
        precision: str,
        threads: int,
        /,
    ) -> None: ...
    @property
    def classes(self) -> list[str]: ...
    @property
    def takes_any_class(self) -> bool: ...
    @property
    def uses_color(self) -> bool: ...
    def knows(self, name: str, /) -> bool: ...
    def segment(
        self,
        points: _Points,
        views: list[ViewRow],
        min_score: float,
        nms_iou: float,
        completes: bool,
        keeps_classes: bool,
        /,
    ) -> tuple[Listed, int, list[str]]: ...

class Drive:
    @property
    def cameras(self) -> list[str]: ...
    @property
    def is_drive(self) -> bool: ...
    @property
    def has_boxes(self) -> bool: ...
    @property
    def has_true_boxes(self) -> bool: ...
    def timeline(self) -> list[tuple[str, str, float, _Doubles | None]]: ...
    def points(self, frame: int, /) -> NDArray[np.float32]: ...
    def image(self, frame: int, camera: int, /) -> NDArray[np.uint8] | None: ...
    def view(
        self, frame: int, camera: int, /
    ) -> tuple[Calibration, list[list[float]], list[str], list[int]]: ...
    def labels(self, frame: int, /) -> Listed: ...

def open_drive(
    path: _Path,
    rig: _Path | None,
    split: _Path | None,
    boxes: _Path | None,
    box_classes: _Path | None,
    class_map: list[str],
    point_width: int | None,
    intensity_max: float | None,
    /,
) -> Drive: ...

class Results:
    def __init__(self, folder: _Path, data: _Path | None, /) -> None: ...
    @property
    def drive(self) -> Drive: ...
    @property
    def are_from_labels(self) -> bool: ...
    def read(self, frame: int, with_points: bool, /) -> Listed: ...

class LinkCount:
    def __init__(self) -> None: ...
    def warn_if_few(self, kept_before: int, frames: int, /) -> None: ...

class Tracks:
    def __init__(self, are_ids_shared: bool, /) -> None: ...
    def observe(
        self,
        seconds: float,
        pose: _Doubles | None,
        cameras: list[Calibration],
        objects: list[Object],
        /,
    ) -> None: ...
    def settle_ids(self, next_id: int, /) -> int: ...
    def find(self, min_track_score: float | None, next_id: int, /) -> int: ...
    def look(self, frame: int, row: FrameRow, /) -> None: ...
    def finish(self, links: LinkCount, /) -> None: ...
    def objects(self, frame: int, row: FrameRow, /) -> Listed: ...
