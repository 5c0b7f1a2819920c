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
from .mounts import Mounts
from .options import FILE_OPTIONS, ImportOptions, for_camera
from .topics import CameraTopic

RIG_FILE = "rig.toml"
_VERSION = 3


@dataclass
class Rig:
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    """To copy into the drive, by their names there."""


def make_rig(
    cameras: list[CameraTopic],
    infos: dict[str, CameraInfo],
    mounts: Mounts,
    options: ImportOptions,
    remarks: Remarks,
) -> Rig:
    rig = Rig()
    for camera in cameras:
        keys: dict[str, Any] = {}
        for key in FILE_OPTIONS:
            if path := for_camera(getattr(options, key), camera.name, camera.topic):
                keys[key] = f"{camera.name}_{key}{path.suffix}"
                rig.files[keys[key]] = path
        info = infos[camera.info] if camera.info else None
        is_rectified = _is_rectified(camera, info, options, remarks)
        keys = _lens_keys(camera, info, is_rectified, options, remarks) | keys
        if "camera_from_lidar" not in keys and "lidar_from_camera" not in keys:
            keys["camera_from_lidar"] = mounts.camera_from_lidar(camera, info, is_rectified)
        elif info and (info.has_baseline or (is_rectified and info.is_turned)):
            remarks.warnings.append(
                f"{camera.info} is of a stereo pair. The transform in your file is taken to lead "
                f"straight to the images of {camera.topic}, so R and the baseline are not applied"
            )
        rig.tables.setdefault("cameras", {})[camera.name] = _plain(keys)
    if (up := mounts.up()) is not None:
        rig.tables = {"lidar": _plain({"up": up})} | rig.tables
    return rig


def _is_rectified(
    camera: CameraTopic, info: CameraInfo | None, options: ImportOptions, remarks: Remarks
) -> bool:
    if stated := for_camera(options.images, camera.name, camera.topic):
        return stated == "rectified"
    by_name = camera_info.is_rectified_by_name(camera.topic)
    if by_name:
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
    if camera.form.size is None:
        raise BagError(f"{camera.topic}: its first image is no JPEG or PNG, or is damaged")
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
    (drive / RIG_FILE).write_text(tomli_w.dumps({"version": _VERSION, **rig.tables}), "utf-8")
    for name, source in rig.files.items():
        (drive / name).write_bytes(source.read_bytes())
