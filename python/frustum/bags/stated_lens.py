"""What frustum's own reader makes of a user's calibration file."""

from __future__ import annotations

import warnings
from pathlib import Path

import numpy as np
import tomli_w

from frustum.drive import Drive

from . import rigid
from .rigid import Floats
from .staging import temporary_folder

# Any upright camera serves.
_MOUNT = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0]])


def rectification_in(calibration: Path, apply_baseline: bool) -> Floats:
    """The turn R that a rig file with `rectified = true` adds to the camera's transform."""
    camera = {
        "calibration": str(calibration.resolve()),
        "rectified": True,
        "apply_baseline": apply_baseline,
        "camera_from_lidar": _MOUNT.tolist(),
    }
    with temporary_folder() as drive, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The imported drive draws the same warnings.
        (drive / "rig.toml").write_text(tomli_w.dumps({"version": 3, "camera": camera}), "utf-8")
        (drive / "lidar").mkdir()
        np.save(drive / "lidar/0.npy", np.ones((1, 3), np.float32))
        turned = Drive(drive)[0].views[0].camera.camera_from_lidar
    return rigid.from_parts(turned[:3, :3] @ _MOUNT[:, :3].T)
