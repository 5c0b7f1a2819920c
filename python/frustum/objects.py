"""An object is one thing in a frame, however many cameras see it."""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from frustum import _core
from frustum._arrays import Doubles, as_numbers, as_shaped
from frustum.errors import OptionError

Status = Literal["kept", "duplicate", "weak"]
_STATUS_NAMES = {one: cast(Status, one.name) for one in _core.Status}

# Front left, back left, back right and front right: first at the bottom, then at the top.
_CORNERS = np.array(
    [
        [x, y, z]
        for z in (-0.5, 0.5)
        for x, y in ((0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5))
    ]
)


class Sighting(NamedTuple):
    """An object's 2D box in one view.

    Attributes:
        view: The view's place in the frame's list of views.
        row: The box's row in the view's boxes.
        box: Left, top, right and bottom, in pixels.
        track: The id that the view gave this box.
    """

    view: int
    row: int
    box: Sequence[float]
    track: int | None = None


@dataclass(eq=False)
class Object:
    """A 3D box in the LiDAR frame, with its class.

    Attributes:
        score: The score of the best 2D box, which is lowered if the model doubts the 3D box.
        center: The middle of the box, in metres.
        size: Length, width and height, in metres.
        yaw: The angle from the LiDAR's x axis to the object's front, about the upward direction.
        track: After tracking, the id that the object has in every frame.
        velocity: After tracking, in metres a second along the LiDAR's axes. It is relative to the
            ground if the frames have poses or their scans give some, and otherwise relative to the
            recording vehicle.
        confidence: After tracking a whole recording, the chance that its track needs no correction.
        is_filled: Whether the detector missed the object here, so that its track gave the box.
        tilt: The box's rotation at a yaw of 0. It is near the identity if the LiDAR's z points up.
        color: The object's colour in pictures. A track has one colour in all frames.
        has_given_class: Whether a person drew its 2D box, so that tracking keeps its class.
        found_by: What first showed the object: "camera", "scan" or "boxes_3d".
        is_backed: True if a camera's 2D box bears it out, False if a camera had a clear view and
            found nothing, and None if no camera could tell.
    """

    class_name: str
    score: float
    center: Doubles
    size: Doubles
    yaw: float
    track: int | None = None
    velocity: Doubles | None = None
    status: Status = field(default="kept", repr=False)
    is_filled: bool = field(default=False, repr=False)
    sightings: list[Sighting] = field(default_factory=list, repr=False)
    tilt: Doubles = field(default_factory=lambda: np.eye(3), repr=False)
    color: tuple[int, int, int] = field(default=(255, 255, 255), repr=False)
    has_given_class: bool = field(default=False, repr=False)
    found_by: str = field(default="camera", repr=False)
    is_backed: bool | None = field(default=None, repr=False)
    confidence: float | None = None

    @property
    def rotation(self) -> Doubles:
        """A 3 x 3 matrix whose columns point to the object's front, left and top."""
        return self.tilt @ _turn(self.yaw)

    @property
    def corners(self) -> Doubles:
        """8 x 3: front left, back left, back right and front right, at the bottom and the top."""
        return (_CORNERS * self.size) @ self.rotation.T + self.center


@dataclass(eq=False)
class Found:
    """The objects of one frame, and the points that belong to them.

    Attributes:
        point_instances: A number for each point: k means `objects[k - 1]`, and 0 means the
            background. If you sort or filter `objects` and leave these numbers alone, `write`,
            `track` and `picture` still give each object its own points.
        point_probabilities: How sure the model is of each object point. Stored and tracked results
            have None.
        rejected: The duplicate and weak boxes. They have no points, but tracking makes use of them.
        other_classes: For each class that the Segmenter does not take, the number of 2D boxes left
            out.
        is_from_labels: Whether the 2D boxes were labels, whose ids mean the same object in every
            camera.
    """

    objects: list[Object]
    point_instances: NDArray[np.int32]
    point_probabilities: NDArray[np.float32] | None = None
    rejected: list[Object] = field(default_factory=list)
    other_classes: dict[str, int] = field(default_factory=dict)
    is_from_labels: bool = False
    # The objects that the points were numbered for, and a checksum of those numbers.
    _numbered: tuple[tuple[Object, ...], int] | None = None

    def __repr__(self) -> str:
        labelled = np.count_nonzero(self.point_instances)
        points = f"{labelled:,} of {len(self.point_instances):,} points"
        return f"<Found: {len(self.objects)} objects with {points}>"


def _turn(yaw: float) -> Doubles:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def from_core(listed: _core.Listed, *, is_from_labels: bool) -> Found:
    rows, boxes, instances, probabilities = listed
    objects = []
    for row, center, size, tilt in zip(
        rows, boxes[:, :3], boxes[:, 3:6], boxes[:, 6:].reshape(-1, 3, 3), strict=True
    ):
        name, score, yaw, track, velocity, status, is_filled, seen, color, is_given = row[:10]
        found_by, is_backed, confidence = row[10:]
        sightings = [Sighting(*one) for one in seen]
        state = _STATUS_NAMES[status], is_filled
        objects.append(
            Object(
                name,
                score,
                center,
                size,
                yaw,
                track,
                velocity,
                *state,
                sightings,
                tilt,
                color,
                is_given,
                found_by.name,
                is_backed,
                confidence,
            )
        )
    kept = [one for one in objects if one.status == "kept"]
    return Found(
        kept,
        instances,
        probabilities if len(probabilities) == len(instances) else None,
        [one for one in objects if one.status != "kept"],
        is_from_labels=is_from_labels,
        _numbered=(tuple(kept), _checksum(instances)),
    )


def _checksum(instances: NDArray[np.generic]) -> int:
    return zlib.crc32(np.ascontiguousarray(instances, np.int32).data)


def _new_numbers(before: Sequence[Object], now: Sequence[Object]) -> NDArray[np.int32]:
    """For 0 and each number of `before`. A new object stands for the one whose place it has."""
    numbers = {one: k for k, one in enumerate(now, 1)}
    new = [0, *(numbers.get(one, 0) for one in before)]
    for k, one in enumerate(now[: len(before)], 1):
        if new[k] or one in before:
            continue
        if len(now) < len(before):
            raise OptionError(
                "found.objects has new objects in the place of others, and is shorter too: "
                "set point_instances to say which points they have"
            )
        new[k] = k
    return np.array(new, np.int32)


def instances_of(found: Found) -> NDArray[np.int32]:
    """Each point's number in `found.objects` as that is now."""
    instances = as_numbers("point_instances", found.point_instances).ravel()
    before, checksum = found._numbered or ((), None)
    if tuple(found.objects[: len(before)]) != before and _checksum(instances) == checksum:
        return _new_numbers(before, found.objects)[instances.astype(np.int32)]
    if instances.max(initial=0) > len(found.objects) or instances.min(initial=0) < 0:
        raise OptionError("point_instances has numbers of objects that found.objects lacks")
    return np.ascontiguousarray(instances, np.int32)


def to_core(found: Found) -> list[_core.Object]:
    return [
        _core.Object(
            one.class_name,
            float(as_shaped("an object's score", one.score, ())),
            as_shaped("an object's center", one.center, (3,)),
            as_shaped("an object's size", one.size, (3,)),
            as_shaped("an object's rotation", one.rotation, (3, 3)),
            _core.Status[one.status],
            one.sightings,
            one.track,
            bool(one.has_given_class),
            _core.FoundBy[one.found_by],
            one.is_backed,
            None if one.velocity is None else as_shaped("an object's velocity", one.velocity, (3,)),
            bool(one.is_filled),
            one.confidence,
        )
        for one in found.objects + found.rejected
    ]
