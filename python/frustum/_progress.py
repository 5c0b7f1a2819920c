"""Progress bars, on a terminal or in a notebook."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any


class _Bars:
    """Shows one task at a time, and none that is over within a second."""

    def __init__(self, is_wanted: bool | None) -> None:
        self._is_off = None if is_wanted is None else not is_wanted
        self._bar: Any = None

    def show(self, task: str, done: int, total: int) -> None:
        if done == 0 or self._bar is None:
            self.close()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # A notebook with no widgets gets bars of text.
                from tqdm.auto import tqdm
            delay = 1 if self._is_off is None else 0
            self._bar = tqdm(desc=task, total=total, unit="", delay=delay, disable=self._is_off)
        self._bar.update(done - self._bar.n)
        if done == total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


_current: ContextVar[_Bars | None] = ContextVar("bars", default=None)


@contextmanager
def showing(is_wanted: bool | None = None) -> Iterator[None]:
    """None leaves the bars out of logs."""
    token = _current.set(bars := _Bars(is_wanted))
    try:
        yield
    finally:
        _current.reset(token)
        bars.close()


def show(task: str, done: int, total: int) -> None:
    """It does nothing outside `showing`."""
    if bars := _current.get():
        bars.show(task, done, total)
