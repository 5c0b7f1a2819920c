"""The further LiDARs' scans and labels, for an export."""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from frustum._arrays import Points
from frustum.drive import Drive

from .errors import BagError, Remarks
from .record import Record
from .rig import RIG_FILE
from .rigid import Floats

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


@dataclass(frozen=True)
class LabelledLidar:
    name: str
    frame: str
    main_from_lidar: Floats | None
    scans: Drive
    results: Path

    def read(self, frame_id: str) -> tuple[Points, NDArray[np.int32]] | None:
        """The points, and their instances as `Found` counts them. None if the frame has no scan."""
        try:
            points = self.scans[frame_id].points
        except KeyError:
            return None
        path = self.results / "points" / self.name / f"{frame_id}.label"
        if (size := path.stat().st_size) != 4 * len(points):
            raise BagError(
                f"has {size} bytes, but needs 4 for each of the scan's {len(points)} points", path
            )
        return points, self._kept_numbers(frame_id)[np.fromfile(path, "<u4") >> 16]

    def _kept_numbers(self, frame_id: str) -> NDArray[np.int32]:
        """By a label's instance. `Results` has read the file before, and found it sound."""
        path = self.results / "lidar_boxes" / f"{frame_id}.json"
        objects = json.loads(path.read_bytes())["objects"]
        numbers = np.zeros(1 << 16, np.int32)
        kept = (one for one in objects if one.get("status", "kept") == "kept")
        for number, one in enumerate(kept, 1):
            if instance := one.get("instance"):
                numbers[instance] = number
        return numbers


def find_labelled(
    drive: Path, results: Path, record: Record | None, remarks: Remarks
) -> list[LabelledLidar]:
    lidars = []
    for name in sorted(path.name for path in (results / "points").iterdir() if path.is_dir()):
        if not (scans := drive / "lidars" / name).is_dir():
            remarks.left_out(f"the LiDAR {name}", f"there is no folder {scans}", is_loss=True)
            continue
        frame = record.lidars[name]["frame"] if record and name in record.lidars else name
        lidars.append(LabelledLidar(name, frame, _mount(drive, name), Drive(scans), results))
    return lidars


def _mount(drive: Path, name: str) -> Floats | None:
    """None unless the rig file holds the matrix itself."""
    try:
        keys = tomllib.loads((drive / RIG_FILE).read_text("utf-8-sig"))["lidars"][name]
        return np.array(keys["main_from_lidar"], np.float64).reshape(-1, 4)
    except (OSError, KeyError, ValueError):
        return None
