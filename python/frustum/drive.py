"""A drive is a recording on disk, which is read one frame at a time."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, cast, overload

from frustum import _core, _progress
from frustum._arrays import Doubles, Pixels, Points
from frustum.camera import Camera
from frustum.frame import Frame, Protocol, View
from frustum.objects import Object, from_core

Path = str | os.PathLike[str]


class DriveFrame(Frame):
    """A drive's frame. Its points, views and images are read when they are first used."""

    time: float

    def __init__(self, drive: Drive, place: int) -> None:
        self._drive = drive
        self._place = place
        pose: Doubles | None
        self.id, self.sequence, self.time, pose = drive._timeline[place]
        self.pose = None if pose is None else pose.copy()
        self.protocol = cast(Protocol, drive._native.protocol.name)

    @cached_property
    def points(self) -> Points:
        return self._drive._native.points(self._place)

    @cached_property
    def views(self) -> list[View]:
        cameras = range(len(self._drive.cameras))
        return [_DriveView(self._drive, self._place, camera) for camera in cameras]

    @cached_property
    def up(self) -> Doubles:
        return self._drive._native.up(self._place)

    @cached_property
    def labels(self) -> list[Object]:
        """The true 3D boxes. If the frame has no label file, this raises an InputError."""
        return from_core(self._drive._native.labels(self._place), is_from_labels=True).objects

    def __reduce__(self) -> tuple[Any, ...]:
        plain = partial(Frame, id=self.id, sequence=self.sequence)
        state = {"up": self.up, "protocol": self.protocol}
        return plain, (self.points, self.views, self.time, self.pose), state


class _DriveView(View):
    def __init__(self, drive: Drive, frame: int, camera: int) -> None:
        native = drive._native
        calibration, listed = native.view(frame, camera)
        self.camera = Camera._of(calibration)
        self.name = drive.cameras[camera]
        self._take(listed)
        if not native.has_boxes:
            self.boxes = None
        if not native.has_boxes or native.has_true_boxes:
            self.scores = None
        self._read_image = partial(native.image, frame, camera)

    @cached_property
    def image(self) -> Pixels | None:
        return self._read_image()

    def __reduce__(self) -> tuple[Any, ...]:
        state = {key: value for key, value in vars(self).items() if key != "_read_image"}
        return View, (self.camera,), state | {"_image": self.image}


class Drive(Sequence[DriveFrame]):
    """The frames of a recording, in the order of time. Index it with a number or a frame's id.

    Args:
        path: A drive, a KITTI-style folder of scenes, a nuScenes root, or one scan.
        boxes: "labels", or a folder of 2D boxes. Without it, the views have images and no boxes.
        rig: The rig file, if it is not the folder's own.
        split: A file that lists the frames to use, or the name of a nuScenes scene.
        box_classes: A file with the class names of 2D boxes that number their classes.
        class_map: New names for the classes of the boxes and labels, such as {"Van": "Car"}.
        point_width: How many floats a point has in a .bin file.
        intensity_max: The intensity that stands for 1.
    """

    def __init__(
        self,
        path: Path,
        boxes: Path | None = None,
        *,
        rig: Path | None = None,
        split: Path | None = None,
        box_classes: Path | None = None,
        class_map: Mapping[str, str] | None = None,
        point_width: int | None = None,
        intensity_max: float | None = None,
    ) -> None:
        pairs = [f"{old}={new}" for old, new in (class_map or {}).items()]
        if boxes != "labels":
            boxes = anchored(boxes)
        files = anchored(path), anchored(rig), anchored(split), boxes, anchored(box_classes)
        arguments = *files, pairs, point_width, intensity_max
        with _progress.showing():
            self._open(partial(_open_folder, *arguments))

    def _open(self, opener: Callable[[], _core.Drive], native: _core.Drive | None = None) -> None:
        self._opener = opener
        self._native = native or opener()
        self._timeline = self._native.timeline()
        self._places = {row[0]: place for place, row in enumerate(self._timeline)}
        self.cameras = self._native.cameras
        """The cameras' names, in the order of each frame's views."""

    @property
    def ids(self) -> list[str]:
        return list(self._places)

    def __len__(self) -> int:
        return len(self._timeline)

    @overload
    def __getitem__(self, key: int | str) -> DriveFrame: ...
    @overload
    def __getitem__(self, key: slice) -> list[DriveFrame]: ...
    def __getitem__(self, key: int | str | slice) -> DriveFrame | list[DriveFrame]:
        places = range(len(self))
        if isinstance(key, slice):
            return [DriveFrame(self, place) for place in places[key]]
        if not isinstance(key, str) and not -len(self) <= key < len(self):
            raise IndexError(f"there is no frame {key}: the drive has {len(self)}")
        return DriveFrame(self, self._places[key] if isinstance(key, str) else places[key])

    def __contains__(self, key: object) -> bool:
        return (key.id if isinstance(key, DriveFrame) else key) in self._places

    def __getstate__(self) -> Callable[[], _core.Drive]:
        return self._opener

    def __setstate__(self, opener: Callable[[], _core.Drive]) -> None:
        self._open(opener)

    def __repr__(self) -> str:
        return f"<Drive: {len(self)} frames, cameras {self.cameras}>"


def anchored(path: Any) -> Any:
    """Files are read later, when the working directory may be another. A name stays a name."""
    return os.path.join(os.getcwd(), path) if path is not None and os.path.exists(path) else path


def _open_folder(*arguments: Any) -> _core.Drive:
    """Pickle can name this function, but not the native one."""
    return _core.open_drive(*arguments)
