"""The decoders that come with the package's optional extras."""

from __future__ import annotations

import importlib
from typing import Any

from frustum.errors import Error

_MODULES = {"velodyne": "velodyne_decoder", "video": "av"}


class MissingExtraError(Error):
    """Unlike a BagError, it is no fault of one message, so no further message is tried."""


def load(extra: str) -> Any:
    try:
        return importlib.import_module(_MODULES[extra])
    except ImportError as error:
        raise MissingExtraError(
            f"it needs the extra frustum[{extra}]. Run 'pip install "
            f"{_MODULES[extra].replace('_', '-')}', and import the bag into a new folder"
        ) from error
