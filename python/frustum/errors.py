"""The package's exceptions, and its two ways to say something that is no error."""

from __future__ import annotations

import logging
import sys
import warnings
from types import FrameType


class Error(Exception):
    """The base of all errors that frustum raises."""


class InputError(Error):
    """A file cannot be used. The message names the file, the place and the cause."""


class OptionError(Error, ValueError):
    """An argument cannot be used. The message names the argument."""


class InputWarning(UserWarning):
    """The input is suspect, so the result may be wrong."""


def note(message: str) -> None:
    """Says what was chosen, through the logger `frustum`."""
    logging.getLogger("frustum").info("%s", message)


def warn(message: str) -> None:
    """Issues an InputWarning at the line that called into the package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level += 1
        frame = frame.f_back
    warnings.warn(message, InputWarning, stacklevel=level)
