"""How the sensors are mounted: each one's transform from the main LiDAR, and which way is up."""

from __future__ import annotations

import numpy as np

from . import rigid
from .camera_info import CameraInfo
from .errors import BagError, Remarks
from .links import is_fixed
from .options import ImportOptions, for_camera
from .pairing import Frames
from .rigid import Floats
from .survey import Survey
from .timing import Clock
from .topics import CameraTopic

# ROS's body frames have x forward, y left and z up.
_OPTICAL_FROM_BODY = rigid.from_parts([[0, -1, 0], [0, 0, -1], [1, 0, 0]])
_VEHICLE_FRAMES = ("base_link", "base_footprint")
_MOST_METRES_APART = 50


def _is_within(degrees: float, first: Floats, second: Floats) -> bool:
    return bool(first @ second > np.cos(np.radians(degrees)))


class Mounts:
    def __init__(
        self, found: Survey, frames: Frames, clock: Clock, options: ImportOptions, remarks: Remarks
    ) -> None:
        self._found, self._graph, self._lidar = found, found.graph, frames.lidar.frame
        self._times = frames.times
        self._clock, self._options, self._remarks = clock, options, remarks
        self._up = self._find_up()
        self._image_ups: list[Floats] = []

    def up(self) -> Floats | None:
        """For the rig file, once the cameras are placed. None leaves it to frustum's own rule."""
        if self._options.up:
            return self._up
        is_tilted = not _is_within(2, self._up, np.eye(3)[2])
        # Not every base_link is upright, so a camera has to agree.
        is_confirmed = any(_is_within(60, self._up, up) for up in self._image_ups)
        return self._up if is_tilted and is_confirmed else None

    def _find_up(self) -> Floats:
        if axis := self._options.up:
            return np.asarray(np.eye(3)["xyz".index(axis[-1])] * (-1 if "-" in axis else 1) + 0.0)
        for frame in self._graph.ancestors(self._lidar):
            if frame.endswith(_VEHICLE_FRAMES) and (chain := self._graph.chain(frame, self._lidar)):
                return np.asarray(chain.at(self._times[:1], self._clock)[0, 2, :3])
        return np.array([0.0, 0, 1])

    def camera_from_lidar(
        self, camera: CameraTopic, info: CameraInfo | None, is_rectified: bool
    ) -> Floats:
        """To the optical frame of the camera's images."""
        frame = self._frame_of(camera, info)
        transform = self._to_optical(camera, frame)
        if info is not None:
            transform = self._images_from_frame(camera, frame, info, is_rectified) @ transform
        self._require_near(frame, transform)
        self._image_ups.append(-transform[1, :3])
        return transform

    def main_from_lidar(self, frame: str) -> Floats:
        """From a further LiDAR's frame."""
        if not self._graph.connects(frame, self._lidar):
            raise BagError(
                f"TF does not lead there from the main LiDAR's frame {self._lidar!r}. Add the "
                f"link with --transform {self._lidar} {frame} X Y Z QX QY QZ QW"
            )
        transform = rigid.inverse(self._from_lidar(frame))
        self._require_near(frame, transform)
        return transform

    def _require_near(self, frame: str, transform: Floats) -> None:
        if (apart := np.linalg.norm(transform[:3, 3])) > _MOST_METRES_APART:
            raise BagError(
                f"TF puts {frame} {apart:.0f} m from the LiDAR's frame {self._lidar}, but must be "
                "in metres. --transform corrects a link"
            )

    def _frame_of(self, camera: CameraTopic, info: CameraInfo | None) -> str:
        stated = [camera.frame, *([info.frame] if info and info.frame != camera.frame else [])]
        named = [frame for frame in stated if frame and frame != self._lidar]
        usable = [frame for frame in named if self._graph.connects(frame, self._lidar)]
        usable.sort(key=lambda frame: "optical" not in frame)
        if len(usable) > 1:
            is_clear = "optical" in usable[0] and "optical" not in usable[1]
            is_clear = is_clear or is_fixed(np.array([self._from_lidar(one) for one in usable]))
            (self._remarks.notes if is_clear else self._remarks.warnings).append(
                f"{camera.topic} and its CameraInfo name the frames {' and '.join(stated)}. "
                f"{usable[0]} is taken"
            )
        if usable:
            return usable[0]
        as_file = f"--camera-from-lidar {camera.name}=FILE"
        if not named or not self._lidar:
            raise BagError(
                f"TF cannot place {camera.topic}, because its frame is {camera.frame!r} and the "
                f"LiDAR's frame is {self._lidar!r}. Give the transform with {as_file}"
            )
        raise BagError(
            f"TF has no transform between the LiDAR's frame {self._lidar} and the frame "
            f"{named[0]} of {camera.topic}. Give it with --transform {self._lidar} {named[0]} "
            f"X Y Z QX QY QZ QW or with {as_file}, or name only the other cameras with --camera. "
            f"{self._graph.describe()}"
        )

    def _from_lidar(self, frame: str) -> Floats:
        chain = self._graph.chain(frame, self._lidar)
        assert chain is not None
        advice = (
            f"{frame} must be fixed to the scans' frame {self._lidar}. Choose other sensors with "
            "--lidar or --camera, or a time without the motion with --start and --end"
        )
        return chain.fixed(self._times, self._clock, advice)

    def _to_optical(self, camera: CameraTopic, frame: str) -> Floats:
        """An image's frame should be optical, but many drivers name the camera's body instead."""
        transform = self._from_lidar(frame)
        if axes := for_camera(self._options.camera_axes, camera.name, camera.topic):
            return _OPTICAL_FROM_BODY @ transform if axes == "body" else transform
        is_body = _is_within(30, transform[2, :3], self._up)
        if _is_within(60, -transform[1, :3], self._up) or ("optical" in frame and not is_body):
            return transform
        flag = f"--camera-axes {camera.name}="
        if not is_body or "optical" in frame:
            raise BagError(
                f"the frame {frame} of {camera.topic} is not upright, so its axes are unclear. "
                f"Pass {flag}optical if z points forward and y down in the images, or {flag}body "
                "if x points forward and z up. If the LiDAR's z is not up, pass --up"
            )
        optical = [child for child in self._graph.children(frame) if "optical" in child]
        if len(optical) == 1:
            self._remarks.notes.append(
                f"{camera.topic} names the frame {frame}, whose z points up. Its optical frame "
                f"{optical[0]} is taken"
            )
            return self._from_lidar(optical[0])
        self._remarks.notes.append(
            f"{camera.topic} names the frame {frame}, whose z points up, so the camera is taken "
            f"to look along x. {flag}optical overrules that"
        )
        return _OPTICAL_FROM_BODY @ transform

    def _images_from_frame(
        self, camera: CameraTopic, frame: str, info: CameraInfo, is_rectified: bool
    ) -> Floats:
        """By ROS's rule, P alone projects a point of the frame into the rectified image.

        A stereo pair's second camera names the frame of the first, and P holds the baseline. Some
        drivers give the baseline and also a frame of the camera's own, and there it must not be
        applied again.
        """
        stated = for_camera(self._options.calibrated_on, camera.name, camera.topic)
        is_frame_rectified = stated == "rectified" if stated else is_rectified
        if is_rectified and info.is_turned and not stated:
            self._remarks.notes.append(
                f"{camera.topic} is projected with P alone, as in ROS. If TF was calibrated on "
                f"the raw images, --calibrated-on {camera.name}=raw applies R too"
            )
        if info.has_baseline and self._needs_baseline(camera, frame, info):
            owner = next((one for one in self._first_cameras() if one.frame == info.frame), None)
            transform = rigid.from_parts(translation=info.baseline)
        elif is_frame_rectified == is_rectified:
            return np.eye(4)
        else:
            owner, transform = info, np.eye(4)
        if owner is not None and not is_frame_rectified:
            transform = transform @ self._rectification(camera, owner)
        return transform if is_rectified else self._rectification(camera, info).T @ transform

    @staticmethod
    def _rectification(camera: CameraTopic, info: CameraInfo) -> Floats:
        turn = info.rectified_from_raw
        if not np.allclose(turn @ turn.T, np.eye(3), atol=1e-2) or np.linalg.det(turn) < 0:
            raise BagError(
                f"{camera.info}: its matrix R is no rotation. Give the calibration as a file, "
                "with --calibration"
            )
        return rigid.from_parts(turn)

    def _first_cameras(self) -> list[CameraInfo]:
        infos = self._found.infos.values()
        return [info for info in infos if info.is_calibrated and not info.has_baseline]

    def _needs_baseline(self, camera: CameraTopic, frame: str, info: CameraInfo) -> bool:
        if stated := for_camera(self._options.baseline, camera.name, camera.topic):
            return stated == "apply"
        if frame in {first.frame for first in self._first_cameras()}:
            return True
        for other in self._found.infos.values():
            apart = np.linalg.norm(info.baseline - other.baseline)
            if other.is_calibrated and (chain := self._graph.chain(frame, other.frame)):
                position = chain.at(self._times[:1], self._clock)[0, :3, 3]
                if abs(np.linalg.norm(position) - apart) < 0.1 * apart:
                    return False
        length = np.linalg.norm(info.baseline)
        flag = f"--baseline {camera.name}="
        raise BagError(
            f"{camera.info} has a stereo baseline of {length:.3f} m. Pass {flag}apply if {frame} "
            f"is the frame of the pair's other camera, or {flag}ignore if it is this camera's own"
        )
