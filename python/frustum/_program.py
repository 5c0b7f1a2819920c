"""Runs the package's program `frustum`, and passes on what it reports."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import _frustum_commands
from frustum import _progress, _relay, errors

# These have only a flag that starts with --no-, and `track` has both.
_ON_BY_DEFAULT = ("color", "fused", "level", "points", "report")
# Under mpirun or srun each Python process has work of its own, so the program is not to see these.
_OF_LAUNCHERS = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
_DONE = (0, 3)  # With 3, something was skipped, and a warning has named it.


def _text(value: Any) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = name.replace("_", "-")
        if value is True:
            yield from () if name in _ON_BY_DEFAULT else (f"--{flag}",)
        elif value is False:
            yield from (f"--no-{flag}",) if name in (*_ON_BY_DEFAULT, "track") else ()
        elif isinstance(value, Mapping):
            yield from (f"--{flag}={key}={one}" for key, one in value.items())
        elif isinstance(value, Iterable) and not isinstance(value, str | bytes):
            yield f"--{flag}={','.join(map(_text, value))}"
        elif value is not None:
            if not _text(value):
                raise errors.OptionError(f"{name} is empty")
            yield f"--{flag}={_text(value)}"


def _pass_on(lines: Iterable[str]) -> errors.Error | None:
    """Returns the error, if there is one."""
    error = None
    for report in map(_relay.parse, lines):
        if "task" in report:
            _progress.show(report["task"], report["done"], report["total"])
        elif "warning" in report:
            errors.warn(report["warning"])
        elif "error" in report:
            error = getattr(errors, report["type"])(report["error"])
        else:
            errors.note(report["note"])
    return error


def run(command: str, path: Any, options: Mapping[str, Any], progress: bool | None) -> None:
    """Any exception, such as that of Ctrl-C, stops the program first."""
    variables = _frustum_commands.environment() | {_relay.VARIABLE: "1"}
    with (
        subprocess.Popen(
            [_frustum_commands.program(), command, *_flags(options), "--", _text(path)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env={name: value for name, value in variables.items() if name not in _OF_LAUNCHERS},
            encoding="utf-8",
            errors="replace",
        ) as process,
        _progress.showing(progress),
    ):
        try:
            error = _pass_on(process.stderr or ())
        except BaseException:
            process.terminate()
            process.communicate()
            raise
    if process.returncode not in _DONE:
        raise error or errors.Error(f"frustum {command} ended with status {process.returncode}")
