"""Progress on stderr: a bar on a terminal, and a line every ten seconds in a log."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


class _Lines(io.StringIO):
    def write(self, text: str) -> int:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)
        return len(text)


class Progress:
    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet

    def over(self, items: Iterable[T], task: str, total: int) -> Iterator[T]:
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
