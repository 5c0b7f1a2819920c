"""Reads, writes, exports and corrects a results folder, such as that of `frustum infer`."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frustum import _core, _program, _progress
from frustum.drive import Drive, Path, anchored
from frustum.errors import OptionError
from frustum.objects import Found, from_core, instances_of, to_core


class Results(Mapping[str, Found]):
    """Maps each frame's id to its objects, in the order of time. A frame is read on each access.

    It raises an InputError for results that were made from other scans than the recording now has.

    Args:
        folder: The folder that was given as `--out`.
        data: The recording that the results were made from, if it has moved since.
        points: Whether to read the points' labels. Without them, `point_instances` is empty.
    """

    def __init__(self, folder: Path, data: Path | None = None, *, points: bool = True) -> None:
        folder, data = anchored(folder), anchored(data)
        self._folder, self._data = folder, data
        self._native = _core.Results(folder, data)
        self._with_points = bool(points)
        self.drive = Drive.__new__(Drive)
        """The frames that have results."""
        self.drive._open(partial(_open_frames, folder, data), self._native.drive)

    def export(self, to: str, out: Path, *, progress: bool | None = None, **options: Any) -> None:
        """Writes the folder that another tool opens, as `frustum export` does.

        Args:
            to: The tool, such as "cvat".
            out: The folder to write.
            progress: As for `label`.
            options: Further flags of `frustum export`, in the form that `label` takes.
        """
        flags = {"data": self._data} | options | {"to": to, "out": out}
        _program.run("export", self._folder, flags, progress)

    def correct(
        self,
        edits: Path | Iterable[Mapping[str, Any]],
        out: Path,
        *,
        progress: bool | None = None,
        **options: Any,
    ) -> Results:
        """Writes corrected results into another folder, as `frustum correct` does.

        Args:
            edits: An edits file, labels from an annotation tool, or a list of edits, such as
                `[{"track": 7, "delete": True}, {"track": 9, "class": "Van"}]`.
            out: The folder to write.
            progress: As for `label`.
            options: Further flags of `frustum correct`, in the form that `label` takes.
        """
        with tempfile.TemporaryDirectory() as scratch:
            if not isinstance(edits, str | os.PathLike):
                text = json.dumps({"version": 1, "edits": list(edits)}, default=_as_plain)
                with open(edits := os.path.join(scratch, "edits.json"), "w") as file:
                    file.write(text)
            flags = {"data": self._data} | options | {"with": edits, "out": out}
            _program.run("correct", self._folder, flags, progress)
        return Results(out, points=self._with_points)

    def __getitem__(self, frame_id: str) -> Found:
        listed = self._native.read(self.drive._places[frame_id], self._with_points)
        return from_core(listed, is_from_labels=self._native.are_from_labels)

    def __contains__(self, frame_id: object) -> bool:
        return frame_id in self.drive._places

    def __iter__(self) -> Iterator[str]:
        return iter(self.drive.ids)

    def __len__(self) -> int:
        return len(self.drive)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Results, points=self._with_points), (self._folder, self._data)

    def __repr__(self) -> str:
        return f"<Results {str(self._folder)!r}: {len(self)} frames>"


def write(
    drive: Drive,
    found: Sequence[Found] | Mapping[str, Found],
    out: Path,
    *,
    report: bool = True,
    progress: bool | None = None,
) -> Results:
    """Writes objects that you have found, tracked or changed in Python as a results folder.

    Args:
        drive: The recording that the objects are in.
        found: A Found for each of the drive's frames, or a mapping from some frames' ids to those.
        out: A folder that is new or empty.
        report: Whether to write the report and the review page too.
        progress: As for `label`.
    """
    if not isinstance(drive, Drive):
        raise OptionError(f"drive is a {type(drive).__name__}, but must be a frustum.Drive")
    if not isinstance(found, Mapping) and len(found) != len(drive):
        raise OptionError(f"found has {len(found)} entries, but drive has {len(drive)}")
    ids = list(found) if isinstance(found, Mapping) else drive.ids
    if not ids:
        raise OptionError("found is empty")
    if stray := [one for one in ids if one not in drive._places]:
        raise OptionError(f"found has the frame {stray[0]!r}, which drive lacks")

    def supply(k: int) -> tuple[list[_core.Object], NDArray[np.int32]]:
        one = found[ids[k]] if isinstance(found, Mapping) else found[k]
        if not isinstance(one, Found):
            raise OptionError(f"found holds a {type(one).__name__}, not a frustum.Found")
        return to_core(one), instances_of(one)

    with _progress.showing(progress):
        drive._native.write([drive._places[one] for one in ids], supply, out, bool(report))
    return Results(out)


def _as_plain(value: Any) -> Any:
    """NumPy's arrays and numbers, for JSON."""
    if not hasattr(value, "tolist"):
        raise OptionError(f"edits holds a {type(value).__name__}, which no edit takes")
    return value.tolist()


def _open_frames(folder: Path, data: Path | None) -> _core.Drive:
    return _core.Results(folder, data).drive
