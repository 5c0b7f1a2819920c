"""The drive's rig file, and the user's calibration files that it names."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from . import camera_info
from .camera_info import CameraInfo
from .errors import BagError, Remarks
from .further import Further
from .mounts import Mounts
from .options import FILE_OPTIONS, ImportOptions, for_camera
from .rigid import Floats
from .stated_lens import rectification_in
from .topics import CameraTopic

RIG_FILE = "rig.toml"
_VERSION, _VERSION_WITH_LIDARS = 3, 4


@dataclass
class Rig:
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    """To copy into the drive, by their names there."""


def make_rig(
    cameras: list[CameraTopic],
    infos: dict[str, CameraInfo],
    further: dict[str, Further],
    mounts: Mounts,
    options: ImportOptions,
    remarks: Remarks,
) -> Rig:
    rig = Rig()
    for name, lidar in further.items():
        keys: dict[str, Any] = {"main_from_lidar": lidar.main_from_lidar}
        rig.tables.setdefault("lidars", {})[name] = _plain(keys)
    for camera in cameras:
        info = infos[camera.info] if camera.info else None
        is_rectified = _is_rectified(camera, info, options, remarks)
        keys = _lens_keys(camera, info, is_rectified, options, remarks)
        for key in FILE_OPTIONS:
            if path := for_camera(getattr(options, key), camera.name, camera.topic):
                keys[key] = f"{camera.name}_{key}{path.suffix}"
                rig.files[keys[key]] = path
        if "camera_from_lidar" in keys or "lidar_from_camera" in keys:
            _check_baseline_for_file(camera, info, options, remarks)
        else:
            transform = mounts.camera_from_lidar(camera, info, is_rectified)
            keys["camera_from_lidar"] = _unrectify(camera, is_rectified, options) @ transform
        rig.tables.setdefault("cameras", {})[camera.name] = _plain(keys)
    if (up := mounts.up()) is not None:
        rig.tables = {"lidar": _plain({"up": up})} | rig.tables
    return rig


def _check_baseline_for_file(
    camera: CameraTopic, info: CameraInfo | None, options: ImportOptions, remarks: Remarks
) -> None:
    stated = for_camera(options.baseline, camera.name, camera.topic)
    if info is None or not info.has_baseline or stated == "ignore":
        return
    fault = f"the transform in your file must lead straight to the camera of {camera.topic}"
    if stated:
        raise BagError(f"--baseline cannot be applied: {fault}. --transform has no such limit")
    remarks.warnings.append(
        f"{camera.info} has a stereo baseline, which is not applied: {fault}. --baseline "
        f"{camera.name}=ignore confirms that it does"
    )


def _unrectify(camera: CameraTopic, is_rectified: bool, options: ImportOptions) -> Floats:
    """With a calibration file, a rig's transform leads to the raw camera, where TF's may not."""
    calibration = for_camera(options.calibration, camera.name, camera.topic)
    stated = for_camera(options.calibrated_on, camera.name, camera.topic)
    if calibration is None or not (stated == "rectified" if stated else is_rectified):
        return np.eye(4)
    ignores_baseline = for_camera(options.baseline, camera.name, camera.topic) == "ignore"
    return rectification_in(calibration, is_rectified and not ignores_baseline).T


def _is_rectified(
    camera: CameraTopic, info: CameraInfo | None, options: ImportOptions, remarks: Remarks
) -> bool:
    if stated := for_camera(options.images, camera.name, camera.topic):
        return stated == "rectified"
    by_name = camera_info.is_rectified_by_name(camera.topic)
    if by_name:
        return True
    if info and camera_info.is_cropped_by_rectifying(info):
        remarks.notes.append(
            f"the images of {camera.topic} are taken to be rectified, because their size suits P "
            f"and not K. --images {camera.name}=raw overrules that"
        )
        return True
    if info and camera_info.looks_rectified(info):
        doubt = "their size suits the rectified camera better"
    elif by_name is None and (info is None or info.rectifying_matters):
        doubt = "the topic's name does not say so"
    else:
        return False
    remarks.warnings.append(
        f"the images of {camera.topic} are taken to be raw, but {doubt}. Pass --images "
        f"{camera.name}=rectified if they are undistorted, or --images {camera.name}=raw"
    )
    return False


def _lens_keys(
    camera: CameraTopic,
    info: CameraInfo | None,
    is_rectified: bool,
    options: ImportOptions,
    remarks: Remarks,
) -> dict[str, Any]:
    assert camera.form.size is not None
    if info is not None:
        return camera_info.rig_keys(info, is_rectified, camera.form.size, f"{camera.info}", remarks)
    keys: dict[str, Any] = dict(zip(("width", "height"), camera.form.size, strict=True))
    if is_rectified:
        keys["rectified"] = True
    if baseline := for_camera(options.baseline, camera.name, camera.topic):
        keys["apply_baseline"] = baseline == "apply"
    return keys


def _plain(keys: dict[str, Any]) -> dict[str, Any]:
    """With lists for arrays, rounded so that no zero is written as 1e-17 or -0.0."""
    return {
        key: (np.round(value, 12) + 0.0).tolist() if np.ndim(value) else value
        for key, value in keys.items()
    }


def write_rig(drive: Path, rig: Rig) -> None:
    version = _VERSION_WITH_LIDARS if "lidars" in rig.tables else _VERSION
    (drive / RIG_FILE).write_text(tomli_w.dumps({"version": version, **rig.tables}), "utf-8")
    for name, source in rig.files.items():
        (drive / name).write_bytes(source.read_bytes())
