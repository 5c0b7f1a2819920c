"""Which topics hold the LiDAR's scans, and each camera's images and calibration."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from . import camera_info
from .bag import Bag
from .camera_info import CameraInfo
from .clouds import read_scan
from .errors import BagError, Remarks, counted, listed
from .images import ImageForm, form_of
from .messages import Kind, frame_name
from .options import ALL_CAMERAS, FILE_OPTIONS, ImportOptions, flag_of, for_camera

_MOST_CAMERAS = 64
_TRANSPORT = re.compile(r"(?<=.)/compressed$")
# The names that drivers and image_proc give to one camera's images.
_USUAL_NAME = re.compile(r"image(_(raw|rect|color|mono))*")
_IMAGE_WORDS = re.compile(r"(^|_)(image|img)(_(raw|rect|color|mono|compressed))*(?=_|$)")
_GENERIC_WORDS = ("", "sensing", "sensor", "sensors", "camera", "cameras", "color", "rgb")


@dataclass(frozen=True)
class CameraTopic:
    name: str
    topic: str
    frame: str
    form: ImageForm
    info: str | None = None
    """The topic of its CameraInfo. Unset where a file takes its place."""


def choose_lidar(bag: Bag, options: ImportOptions) -> str:
    if options.lidar:
        return bag.require(options.lidar, "--lidar", Kind.SCAN)
    found = bag.names(Kind.SCAN)
    if len(found) == 1:
        return found[0]
    if found:
        lines = (f"{topic}: {describe_scans(bag, topic)}" for topic in found)
        raise BagError(f"has several topics of scans. Choose one with --lidar:{listed(lines)}")
    if packets := bag.names(Kind.PACKETS):
        raise BagError(
            f"has no scans, only a LiDAR's raw packets on {', '.join(packets)}. Play the bag "
            "through the LiDAR's driver, and record its PointCloud2 messages"
        )
    types = sorted({topic.type.rpartition("/msg/")[2] for topic in bag.topics.values()})
    raise BagError(
        f"has no LiDAR scans, as PointCloud2 or Livox CustomMsg. It has only {', '.join(types)}"
    )


def describe_scans(bag: Bag, topic: str) -> str:
    try:
        scan = read_scan(bag.first(topic))
    except BagError as error:
        return error.cause
    fields = " ".join(scan.points.dtype.names or ())
    return f"{counted(scan.points.size, 'point')} ({fields}), frame {scan.frame or 'unnamed'}"


def first_infos(bag: Bag, options: ImportOptions) -> dict[str, CameraInfo]:
    """Each topic's first CameraInfo from --start on, or else its first of all."""
    start = bag.time_at(options.start)
    topics = bag.names(Kind.CAMERA_INFO)
    return {topic: camera_info.read(bag.first(topic, start).decode()) for topic in topics}


def choose_cameras(bag: Bag, options: ImportOptions, remarks: Remarks) -> list[CameraTopic]:
    infos = first_infos(bag, options)
    if options.camera:
        cameras = _take_named(bag, options, infos)
    else:
        cameras = _take_all(bag, options, infos, remarks)
    _check_keys(cameras, options)
    return sorted(cameras, key=lambda camera: camera.name)


def _take_named(
    bag: Bag, options: ImportOptions, infos: dict[str, CameraInfo]
) -> list[CameraTopic]:
    named = [
        (name, bag.require(at, "--camera", Kind.IMAGE)) for name, at in options.named_cameras()
    ]
    usual = _names_for([topic for _, topic in named])
    cameras = []
    for name, topic in named:
        camera, fault = _inspect(bag, name or usual[topic], topic, options, infos)
        if fault:
            raise BagError(f"--camera names {topic}, but {fault}{_calibration_advice(infos)}")
        cameras.append(camera)
    return cameras


def _take_all(
    bag: Bag, options: ImportOptions, infos: dict[str, CameraInfo], remarks: Remarks
) -> list[CameraTopic]:
    if not bag.names(Kind.IMAGE):
        raise BagError(
            "has no Image or CompressedImage messages, and frustum needs a camera. If the images "
            "are in another bag, name both bags"
        )
    groups: dict[str, list[CameraTopic]] = defaultdict(list)
    faults = {}
    for topic in bag.names(Kind.IMAGE):
        camera, fault = _inspect(bag, _short_name(topic), topic, options, infos)
        if fault:
            faults[topic] = fault
        else:
            groups[camera.info or camera.name].append(camera)
    if not groups:
        lines = listed(f"{topic}: {fault}" for topic, fault in faults.items())
        raise BagError(f"has no camera that can be used:{lines}{_calibration_advice(infos)}")
    remarks.warnings += [f"{topic} is left out: {fault}" for topic, fault in faults.items()]
    cameras = [_best_of(group, remarks) for group in groups.values()]
    names = _names_for([camera.topic for camera in cameras])
    return [replace(camera, name=names[camera.topic]) for camera in cameras]


def _calibration_advice(infos: dict[str, CameraInfo]) -> str:
    found = f"These topics have CameraInfo:{listed(infos)}" if infos else "No topic has CameraInfo."
    return (
        "\nGive a camera's calibration with --calibration CAMERA=FILE, or with --camera-info "
        f"CAMERA=TOPIC. {found}"
    )


def _inspect(
    bag: Bag, name: str, topic: str, options: ImportOptions, infos: dict[str, CameraInfo]
) -> tuple[CameraTopic, str | None]:
    """The camera, and why it cannot be used."""
    image = bag.first(topic, bag.time_at(options.start)).decode()
    camera = CameraTopic(name, topic, frame_name(image.header.frame_id), form_of(image, topic))
    if camera.form.fault or for_camera(options.calibration, name, topic):
        return camera, camera.form.fault
    if stated := for_camera(options.camera_info, name, topic):
        info: str | None = bag.require(stated, "--camera-info", Kind.CAMERA_INFO)
    else:
        info = _info_by_name(topic, infos) or _info_by_frame(bag, camera, infos)
    if info is None:
        return camera, "no CameraInfo goes with it"
    if not infos[info].is_calibrated:
        return camera, f"{info} says that the camera is not calibrated"
    return replace(camera, info=info), None


def _info_by_name(topic: str, infos: dict[str, CameraInfo]) -> str | None:
    base = _TRANSPORT.sub("", topic)
    names = f"{base}/camera_info", f"{base}_info", f"{base.rpartition('/')[0]}/camera_info"
    return next((name for name in names if name in infos), None)


def _info_by_frame(bag: Bag, camera: CameraTopic, infos: dict[str, CameraInfo]) -> str | None:
    """The cameras of a stereo pair may share a frame, so another topic's CameraInfo is no match."""
    taken = {_info_by_name(topic, infos) for topic in bag.names(Kind.IMAGE)}
    found = [
        topic for topic, info in infos.items() if topic not in taken and info.frame == camera.frame
    ]
    return found[0] if len(found) == 1 and camera.frame else None


def _best_of(group: list[CameraTopic], remarks: Remarks) -> CameraTopic:
    """Of one camera's topics: colour before grey, then compressed images, which are only copied."""

    def rank(camera: CameraTopic) -> tuple[bool, bool]:
        return "mono" in camera.form.encoding, not _TRANSPORT.search(camera.topic)

    bases = {camera.topic: _TRANSPORT.sub("", camera.topic) for camera in group}
    usual = [one for one in group if _USUAL_NAME.fullmatch(bases[one.topic].rpartition("/")[2])]
    places = {bases[camera.topic].rpartition("/")[0] for camera in usual}
    if len(places) != 1 and len(set(bases.values())) > 1:
        raise BagError(
            f"has several topics of images for {group[0].info or 'one calibration'}. Name each "
            f"camera's topic with --camera:{listed(bases)}"
        )
    best = min(usual or group, key=rank)
    if others := [camera.topic for camera in group if camera is not best]:
        remarks.notes.append(f"{best.topic} is taken in place of {', '.join(others)}")
    return best


def _short_name(topic: str) -> str:
    """As `front` for /sensing/camera/front/image_raw/compressed."""
    words = (_IMAGE_WORDS.sub("", word) for word in _TRANSPORT.sub("", topic).split("/"))
    return _folder_name("/".join(word for word in words if word not in _GENERIC_WORDS))


def _folder_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[-100:] or "camera"


def _names_for(topics: list[str]) -> dict[str, str]:
    short = {topic: _short_name(topic) for topic in topics}
    uses = Counter(short.values())
    return {key: name if uses[name] == 1 else _folder_name(key) for key, name in short.items()}


def _check_keys(cameras: list[CameraTopic], options: ImportOptions) -> None:
    lines = listed(f"{camera.name}: {camera.topic}" for camera in cameras)
    for key in ("name", "topic"):
        if len({getattr(camera, key) for camera in cameras}) < len(cameras):
            raise BagError(f"two cameras have the same {key}. Use --camera NAME=TOPIC:{lines}")
    if len(cameras) > _MOST_CAMERAS:
        raise BagError(f"has more than {_MOST_CAMERAS} cameras. Choose with --camera:{lines}")
    for key, flag in options.camera_keys().items():
        if not any(for_camera({key: True}, camera.name, camera.topic) for camera in cameras):
            raise BagError(f"{flag} names the camera {key}, but the cameras are:{lines}")
    for option in ("camera_info", *FILE_OPTIONS):
        if len(cameras) > 1 and ALL_CAMERAS in getattr(options, option):
            flag = flag_of(option)
            raise BagError(f"has several cameras, so write {flag} CAMERA=... for one of:{lines}")
    for camera in cameras:
        files = options.camera_from_lidar, options.lidar_from_camera
        if all(for_camera(given, camera.name, camera.topic) for given in files):
            raise BagError(
                f"give {camera.name} either --camera-from-lidar or --lidar-from-camera, not both"
            )
