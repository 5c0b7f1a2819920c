"""Rigid transforms as 4 x 4 matrices, and quaternions as x, y, z, w. Both may come in stacks."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def from_pose(pose: ArrayLike) -> Floats:
    """From x, y, z and a quaternion."""
    values = np.asarray(pose, np.float64)
    turn = values[..., 3:] / np.linalg.norm(values[..., 3:], axis=-1, keepdims=True)
    x, y, z, w = np.moveaxis(turn, -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), values[..., 0]],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), values[..., 1]],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), values[..., 2]],
        [0 * x, 0 * x, 0 * x, 0 * x + 1],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def from_parts(rotation: ArrayLike | None = None, translation: ArrayLike = 0) -> Floats:
    transform = np.eye(4)
    transform[:3, :3] = np.eye(3) if rotation is None else rotation
    transform[:3, 3] = translation
    return transform


def inverse(transform: Floats) -> Floats:
    return np.asarray(np.linalg.inv(transform), np.float64)


def quaternion_of(rotation: Floats) -> Floats:
    """Of the nearest rotation to one 3 x 3 matrix, by Bar-Itzhack's method."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation
    lower = [
        [xx - yy - zz, 0, 0, 0],
        [yx + xy, yy - xx - zz, 0, 0],
        [zx + xz, zy + yz, zz - xx - yy, 0],
        [zy - yz, xz - zx, yx - xy, xx + yy + zz],
    ]
    turn = np.linalg.eigh(np.array(lower))[1][:, -1]
    return np.asarray(-turn if turn[3] < 0 else turn, np.float64)


def interpolate(first: Floats, second: Floats, share: Floats) -> Floats:
    """Between stacks of poses: along a line, and turning steadily the short way round."""
    share = share[:, None]
    cosine = np.sum(first[:, 3:] * second[:, 3:], axis=1, keepdims=True)
    angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), 1e-9)
    turn = np.sin((1 - share) * angle) * first[:, 3:]
    turn += np.sin(share * angle) * np.copysign(1, cosine) * second[:, 3:]
    return np.hstack([first[:, :3] + share * (second[:, :3] - first[:, :3]), turn / np.sin(angle)])


def spread(transforms: Floats) -> tuple[float, float]:
    """How far a stack of transforms gets from its first: in metres, and in degrees."""
    metres = np.linalg.norm(transforms[:, :3, 3] - transforms[0, :3, 3], axis=1).max()
    chord = np.linalg.norm(transforms[:, :3, :3] - transforms[0, :3, :3], axis=(1, 2)).max()
    return float(metres), float(np.degrees(2 * np.arcsin(min(chord / np.sqrt(8), 1))))
