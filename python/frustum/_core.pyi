"""The types of the C++ module, whose source is in src/python."""

import enum
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Doubles: TypeAlias = NDArray[np.float64]
_Points: TypeAlias = NDArray[np.floating[Any]]
_Path: TypeAlias = str | os.PathLike[str]
_Sighting: TypeAlias = tuple[int, int, Sequence[float], int | None]

# An object's class, score, yaw, track, velocity, status, is_filled, sightings, colour,
# has_given_class, found_by, is_backed and confidence.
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
    bool,
    FoundBy,
    bool | None,
    float | None,
]
# 2D boxes with their scores and upright boxes, their classes and their ids.
Boxes: TypeAlias = tuple[list[list[float]], list[str], list[int | None]]
# The objects with the kept ones first; their centres, sizes and tilts as N x 15; and the points'
# instances and probabilities.
Listed: TypeAlias = tuple[list[_ObjectRow], _Doubles, NDArray[np.int32], NDArray[np.float32]]
# The calibration, the image, the boxes with their scores and upright boxes, their classes and ids.
ViewRow: TypeAlias = tuple[
    Calibration, NDArray[np.uint8] | None, _Doubles, list[str], list[int | None]
]
# The time, the pose, up, the number of views, the objects, and the points with their instances.
FrameRow: TypeAlias = tuple[
    float, _Doubles | None, _Doubles, int, list[Object], tuple[_Points, NDArray[np.int32]] | None
]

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
def find_up(points: _Points, cameras: list[Calibration], /) -> _Doubles: ...
def upright_axes(up: _Doubles, /) -> _Doubles: ...

class Protocol(enum.Enum):
    whole = 0
    kitti = 1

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
        has_given_class: bool,
        found_by: FoundBy,
        is_backed: bool | None,
        velocity: _Doubles | None,
        is_filled: bool,
        confidence: float | None,
        /,
    ) -> None: ...

class FoundBy(enum.Enum):
    camera = 0
    scan = 1
    boxes_3d = 2

class Find(enum.Enum):
    lidar = 0
    cameras = 1
    both = 2

class Options:
    find: Find | None
    reach: float | None
    precision: str
    min_score: float
    nms_iou: float | None
    classes: list[str]
    more_classes: list[str]
    corrects_classes: bool
    def set_model(self, model: _Path, /) -> None: ...
    def set_proposer(self, proposer: _Path, /) -> None: ...

class Model:
    def __init__(self, options: Options, threads: int, /) -> None: ...
    @property
    def classes(self) -> list[str]: ...
    @property
    def uses_color(self) -> bool: ...
    def knows(self, name: str, /) -> bool: ...
    def segment(
        self,
        points: _Points,
        views: list[ViewRow],
        up: _Doubles,
        protocol: Protocol,
        /,
    ) -> tuple[Listed, int, list[str], bool]: ...

class Detector:
    def __init__(self, name: _Path | None, precision: str, threads: int, /) -> None: ...
    def detect(self, camera: Calibration, image: NDArray[np.uint8], /) -> Boxes: ...

class Drive:
    @property
    def cameras(self) -> list[str]: ...
    @property
    def protocol(self) -> Protocol: ...
    def up(self, frame: int, /) -> _Doubles: ...
    @property
    def has_boxes(self) -> bool: ...
    @property
    def has_true_boxes(self) -> bool: ...
    def timeline(self) -> list[tuple[str, str, float, _Doubles | None]]: ...
    def points(self, frame: int, /) -> NDArray[np.float32]: ...
    def image(self, frame: int, camera: int, /) -> NDArray[np.uint8] | None: ...
    def view(self, frame: int, camera: int, /) -> tuple[Calibration, Boxes]: ...
    def labels(self, frame: int, /) -> Listed: ...
    def write(
        self,
        frames: list[int],
        supply: Callable[[int], tuple[list[Object], NDArray[np.int32]]],
        out: _Path,
        with_report: bool,
        /,
    ) -> None: ...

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

class Tracker:
    def update(self, row: FrameRow, /) -> list[tuple[int | None, _Doubles | None]]: ...

class Tracks:
    def objects(self, frame: int, row: FrameRow, /) -> Listed: ...

def refine(
    sequence_sizes: list[int],
    supply: Callable[[int, bool], FrameRow],
    min_track_score: float | None,
    are_ids_shared: bool,
    refiner: str | None,
    /,
) -> Tracks: ...
