"""Scans: from PointCloud2 or Livox's CustomMsg to a PCD file."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import BagError
from .messages import SECOND, Message, frame_name, is_livox, stamp_of

# By PointField's `datatype`.
FIELD_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8", "u1"], 1))
# Livox's CustomPoint, whose `reflectivity` gets the name that other tools look for.
_LIVOX_FIELDS = {
    "x": ("f4", 4),
    "y": ("f4", 8),
    "z": ("f4", 12),
    "intensity": ("u1", 16),
    "tag": ("u1", 17),
    "line": ("u1", 18),
    "offset_time": ("u4", 0),
}
_LIVOX_POINT_BYTES = 19


@dataclass(frozen=True)
class Scan:
    stamp: int
    frame: str
    points: NDArray[np.void]
    """Rows by columns, with named fields: a view of the message's bytes."""


def read_scan(message: Message) -> Scan:
    with message.blamed():
        if is_livox(message.type):
            return _read_livox(message.data, message.is_ros1)
        cloud = message.decode()
        return Scan(stamp_of(cloud.header), frame_name(cloud.header.frame_id), _points_of(cloud))


def _points_of(cloud: Any) -> NDArray[np.void]:
    if cloud.height * cloud.width == 0:
        return np.empty((0, 0), [(axis, "f4") for axis in "xyz"])
    point, row_bytes = _point_type(cloud), cloud.width * cloud.point_step
    # Drivers have sent a `row_step` of 0, and one that covers the whole cloud.
    is_padded = row_bytes < cloud.row_step <= len(cloud.data) // cloud.height
    row_step = cloud.row_step if is_padded else row_bytes
    if len(cloud.data) < cloud.height * row_step:
        raise BagError(
            f"the cloud declares {cloud.width} x {cloud.height} points of {cloud.point_step} "
            f"bytes, but has only {len(cloud.data):,} bytes"
        )
    shape, strides = (cloud.height, cloud.width), (row_step, cloud.point_step)
    return np.ndarray(shape, point, cloud.data, strides=strides)


def _point_type(cloud: Any) -> np.dtype[np.void]:
    order = ">" if cloud.is_bigendian else "<"
    fields: dict[str, tuple[np.dtype[Any], int]] = {}
    for field in cloud.fields:
        name = re.sub(r"\W", "_", field.name, flags=re.ASCII).lower()
        if not name.strip("_") or name in fields or field.datatype not in FIELD_TYPES:
            continue
        shape = (field.count,) if field.count > 1 else ()
        size = int(FIELD_TYPES[field.datatype][1]) * max(field.count, 1)
        if field.offset + size > cloud.point_step:
            raise BagError(f"the field {name} lies outside a point's {cloud.point_step} bytes")
        fields[name] = np.dtype((order + FIELD_TYPES[field.datatype], shape)), field.offset
    if not all(axis in fields and fields[axis][0].kind == "f" for axis in "xyz"):
        found = ", ".join(f"{name} ({kind.name})" for name, (kind, _) in fields.items())
        raise BagError(f"the cloud needs x, y and z as floats, but has {found or 'no fields'}")
    return _structure(fields, cloud.point_step)


def _structure(fields: dict[str, tuple[np.dtype[Any], int]], size: int) -> np.dtype[np.void]:
    formats, offsets = zip(*fields.values(), strict=True)
    layout: Any = {"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size}
    structure: np.dtype[np.void] = np.dtype(layout)
    return structure


def _read_livox(data: bytes, is_ros1: bool) -> Scan:
    """Read as an array: a general decoder makes an object of each point, and needs a definition.

    The message is a header, uint64 timebase, uint32 point_num, four more bytes, and the points.
    """
    order = "<" if is_ros1 or data[1:2] == b"\1" else ">"
    try:
        # ROS 1 starts with a sequence number, and CDR with as many bytes that name the encoding.
        seconds, nanoseconds, length = struct.unpack_from(order + "iII", data, 4)
        frame = data[16 : 16 + length].rstrip(b"\0").decode()
        at = 16 + length + (0 if is_ros1 else -(12 + length) % 8)
        (count,) = struct.unpack_from(order + "16xI", data, at)
    except (struct.error, UnicodeDecodeError):
        raise BagError("the message is damaged, or is no standard Livox CustomMsg") from None
    at += 20
    step = _LIVOX_POINT_BYTES + (0 if is_ros1 else 1)
    end = at + ((count - 1) * step + _LIVOX_POINT_BYTES if count else 0)
    if not 0 <= len(data) - end <= (0 if is_ros1 else 3):
        raise BagError(f"the message's {len(data):,} bytes do not fit its {count:,} Livox points")
    fields = {key: (np.dtype(order + kind), place) for key, (kind, place) in _LIVOX_FIELDS.items()}
    point = _structure(fields, _LIVOX_POINT_BYTES)
    points = np.ndarray((1, count), point, data, at, strides=(0, step))
    return Scan(seconds * SECOND + nanoseconds, frame_name(frame), points)


def write_pcd(path: Path, points: NDArray[np.void]) -> None:
    """Keeps every field and every point, so that point k of a result is point k of the message.

    frustum's reader then chooses the intensity's field and scale, and passes over NaN points.
    """
    fields = {name: points.dtype[name] for name in points.dtype.names or ()}
    packed = [(name, kind.base.newbyteorder("<"), kind.shape) for name, kind in fields.items()]
    header: dict[str, list[Any]] = {
        "VERSION": [0.7],
        "FIELDS": list(fields),
        "SIZE": [kind.base.itemsize for kind in fields.values()],
        "TYPE": [kind.base.kind.upper() for kind in fields.values()],
        "COUNT": [kind.itemsize // kind.base.itemsize for kind in fields.values()],
        "WIDTH": [points.shape[1]],
        "HEIGHT": [points.shape[0]],
        "VIEWPOINT": [0, 0, 0, 1, 0, 0, 0],
        "POINTS": [points.size],
        "DATA": ["binary"],
    }
    with path.open("wb") as file:
        for key, values in header.items():
            file.write(f"{key} {' '.join(map(str, values))}\n".encode())
        file.write(points.astype(packed).tobytes())
