"""`frustum-bag export`: from a drive and its results to an MCAP."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from frustum.drive import DriveFrame
from frustum.errors import InputWarning
from frustum.results import Results

from . import result_messages
from .composing import compose, header
from .errors import BagError, Remarks, counted
from .messages import SECOND, typestore
from .progress import Progress
from .record import Record, read_record
from .result_messages import MARKERS, POINTS, TF, TOPIC_TYPES, Values
from .staging import clear_leftovers, scratch_beside


def export_results(
    drive: Path, folder: Path, out: Path, with_tf: bool, progress: Progress, remarks: Remarks
) -> list[str]:
    """Returns the lines of a summary."""
    clear_leftovers(out)
    _require_new(out)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", InputWarning)
        results, record = Results(folder, drive), read_record(drive)
        if len({frame.sequence for frame in results.drive}) != 1:
            raise BagError("must hold the results of exactly one recording", folder)
        if not (folder / "points").is_dir():
            raise BagError("has no labels of points. Run frustum infer without --no-points", folder)
        lidar = (record and record.lidar_frame) or "lidar"
        world = (record and record.world_frame) or "world"
        has_tf = with_tf and results.drive[0].pose is not None and world != lidar
        messages = _messages(results, record, lidar, world if has_tf else None, progress, drive)
        topics = [topic for topic in TOPIC_TYPES if has_tf or topic != TF]
        _write_mcap(out, topics, messages)
    remarks.warnings += [str(warning.message) for warning in caught]
    return [
        f"topics: {', '.join(topics)}",
        f"fixed frame: {world if has_tf else lidar}",
        f"wrote {counted(len(results), 'frame')} to {out}",
    ]


def _require_new(out: Path) -> None:
    if out.exists() or out.is_symlink():
        raise BagError("exists. Remove it, or choose another --out", out)


def _messages(
    results: Results,
    record: Record | None,
    lidar: str,
    world: str | None,
    progress: Progress,
    drive: Path,
) -> Iterator[tuple[str, int, Values]]:
    for frame in progress.over(results.drive, "writing", len(results)):
        stamp, bag_time = _times_of(frame, record)
        if not (0 <= stamp < 2**31 * SECOND and 0 <= bag_time < 2**63):
            raise BagError(f"the time of {frame.id}, {frame.time} s, is no time in ROS", drive)
        found, stamped = results[frame.id], header(stamp, lidar)
        if world is not None and frame.pose is not None:
            yield TF, bag_time, result_messages.transform(header(stamp, world), lidar, frame.pose)
        yield POINTS, bag_time, result_messages.cloud(stamped, frame.points, found)
        yield MARKERS, bag_time, result_messages.markers(stamped, found)


def _times_of(frame: DriveFrame, record: Record | None) -> tuple[int, int]:
    """The stamp and the bag time: the original scan's, unless times.txt was changed since."""
    known = record.scans.get(frame.id) if record else None
    if known and abs(known[0] / SECOND - frame.time) < 1e-5:
        return known
    time = round(frame.time * 10**6) * 1000
    return time, time


def _write_mcap(out: Path, topics: list[str], messages: Iterator[tuple[str, int, Values]]) -> None:
    store, name = typestore(is_ros1=False), out.stem.strip(".") or "bag"
    with scratch_beside(out) as scratch:
        # rosbags writes a folder, whose one MCAP is complete in itself.
        writer = Writer(scratch / name, version=8, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with writer:
            opened = {
                one: writer.add_connection(one, TOPIC_TYPES[one], typestore=store) for one in topics
            }
            for topic, bag_time, values in messages:
                message = compose(store, TOPIC_TYPES[topic], values)
                writer.write(
                    opened[topic], bag_time, store.serialize_cdr(message, TOPIC_TYPES[topic])
                )
        _require_new(out)
        (scratch / name / f"{name}.mcap").rename(out)
