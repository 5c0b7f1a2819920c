"""What a frame's results look like as ROS messages. Each is given as values for `compose`."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from frustum._arrays import Points
from frustum.objects import Found, Object

from . import rigid
from .clouds import FIELD_TYPES
from .rigid import Floats

Values = dict[str, Any]

POINTS, MARKERS, TF = "/frustum/points", "/frustum/markers", "/tf"
TOPIC_TYPES = {
    TF: "tf2_msgs/msg/TFMessage",
    POINTS: "sensor_msgs/msg/PointCloud2",
    MARKERS: "visualization_msgs/msg/MarkerArray",
}

_POINT = np.dtype(
    [
        *((name, "<f4") for name in ("x", "y", "z", "intensity", "rgb")),
        ("instance", "<i4"),
        ("track", "<i4"),
    ]
)
_BACKGROUND = 110, 110, 110
_NO_TRACK = -1

# Of visualization_msgs/Marker.
_ARROW, _LINE_LIST, _TEXT, _DELETE_ALL = 0, 5, 9, 3
_CORNERS = list(itertools.product((-0.5, 0.5), repeat=3))
_EDGES = [
    pair for pair in itertools.combinations(_CORNERS, 2) if np.not_equal(*pair).sum() == 1
] + [((0.5, -0.5, -0.5), (0.5, 0.5, 0.5)), ((0.5, 0.5, -0.5), (0.5, -0.5, 0.5))]
"""Of a unit cube, with a cross on its front."""
_LEAST_SPEED = 0.5
_TEXT_SCALE = 0.25, 0, 0.5
"""RViz takes x as the width of a space, and z as the height of a letter."""


def cloud(header: Values, points: Points, found: Found) -> Values:
    colors = np.array([_BACKGROUND, *(one.color for one in found.objects)], "<u4")
    tracks = [_NO_TRACK, *(_NO_TRACK if one.track is None else one.track for one in found.objects)]
    rows = np.zeros(len(points), _POINT)
    for name, column in zip(("x", "y", "z", "intensity"), points.T, strict=False):
        rows[name] = column
    # By ROS's custom, the bytes of a colour are declared as one float.
    rows["rgb"].view("<u4")[:] = (colors @ [1 << 16, 1 << 8, 1])[found.point_instances]
    rows["instance"] = found.point_instances
    rows["track"] = np.array(tracks)[found.point_instances]
    datatypes = {kind: number for number, kind in FIELD_TYPES.items()}
    fields = (_POINT.fields or {}).items()
    return {
        "header": header,
        "height": 1,
        "width": len(rows),
        "fields": [(name, at, datatypes[kind.str[1:]], 1) for name, (kind, at, *_) in fields],
        "point_step": _POINT.itemsize,
        "row_step": rows.nbytes,
        "data": rows.view(np.uint8),
        "is_dense": bool(np.isfinite(points).all()),
    }


def markers(header: Values, found: Found) -> Values:
    """A marker's id is its points' `instance`. The first marker clears the last frame's markers."""
    listed = [{"header": header, "action": _DELETE_ALL}]
    for instance, one in enumerate(found.objects, 1):
        shared = {"header": header, "id": instance, "color": [*np.divide(one.color, 255), 1.0]}
        listed += [shared | marker for marker in _markers_of(one)]
    return {"markers": listed}


def _markers_of(one: Object) -> list[Values]:
    lines = np.reshape(_EDGES, (-1, 3)) * one.size
    box = {"ns": "boxes", "type": _LINE_LIST, "points": lines.tolist(), "scale": (0.05, 0, 0)}
    above = one.center + one.rotation[:, 2] * (one.size[2] / 2 + 0.4)
    label = {"ns": "labels", "type": _TEXT, "scale": _TEXT_SCALE, "pose": _pose(above)}
    name = one.class_name if one.track is None else f"{one.class_name} #{one.track}"
    listed = [
        box | {"pose": _pose(one.center, one.rotation)},
        label | {"text": f"{name} {one.score:.2f}"},
    ]
    if one.velocity is not None and np.linalg.norm(one.velocity) >= _LEAST_SPEED:
        arrow = {"ns": "velocities", "type": _ARROW, "scale": (0.1, 0.25, 0)}
        listed.append(arrow | {"pose": _pose(one.center), "points": [(0, 0, 0), one.velocity]})
    return listed


def transform(header: Values, child: str, pose: Floats) -> Values:
    return {"transforms": [(header, child, _pose(pose[:3, 3], pose[:3, :3]))]}


def _pose(position: Floats, rotation: Floats | None = None) -> tuple[Any, Any]:
    return position, (0, 0, 0, 1) if rotation is None else rigid.quaternion_of(rotation)
