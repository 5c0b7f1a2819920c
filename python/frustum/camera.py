"""A camera says which pixel each LiDAR point falls on."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from frustum import _core
from frustum._arrays import Doubles, as_finite, as_points, as_shaped, as_transform
from frustum.errors import OptionError


class Camera:
    """One camera's calibration. The camera frame has x right, y down and z forward.

    Args:
        camera_matrix: OpenCV's 3 x 3 matrix K, or a rectified camera's 3 x 4 projection.
        camera_from_lidar: The 4 x 4 or 3 x 4 matrix that takes LiDAR points into the camera
            frame, in metres.
        size: The image's width and height, in pixels.
        distortion: The lens's coefficients, in OpenCV's order. Images and 2D boxes must still
            have this distortion in them.
        lens: "pinhole" or "fisheye". Four coefficients fit both models, so they need this.
        lidar_up: The upward direction in the LiDAR frame. By default it is the z axis, unless
            the image suggests another axis and the ground in the scan bears that out.
        lidar_height: The LiDAR's height above the road, in metres.
        left_handed: Whether the LiDAR frame is left-handed, so that camera_from_lidar mirrors.
    """

    def __init__(
        self,
        camera_matrix: ArrayLike,
        camera_from_lidar: ArrayLike,
        size: tuple[int, int],
        distortion: ArrayLike | None = None,
        lens: str | None = None,
        *,
        lidar_up: ArrayLike | None = None,
        lidar_height: float = 1.73,
        left_handed: bool = False,
    ) -> None:
        projection = as_shaped("camera_matrix", camera_matrix, (3, 3), (3, 4))
        matrix = projection[:, :3]
        if np.tril(matrix, -1).any() or not np.diag(matrix).all():
            raise OptionError(
                "camera_matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]: is it transposed?"
            )
        transform = as_transform("camera_from_lidar", camera_from_lidar, mirrors=left_handed)
        if projection.shape[1] == 4:
            transform[:3, 3] += np.linalg.solve(matrix, projection[:, 3])
        width, height = _as_size(size)
        coefficients = as_finite("distortion", () if distortion is None else distortion).ravel()
        if len(coefficients) not in (0, 1, 2, 4, 5, 8, 12, 14):
            raise OptionError(
                f"distortion has {len(coefficients)} coefficients, but OpenCV's order "
                "(k1, k2, p1, p2, k3, ...) has 4, 5, 8, 12 or 14"
            )
        if lens is None and len(coefficients) == 4 and coefficients.any():
            raise OptionError('four distortion coefficients need lens="pinhole" or lens="fisheye"')
        self._calibration = _core.calibrate(
            matrix,
            transform[:3],
            (width, height),
            coefficients.tolist(),
            lens or "",
            np.zeros(3) if lidar_up is None else as_shaped("lidar_up", lidar_up, (3,)),
            float(as_shaped("lidar_height", lidar_height, ())),
        )

    @classmethod
    def _of(cls, calibration: _core.Calibration) -> Camera:
        camera = cls.__new__(cls)
        camera._calibration = calibration
        return camera

    @property
    def camera_matrix(self) -> Doubles:
        """The 3 x 3 matrix K."""
        return self._calibration.projection[:, :3]

    @property
    def camera_from_lidar(self) -> Doubles:
        """The 4 x 4 transform, which includes the shift of a rectified camera's projection."""
        projection = self._calibration.projection
        transform = np.vstack([self._calibration.camera_from_lidar, [0, 0, 0, 1]])
        transform[:3, 3] += np.linalg.solve(projection[:, :3], projection[:, 3])
        return transform

    @property
    def size(self) -> tuple[int, int]:
        """The width and height. Both are 0 if a drive has no image and states no size."""
        return self._calibration.size

    @property
    def lens(self) -> str:
        return "fisheye" if self._calibration.is_fisheye else "pinhole"

    @property
    def distortion(self) -> Doubles:
        """In OpenCV's order: 4 coefficients for a fisheye, and 12 for a pinhole."""
        radial, thin_prism = self._calibration.distortion
        return np.array(radial[:4] if self._calibration.is_fisheye else radial + thin_prism)

    def project(self, points: ArrayLike) -> Doubles:
        """Returns the N x 2 pixels of LiDAR points, with NaN where the lens cannot see a point."""
        return self._calibration.project(as_points(points))

    def __repr__(self) -> str:
        return f"<Camera: {self.lens}, {self.size[0]} x {self.size[1]}>"


def _as_size(size: tuple[int, int]) -> tuple[int, int]:
    sides = as_shaped("size", size, (2,))
    if (sides % 1).any() or not ((sides >= 1) & (sides <= 100_000)).all():
        raise OptionError(f"size is {size}, but must be two whole numbers from 1 to 100,000")
    return int(sides[0]), int(sides[1])
