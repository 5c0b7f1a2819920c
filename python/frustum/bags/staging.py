"""Output is written in a hidden folder, and gets its name only when it is whole.

A run locks each folder that it works in, so that the next run can remove those of a killed run.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import BagError

_SUFFIX = ".frustum-bag-partial"
_TEMPORARY = ".frustum-bag-unpacked"


def clear_leftovers(out: Path | None = None) -> None:
    """Removes what killed runs have left in TMPDIR, and in or beside `out`."""
    places = [(Path(tempfile.gettempdir()), _TEMPORARY)]
    places += [(out, _SUFFIX), (out.parent, _SUFFIX)] if out else []
    for place, suffix in places:
        with suppress(OSError):
            for folder in place.glob(f"*{suffix}"):
                _remove_if_abandoned(folder)


def _remove_if_abandoned(folder: Path) -> None:
    """An empty folder stays, since its run may be just about to lock it."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            if os.fstat(handle).st_uid == os.getuid() and os.listdir(handle):
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)
        finally:
            os.close(handle)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Yields an empty folder in TMPDIR."""
    folder = Path(tempfile.mkdtemp(_TEMPORARY))
    with _scratch(folder, folder):
        yield folder


def is_free(folder: Path) -> bool:
    """Whether `folder` is missing, or holds no more than what a killed run has left."""
    if not folder.exists():
        return True
    return folder.is_dir() and all(path.name == _SUFFIX for path in folder.iterdir())


@contextmanager
def staged_folder(out: Path, last: str) -> Iterator[Path]:
    """Yields an empty folder whose content then appears as `out`.

    An empty `out` may be a mount point or a shell's working folder, so it is filled and not
    replaced. The file named `last` then arrives last.
    """
    is_filled = out.is_dir()
    with _scratch(out / _SUFFIX if is_filled else _beside(out), out) as scratch:
        yield scratch
        if not is_free(out):
            raise BagError("was filled by another program in the meantime", out)
        if not is_filled:
            scratch.rename(out)
            return
        for path in sorted(scratch.iterdir(), key=lambda path: path.name == last):
            path.rename(out / path.name)


@contextmanager
def scratch_beside(out: Path) -> Iterator[Path]:
    """Yields an empty folder on the same disk as `out`."""
    with _scratch(_beside(out), out) as scratch:
        yield scratch


def _beside(out: Path) -> Path:
    return out.with_name(f".{out.name}{_SUFFIX}")


@contextmanager
def _scratch(folder: Path, out: Path) -> Iterator[Path]:
    """The lock tells a folder in use from one that a killed run has left."""
    folder.mkdir(parents=True, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BagError("is being written by another run of frustum-bag", out) from None
        except OSError:
            pass  # Some network disks have no locks.
        try:
            for path in folder.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    finally:
        os.close(handle)
