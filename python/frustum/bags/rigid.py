"""Rigid transforms as 4 x 4 matrices, and quaternions as x, y, z, w. Both may come in stacks."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Floats = NDArray[np.float64]


def from_pose(pose: ArrayLike) -> Floats:
    """From x, y, z and a quaternion."""
    values = np.asarray(pose, np.float64)
    transform = np.tile(np.eye(4), (*values.shape[:-1], 1, 1))
    transform[..., :3, :3] = Rotation.from_quat(values[..., 3:]).as_matrix()
    transform[..., :3, 3] = values[..., :3]
    return transform


def from_parts(rotation: ArrayLike | None = None, translation: ArrayLike = 0) -> Floats:
    transform = np.eye(4)
    transform[:3, :3] = np.eye(3) if rotation is None else rotation
    transform[:3, 3] = translation
    return transform


def inverse(transform: Floats) -> Floats:
    return np.asarray(np.linalg.inv(transform), np.float64)


def inverse_poses(poses: Floats) -> Floats:
    """For a stack of x, y, z and a quaternion."""
    turns = Rotation.from_quat(poses[:, 3:]).inv()
    return np.hstack([-turns.apply(poses[:, :3]), turns.as_quat()])


def quaternion_of(rotation: Floats) -> Floats:
    return np.asarray(Rotation.from_matrix(rotation).as_quat(canonical=True), np.float64)


def interpolate(first: Floats, second: Floats, share: Floats) -> Floats:
    """Between stacks of poses: along a line, and turning steadily the short way round."""
    share = share[:, None]
    start, end = Rotation.from_quat(first[:, 3:]), Rotation.from_quat(second[:, 3:])
    turn = start * Rotation.from_rotvec(share * (start.inv() * end).as_rotvec())
    return np.hstack([first[:, :3] + share * (second[:, :3] - first[:, :3]), turn.as_quat()])


def spread(transforms: Floats) -> tuple[float, float]:
    """How far a stack of transforms gets from its first: in metres, and in degrees."""
    metres = np.linalg.norm(transforms[:, :3, 3] - transforms[0, :3, 3], axis=1).max()
    turns = Rotation.from_matrix(transforms[:, :3, :3])
    return float(metres), float(np.degrees((turns[0].inv() * turns).magnitude().max()))
