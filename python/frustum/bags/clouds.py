"""A *cloud* is the points of one PointCloud2, Livox CustomMsg or VelodyneScan."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import velodyne
from .errors import BagError
from .messages import SECOND, VELODYNE, Message, frame_name, is_livox, stamp_of
from .rigid import Floats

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
_SAMPLE_SIZE = 2000


@dataclass(frozen=True)
class Cloud:
    stamp: int
    frame: str
    points: NDArray[np.void]
    """Rows by columns, with named fields: a view of the message's bytes."""

    @property
    def fields(self) -> tuple[str, ...]:
        return self.points.dtype.names or ()

    def sample(self) -> NDArray[np.void]:
        """Some of the points that had an echo."""
        places = spread_over(np.arange(self.points.size))
        return with_echo(self.points[np.unravel_index(places, self.points.shape)])


def spread_over(rows: NDArray[Any]) -> NDArray[Any]:
    """A sample. It is random, because an even step might pick one beam or one column alone."""
    if len(rows) <= _SAMPLE_SIZE:
        return rows
    return rows[np.random.default_rng(0).integers(len(rows), size=_SAMPLE_SIZE)]


def positions_of(points: NDArray[np.void]) -> Floats:
    return np.stack([points[axis] for axis in "xyz"], axis=-1).astype(np.float64)


def with_echo(points: NDArray[np.void]) -> NDArray[np.void]:
    """Drivers put NaN or zeros in the place of a point that was not measured."""
    positions = positions_of(points)
    return points[np.isfinite(positions).all(axis=-1) & positions.any(axis=-1)]


def read_cloud(message: Message) -> Cloud:
    with message.blamed():
        if is_livox(message.type):
            return _read_livox(message.data, message.is_ros1)
        cloud = message.decode()
        points = velodyne.points_of(cloud)[None] if message.type == VELODYNE else _points_of(cloud)
        return Cloud(stamp_of(cloud.header), frame_name(cloud.header.frame_id), points)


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


def _read_livox(data: bytes, is_ros1: bool) -> Cloud:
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
    return Cloud(seconds * SECOND + nanoseconds, frame_name(frame), points)
