"""Turns what callers pass into NumPy arrays, or into an error that names the argument."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frustum.errors import OptionError

Doubles = NDArray[np.float64]
Points = NDArray[np.floating[Any]]
Pixels = NDArray[np.uint8]


def as_array(name: str, value: object) -> NDArray[Any]:
    try:
        return np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:  # PyTorch raises all three.
        raise OptionError(f"{name} cannot be read as an array: {error}") from None


def as_numbers(name: str, value: object) -> NDArray[Any]:
    array = as_array(name, value)
    if array.dtype.kind not in "fiu":
        kind = type(value).__name__ if array.dtype == object else array.dtype
        raise OptionError(f"{name} must hold numbers, but is of type {kind}")
    return array


def wrong_shape(name: str, array: NDArray[Any], wanted: str) -> OptionError:
    return OptionError(f"{name} has the shape {array.shape}, but must be {wanted}")


def as_finite(name: str, value: object) -> Doubles:
    """A copy in float64, so that later changes to the caller's array do not reach it."""
    array = as_numbers(name, value).astype(np.float64)
    if not np.isfinite(array).all():
        raise OptionError(f"{name} must hold only finite numbers")
    return array


def as_shaped(name: str, value: object, *shapes: tuple[int, ...]) -> Doubles:
    array = as_finite(name, value)
    if array.shape not in shapes:
        raise wrong_shape(name, array, " or ".join(map(str, shapes)))
    return array


def as_transform(name: str, value: ArrayLike, *, mirrors: bool = False) -> Doubles:
    """A rigid motion as a 4 x 4 matrix."""
    matrix = as_shaped(name, value, (4, 4), (3, 4))
    if len(matrix) == 4 and not np.allclose(matrix[3], [0, 0, 0, 1], atol=1e-6):
        raise OptionError(f"the last row of {name} must be 0, 0, 0, 1: is the matrix transposed?")
    turn = matrix[:3, :3]
    if not np.allclose(turn @ turn.T, np.eye(3), atol=0.05):
        raise OptionError(f"{name} must be a rotation and a shift, but it also stretches")
    if (np.linalg.det(turn) < 0) != mirrors:
        what = "must mirror, since left_handed is set" if mirrors else "mirrors: is a sign wrong?"
        raise OptionError(f"{name} {what}")
    return np.vstack([matrix[:3], [0, 0, 0, 1]])


def as_points(value: ArrayLike, name: str = "points") -> Points:
    """An array of float32 or float64 is returned as it is, whatever its strides are."""
    array = as_array(name, value)
    fields = array.dtype.names or ()
    if {"x", "y", "z"} <= set(fields):
        columns = [
            array[field].ravel() for field in ("x", "y", "z", "intensity") if field in fields
        ]
        array = np.column_stack(columns)
    array = as_numbers(name, array if fields else value)
    if array.shape == (0,):
        array = array.reshape(0, 3)
    if array.ndim != 2 or array.shape[1] not in (3, 4):
        raise wrong_shape(name, array, "N x 3, or N x 4 with intensities from 0 to 1")
    dtype = np.float64 if array.dtype == np.float64 else np.float32
    return np.require(array, dtype, ["ALIGNED"])


def as_pixels(value: object, name: str = "image") -> Pixels:
    """An image as height x width x 3."""
    if hasattr(value, "convert"):  # Pillow's image, which may have a palette.
        value = value.convert("RGB")
    array = as_numbers(name, value)
    if array.dtype != np.uint8:
        raise OptionError(f"{name} is of type {array.dtype}, but must be uint8")
    if array.ndim == 2:
        array = np.dstack([array] * 3)
    if array.ndim != 3 or array.shape[2] not in (3, 4):
        raise wrong_shape(name, array, "height x width x 3, in the order red, green, blue")
    return array[..., :3]


def as_names(name: str, value: Iterable[str]) -> list[str]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise OptionError(f"{name} must be a list of names, such as ['car']")
    names = list(value)
    for one in names:
        if not isinstance(one, str):
            raise OptionError(f"{name} must hold names such as 'car', but holds {one!r}")
    return [str(one) for one in names]
