"""`frustum-bag import`: from a bag to a drive."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import drive_files
from .bag import Bag, open_bag
from .drive_files import Files, ImageFiles, ScanFiles
from .errors import BagError, Remarks, counted
from .files import find_recording
from .further import Further, choose_further
from .lidar_topics import choose_lidar_topics
from .lidars import find_lidars, name_gathering
from .messages import SECOND
from .mounts import Mounts
from .options import ImportOptions
from .pairing import UNPAIRED, Frames, Pairing, choose_frames, frame_id
from .poses import PoseSource, choose_poses, compute_poses, frames_with_poses
from .progress import Progress
from .record import Record, describe_bag, describe_flags, read_record, write_record
from .rig import RIG_FILE, Rig, make_rig, write_rig
from .rigid import Floats
from .staging import clear_leftovers, is_free, staged_folder
from .survey import Survey, survey
from .tf_checks import check_links
from .timing import Clock, Indices, Stamps
from .topics import CameraTopic, choose_cameras
from .unread import name_unread


@dataclass(frozen=True)
class _Plan:
    """All that is known about a drive before its first file is written."""

    survey: Survey
    clock: Clock
    frames: Frames
    further: dict[str, Further]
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
            _write_drive(drive, plan, options, progress)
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
        lidar_frame=plan.frames.lidar.frame,
        world_frame=plan.pose_source.world_frame if plan.pose_source else None,
        images={one.name: len([*drive.glob(f"images/{one.name}/*")]) for one in plan.cameras},
        lidars={name: int((one.scans != UNPAIRED).sum()) for name, one in plan.further.items()},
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
    counts |= {f"lidars/{name}": count for name, count in record.lidars.items()}
    lacking = [name for name in lists if not (out / name).is_file()]
    lacking += [f"files in {at}" for at, n in counts.items() if len([*out.glob(f"{at}/*")]) < n]
    if lacking:
        raise BagError(f"was made from this bag, but now lacks {lacking[0]}. {advice}", out)
    return record


def _make_plan(bag: Bag, options: ImportOptions, progress: Progress, remarks: Remarks) -> _Plan:
    topics = choose_lidar_topics(bag, options, remarks)
    cameras = choose_cameras(bag, options, remarks)
    clock = Clock(bag, options, remarks)
    found = survey(bag, topics, cameras, options, progress, remarks)
    lidars = find_lidars(found, topics, clock, options, remarks)
    frames = choose_frames(bag, found, lidars[0], clock, options, remarks)
    source, poses = choose_poses(bag, found, frames, options, remarks), None
    if source:
        frames = frames_with_poses(source, frames, clock, remarks)
        poses = compute_poses(bag, source, frames, clock, remarks)
    pairing = Pairing(frames, found.losses, clock, options, remarks)
    way_out = "name only the other cameras with --camera"
    images = {key: pairing.pair(one.stamps, "image", way_out) for key, one in found.images.items()}
    cameras = [_with_size(camera, found) for camera in cameras]
    mounts = Mounts(found, frames, clock, options, remarks)
    further = choose_further(bag, lidars, mounts, pairing, clock, options, remarks)
    rig = make_rig(cameras, found.infos, further, mounts, options, remarks)
    plan = _Plan(found, clock, frames, further, cameras, images, source, poses, rig)
    _review(bag, plan, remarks)
    return plan


def _review(bag: Bag, plan: _Plan, remarks: Remarks) -> None:
    """Names what the plan leaves unused, and refuses the flags that had no effect on it."""
    graph, source = plan.survey.graph, plan.pose_source
    lidars = [plan.frames.lidar, *(one.lidar for one in plan.further.values())]
    for lidar in lidars:
        name_gathering(lidar, remarks)
    sensors = [one.stamps for one in lidars] + [one.stamps for one in plan.survey.images.values()]
    topics = {stamps.topic for stamps in sensors}
    name_unread(bag, topics, remarks)
    running_since = max(int(plan.frames.bag_times.min()), *(stamps.bag[0] for stamps in sensors))
    check_links(bag, graph, running_since, remarks)
    links = graph.used.union(source.chain.links if source else [])
    plan.clock.require_offsets_among(
        topics | {one.stamps.topic for one in links if not one.is_static}
    )


def _with_size(camera: CameraTopic, found: Survey) -> CameraTopic:
    """The size of the camera's first image need not be that of the others."""
    return replace(camera, form=replace(camera.form, size=found.images[camera.topic].sizes[0]))


def _write_drive(drive: Path, plan: _Plan, options: ImportOptions, progress: Progress) -> None:
    write_rig(drive, plan.rig)
    drive_files.write_times(drive, plan.frames.times)
    if plan.poses is not None:
        drive_files.write_poses(drive, plan.poses)
    found, frames = plan.survey, plan.frames
    sensors: list[Files] = [
        ScanFiles(drive / "lidar", frames.lidar, frames.numbers, frames, plan.clock)
    ]
    for name, one in plan.further.items():
        sensors.append(ScanFiles(drive / "lidars" / name, one.lidar, one.scans, frames, plan.clock))
    for camera in plan.cameras:
        folder, images = drive / "images" / camera.name, found.images[camera.topic]
        paired = plan.images[camera.topic]
        sensors.append(ImageFiles(folder, images, paired, options.image_format, found.losses))
    drive_files.write_scans_and_images(found.window, sensors, progress)


def _summary(plan: _Plan, record: Record, out: Path) -> list[str]:
    times = plan.frames.times

    def worst_gap(stamps: Stamps, paired: Indices) -> str:
        gaps = abs(plan.clock.times(stamps)[paired] - times)
        return f"at most {gaps[paired != UNPAIRED].max() / 1e6:.0f} ms"

    lines = [f"LiDAR: {plan.frames.lidar}"]
    for name, one in plan.further.items():
        count, gap = (
            counted(record.lidars[name], "scan"),
            worst_gap(one.lidar.stamps, one.scans),
        )
        lines.append(f"LiDAR {name}: {one.lidar}, {count}, {gap} from the main scans")
    for camera in plan.cameras:
        count = counted(record.images[camera.name], "image")
        gap = worst_gap(plan.survey.images[camera.topic].stamps, plan.images[camera.topic])
        lines.append(f"camera {camera.name}: {camera.topic}, {count}, {gap} from their scans")
    if source := plan.pose_source:
        lines.append(f"poses: from {source.origin}, in the frame {source.world_frame}")
    seconds = (times[-1] - times[0]) / SECOND
    return [*lines, f"wrote {counted(len(times), 'frame')} ({seconds:.1f} s) to {out}"]
