"""When each point of a cloud was measured, from whichever field its driver writes.

| Driver               | Field         | Counts                                          |
|----------------------|---------------|-------------------------------------------------|
| Velodyne             | `time`        | seconds after the header stamp, or before it    |
| Ouster               | `t`           | nanoseconds after the stamp                     |
| Hesai, RoboSense     | `timestamp`   | seconds since the start of the sensor's clock   |
| Livox's PointCloud2  | `timestamp`   | nanoseconds since the start of that clock       |
| Livox's CustomMsg    | `offset_time` | nanoseconds after the stamp                     |
| Autoware's Nebula    | `time_stamp`  | nanoseconds after the stamp, or seconds         |

One name has several meanings, so the unit and the origin are told from the values.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .clouds import Cloud
from .messages import SECOND
from .rigid import Floats

FIELDS = "time", "t", "timestamp", "time_stamp", "offset_time", "time_offset", "timestamps"
_UNITS = 1, 1e-3, 1e-6, 1e-9
# The unit is the largest in which a cloud lasts no longer than this many seconds. Whole numbers get
# the lower bound, because a single packet's nanoseconds would pass for a turn's microseconds.
_USUAL_SPAN = {"f": 0.55, "i": 0.11, "u": 0.11}
_MOST_SECONDS = 1.1
"""Between two points of a cloud, or between a point and the stamp."""
_COARSEST_STEP = 0.005
"""In seconds. A float32 cannot hold the time since 1970 any finer than two minutes."""


def seconds_after_stamp(cloud: Cloud) -> Floats | None:
    """In the shape of the points. None if no field tells the points' times apart."""
    sample = cloud.sample()
    for name in FIELDS:
        if name in cloud.fields and not sample.dtype[name].shape:
            seconds = _converted(cloud.points[name], sample[name], cloud.stamp / SECOND)
            if seconds is not None:
                return seconds
    return None


def _converted(
    values: NDArray[np.generic], sample: NDArray[np.generic], stamp: float
) -> Floats | None:
    known = sample[np.isfinite(sample)].astype(np.float64)
    if not known.size:
        return None
    first, last = np.quantile(known, [0.01, 0.99]).tolist()
    usual = _USUAL_SPAN[values.dtype.kind]
    unit = next((unit for unit in _UNITS if (last - first) * unit <= usual), _UNITS[-1])
    step = np.spacing(np.abs(values.dtype.type(last))) if values.dtype.kind == "f" else 1
    if not 0 < (last - first) * unit <= _MOST_SECONDS or step * unit > _COARSEST_STEP:
        return None
    sound = known[abs(known - first) * unit <= _MOST_SECONDS] * unit
    # On a clock that is not the header's, the first point is taken to be at the stamp.
    origins = (one for one in (0, stamp) if abs(first * unit - one) <= _MOST_SECONDS)
    origin = next(origins, sound.min())
    seconds = values.astype(np.float64) * unit - origin
    # Drivers give a point with no echo any time, such as 0.
    start = sound.min() - origin
    return np.where(abs(seconds - start) <= _MOST_SECONDS, seconds, start)
