"""`frustum-bag import`: from a bag to a drive."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from . import drive_files
from .bag import Bag, open_bag
from .errors import BagError, Remarks, counted
from .files import find_parts, other_parts
from .messages import SECOND
from .mounts import Mounts
from .options import ImportOptions
from .pairing import NO_IMAGE, Frames, choose_frames, frame_id, pair
from .poses import PoseSource, choose_poses, compute_poses, frames_with_poses
from .progress import Progress
from .record import Record, describe_bag, describe_flags, read_record, write_record
from .rig import RIG_FILE, Rig, make_rig, write_rig
from .rigid import Floats
from .staging import is_free, staged_folder
from .survey import Survey, survey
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

    def count_images(self, camera: CameraTopic) -> int:
        return int((self.images[camera.topic] != NO_IMAGE).sum())


def import_bag(
    paths: list[Path], out: Path, options: ImportOptions, progress: Progress, remarks: Remarks
) -> list[str]:
    """Returns the lines of a summary."""
    parts = find_parts(paths)
    source = describe_bag(parts), describe_flags(options)
    if not is_free(out):
        record = _require_same_import(out, *source)
        remarks.warnings += record.warnings
        return [f"{out} already holds the {counted(len(record.scans), 'frame')} of this bag"]
    if others := other_parts(parts):
        remarks.warnings.append(
            f"{others[0]} seems to be another part of this recording. Name all parts to import "
            "all of it"
        )
    with open_bag(parts) as bag:
        plan = _make_plan(bag, options, progress, remarks)
        frames = plan.frames
        times = zip(frames.times.tolist(), frames.bag_times.tolist(), strict=True)
        record = Record(
            *source,
            lidar_frame=plan.survey.lidar_frame,
            world_frame=plan.pose_source.world_frame if plan.pose_source else None,
            images={camera.name: plan.count_images(camera) for camera in plan.cameras},
            warnings=remarks.warnings,
            scans={frame_id(index): both for index, both in enumerate(times)},
        )
        with staged_folder(out, last=RIG_FILE) as drive:
            _write_drive(drive, bag, plan, options, progress)
            write_record(drive, record)
    return _summary(plan, out)


def _require_same_import(out: Path, bag: object, flags: dict[str, object]) -> Record:
    """The user may have corrected the rig file or added labels since, and that is kept."""
    advice = "Remove it, or choose another --out"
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
    images = {
        topic: pair(stamps, found.scans, frames, clock, options, remarks)
        for topic, stamps in found.images.items()
    }
    mounts = Mounts(found, frames.times, clock, options, remarks)
    rig = make_rig(cameras, found.infos, mounts, options, remarks)
    return _Plan(found, clock, frames, cameras, images, source, poses, rig)


def _write_drive(
    drive: Path, bag: Bag, plan: _Plan, options: ImportOptions, progress: Progress
) -> None:
    write_rig(drive, plan.rig)
    drive_files.write_times(drive, plan.frames.times)
    if plan.poses is not None:
        drive_files.write_poses(drive, plan.poses)
    chosen = {plan.survey.scans.topic: plan.frames.numbers} | plan.images
    drive_files.write_scans_and_images(
        drive, bag, plan.survey.window, chosen, plan.cameras, options.image_format, progress
    )


def _summary(plan: _Plan, out: Path) -> list[str]:
    found, times = plan.survey, plan.frames.times
    lines = [f"LiDAR: {found.scans.topic}, in the frame {found.lidar_frame or 'with no name'}"]
    for camera in plan.cameras:
        numbers = plan.images[camera.topic]
        gaps = abs(plan.clock.times(found.images[camera.topic])[numbers] - times)
        lines.append(
            f"camera {camera.name}: {camera.topic}, {counted(plan.count_images(camera), 'image')}, "
            f"at most {gaps[numbers != NO_IMAGE].max() / 1e6:.0f} ms from their scans"
        )
    if source := plan.pose_source:
        lines.append(f"poses: from {source.origin}, in the frame {source.world_frame}")
    seconds = (times[-1] - times[0]) / SECOND
    return [*lines, f"wrote {counted(len(times), 'frame')} ({seconds:.1f} s) to {out}"]
