"""CameraInfo: a camera's matrices, and the numbers of the rig file that follow from them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import BagError, Remarks
from .messages import frame_name
from .rigid import Floats

Size = tuple[int, int]

_FISHEYES = ("equidistant", "fisheye", "kannala_brandt", "equi")
_PINHOLES = ("plumb_bob", "rational_polynomial", "radtan", "radial-tangential", "pinhole", "none")
_OTHER_FILE = "Give the calibration as a file, with --calibration"


@dataclass(frozen=True)
class CameraInfo:
    frame: str
    size: Size
    """Of the whole sensor."""
    model: str
    distortion: Floats
    raw: Floats
    """K, the camera matrix of the raw images."""
    rectified_from_raw: Floats
    """R."""
    projection: Floats
    """P, which is for the rectified images."""
    binning: Size
    region: tuple[int, int, int, int]
    """Left, top, width and height. All are 0 for the whole sensor."""

    @property
    def is_calibrated(self) -> bool:
        return any(_is_camera(matrix) for matrix in (self.raw, self.projection))

    @property
    def baseline(self) -> Floats:
        """Where the first camera of a stereo pair is, in this camera's rectified frame."""
        if not _is_camera(self.projection):
            return np.zeros(3)
        return np.asarray(np.linalg.solve(self.projection[:, :3], self.projection[:, 3]), float)

    @property
    def has_baseline(self) -> bool:
        return bool(np.linalg.norm(self.baseline) > 1e-4)

    @property
    def is_turned(self) -> bool:
        return not np.allclose(self.rectified_from_raw, np.eye(3), atol=1e-3)

    @property
    def rectifying_matters(self) -> bool:
        if not (_is_camera(self.raw) and _is_camera(self.projection)):
            return bool(self.distortion.any())
        return bool(
            self.model in _FISHEYES
            or self.distortion.any()
            or not np.allclose(self.raw, self.projection[:, :3], atol=0.5)
            or self.is_turned
        )

    def is_like(self, other: CameraInfo) -> bool:
        """To within about a pixel."""
        return (
            (self.size, self.model, self.binning, self.region, len(self.distortion))
            == (other.size, other.model, other.binning, other.region, len(other.distortion))
            and np.allclose(self.raw, other.raw, atol=1, equal_nan=True)
            and np.allclose(self.projection, other.projection, atol=1, equal_nan=True)
            and np.allclose(
                self.rectified_from_raw, other.rectified_from_raw, atol=1e-3, equal_nan=True
            )
            and np.allclose(self.distortion, other.distortion, atol=2e-3, equal_nan=True)
        )


def read(message: Any) -> CameraInfo:
    def numbers(name: str) -> Floats:  # ROS 1 writes these names in capitals.
        return np.array(getattr(message, name if hasattr(message, name) else name.upper()), float)

    turn, roi = numbers("r").reshape(3, 3), message.roi
    return CameraInfo(
        frame=frame_name(message.header.frame_id),
        size=(message.width, message.height),
        model=message.distortion_model.strip().lower(),
        distortion=numbers("d"),
        raw=numbers("k").reshape(3, 3),
        rectified_from_raw=turn if turn.any() else np.eye(3),
        projection=numbers("p").reshape(3, 4),
        binning=(max(message.binning_x, 1), max(message.binning_y, 1)),
        region=(roi.x_offset, roi.y_offset, roi.width, roi.height),
    )


def _is_camera(matrix: Floats) -> bool:
    """Some drivers publish the identity for a camera that was never calibrated."""
    is_sound = np.isfinite(matrix).all() and min(matrix[0, 0], matrix[1, 1]) > 1
    return bool(is_sound and np.linalg.det(matrix[:, :3]) > 0)


def is_rectified_by_name(topic: str) -> bool | None:
    words = set(re.split(r"[^a-z]+", topic.lower()))
    if words & {"rect", "rectified", "undist", "undistort", "undistorted"}:
        return True
    is_raw = words & {"raw", "distorted", "unrectified"} or re.search("image_(color|mono)", topic)
    return False if is_raw else None


def rig_keys(
    info: CameraInfo, is_rectified: bool, size: Size, place: str, remarks: Remarks
) -> dict[str, Any]:
    """The keys of a camera's table for images of `size`, but for the transform."""
    matrices = [info.projection[:, :3], info.raw][:: 1 if is_rectified else -1]
    matrix = next(matrix for matrix in matrices if _is_camera(matrix))
    matrix = _fit_to_images(matrix, info, size, place, remarks)
    if (shift := abs(matrix[0, 1] / matrix[1, 1]) * size[1] / 2) > 1:
        remarks.warnings.append(
            f"{place}: its skew is left out, which moves points by up to {shift:.0f} pixels. "
            f"{_OTHER_FILE}"
        )
    keys = {
        "width": size[0],
        "height": size[1],
        "focal_length": [matrix[0, 0], matrix[1, 1]],
        "principal_point": matrix[:2, 2],
    }
    return keys if is_rectified else keys | _lens_keys(info, place)


def looks_rectified(info: CameraInfo) -> bool:
    """Whether the stated size suits P and not K, as in KITTI's bags, whose `image_raw` is not."""
    if not (_is_camera(info.raw) and _is_camera(info.projection) and all(info.size)):
        return False
    raw, rectified = (abs(m[:2, 2] / info.size - 0.5).max() for m in (info.raw, info.projection))
    return bool(raw > 0.08 and rectified < raw / 2)


def is_cropped_by_rectifying(info: CameraInfo) -> bool:
    """Whether K is for a sensor that is both wider and higher than the stated size."""
    return looks_rectified(info) and bool((info.raw[:2, 2] / info.size > 0.53).all())


def _lens_keys(info: CameraInfo, place: str) -> dict[str, Any]:
    is_fisheye = info.model in _FISHEYES
    if not is_fisheye and info.model in ("", *_PINHOLES) and not info.distortion.any():
        return {}
    count = 4 if is_fisheye else 14
    is_known = (
        is_fisheye or info.model in _PINHOLES or (not info.model and len(info.distortion) > 4)
    )
    if not is_known or info.distortion[count:].any() or not np.isfinite(info.distortion).all():
        raise BagError(
            f"{place}: the lens model {info.model!r} with the coefficients "
            f"{info.distortion.tolist()} is no pinhole and no equidistant fisheye. {_OTHER_FILE}"
        )
    distortion = np.pad(info.distortion[:count], (0, max(4 - len(info.distortion), 0)))
    return {"lens": "fisheye" if is_fisheye else "pinhole", "distortion": distortion}


def _fit_to_images(
    matrix: Floats, info: CameraInfo, size: Size, place: str, remarks: Remarks
) -> Floats:
    """The matrices are for the whole sensor, of which the images may be a binned part."""
    if size == info.size or not all(info.size):
        return matrix
    left, top, width, height = info.region
    part = np.array([width or info.size[0], height or info.size[1]])
    shifted = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ matrix
    if size == tuple(part // info.binning):
        return np.asarray(np.diag([*(1 / np.array(info.binning)), 1]) @ shifted)
    stated = "it is for images of {} x {}, but they are {} x {}".format(
        *part // info.binning, *size
    )
    across, down = size / part
    if abs(across - down) * part.min() > 1:
        raise BagError(f"{place}: {stated}. {_OTHER_FILE}")
    remarks.warnings.append(f"{place}: {stated}. They are taken to be resized, and not cropped")
    resize = [[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]]
    return np.asarray(resize @ shifted)
