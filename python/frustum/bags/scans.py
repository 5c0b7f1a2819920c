"""A scan's PCD file, from the clouds that make up the scan."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import point_times
from .clouds import Cloud

TIME = "time"


def join(clouds: list[Cloud], delays: list[float], needs_times: bool) -> NDArray[np.void]:
    """Every point in its order, with the fields that all clouds have, and one field of times.

    `delays` has the seconds from the frame's time to each cloud's. Points that have no times of
    their own get their cloud's, if any delay or `needs_times` calls for that.
    """
    times = [point_times.seconds_after_stamp(cloud) for cloud in clouds]
    has_times = needs_times or any(delays) or any(one is not None for one in times)
    fields = _shared_fields([cloud.points.dtype for cloud in clouds])
    parts = []
    for cloud, seconds, delay in zip(clouds, times, delays, strict=True):
        part = np.empty(cloud.points.shape, fields + [(TIME, "<f4", ())] * has_times)
        for name, *_ in fields:
            part[name] = cloud.points[name]
        if has_times:
            part[TIME] = delay if seconds is None else seconds + delay
        parts.append(part)
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=None)[None]


def _shared_fields(points: list[np.dtype[np.void]]) -> list[tuple[str, Any, Any]]:
    fields = []
    for name in points[0].names or ():
        kinds = [point[name] for point in points if name in (point.names or ())]
        is_shared = len(kinds) == len(points) and len({kind.shape for kind in kinds}) == 1
        if is_shared and name not in point_times.FIELDS:
            kind = np.result_type(*(kind.base for kind in kinds)).newbyteorder("<")
            fields.append((name, kind, kinds[0].shape))
    return fields


def write_pcd(path: Path, points: NDArray[np.void]) -> None:
    """`points` are as `join` gives them.

    frustum's reader chooses the intensity's field and scale, and passes over NaN points.
    """
    fields = {name: points.dtype[name] for name in points.dtype.names or ()}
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
        file.write(points.tobytes())
