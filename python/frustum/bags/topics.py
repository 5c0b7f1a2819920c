"""Which topics hold each camera's images and calibration."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, replace

from .bag import Bag
from .calibrations import first_infos
from .camera_info import CameraInfo
from .errors import BagError, Remarks, listed
from .extras import MissingExtraError
from .images import DEPTH, ImageForm, form_of
from .messages import Kind, Message
from .options import (
    ALL_CAMERAS,
    CAMERA_OPTIONS,
    FILE_OPTIONS,
    ImportOptions,
    flag_of,
    for_camera,
    keys_of,
)
from .video import Stream, origin_of

_MOST_CAMERAS = 64
# So many messages must have an encoding that is of no use, before their topic is given up.
_MOST_ODD_IMAGES = 10
_TRANSPORT = re.compile(
    r"(?<=.)/(compressed(_?[vV]ideo)?|ffmpeg|foxglove|h26[45]|hevc|stream|video)$"
)
# The names that drivers and image_proc give to one camera's images.
_USUAL_NAME = re.compile(r"image(_(raw|rect|color|mono))*")
_IMAGE_WORDS = re.compile(r"(^|_)(image|img)(_(raw|rect|color|mono|compressed))*(?=_|$)")
_GENERIC_WORDS = ("", "sensing", "sensor", "sensors", "camera", "cameras", "color", "rgb")
# Of each pair of options, the second would have no effect beside the first.
_RIVALS = [
    ("calibration", "camera_info"),
    ("camera_from_lidar", "lidar_from_camera"),
    *itertools.product(FILE_OPTIONS[1:], ("camera_axes", "calibrated_on")),
]


@dataclass(frozen=True)
class CameraTopic:
    name: str
    topic: str
    frame: str
    form: ImageForm
    info: str | None = None
    """The topic of its CameraInfo. Unset where a file takes its place."""


def choose_cameras(bag: Bag, options: ImportOptions, remarks: Remarks) -> list[CameraTopic]:
    infos = first_infos(bag, options)
    if options.camera:
        cameras = _take_named(bag, options, infos)
        for topic in sorted(set(bag.names(Kind.IMAGE)) - {one.topic for one in cameras}):
            remarks.left_out(topic, "--camera does not name it", is_loss=False)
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
        remarks.notes.append(
            "there are no images, so the drive has no camera. If the images are in another bag, "
            "name both bags"
        )
        return []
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
        remarks.warnings.append(
            f"has no camera that can be used among {', '.join(faults)}, so the drive has none:"
            f"{lines}{_calibration_advice(infos)}"
        )
        return []
    cameras = [_best_of(group, remarks) for group in groups.values()]
    taken = {_TRANSPORT.sub("", camera.topic) for camera in cameras}
    for topic, fault in faults.items():
        is_no_loss = fault == DEPTH or taken & {topic, topic.rpartition("/")[0]}
        remarks.left_out(topic, fault, is_loss=not is_no_loss)
    names = _names_for([camera.topic for camera in cameras])
    return [replace(camera, name=names[camera.topic]) for camera in cameras]


def _calibration_advice(infos: dict[str, CameraInfo]) -> str:
    found = f"These topics have CameraInfo:{listed(infos)}" if infos else "No topic has CameraInfo."
    return (
        "\nGive a camera's calibration with --calibration CAMERA=FILE, or with --camera-info "
        f"CAMERA=TOPIC. {found}"
    )


def first_image(bag: Bag, topic: str, start: int | None = None) -> tuple[str, ImageForm]:
    """The frame and the form of the first image that is sound."""
    odd: list[tuple[str, ImageForm]] = []

    def read(message: Message) -> tuple[str, ImageForm]:
        image = message.decode()
        found = origin_of(image)[1], form_of(image, topic)
        if found[1].fault and len(odd) < _MOST_ODD_IMAGES:
            odd.append(found)
            raise BagError(found[1].fault)
        return found

    try:
        frame, form = bag.first_sound(topic, read, start)
    except BagError as error:
        fault = f"none of its images can be read. The first is {error.cause}"
        return odd[0] if odd else ("", ImageForm("unknown", fault=fault))
    return frame, _with_first_picture(bag, topic, form)


def _with_first_picture(bag: Bag, topic: str, form: ImageForm) -> ImageForm:
    if form.codec is None:
        return form
    try:
        with closing(Stream(form.codec).pictures(bag, topic)) as pictures:
            first = next(pictures, None)
    except MissingExtraError as error:
        return replace(form, fault=str(error))
    if first is None:
        return replace(
            form, fault=f"its {form.encoding} video has no key frame that can be decoded"
        )
    return replace(form, size=first.size)


def _inspect(
    bag: Bag, name: str, topic: str, options: ImportOptions, infos: dict[str, CameraInfo]
) -> tuple[CameraTopic, str | None]:
    """The camera, and why it cannot be used."""
    camera = CameraTopic(name, topic, *first_image(bag, topic, bag.time_at(options.start)))
    if camera.form.fault or for_camera(options.calibration, name, topic):
        return camera, camera.form.fault
    if stated := for_camera(options.camera_info, name, topic):
        info: str | None = bag.require(stated, "--camera-info", Kind.CAMERA_INFO)
    else:
        info = _info_by_name(topic, infos) or _info_by_frame(bag, camera, infos)
    if info is None:
        return camera, "no CameraInfo goes with it"
    if info not in infos:
        return camera, f"the messages of {info} are damaged"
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
    """Of one camera's topics: colour, no video, then compressed images, which are copied."""

    def rank(camera: CameraTopic) -> tuple[bool, bool, bool]:
        return (
            "mono" in camera.form.encoding,
            bool(camera.form.codec),
            not _TRANSPORT.search(camera.topic),
        )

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
    return folder_name("/".join(word for word in words if word not in _GENERIC_WORDS))


def folder_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[-100:] or "camera"


def _names_for(topics: list[str]) -> dict[str, str]:
    short = {topic: _short_name(topic) for topic in topics}
    uses = Counter(short.values())
    return {key: name if uses[name] == 1 else folder_name(key) for key, name in short.items()}


def _check_keys(cameras: list[CameraTopic], options: ImportOptions) -> None:
    lines = listed(f"{camera.name}: {camera.topic}" for camera in cameras)
    for key in ("name", "topic"):
        if len({getattr(camera, key) for camera in cameras}) < len(cameras):
            raise BagError(f"two cameras have the same {key}. Use --camera NAME=TOPIC:{lines}")
    if len(cameras) > _MOST_CAMERAS:
        raise BagError(f"has more than {_MOST_CAMERAS} cameras. Choose with --camera:{lines}")
    for option in CAMERA_OPTIONS:
        _check_option(option, cameras, options, lines)
    for camera in cameras:
        for first, second in _RIVALS:
            values = getattr(options, first), getattr(options, second)
            if all(for_camera(given, camera.name, camera.topic) for given in values):
                raise BagError(
                    f"give {camera.name} either {flag_of(first)} or {flag_of(second)}, not both"
                )


def _check_option(
    option: str, cameras: list[CameraTopic], options: ImportOptions, lines: str
) -> None:
    """Each value must hold for some camera, and no camera may get two."""
    flag, keys = flag_of(option), set(getattr(options, option))
    own = {one.name: sorted(keys & set(keys_of(one.name, one.topic))) for one in cameras}
    if unknown := sorted(keys.difference([ALL_CAMERAS], *own.values())):
        raise BagError(f"{flag} names the camera {unknown[0]}, but the cameras are:{lines}")
    if twice := [named for named in own.values() if len(named) > 1]:
        raise BagError(f"{flag} is given twice for one camera, as {' and '.join(twice[0])}")
    if ALL_CAMERAS in keys and len(cameras) > 1 and option in ("camera_info", *FILE_OPTIONS):
        raise BagError(f"has several cameras, so write {flag} CAMERA=... for one of:{lines}")
    if ALL_CAMERAS in keys and all(own.values()):
        raise BagError(f"{flag} is given for all cameras, but also for each of them")
