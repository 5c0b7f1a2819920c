"""Labels and tracks scans as they arrive. A bag, played at its own rate, stands in for the LiDAR.

python live.py recording.bag [TOPIC]

It prints a line of JSON for each scan, and at the end how long the scans had to wait for theirs.
"""

import json
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Queue
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

import frustum

# A scan with the time at which it came, or None after the last.
Arrival = tuple[frustum.Frame, float] | None


def as_frame(cloud: Any) -> frustum.Frame:
    """From a PointCloud2. In a ROS node, the subscriber's callback would do this."""
    kinds = {7: "f4", 8: "f8"}
    fields = {field.name: field for field in cloud.fields}
    columns = [
        np.ndarray(
            (cloud.height, cloud.width),
            (">" if cloud.is_bigendian else "<") + kinds[fields[axis].datatype],
            cloud.data,
            fields[axis].offset,
            (cloud.row_step, cloud.point_step),
        ).ravel()
        for axis in "xyz"
    ]
    seconds = cloud.header.stamp.sec + cloud.header.stamp.nanosec / 1e9
    return frustum.Frame(np.stack(columns, axis=1), time=seconds)


def read_scans(bag: Path, topic: str | None) -> Iterator[tuple[float, Any]]:
    with AnyReader([bag], default_typestore=get_typestore(Stores.LATEST)) as reader:
        clouds = [one for one in reader.connections if one.msgtype.endswith("/PointCloud2")]
        chosen = [one for one in clouds if one.topic == (topic or clouds[0].topic)]
        if not chosen:
            sys.exit(f"{bag} has no PointCloud2 messages on {topic or 'any topic'}")
        types = get_typestore(Stores.LATEST if reader.is2 else Stores.ROS1_NOETIC)
        decode = types.deserialize_cdr if reader.is2 else types.deserialize_ros1
        for connection, nanoseconds, data in reader.messages(chosen):
            yield nanoseconds / 1e9, decode(data, connection.msgtype)


def play(bag: Path, topic: str | None, waiting: Queue[Arrival], stop: threading.Event) -> int:
    """Like a LiDAR, it does not wait for anyone. Returns how many scans it had to drop."""
    dropped, offset = 0, None
    try:
        for seconds, cloud in read_scans(bag, topic):
            offset = time.monotonic() - seconds if offset is None else offset
            if stop.wait(seconds + offset - time.monotonic()):
                break
            if waiting.qsize() < 3:
                waiting.put((as_frame(cloud), seconds + offset))
            else:
                dropped += 1
    finally:
        waiting.put(None)
    return dropped


def follow(segmenter: frustum.Segmenter, waiting: Queue[Arrival]) -> list[float]:
    """Returns each scan's delay in milliseconds."""
    tracker = frustum.Tracker()
    delays = []
    while arrival := waiting.get():
        frame, came_at = arrival
        found = tracker.update(frame, segmenter(frame))
        delays.append(1000 * (time.monotonic() - came_at))
        objects = [
            {"track": one.track, "class": one.class_name, "center": one.center.round(2).tolist()}
            for one in found.objects
        ]
        print(json.dumps({"time": frame.time, "delay_ms": round(delays[-1]), "objects": objects}))
    return delays


def main(bag: str, topic: str | None = None) -> None:
    segmenter = frustum.Segmenter(find="lidar")
    segmenter(np.ones((1, 3)))  # The first call loads the proposer.
    waiting: Queue[Arrival] = Queue()
    stop = threading.Event()
    with ThreadPoolExecutor(1) as player:
        playing = player.submit(play, Path(bag), topic, waiting, stop)
        try:
            delays = follow(segmenter, waiting)
        finally:
            stop.set()
    dropped = playing.result()
    median, slow = np.percentile(delays, [50, 99])
    print(
        f"{len(delays)} scans labelled and {dropped} dropped. The delay is {median:.0f} ms at the "
        f"median, and {slow:.0f} ms for the slowest scan in a hundred",
        file=sys.stderr,
    )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
