"""Labels whole recordings, as `frustum infer` does."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from frustum import _program
from frustum.drive import Path
from frustum.errors import InputError
from frustum.results import Results

_LIST = "recordings.json"


class Recordings(Mapping[str, Results]):
    """Maps the name of each recording in a folder of recordings to its results.

    Args:
        folder: The folder that was given as `--out`.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = os.path.abspath(folder)
        path = os.path.join(self.folder, _LIST)
        try:
            with open(path, encoding="utf-8") as file:
                listed = json.load(file)
            if listed["format_version"] != 1:
                raise InputError(f"{path}: was written by a newer version of frustum")
            errors = {one["name"]: one.get("error") for one in listed["recordings"]}
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path}: cannot be read as a list of recordings: {error}") from None
        self._names = [name for name, error in errors.items() if error is None]
        self.skipped: dict[str, str] = {name: error for name, error in errors.items() if error}
        """The cause for each recording that could not be labelled."""

    def __getitem__(self, name: str) -> Results:
        if name not in self._names:
            raise KeyError(name)
        return Results(os.path.join(self.folder, name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def export(self, to: str, out: Path, **options: Any) -> None:
        """Exports each recording's results into a folder of its name in `out`."""
        for name, results in self.items():
            results.export(to, os.path.join(out, name), **options)

    def __repr__(self) -> str:
        return f"<Recordings {self.folder!r}: {len(self)} labelled, {len(self.skipped)} skipped>"


def label(
    data: Path, out: Path, *, progress: bool | None = None, **options: Any
) -> Results | Recordings:
    """Labels and tracks a recording, and writes its results and report, as `frustum infer` does.

    Ctrl-C stops it at once, and the same call then goes on where it stopped.

    Args:
        data: A drive, a ROS bag, a data set or one scan. A folder of recordings gives Recordings.
        out: The folder for the results.
        progress: Whether to show progress bars. By default, terminals and notebooks get them.
        options: The flags of `frustum infer`. For example, `find="lidar"`, `track=False` and
            `classes=["Car", "Van"]` stand for `--find lidar`, `--no-track` and `--classes Car,Van`.
    """
    _program.run("infer", data, options | {"out": out}, progress)
    if not os.path.exists(os.path.join(out, "summary.json")):
        return Recordings(out)
    return Results(out, points=options.get("points", True) and not options.get("no_points"))
