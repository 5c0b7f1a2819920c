"""`frustum-bag import`: from a bag to a drive."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import drive_files
from .bag import Bag, open_bag
from .errors import BagError, Remarks, counted
from .files import find_recording
from .messages import SECOND
from .mounts import Mounts
from .options import ImportOptions
from .pairing import NO_IMAGE, Frames, choose_frames, frame_id, pair
from .poses import PoseSource, choose_poses, compute_poses, frames_with_poses
from .progress import Progress
from .record import Record, describe_bag, describe_flags, read_record, write_record
from .rig import RIG_FILE, Rig, make_rig, write_rig
from .rigid import Floats
from .staging import clear_leftovers, is_free, staged_folder
from .survey import Survey, survey
from .tf_checks import check_links
from .timing import Clock, Indices
from .topics import CameraTopic, choose_cameras, choose_lidar


@dataclass(frozen=True)
class _Plan:
    """All that is known about a drive before its first file is written."""

    survey: Survey
    clock: Clock
    frames: Frames
    cameras: list[CameraTopic]
    images: dict[str, Indices]
    pose_source: PoseSource | None
    poses: Floats | None
    rig: Rig


def import_bag(
    paths: list[Path], out: Path, options: ImportOptions, progress: Progress, remarks: Remarks
) -> list[str]:
    """Returns the lines of a summary."""
    clear_leftovers(out)
    recording = find_recording(paths)
    source = describe_bag(recording), describe_flags(options)
    if not is_free(out):
        record = _require_same_import(out, *source)
        remarks.warnings += record.warnings
        return [f"{out} already holds the {counted(len(record.scans), 'frame')} of this bag"]
    with open_bag(recording, remarks) as bag:
        plan = _make_plan(bag, options, progress, remarks)
        with staged_folder(out, last=RIG_FILE) as drive:
            _write_drive(drive, bag, plan, options, progress)
            plan.survey.losses.report(remarks)
            record = _record_of(drive, plan, source, remarks)
            write_record(drive, record)
    return _summary(plan, record, out)


def _record_of(
    drive: Path, plan: _Plan, source: tuple[list[Any], dict[str, Any]], remarks: Remarks
) -> Record:
    times = zip(plan.frames.times.tolist(), plan.frames.bag_times.tolist(), strict=True)
    return Record(
        *source,
        lidar_frame=plan.survey.lidar,
        world_frame=plan.pose_source.world_frame if plan.pose_source else None,
        images={one.name: len([*drive.glob(f"images/{one.name}/*")]) for one in plan.cameras},
        warnings=remarks.warnings,
        scans={frame_id(index): both for index, both in enumerate(times)},
    )


def _require_same_import(out: Path, bag: object, flags: dict[str, object]) -> Record:
    """The user may have corrected the rig file or added labels since, and that is kept."""
    advice = "Choose another --out, or move this folder away: it may hold your corrections"
    record = read_record(out)
    if record is None:
        raise BagError(f"exists, and was not made from a bag. {advice}", out)
    if record.bag != bag:
        raise BagError(f"was made from another bag, or the bag has changed since. {advice}", out)
    if changed := [key for key in flags | record.flags if flags.get(key) != record.flags.get(key)]:
        raise BagError(f"was made with a different {' and '.join(changed)}. {advice}", out)
    lists = [RIG_FILE, "times.txt", *(["poses.txt"] if record.world_frame is not None else [])]
    counts = {"lidar": len(record.scans)} | {f"images/{k}": n for k, n in record.images.items()}
    lacking = [name for name in lists if not (out / name).is_file()]
    lacking += [f"files in {at}" for at, n in counts.items() if len([*out.glob(f"{at}/*")]) < n]
    if lacking:
        raise BagError(f"was made from this bag, but now lacks {lacking[0]}. {advice}", out)
    return record


def _make_plan(bag: Bag, options: ImportOptions, progress: Progress, remarks: Remarks) -> _Plan:
    lidar = choose_lidar(bag, options)
    cameras = choose_cameras(bag, options, remarks)
    clock = Clock(bag, options, remarks)
    found = survey(bag, lidar, cameras, options, progress, remarks)
    frames = choose_frames(bag, found, clock, options, remarks)
    source, poses = choose_poses(bag, found, options, remarks), None
    if source:
        frames = frames_with_poses(source, found, frames, clock, remarks)
        poses = compute_poses(bag, source, frames, clock, remarks)
    images = {topic: pair(topic, found, frames, clock, options, remarks) for topic in found.images}
    cameras = [_with_size(camera, found) for camera in cameras]
    mounts = Mounts(found, frames.times, clock, options, remarks)
    rig = make_rig(cameras, found.infos, mounts, options, remarks)
    check_links(bag, found.graph, _running_since(found, frames), remarks)
    links = found.graph.used.union(source.chain.links if source else [])
    timed = {link.stamps.topic for link in links if not link.is_static}
    clock.require_offsets_among({lidar, *images, *timed})
    return _Plan(found, clock, frames, cameras, images, source, poses, rig)


def _with_size(camera: CameraTopic, found: Survey) -> CameraTopic:
    """The size of the camera's first image need not be that of the others."""
    return replace(camera, form=replace(camera.form, size=found.images[camera.topic].sizes[0]))


def _running_since(found: Survey, frames: Frames) -> int:
    return max(int(frames.bag_times.min()), *(one.stamps.bag[0] for one in found.sensors))


def _write_drive(
    drive: Path, bag: Bag, plan: _Plan, options: ImportOptions, progress: Progress
) -> None:
    write_rig(drive, plan.rig)
    drive_files.write_times(drive, plan.frames.times)
    if plan.poses is not None:
        drive_files.write_poses(drive, plan.poses)
    found = plan.survey
    chosen = {found.scans.stamps.topic: found.scans.numbers[plan.frames.numbers]}
    for topic, paired in plan.images.items():
        chosen[topic] = np.where(paired == NO_IMAGE, NO_IMAGE, found.images[topic].numbers[paired])
    drive_files.write_scans_and_images(
        drive, bag, found, chosen, plan.cameras, options.image_format, progress
    )


def _summary(plan: _Plan, record: Record, out: Path) -> list[str]:
    found, times = plan.survey, plan.frames.times
    lines = [f"LiDAR: {found.scans.stamps.topic}, in the frame {found.lidar or 'with no name'}"]
    for camera in plan.cameras:
        numbers = plan.images[camera.topic]
        gaps = abs(plan.clock.times(found.images[camera.topic].stamps)[numbers] - times)
        count = counted(record.images[camera.name], "image")
        lines.append(
            f"camera {camera.name}: {camera.topic}, {count}, "
            f"at most {gaps[numbers != NO_IMAGE].max() / 1e6:.0f} ms from their scans"
        )
    if source := plan.pose_source:
        lines.append(f"poses: from {source.origin}, in the frame {source.world_frame}")
    seconds = (times[-1] - times[0]) / SECOND
    return [*lines, f"wrote {counted(len(times), 'frame')} ({seconds:.1f} s) to {out}"]
