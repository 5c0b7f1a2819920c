"""Progress on stderr: a bar on a terminal, and a line every ten seconds in a log."""

from __future__ import annotations

import io
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

from frustum import _relay

T = TypeVar("T")


class _Lines(io.StringIO):
    def write(self, text: str) -> int:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)
        return len(text)


def _relayed(items: Iterable[T], task: str, total: int) -> Iterator[T]:
    due = 0.0
    for done, item in enumerate(items):
        if time.monotonic() >= due and done < total:
            _relay.send(task=task, done=done, total=total)
            due = time.monotonic() + 0.1
        yield item
    _relay.send(task=task, done=total, total=total)


class Progress:
    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet

    def over(self, items: Iterable[T], task: str, total: int) -> Iterator[T]:
        if _relay.is_relayed():
            yield from _relayed(items, task, total)
            return
        is_terminal = sys.stderr.isatty()
        seconds = 0.2 if is_terminal else 10
        shown = "|{bar}|" if is_terminal else ","
        yield from tqdm(
            items,
            task,
            total,
            leave=False,
            file=sys.stderr if is_terminal else _Lines(),
            mininterval=seconds,
            delay=seconds,
            disable=self._quiet,
            bar_format=f"{{desc}}: {{percentage:.0f}}%{shown} {{remaining}} left",
        )
