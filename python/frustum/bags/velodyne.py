"""The points in a VelodyneScan's raw packets."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from numpy.typing import NDArray

from . import extras
from .errors import BagError
from .messages import SECOND, nanoseconds, stamp_of

_POINT = np.dtype(
    [*((name, "f4") for name in ("x", "y", "z", "intensity", "time")), ("ring", "u2")]
)
_MOST_METRES = 400
"""Beyond the range of every model, so that no point is cut off."""


def points_of(scan: Any) -> NDArray[np.void]:
    """Their `time` counts the seconds after the scan's header stamp."""
    library = extras.load("velodyne")
    if not scan.packets:
        return np.empty(0, _POINT)
    packets = library.PacketVector()
    for packet in scan.packets:
        seconds = nanoseconds(packet.stamp) / SECOND
        packets.append(library.VelodynePacket(seconds, packet.data.tolist()))
    config = library.Config(max_range=_MOST_METRES, timestamp_first_packet=True)
    try:
        rows = library.ScanDecoder(config).decode(packets)[1]
    except RuntimeError as error:
        raise BagError(
            "the packets are damaged, or do not name their model, as those of an HDL-64E do not. "
            "Play the bag through the LiDAR's driver, and record its PointCloud2 messages"
        ) from error
    columns = rows[:, [library.PointField[name] for name in _POINT.names or ()]]
    points: NDArray[np.void] = unstructured_to_structured(columns, _POINT)
    # A driver stamps a scan with its first packet's time or with its last one's.
    if abs(first := nanoseconds(scan.packets[0].stamp) - stamp_of(scan.header)) < SECOND:
        points["time"] += first / SECOND
    return points
