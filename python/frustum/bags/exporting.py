"""`frustum-bag export`: from a drive and its results to an MCAP."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from frustum.drive import DriveFrame
from frustum.errors import InputWarning
from frustum.results import Results

from . import result_messages
from .composing import compose, header
from .errors import BagError, Remarks, counted
from .further_results import LabelledLidar, find_labelled
from .messages import SECOND, typestore
from .progress import Progress
from .record import Record, read_record
from .result_messages import MARKERS, POINTS, TF, TOPIC_TYPES, Values, cloud, points_topic
from .rigid import Floats
from .staging import clear_leftovers, scratch_beside


@dataclass(frozen=True)
class _Layout:
    """The frames and the topics of an export."""

    lidar: str
    world: str | None
    """Unset where no poses are written."""
    further: list[LabelledLidar]
    mounts: list[tuple[str, str, Floats]]

    @property
    def topics(self) -> dict[str, str]:
        """With their types."""
        has_tf = self.world is not None or bool(self.mounts)
        own = {topic: kind for topic, kind in TOPIC_TYPES.items() if has_tf or topic != TF}
        return own | {points_topic(one.name): TOPIC_TYPES[POINTS] for one in self.further}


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
        layout = _lay_out(drive, folder, results, record, with_tf, remarks)
        _write_mcap(out, layout.topics, _messages(results, record, layout, progress, drive))
    remarks.warnings += [str(warning.message) for warning in caught]
    return [
        f"topics: {', '.join(layout.topics)}",
        f"fixed frame: {layout.world or layout.lidar}",
        f"wrote {counted(len(results), 'frame')} to {out}",
    ]


def _lay_out(
    drive: Path,
    folder: Path,
    results: Results,
    record: Record | None,
    with_tf: bool,
    remarks: Remarks,
) -> _Layout:
    lidar = (record and record.lidar_frame) or "lidar"
    world = (record and record.world_frame) or "world"
    has_poses = with_tf and results.drive[0].pose is not None and world != lidar
    further = find_labelled(drive, folder, record, remarks)
    mounts = []
    for one in further:
        if not with_tf or one.frame == lidar:
            continue
        if one.main_from_lidar is None:
            remarks.warnings.append(
                f"{TF} does not place the frame {one.frame}, because the drive's rig file has no "
                f"matrix lidars.{one.name}.main_from_lidar"
            )
        else:
            mounts.append((lidar, one.frame, one.main_from_lidar))
    return _Layout(lidar, world if has_poses else None, further, mounts)


def _require_new(out: Path) -> None:
    if out.exists() or out.is_symlink():
        raise BagError("exists. Remove it, or choose another --out", out)


def _messages(
    results: Results, record: Record | None, layout: _Layout, progress: Progress, drive: Path
) -> Iterator[tuple[str, int, Values]]:
    for frame in progress.over(results.drive, "writing", len(results)):
        stamp, bag_time = _times_of(frame, record)
        if not (0 <= stamp < 2**31 * SECOND and 0 <= bag_time < 2**63):
            raise BagError(f"the time of {frame.id}, {frame.time} s, is no time in ROS", drive)
        found, stamped, links = results[frame.id], header(stamp, layout.lidar), layout.mounts
        if layout.world is not None and frame.pose is not None:
            links = [(layout.world, layout.lidar, frame.pose), *links]
        if links:
            yield TF, bag_time, result_messages.transforms(stamp, links)
        yield POINTS, bag_time, cloud(stamped, frame.points, found.point_instances, found)
        for one in layout.further:
            if scan := one.read(frame.id):
                yield (
                    points_topic(one.name),
                    bag_time,
                    cloud(header(stamp, one.frame), *scan, found),
                )
        yield MARKERS, bag_time, result_messages.markers(stamped, found)


def _times_of(frame: DriveFrame, record: Record | None) -> tuple[int, int]:
    """The stamp and the bag time: the original scan's, unless times.txt was changed since."""
    known = record.scans.get(frame.id) if record else None
    if known and abs(known[0] / SECOND - frame.time) < 1e-5:
        return known
    time = round(frame.time * 10**6) * 1000
    return time, time


def _write_mcap(
    out: Path, topics: dict[str, str], messages: Iterator[tuple[str, int, Values]]
) -> None:
    store, name = typestore(is_ros1=False), out.stem.strip(".") or "bag"
    with scratch_beside(out) as scratch:
        # rosbags writes a folder, whose one MCAP is complete in itself.
        writer = Writer(scratch / name, version=8, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        with writer:
            opened = {
                one: writer.add_connection(one, topics[one], typestore=store) for one in topics
            }
            for topic, bag_time, values in messages:
                message = compose(store, topics[topic], values)
                writer.write(opened[topic], bag_time, store.serialize_cdr(message, topics[topic]))
        _require_new(out)
        (scratch / name / f"{name}.mcap").rename(out)
