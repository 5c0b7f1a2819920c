"""The one error that bad input raises, and the remarks of a run that succeeds."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from frustum.errors import Error


class BagError(Error):
    """Input that cannot be used. The text names the file, the place and the cause."""

    def __init__(self, cause: str, path: Path | str | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.path = path

    def __str__(self) -> str:
        return self.cause if self.path is None else f"{self.path}: {self.cause}"


@dataclass
class Remarks:
    """Notes say what was chosen. Warnings say what may make the results wrong."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def left_out(self, topic: str, cause: str, is_loss: bool) -> None:
        (self.warnings if is_loss else self.notes).append(f"{topic} is left out: {cause}")


def listed(lines: Iterable[str]) -> str:
    """Indented lines, to follow a colon."""
    return "".join(f"\n  {line}" for line in lines)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
